"""Write results in formats that other programs open."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lib.geo.raster import Raster

_FORMULA = re.compile(r"\s*[=@]|[\t\r]|\s*[-+](?![\d.]*$)")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""

    def as_text(cells: pd.Series) -> pd.Series:
        if cells.dtype.kind == "f":  # pandas' `float_format` is three times as slow
            codes, numbers = pd.factorize(cells + 0.0)  # which makes -0 plain 0
            texts = np.array([*map("{:.10g}".format, numbers.tolist()), ""], object)
            return pd.Series(texts[codes], cells.index, object)
        risky = [cell for cell in cells.unique() if isinstance(cell, str) and _FORMULA.match(cell)]
        return cells.astype(object).replace({it: f"'{it}" for it in risky}) if risky else cells

    safe = table.copy()
    for position in np.flatnonzero([kind.kind not in "iub" for kind in table.dtypes]):
        safe.isetitem(position, as_text(table.iloc[:, position]))
    safe.columns = as_text(pd.Series(safe.columns, dtype=object))
    safe.to_csv(path, index=False, lineterminator="\n")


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
