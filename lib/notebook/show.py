"""What a notebook puts on its page. All text is escaped, so users' names stay text."""

import base64
import re
from html import escape
from pathlib import Path

import pandas as pd
from IPython.display import DisplayHandle, display

from lib.notebook.table_html import MOST_ROWS, table_html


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


def _link(name: str) -> str:
    return f'<a href="../{name}" download>{Path(name).name}</a>'


def links(names: list[str]) -> None:
    """Link files by their names in the output folder."""
    anchors = ", ".join(map(_link, names))
    html(f'<div class="exhibit"><p class="source">Download: {anchors}</p></div>')


def caption(number: str, name: str, text: str) -> str:
    """A caption, led by the exhibit's number in the book and, if it has one, in the paper."""
    paper = re.fullmatch(r"(fig|table)-([a-z]?\d+)(-.*)?", name)
    if not paper:
        return f"<strong>{number}.</strong> {escape(text)}"
    original = f"{'Figure' if paper[1] == 'fig' else 'Table'} {paper[2].upper()}"
    return f"<strong>{number}</strong> (after the paper's {original}). {escape(text)}"


def figure(path: Path, caption_html: str, alt: str) -> None:
    """Show an image and its caption. The book makes one <figure> of the two."""
    about = {"name": path.stem, "caption": caption_html, "alt": alt}
    image = {"image/png": base64.b64encode(path.read_bytes()).decode(), "text/plain": alt}
    display(image, metadata={"figure": about, "image/png": {"width": 760}}, raw=True)
    display({"text/html": f"<p>{caption_html}</p>"}, metadata={"caption": True}, raw=True)


def table(
    frame: pd.DataFrame,
    name: str,
    caption_html: str,
    columns: dict[str, str] | None = None,
    digits: dict[str, int] | None = None,
    whole: list[str] | None = None,
) -> None:
    """Show a table with a link to its file, or to those of the `whole` that it is a part of."""
    body = table_html(frame.head(MOST_ROWS), columns, digits)
    part = f"First {MOST_ROWS:,} of {len(frame):,} rows. " if len(frame) > MOST_ROWS else ""
    files = ", ".join(map(_link, whole or [f"tables/{name}.csv"]))
    # The book pages a long table. In JupyterLab it scrolls.
    box = ' style="max-height:36em;overflow:auto"' if len(frame) > 25 else ""
    html(
        f'<div class="exhibit tex2jax_ignore mathjax_ignore" id="{name}"><p>{caption_html}</p>'
        f'<div class="scrolls"{box}>{body}</div>'
        f'<p class="source">{part}Download{" all rows" if whole or part else ""}: {files}</p></div>'
    )
