"""Write results in formats that other programs open."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from lib.geo.raster import Raster

_FORMULA = re.compile(r"\s*[=@]|[\t\r]|\s*[-+](?![\d.]*$)")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""

    def as_text(cells: pd.Series) -> pd.Series:
        risky = [cell for cell in cells.unique() if isinstance(cell, str) and _FORMULA.match(cell)]
        return (
            cells.astype(object).replace({cell: f"'{cell}" for cell in risky}) if risky else cells
        )

    words = table.select_dtypes(exclude=["number", "bool"])
    safe = table.copy()
    for name in words:
        safe[name] = as_text(words[name])
    safe.columns = as_text(pd.Series(safe.columns, dtype=object))
    safe.to_csv(path, index=False, float_format="%.10g", lineterminator="\n")


def write_gis(layer: Any, stem: Path) -> Path:
    """A `Raster` as GeoTIFF, or a GeoDataFrame as GeoPackage."""
    if not isinstance(layer, Raster):
        path = stem.with_name(f"{stem.name}.gpkg")
        path.unlink(missing_ok=True)
        layer.to_file(path, index=False)
        return path
    path = stem.with_name(f"{stem.name}.tif")
    write_geotiff(layer.holding(layer.values.astype("float32")), path, nodata=float("nan"))
    return path


def write_geotiff(
    raster: Raster, path: Path, nodata: float | None = None, names: list[str] | None = None
) -> None:
    """The values in their own type, with a name for each band if given."""
    import rasterio

    bands = raster.values.reshape(-1, *raster.shape)
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, raster.crs, raster.transform, bands.dtype, nodata,
        compress="deflate", zlevel=1, tiled=min(raster.shape) > 512,
    ) as target:  # fmt: skip
        target.write(bands)
        if names:
            target.descriptions = names
