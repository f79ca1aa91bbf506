"""Read inside zip archives without unpacking them."""

import zipfile
from pathlib import Path

import geopandas as gpd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from lib.errors import InputError
from lib.geo.coordinates import WGS84, transformer
from lib.inputs.fetch.windows import Bounds


def members(archive: Path, *endings: str) -> list[str]:
    """GDAL's addresses of the files in an archive that have one of these endings."""
    try:
        with zipfile.ZipFile(archive) as opened:
            names = sorted(opened.namelist())
    except zipfile.BadZipFile:
        raise InputError(f"{archive.name} is a damaged zip archive.") from None
    wanted = [name for name in names if name.lower().endswith(endings) and "__MACOSX" not in name]
    return [f"/vsizip/{archive.as_posix()}/{name}" for name in wanted]


def features_in(address: str, bounds: Bounds, layer: str | None = None) -> gpd.GeoDataFrame:
    """The features of a vector file that meet some bounds, in degrees."""
    name = Path(address).name
    try:
        if not (crs := pyogrio.read_info(address, layer=layer)["crs"]):
            raise InputError(f"{name} has no coordinate system.")
        box = transformer(WGS84, crs).transform_bounds(*bounds)
        return pyogrio.read_dataframe(address, layer, bbox=box, on_invalid="fix").to_crs(WGS84)
    except (DataSourceError, DataLayerError):
        raise InputError(f"{name} cannot be read as a vector file.") from None
