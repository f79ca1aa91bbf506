"""Checksums of files, settings and code, which decide what a rerun must repeat."""

import glob
import hashlib
import html
import json
import re
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lib.errors import InputError
from lib.project import DATA, LIB

_SIDECARS = {
    ".dbf", ".shx", ".prj", ".cpg", ".csvt", ".dat", ".map", ".id", ".mid", ".xsd",
    ".hdr", ".tfw", ".tifw", ".tiffw", ".wld", ".tab", ".xml", ".aux", ".msk",
}  # fmt: skip
# GDAL is not asked about these, because opening a large table as a raster reads all of it.
_SELF_CONTAINED = {
    ".tif", ".tiff", ".nc", ".shp", ".gpkg", ".geojson", ".json", ".kml", ".csv", ".tsv", ".txt",
    ".gz", ".zip", ".xlsx", ".xls", ".ods", ".parquet",
}  # fmt: skip
_VRT_SOURCE = re.compile(r"<(?:SourceFilename|SourceDataset|SrcDataSource)\b[^>]*>\s*([^<]*?)\s*<")
_REMOTE = re.compile(r"(https?|ftp|s3|gs)://|/vsi(curl|s3|gs|az|adls|oss|swift|hdfs|webhdfs)")


def file_checksum(path: Path, algorithm: str = "sha256") -> str:
    """A file's checksum, in hexadecimal digits."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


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


@cache
def code_digest() -> str:
    """A checksum of all of `lib`, with the figure style and the tables in `data`."""
    code = [path for ending in ("py", "pyi", "mplstyle") for path in LIB.rglob(f"*.{ending}")]
    facts = [path for path in DATA.glob("*/*.*") if path.parent.name != "cases"]
    return digest([file_checksum(path) for path in [*sorted(code), *sorted(facts)]])
