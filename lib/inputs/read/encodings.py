"""Decode the text of tables and vector files. Text whose encoding is open is refused."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZipFile

import pandas as pd

from lib.errors import InputError
from lib.inputs.case.layers import TableLayer, VectorLayer
from lib.store.fingerprints import with_sidecars

_REMEDY = (
    "Name its `encoding` in the case, such as `encoding: GBK` (Chinese) or "
    "`encoding: Windows-1252` (Western European), or save it again in UTF-8."
)


def wrong_encoding(layer: TableLayer | VectorLayer) -> InputError:
    """The error for a file that gave a `UnicodeError`."""
    return InputError(f"{layer.path.name} is not text in {layer.encoding or 'UTF-8'}. {_REMEDY}")


def decoded(content: bytes, table: TableLayer) -> str:
    """A text file's content. UTF-8 and UTF-16 show themselves, so they need no `encoding`."""
    return content.decode(table.encoding or json.detect_encoding(content)).removeprefix("\ufeff")


def _is_shapefile_without_cpg(path: Path) -> bool:
    if path.suffix.lower() == ".zip":
        with ZipFile(path) as archive:
            files = [Path(name) for name in archive.namelist()]
    else:
        files = with_sidecars(path)
    suffixes = {file.suffix.lower() for file in files}
    return ".shp" in suffixes and ".cpg" not in suffixes


def refuse_guessed_text(
    frame: pd.DataFrame, fields: Iterable[str], layer: TableLayer | VectorLayer
) -> None:
    """GDAL takes a shapefile without a .cpg for Latin-1, which turns 河西 into ºÓÎ÷.

    Only the wanted `fields` matter, and the names of the others if one of those is not there.
    """
    if layer.encoding or not _is_shapefile_without_cpg(layer.path):
        return
    wanted = {field.casefold() for field in fields}
    used = [field for field in frame if field.casefold() in wanted]
    texts = list(frame[used].select_dtypes(exclude="number").to_numpy().ravel())
    if len(used) < len(wanted):
        texts += list(frame.columns)
    if guessed := [text for text in map(str, texts) if re.search("[\x80-\xff]", text)]:
        raise InputError(
            f"{layer.path.name} has no .cpg file, so {guessed[0]!r} may be misread. {_REMEDY}"
        )
