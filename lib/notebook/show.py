"""What a notebook puts on its page. All text is escaped, so users' names stay text."""

import base64
import math
import re
from html import escape
from pathlib import Path

import pandas as pd
from IPython.display import DisplayHandle, display
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype


def html(content: str) -> None:
    """Show markup that is already safe."""
    display({"text/html": content}, raw=True)


def placeholder() -> DisplayHandle:
    """A blank on the page, which a later cell can fill."""
    return display({"text/html": "<div></div>"}, raw=True, display_id=True)


def paragraphs(
    texts: tuple[str, ...], style: str = "finding", blank: DisplayHandle | None = None
) -> None:
    """Show sentences, here or in an earlier `placeholder`. Empty ones are passed over."""
    body = "".join(f"<p>{escape(text)}</p>" for text in texts if text)
    content = f'<div class="{style} tex2jax_ignore mathjax_ignore">{body}</div>'
    if blank:
        blank.update({"text/html": content}, raw=True)
    else:
        html(content)


def links(names: list[str]) -> None:
    """Link files by their names in the output folder."""
    anchors = ", ".join(f'<a href="../{name}" download>{Path(name).name}</a>' for name in names)
    html(f'<div class="exhibit"><p class="source">Download: {anchors}</p></div>')


def caption(name: str, text: str) -> str:
    """A caption, led by the paper's number where the exhibit has one."""
    numbered = re.fullmatch(r"(fig|table)-([a-z]?\d+)(-.*)?", name)
    if not numbered:
        return escape(text)
    kind = "Figure" if numbered[1] == "fig" else "Table"
    return f"<strong>{kind} {numbered[2].upper()}.</strong> {escape(text)}"


def figure(path: Path, caption_html: str, alt: str) -> None:
    """Show an image and its caption. The book makes one <figure> of the two."""
    about = {"name": path.stem, "caption": caption_html, "alt": alt}
    image = {"image/png": base64.b64encode(path.read_bytes()).decode(), "text/plain": alt}
    display(image, metadata={"figure": about, "image/png": {"width": 760}}, raw=True)
    display({"text/html": f"<p>{caption_html}</p>"}, metadata={"caption": True}, raw=True)


def _number(value: float, style: str) -> str:
    """A value that is not 0 is never shown as 0: it may be a p-value."""
    text = format(value, style)
    return format(value, ".1g") if value and not text.strip("-0.,") else text


def _column(cells: pd.Series) -> list[str]:
    """Table cells as HTML. A column's numbers share their decimals unless they differ widely."""
    numeric = is_numeric_dtype(cells) and not is_bool_dtype(cells)
    sizes = (cells if numeric else cells[:0]).astype(float).abs()
    sizes = sizes[(sizes > 0) & (sizes < math.inf)]
    style, small = ".4g", sizes.quantile(0.1, "lower")
    if is_integer_dtype(cells) or (len(sizes) and (sizes % 1 == 0).all()):
        style = ",.0f" if len(sizes) and sizes.max() > 2200 else ".0f"  # years take no comma
    elif len(sizes) and sizes.equals(sizes.round(2)):  # the notebook chose the decimals
        style = ",.1f" if sizes.equals(sizes.round(1)) else ",.2f"
    elif small >= max(1e-4, sizes.max() / 100):
        style = f",.{max(0, 2 - math.floor(math.log10(small)))}f"
    shown = []
    for cell in cells.astype(object):
        if pd.isna(cell):
            shown.append("–")
        elif numeric or isinstance(cell, float):
            shown.append(_number(cell, style))
        else:
            shown.append(str(cell))
    looks = []
    if all(len(text) < 24 for text in shown):
        looks.append("short")
    if not numeric:
        looks.append("words")
    return [f'<td class="{" ".join(looks)}">{escape(text)}</td>' for text in shown]


def table(frame: pd.DataFrame, name: str, caption_html: str, rows: int) -> None:
    """Show the top of a table, with the name of the file that has all of it."""
    columns = [cells for _, cells in frame.head(rows).items()]
    head = "".join(
        f'<th class="{"" if is_numeric_dtype(cells) else "words"}">'
        f"{escape(str(cells.name).replace('_', ' '))}</th>"
        for cells in columns
    )
    lines = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*map(_column, columns), strict=True))
    body = f'<table class="dataframe"><thead><tr>{head}</tr></thead><tbody>{lines}</tbody></table>'
    part = f"First {rows} of {len(frame):,} rows. " if len(frame) > rows else ""
    html(
        f'<div class="exhibit tex2jax_ignore mathjax_ignore" id="{name}"><p>{caption_html}</p>'
        f'<div class="scrolls">{body}</div>'
        f'<p class="source">{part}<a href="../tables/{name}.csv">{name}.csv</a></p></div>'
    )
