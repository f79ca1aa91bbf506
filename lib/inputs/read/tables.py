"""Read the wanted columns of a table, however it was saved."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
from python_calamine import CalamineError

from lib.checks import Quantity, check, limits_of
from lib.errors import InputError, nearest_choice, refuse_unknown
from lib.inputs.case.layers import TableLayer
from lib.inputs.read import vectors
from lib.inputs.read.typed_values import decimal_mark, header_key, to_dates, to_numbers

MAX_BYTES = 2_000_000_000
HEADER_WITHIN = 200  # rows
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGED = (
    ValueError, RuntimeError, OSError, EOFError, csv.Error, zlib.error, lzma.LZMAError, BadZipFile,
    CalamineError,
)  # fmt: skip
_SUMMARY = "(grand )?totals?|sum|mean|average|avg|median|合计|总计|平均值?|均值"


def read_table(table: TableLayer, **wanted: Any) -> pd.DataFrame:
    """`read_columns`, with the check for numbers of no known quantity."""
    frame = read_columns(table, **wanted)
    for name in frame.select_dtypes("number"):
        check_column(table, frame[name])
    return frame


def read_columns(
    table: TableLayer,
    *,
    numbers: Sequence[str] = (),
    text: Sequence[str] = (),
    dates: Sequence[str] = (),
    optional: Sequence[str] = (),
    most_rows: float = np.inf,
) -> pd.DataFrame:
    """The named columns, indexed by their row in the file.

    Text stays as typed, with "" for a blank. A column also listed in `optional` may be absent.
    The caller, who knows their quantity, passes the numbers through `check_column`.
    """
    origin, names = table.path.name, list(dict.fromkeys([*text, *dates, *numbers]))
    if table.path.stat().st_size > MAX_BYTES:
        raise _too_large(table)
    refuse_unknown(sorted(table.columns), names, "columns:", " is not expected")
    headers = {name: table.columns.get(name, name) for name in names}
    try:
        raw, typed = _load(table, {header_key(header) for header in headers.values()})
    except InputError:
        raise
    except UnicodeError as error:
        if b"\0\0\0" in getattr(error, "object", b"")[:1000]:  # no text has these
            raise InputError(
                f"{origin} is in no format that is read. Save it as CSV, Excel or Parquet."
            ) from None
        raise vectors.wrong_encoding(table) from None
    except _DAMAGED as error:
        raise InputError(f"{origin} cannot be read as a table: {error}".strip()) from None

    frame = pd.DataFrame(index=raw.index)
    for name, header in headers.items():
        matches = [at for at, other in enumerate(raw) if str(other).strip() == header] or [
            at for at, other in enumerate(raw) if header_key(other) == header_key(header)
        ]
        if len(matches) > 1:
            raise InputError(f"{origin} has {len(matches)} columns called '{header}'.")
        if matches:
            frame[name] = raw.iloc[:, matches[0]]
        elif name not in optional or name in table.columns:
            raise InputError(f"{origin} has no column '{header}'. {nearest_choice(header, raw)}")
    words = frame.select_dtypes(exclude=["number", "datetime", "datetimetz", "bool"])
    frame[words.columns] = words.apply(lambda cells: cells.astype("str").str.strip())
    frame = frame[(frame.notna() & frame.ne("")).any(axis=1)]
    if frame.empty:
        raise InputError(f"{origin} has no rows under its header.")
    if len(frame) > most_rows:
        raise InputError(f"{origin} has {len(frame):,} rows, over the limit of {most_rows:,}.")
    _refuse_labelled_summary(raw, frame.index, origin)

    measured = [name for name in numbers if name in frame]
    decimal = table.decimal or decimal_mark(frame[measured], origin, table.missing, typed)
    for name in frame:
        where = f"{origin}, column '{headers[name]}'"
        if name in numbers:
            frame[name] = to_numbers(frame[name], where, decimal, table.missing)
        elif name in dates:
            frame[name] = to_dates(frame[name], where, table.day_first)
        else:
            frame[name] = frame[name].convert_dtypes().astype("string").fillna("").astype("str")
            # One spelling for each accent and for a space.
            frame[name] = frame[name].str.normalize("NFC").str.replace("\u00a0", " ")
    _refuse_bare_summary(frame[measured], origin)
    return frame


def check_column(
    table: TableLayer, values: pd.Series, quantity: str | Quantity | None = None, **options: Any
) -> None:
    """The one check, with a table's remedies, and with what the case says of the column."""
    if (unbounded := getattr(table, "unbounded", None)) is not None:
        lift = f"If the column is right as it is, add `unbounded: [{values.name}]` to the table."
        options["if_impossible"] = f"{options.get('if_impossible', '')} {lift}".strip()
    check(
        values,
        f"{table.path.name}, column '{table.columns.get(values.name, values.name)}'",
        limits_of(quantity, values.name in (unbounded or [])),
        measured=table.measured,
        remedy="Add `missing: [{0}]` to the table in the case, or `measured: [{0}]` if it is real.",
        # Not `missing`, which would also empty the real zeros of other columns.
        if_zero="Leave such cells empty, or add `measured: [0]` to the table if it is real.",
        **options,
    )


def refuse_rows(wrong: pd.Series, origin: str, problem: str) -> None:
    """Stop at the first row that is `wrong`."""
    if wrong.any():
        raise InputError(f"{origin}, row {wrong.idxmax()} {problem}")


def refuse_two_spellings(cities: pd.Series, origin: str) -> None:
    """Stop where a capital or a curly apostrophe would split one city in two."""
    names = cities.dropna().drop_duplicates()
    letters = names.map(lambda name: re.sub(r"(?<!\d)\W|\W(?!\d)", "", name.casefold()))
    if (again := letters.duplicated()).any():
        first, second = names[letters == letters[again].iloc[0]].iloc[:2]
        raise InputError(f"{origin} has both {first!r} and {second!r}. Spell each city one way.")


def _too_large(table: TableLayer) -> InputError:
    return InputError(
        f"{table.path.name} is over the limit of {MAX_BYTES / 1e9:g} GB for a table. Save only "
        "the columns that the case uses."
    )


def _refuse_labelled_summary(raw: pd.DataFrame, rows: pd.Index, origin: str) -> None:
    """Stop at a row such as "Total" at the top or the foot of a table."""
    ends = raw.loc[rows[:1].union(rows[-5:])].select_dtypes(include=["str", "object"])
    for (row, _), cell in ends.set_axis(range(ends.shape[1]), axis=1).stack().items():
        labelled = isinstance(cell, str) and re.fullmatch(_SUMMARY, header_key(cell).rstrip(":："))
        # A word that other rows have too is a class, as in a column of statistics.
        if labelled and raw.isin([cell]).any(axis=1).sum() == 1 < len(rows):
            raise InputError(f"{origin}, row {row} is a '{cell}' of the other rows. Delete it.")


def _refuse_bare_summary(numbers: pd.DataFrame, origin: str) -> None:
    """Stop at a last row that is the sum or the mean of the others in every column."""
    above, last = numbers.iloc[:-1], numbers.iloc[-1]
    varying = above.columns[(above.max() > above.min()) & last.notna()]
    if len(above) >= 20 and len(varying) >= 3:
        for summary in ("sum", "mean"):
            gap = (last[varying] - above[varying].agg(summary)).abs()
            if np.all(gap < above[varying].std() / 100):
                raise InputError(
                    f"{origin}, row {last.name} is the {summary} of the other rows. Delete it."
                )


def _load(table: TableLayer, wanted: set[str]) -> tuple[pd.DataFrame, bool]:
    """All columns, and whether the format rules out a point as a thousands mark."""
    suffix = table.path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        return _load_workbook(table, wanted), True
    if suffix in vectors.PARQUET_SUFFIXES:
        raw = pd.read_parquet(table.path)
        raw = raw.reset_index(drop=not any(raw.index.names))
    elif vectors.is_for_gdal(table.path):
        raw = vectors.read_fields(table)
        vectors.refuse_guessed_text(raw, wanted, table)
    else:
        return _load_text(table, wanted)
    return raw.set_axis(range(1, len(raw) + 1)), True


class _Header(NamedTuple):
    hits: int  # of the wanted names
    row: int
    names: list[str]


def _best_header(rows: Iterable[Iterable[str]], wanted: set[str]) -> _Header:
    """The row with the most wanted names. Two rows count as one where cells were merged."""
    single = [list(row) for row in rows] or [[]]
    merged = [
        [below or above for above, below in zip_longest(*pair, fillvalue="")]
        for pair in pairwise(single)
    ]
    headers = [
        _Header(len(wanted & set(map(header_key, names))), row, names)
        for row, names in [*enumerate(single), *enumerate(merged, 1)]
    ]
    return max(headers, key=lambda header: header.hits)


def _refuse_headless(header: _Header, rows: int, wanted: set[str], origin: str) -> None:
    if not header.hits and rows > HEADER_WITHIN:
        raise InputError(
            f"{origin} has no column such as '{min(wanted)}' in its first {HEADER_WITHIN} rows, "
            "the limit for a header. Delete any notes above it, or map its names with `columns`."
        )


def _load_workbook(table: TableLayer, wanted: set[str]) -> pd.DataFrame:
    sheets = pd.read_excel(
        table.path, None, header=None, dtype=str, keep_default_na=False, engine="calamine"
    )
    if table.sheet:
        refuse_unknown([table.sheet], sheets, f"{table.path.name} has no sheet")
        sheets = {table.sheet: sheets[table.sheet]}
    headers = {
        name: _best_header(rows[:HEADER_WITHIN].fillna("").values, wanted)
        for name, rows in sheets.items()
    }
    most = max(header.hits for header in headers.values())
    best, *rivals = [name for name, header in headers.items() if header.hits == most]
    if rivals and most:
        raise InputError(
            f"{table.path.name}: sheets '{best}' and '{rivals[0]}' both fit. Name one with `sheet`."
        )
    rows, header = sheets[best], headers[best]
    if rows.empty:
        raise InputError(f"{table.path.name} is empty.")
    _refuse_headless(header, len(rows), wanted, table.path.name)
    rows.index += 1
    rows = rows.iloc[header.row + 1 :]
    if table.path.suffix.lower() in (".xlsx", ".xlsm"):
        for column in _shown_in_percent(table.path, best, header.row + 2):
            shown = (100 * pd.to_numeric(rows[column], errors="coerce")).round(10).dropna()
            rows.loc[shown.index, column] = shown.astype("str")
    return rows.set_axis(header.names, axis=1)


def _shown_in_percent(path: Path, sheet: str, first_row: int) -> list[int]:
    """The columns whose first numbers are all formatted with %, so that 0.27 is shown as 27%."""
    import openpyxl

    formats = defaultdict(list)
    # Its warnings are about styles and extensions that it would drop on saving.
    with (
        warnings.catch_warnings(action="ignore"),
        closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        book[sheet].reset_dimensions()  # some programs state them wrongly
        for row in book[sheet].iter_rows(first_row, first_row + HEADER_WITHIN):
            for column, cell in enumerate(row):
                if cell.value and cell.data_type == "n":
                    # A quoted % is only a suffix, and multiplies nothing.
                    formats[column].append("%" in re.sub(r'".*?"|\\.', "", cell.number_format))
    return [column for column, percent in formats.items() if all(percent)]


def _unpacked(path: Path) -> IO[bytes]:
    if path.suffix.lower() != ".zip":
        return _UNPACKERS.get(path.suffix.lower(), open)(path, "rb")
    files = vectors.zipped_files(path)
    binary = WORKBOOK_SUFFIXES | vectors.PARQUET_SUFFIXES | vectors.PACKED_SUFFIXES
    if len(files) != 1 or files[0].suffix.lower() in binary:
        raise InputError(f"{path.name} must hold one text table or a vector file. Unpack it.")
    with ZipFile(path) as archive:
        return archive.open(str(files[0]))


def _load_text(table: TableLayer, wanted: set[str]) -> tuple[pd.DataFrame, bool]:
    with _unpacked(table.path) as file:
        stored = bytearray()
        while block := file.read(2**24):
            stored += block
            if len(stored) > MAX_BYTES:
                raise _too_large(table)
    # UTF-8 and UTF-16 show themselves, so they need no `encoding`.
    encoding = table.encoding or json.detect_encoding(stored)
    origin, content = table.path.name, stored.decode(encoding).removeprefix("\ufeff").encode()
    del stored
    top = [line.decode(errors="ignore") for line in content[:1_000_000].splitlines()]
    if not top:
        raise InputError(f"{origin} is empty.")

    def split(line: str, delimiter: str) -> list[str]:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])

    headers = {
        mark: _best_header((split(line, mark) for line in top[:HEADER_WITHIN]), wanted)
        for mark in ",;\t| "
    }
    delimiter = max(headers, key=lambda mark: headers[mark].hits)
    _refuse_headless(headers[delimiter], len(top), wanted, origin)
    _, header, names = headers[delimiter]
    # One spare column shows up a row that an unquoted delimiter has shifted.
    rows = pd.read_csv(
        io.BytesIO(content),
        sep=delimiter,
        names=range(len(names) + 1),
        skiprows=header + 1,
        dtype="str",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    if not isinstance(rows.index, pd.RangeIndex):
        raise InputError(f"{origin}, row {header + 2} has more cells than the header.")
    rows.index += header + 2
    extra = rows.pop(len(names)).fillna("").str.strip() != ""
    refuse_rows(extra, origin, "has more cells than the header.")
    return rows.set_axis(names, axis=1), delimiter == ","
