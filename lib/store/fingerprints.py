"""Checksums of files, settings and code, which decide what a rerun must repeat."""

import glob
import hashlib
import html
import json
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lib.errors import InputError
from lib.project import DATA, LIB

# Patterns, not a parser: a notebook may hold IPython's syntax, or a typing mistake.
_FROM_IMPORT = re.compile(r"\bfrom +(lib\b[\w.]*) +import *(\([^)]*\)|.*)")
_PLAIN_IMPORT = re.compile(r"\bimport +(.*)")

_SIDECARS = {
    ".dbf", ".shx", ".prj", ".cpg", ".csvt", ".dat", ".map", ".id", ".mid", ".xsd", ".gfs",
    ".hdr", ".tfw", ".tifw", ".tiffw", ".wld", ".tab", ".xml", ".aux", ".msk",
}  # fmt: skip
# GDAL is not asked about these, because opening a large table as a raster reads all of it.
_SELF_CONTAINED = {
    ".tif", ".tiff", ".nc", ".shp", ".gpkg", ".geojson", ".json", ".kml", ".csv", ".tsv", ".txt",
    ".gz", ".zip", ".xlsx", ".xls", ".ods", ".parquet",
}  # fmt: skip
_VRT_SOURCE = re.compile(r"<(?:SourceFilename|SourceDataset|SrcDataSource)\b[^>]*>\s*([^<]*?)\s*<")
_REMOTE = re.compile(r"(https?|ftp|s3|gs)://|/vsi(curl|s3|gs|az|adls|oss|swift|hdfs|webhdfs)")


def file_checksum(path: Path) -> str:
    """SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*parts: Any) -> str:
    """SHA-256 of plain values."""
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()


def with_sidecars(path: Path) -> list[Path]:
    """A file and every other that GDAL reads along with it, through any depth of virtual files."""
    found, waiting = set(), [path]
    while waiting:
        found.add(file := waiting.pop())
        beside = file.parent.glob(f"{glob.escape(file.stem)}.*")
        found |= {other for other in beside if other.suffix.lower() in _SIDECARS}
        # SQLite keeps a GeoPackage's latest edits here, and a mere reader leaves it empty.
        if (log := file.with_name(f"{file.name}-wal")).is_file() and log.stat().st_size:
            found.add(log)
        waiting += {part.resolve() for part in _parts_of(file) if part.is_file()} - found
    return sorted(found)


def _parts_of(path: Path) -> list[Path]:
    """The files that a dataset is made of or points to."""
    if path.suffix.lower() in _SELF_CONTAINED | _SIDECARS - {".hdr"} or not path.is_file():
        return []
    if path.suffix.lower() == ".vrt":
        # Read as text, since GDAL lists neither a vector's sources nor the file of a subdataset.
        names = [*map(html.unescape, _VRT_SOURCE.findall(path.read_text("utf-8", "replace")))]
        if any(map(_REMOTE.search, names)):
            raise InputError(
                f"{path.name} points to a file on a server, whose changes a rerun cannot see. "
                "Save the part that you need, as with gdal_translate, and name that file."
            )
        inner = (re.sub(r'^(/vsi\w+/)+|^\w{2,}:"?|"?:[^:/\\]+$|".*', "", name) for name in names)
        sources = [path.parent / name for name in inner]
        return [file for source in sources for file in (source, *source.parents)]  # or its archive
    import rasterio

    quietly = warnings.catch_warnings(action="ignore")
    with suppress(rasterio.RasterioIOError), quietly, rasterio.open(path) as dataset:
        return [Path(name) for name in dataset.files if Path(name) != path]
    return []


def remembered_checksums(paths: Iterable[Path], memory: dict[str, Any]) -> dict[Path, str]:
    """Checksums, taken from `memory` for files untouched since it was filled."""
    checksums = {}
    for path in paths:
        status = path.stat()
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        if memory.get(str(path), [None])[0] != stamp:
            memory[str(path)] = [stamp, file_checksum(path)]
        checksums[path] = memory[str(path)][1]
    return checksums


def _files_of(module: str) -> list[Path]:
    """The files that importing a dotted name runs: its packages', and its own if it is a module."""
    parts = module.split(".")[1:]
    paths = [LIB.joinpath(*parts[:depth]) for depth in range(len(parts) + 1)]
    files = [path / "__init__.py" for path in paths] + [
        path.with_suffix(".py") for path in paths[1:]
    ]
    return [file for file in files if file.is_file()]


@cache
def _imported_files(source: str) -> frozenset[Path]:
    code = re.sub(r"  # .*", "", source)  # a comment's bracket would end a list of names
    names = []
    for module, listed in _FROM_IMPORT.findall(code):
        names += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", listed))]
    for listed in _PLAIN_IMPORT.findall(code):
        names += re.findall(r"\blib\b[\w.]*", listed)
    return frozenset(file for name in names for file in _files_of(name))


def files_reached(source: str) -> list[Path]:
    """Every `lib` module that some code reaches by imports."""
    reached: set[Path] = set()
    waiting = set(_imported_files(source))
    while waiting:
        path = waiting.pop()
        reached.add(path)
        waiting |= _imported_files(path.read_text(encoding="utf-8")) - reached
    return sorted(reached)


def code_digest(source: str) -> str:
    """A checksum of some code and of every `lib` module that it reaches by imports.

    The figure style and the reference facts count as code, since `lib` reads them unasked.
    """
    unasked = sorted([*LIB.rglob("*.mplstyle"), *(DATA / "reference").glob("*.*")])
    return digest(source, [file_checksum(path) for path in [*files_reached(source), *unasked]])


def module_digest(module: str) -> str:
    """`code_digest` of a module that is imported by name, which no import statement leads to."""
    path = LIB.joinpath(*module.split(".")[1:])
    if not (path.with_suffix(".py").is_file() or (path / "__init__.py").is_file()):
        raise ModuleNotFoundError(f"There is no module {module} to take a checksum of.")
    return code_digest(f"import {module}")
