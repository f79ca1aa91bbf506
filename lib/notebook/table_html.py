"""A data frame as an HTML table, with numbers set as a journal sets them."""

import math
import re
from html import escape

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

MOST_ROWS = 1000  # a longer table would make its page slow, and is read from its file
SIGNIFICANT = -1  # as a column's `digits`: three significant ones, for rows in different units
_DEGREES = re.compile(r"lon(gitude)?|lat(itude)?", re.IGNORECASE)
_P_VALUE = re.compile(r"([pq]|.*p.value|.+_p|[pq]_.+)")


def _decimals(values: pd.Series) -> int | None:
    """The decimals that suit a whole column, or None if its numbers differ too widely."""
    values = values[np.isfinite(values) & (values != 0)]
    for decimals in range(4):  # the notebook or the data chose them
        if values.equals(values.round(decimals)):
            return decimals
    if _DEGREES.fullmatch(str(values.name)):
        return 3
    small, large = values.abs().quantile(0.1, "lower"), values.abs().max()
    if small < max(1e-4, large / 100):
        return None
    decimals = max(2 - math.floor(math.log10(small)), 1 if small < 1000 else 0)
    spread = values.max() - values.min()
    if spread > large * 1e-6:  # numbers that lie close together must still differ
        decimals = max(decimals, 1 - math.floor(math.log10(spread)))
    return decimals


def _significant(value: float) -> str:
    """Three significant digits, all before the point, and all of a short one such as 12.37."""
    if 1e-7 <= abs(value) < 1e-4:  # Python would turn to powers of ten
        return f"{value:.{2 - math.floor(math.log10(abs(value)))}f}"
    if float(f"{value:.3g}") != value == float(f"{value:.5g}") and abs(value) < 1e5:
        return f"{value:,.5g}"
    return f"{value:z,.0f}" if abs(value) >= 999.5 or not value else f"{value:#.3g}".rstrip(".")


def _numbers(values: pd.Series, digits: int | None) -> list[str]:
    """A column's numbers. Only the notebook's own `digits` may round a value to 0."""
    is_p = bool(_P_VALUE.fullmatch(str(values.name))) and values.dropna().between(0, 1).all()
    decimals = digits if digits is not None else 3 if is_p else _decimals(values)
    comma = "" if values.dropna().isin(range(1800, 2101)).all() else ","  # years have none

    def written(value: float) -> str:
        if math.isnan(value):
            return "–"
        if decimals is None or decimals == SIGNIFICANT:
            return _significant(value)
        if is_p and value < 10**-decimals:
            return f"<{10**-decimals:.{decimals}f}"
        if digits is None and value and not round(value, decimals):
            return f"{value:.1g}"
        return f"{value:z{comma}.{decimals}f}"

    return [written(value).replace("-", "−").replace("inf", "∞") for value in values]


def _words(cell: object) -> str:
    if pd.isna(cell) or cell == "":
        return "–"
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return _significant(cell).replace("-", "−")
    return re.sub(r"^-(?=\d)", "−", str(cell))  # a published number is text, to keep its digits


def _column(cells: pd.Series, header: str, digits: int | None) -> list[str]:
    """The header and the cells. JupyterLab has no style sheet of ours, and aligns right."""
    cells = cells.infer_objects()
    if is_numeric_dtype(cells) and not is_bool_dtype(cells):
        values = cells.astype(float)
        shown = [f'<td class="number">{escape(text)}</td>' for text in _numbers(values, digits)]
        return [f'<th class="number">{escape(header)}</th>', *shown]
    texts = [_words(cell) for cell in cells.astype(object)]
    longest = max(map(len, texts), default=0)
    length = "short" if longest < 20 else "long" if longest > 50 else "medium"
    look = f'class="{length}" style="text-align:left"'
    return [f"<th {look}>{escape(header)}</th>", *(f"<td {look}>{escape(t)}</td>" for t in texts)]


def with_values(table: pd.DataFrame, headers: dict[str, str]) -> dict[str, str]:
    """The headers of those columns that hold anything."""
    empty = table.columns[table.isna().all()]
    return {name: header for name, header in headers.items() if name not in empty}


def table_html(
    frame: pd.DataFrame, columns: dict[str, str] | None, digits: dict[str, int] | None
) -> str:
    """`columns` picks, orders and heads the columns. One that this case lacks is passed over."""
    headers = columns or {name: str(name).replace("_", " ") for name in frame.columns}
    shown = [
        _column(cells, header, (digits or {}).get(name))
        for name, header in headers.items()
        for label, cells in frame.items()
        if label == name
    ]
    # White space between cells keeps their words apart for the search.
    head, *rows = [f"<tr>{' '.join(row)}</tr>\n" for row in zip(*shown, strict=True)] or [""]
    return f'<table class="dataframe"><thead>{head}</thead><tbody>{"".join(rows)}</tbody></table>'
