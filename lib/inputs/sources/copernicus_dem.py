"""Copernicus GLO-30: tiles of one degree, and none over the open sea."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import rasterio
import shapely
from affine import Affine

from lib.inputs.case.source_settings import CopernicusDem
from lib.inputs.fetch.web import Absent
from lib.inputs.fetch.windows import Bounds, Elsewhere
from lib.inputs.sources.job import About, Job, NoData, corner_name
from lib.project import DATA

BUCKET = "https://copernicus-dem-30m.s3.amazonaws.com"
MARGIN_KM = 3  # the study reads 1 km past its cells, for slopes and catchments


def _address(lon: int, lat: int) -> tuple[str, str]:
    name = "Copernicus_DSM_COG_10_{}_00_{}_00_DEM".format(*corner_name(lon, lat))
    return f"{BUCKET}/{name}/{name}.tif", f"{name}.tif"


ABOUT = About(
    "Copernicus DEM",
    "GLO-30",
    "Copernicus DEM licence, free with attribution",
    "produced using Copernicus WorldDEM-30 © DLR e.V. 2010-2014 and © Airbus Defence and Space "
    "GmbH 2014-2018 provided under COPERNICUS by the European Union and ESA; all rights reserved",
    (_address(117, 39)[0], "TIFF"),
)


def size(job: Job, settings: CopernicusDem) -> float:
    """Bytes to expect."""
    return job.km2(15) * 1300 * 3


def _write_sea(bounds: Bounds, target: Path) -> None:
    width, height = (math.ceil(3600 * (bounds[n + 2] - bounds[n])) for n in (0, 1))
    grid = Affine(1 / 3600, 0, bounds[0], 0, -1 / 3600, bounds[3])
    with rasterio.open(
        target, "w", "GTiff", width, height, 1, "EPSG:4326", grid, "float32", compress="deflate"
    ) as raster:
        raster.write(np.zeros((1, height, width), "float32"))


def fetch(job: Job, settings: CopernicusDem) -> dict[str, Any]:
    """The tiles' windows. A missing tile is 0 m at sea, and stays missing over land."""
    bounds, paths, seas = job.bounds(MARGIN_KM), [], []
    for lon, lat in job.tiles(1, MARGIN_KM):
        try:
            paths.append(job.cache.window(*_address(lon, lat), bounds))
        except Elsewhere:
            continue
        except Absent:
            tile = shapely.box(lon, lat, lon + 1, lat + 1)
            land = gpd.read_parquet(DATA / "reference" / "land.parquet").clip_by_rect(*tile.bounds)
            if shapely.area(land.values).sum() < 0.02:
                # A little wider, since the tiles' edges lie half a pixel off the degree.
                part = (tile.buffer(0.001, join_style="mitre") & shapely.box(*bounds)).bounds
                seas.append(job.cache.made("sea.tif", part, partial(_write_sea, part)))
    if not paths:
        raise NoData("It has no tile for this place.")
    job.notes.append(
        "Elevation is the Copernicus GLO-30 model. The paper's ASTER GDEM needs an account. Both "
        "include buildings and trees."
    )
    return {"dem": {"path": paths + seas, "measured": 0}}  # its sea, however steep the shore
