"""Turn table cells, as people type them, into headers, numbers or dates."""

import numpy as np
import pandas as pd

from lib.errors import InputError

BLANKS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—", "."]

# What Chinese and Japanese keyboards type. Full NFKC would also turn "10²" into "102".
_NARROW = {0xFF00 + offset: 0x20 + offset for offset in range(1, 95)} | {ord("−"): "-"}
_SPACE = "[ '’\u00a0\u2009\u202f]"  # between groups of three digits
_NUMBER = {
    ".": r"[-+]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][-+]?\d+)?",
    ",": r"[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][-+]?\d+)?",
}


def header_key(header: object) -> str:
    """A header without its letter case, stray spaces and comment mark."""
    return " ".join(str(header).lstrip("\ufeff# ").split()).casefold()


def _refuse(cells: pd.Series, origin: str, problem: str) -> InputError:
    return InputError(f"{origin}, row {cells.index[0]}: '{cells.iloc[0]}' {problem}")


def filled(cells: pd.Series, missing: list[str]) -> pd.Series:
    """The cells that say something, stripped."""
    text = cells.dropna().astype("str").str.strip()
    if not (plain := text.str.isascii()).all():
        text[~plain] = text[~plain].str.translate(_NARROW)
    return text[~text.str.lower().isin([*BLANKS, *map(str.lower, missing)])]


def _digits(cells: pd.Series, missing: list[str]) -> pd.Series:
    text = filled(cells, missing).str.removesuffix("%").str.rstrip()
    grouped = text.str.fullmatch(rf"[-+]?\d+({_SPACE}\d{{3}})+([.,].*)?")
    return text.mask(grouped, text[grouped].str.replace(_SPACE, "", regex=True))


def decimal_mark(columns: pd.DataFrame, origin: str, missing: list[str], commas: bool) -> str:
    """The decimal mark of a table's numbers. `commas` says that commas part its columns."""
    open_cells = []
    for name in columns.select_dtypes(exclude="number"):
        text = _digits(columns[name].drop_duplicates(), missing)
        point, comma = (text.str.fullmatch(_NUMBER[mark]) for mark in ".,")
        if (point != comma).any():
            return "." if (point & ~comma).sum() >= (comma & ~point).sum() else ","
        open_cells.append(text[point & text.str.contains("," if commas else "[.,]")])
    for cells in open_cells:
        if len(cells):
            fix = "Add `decimal: '.'` or `decimal: ','` to the table in the case."
            raise _refuse(cells, origin, f"may hold a decimal mark or a thousands mark. {fix}")
    return "."


def to_numbers(cells: pd.Series, origin: str, decimal: str, missing: list[str]) -> pd.Series:
    """Floats, NaN where a cell is blank or declared missing. "27%" is 27."""
    if pd.api.types.is_numeric_dtype(cells):
        numbers = cells.astype(float)
    else:
        distinct = cells.dropna().drop_duplicates()
        text = _digits(distinct, missing)
        valid = text.str.fullmatch(_NUMBER[decimal]) & text.str.contains(r"^[-+]?[.,]?\d")
        if not valid.all():
            raise _refuse(text[~valid], origin, f"is not a number with '{decimal}' for decimals.")
        plain = text.str.replace("," if decimal == "." else ".", "").str.replace(",", ".")
        values = plain.astype(float)
        percent = filled(distinct, missing).str.endswith("%")
        if percent.any() and (bare := ~percent & (values != 0)).any():
            problem = "has no % sign, unlike other rows, so it may be a fraction. Write all alike."
            raise _refuse(text[bare], origin, problem)
        numbers = cells.map(values.set_axis(distinct[text.index])).astype(float)
    codes = pd.to_numeric(pd.Series(missing, dtype="str"), errors="coerce").dropna()
    return numbers.mask(numbers.isin([*codes, np.inf, -np.inf]))


def to_dates(cells: pd.Series, origin: str, day_first: bool | None) -> pd.Series:
    """Calendar days. The order of day and month is taken from the column as a whole."""
    if pd.api.types.is_datetime64_any_dtype(cells):
        return cells.dt.tz_localize(None).dt.normalize()
    text = filled(cells, []).str.replace(r"^(\d{8})\.0$", r"\1", regex=True)
    text = text.str.replace(r"[T ]\d\d?:\d\d.*$|日", "", regex=True)
    text = text.str.replace(r"[/.年月] ?", "-", regex=True)
    short = text.str.extract(r"^(\d\d?)-(\d\d?)-(\d{4})$").dropna()
    if len(short):
        first, second = short[0].astype(int), short[1].astype(int)
        if day_first is None and max(first.max(), second.max()) <= 12 and (first != second).any():
            fix = "Add `day_first: true` or `day_first: false` to the table in the case."
            raise _refuse(cells[short.index], origin, f"may start with the day or the month. {fix}")
        day, month = (0, 1) if (first.max() > 12 if day_first is None else day_first) else (1, 0)
        text[short.index] = short[2] + "-" + short[month] + "-" + short[day]
    if (serial := text.str.fullmatch(r"\d{5}(-\d+)?")).any():
        problem = "looks like a spreadsheet's day number. Format the column as dates, and save it."
        raise _refuse(cells[text.index[serial]], origin, problem)
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce")
    spelt = dates.isna() & text.str.contains("[A-Za-z]") & text.str.contains(r"\d{4}")
    dates = dates.combine_first(pd.to_datetime(text[spelt], format="mixed", errors="coerce"))
    if (unread := dates.isna() | (text.str.len() < 8)).any():
        raise _refuse(cells[text.index[unread]], origin, "is not a date; write it as 2020-01-31.")
    return dates.reindex(cells.index)
