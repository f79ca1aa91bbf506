"""Read the wanted columns of a table, however it was saved."""

import csv
import io
from collections.abc import Iterable, Sequence
from zipfile import BadZipFile

import pandas as pd

from lib.errors import InputError, nearest_choice
from lib.inputs.case.layers import TableLayer
from lib.inputs.read.encodings import read_text, refuse_guessed_text, wrong_encoding
from lib.inputs.read.missing import refuse_codes
from lib.inputs.read.typed_values import decimal_mark, to_dates, to_numbers

MAX_BYTES = 2_000_000_000
HEADER_WITHIN = 200  # rows
VECTOR_SUFFIXES = {".shp", ".gpkg", ".geojson", ".json", ".fgb"}
DECLARE_CODES = "Add `missing: [{0}]` to the table in the case, or `measured: [{0}]` if it is real."


def header_key(header: object) -> str:
    """A header without its letter case, stray spaces and comment mark."""
    return " ".join(str(header).lstrip("\ufeff# ").split()).casefold()


def read_table(
    table: TableLayer,
    *,
    numbers: Sequence[str] = (),
    text: Sequence[str] = (),
    dates: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> pd.DataFrame:
    """The named columns, indexed by their row in the file.

    Text stays as typed, with "" for a blank. A column also listed in `optional` may be absent.
    """
    origin, names = table.path.name, list(dict.fromkeys([*text, *dates, *numbers]))
    if table.path.stat().st_size > MAX_BYTES:
        raise InputError(f"{origin} is over the limit of {MAX_BYTES / 1e9:g} GB for a table.")
    if unexpected := sorted(table.columns.keys() - set(names)):
        hint = nearest_choice(unexpected[0], names)
        raise InputError(f"columns: '{unexpected[0]}' is not expected. {hint}")
    headers = {name: table.columns.get(name, name) for name in names}
    try:
        raw, typed = _load(table, {header_key(header) for header in headers.values()})
    except InputError:
        raise
    except UnicodeError:
        raise wrong_encoding(table) from None
    except (ValueError, BadZipFile, csv.Error, RuntimeError) as error:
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

    measured = [name for name in numbers if name in frame]
    decimal = table.decimal or decimal_mark(frame[measured], origin, table.missing, typed)
    for name in frame:
        where = f"{origin}, column '{headers[name]}'"
        if name in numbers:
            frame[name] = to_numbers(frame[name], where, decimal, table.missing)
            refuse_codes(frame[name], where, DECLARE_CODES, real=table.measured)
        elif name in dates:
            frame[name] = to_dates(frame[name], where, table.day_first)
        else:
            frame[name] = frame[name].convert_dtypes().astype("string").fillna("").astype("str")
            frame[name] = frame[name].str.normalize("NFC")  # one spelling for each accent
    return frame


def _load(table: TableLayer, wanted: set[str]) -> tuple[pd.DataFrame, bool]:
    """All columns, and whether the format rules out a point as a thousands mark."""
    suffix = table.path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return _load_workbook(table, wanted), True
    if suffix in (".xls", ".ods"):
        raise InputError(f"Save {table.path.name} as .xlsx or .csv.")
    if suffix == ".parquet":
        raw = pd.read_parquet(table.path)
        raw = raw.reset_index(drop=not any(raw.index.names))
    elif suffix in VECTOR_SUFFIXES:
        import pyogrio

        raw = pyogrio.read_dataframe(
            table.path, layer=table.sheet, encoding=table.encoding, read_geometry=False
        )
        refuse_guessed_text(raw, wanted, table)
    else:
        return _load_text(table, wanted)
    return raw.set_axis(range(1, len(raw) + 1)), True


def _header_row(rows: Iterable[Iterable[object]], wanted: set[str]) -> tuple[int, int]:
    """How many wanted names the best row holds, and that row's position."""
    hits = [len(wanted & {header_key(cell) for cell in row}) for row in rows] or [0]
    return max(hits), hits.index(max(hits))


def _load_workbook(table: TableLayer, wanted: set[str]) -> pd.DataFrame:
    sheets = pd.read_excel(table.path, None, header=None, dtype=str, keep_default_na=False)
    if table.sheet:
        if table.sheet not in sheets:
            hint = nearest_choice(table.sheet, sheets)
            raise InputError(f"{table.path.name} has no sheet '{table.sheet}'. {hint}")
        sheets = {table.sheet: sheets[table.sheet]}
    header_rows = {
        name: _header_row(rows.values[:HEADER_WITHIN], wanted) for name, rows in sheets.items()
    }
    best, *rivals = [
        name for name in header_rows if header_rows[name][0] == max(header_rows.values())[0]
    ]
    if rivals and header_rows[best][0]:
        raise InputError(
            f"{table.path.name}: sheets '{best}' and '{rivals[0]}' both fit. Name one with `sheet`."
        )
    rows, header = sheets[best], header_rows[best][1]
    if rows.empty:
        raise InputError(f"{table.path.name} is empty.")
    rows.index += 1
    return rows.iloc[header + 1 :].set_axis(rows.iloc[header], axis=1)


def _load_text(table: TableLayer, wanted: set[str]) -> tuple[pd.DataFrame, bool]:
    origin, content = table.path.name, read_text(table).encode()
    top = [line.decode(errors="ignore") for line in content[:1_000_000].splitlines()]
    top = top[:HEADER_WITHIN]
    if not top:
        raise InputError(f"{origin} is empty.")

    def split(line: str, delimiter: str) -> list[str]:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])

    header_rows = {
        mark: _header_row((split(line, mark) for line in top), wanted) for mark in ",;\t| "
    }
    delimiter = max(header_rows, key=lambda mark: header_rows[mark][0])
    header = header_rows[delimiter][1]
    names = split(top[header], delimiter)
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
    if (extra := rows.pop(len(names)).fillna("").str.strip() != "").any():
        raise InputError(f"{origin}, row {extra.idxmax()} has more cells than the header.")
    return rows.set_axis(names, axis=1), delimiter == ","
