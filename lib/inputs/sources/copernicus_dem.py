"""Copernicus GLO-30: tiles of one degree, and none over the open sea."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from affine import Affine

from lib.geo.coordinates import WGS84
from lib.geo.raster import Raster
from lib.inputs.case.source_settings import CopernicusDem
from lib.inputs.fetch.windows import Bounds
from lib.inputs.sources.job import About, Job, sampling
from lib.project import DATA
from lib.store.exports import write_geotiff

BUCKET = "https://copernicus-dem-30m.s3.amazonaws.com"
MARGIN_KM = 3  # the study reads 1 km past its cells, for slopes and catchments


def _address(lat: str, lon: str) -> tuple[str, str]:
    name = f"Copernicus_DSM_COG_10_{lat}_00_{lon}_00_DEM"
    return f"{BUCKET}/{name}/{name}.tif", f"{name}.tif"


ABOUT = About(
    "Copernicus DEM",
    "GLO-30",
    "Copernicus DEM licence, free with attribution",
    "produced using Copernicus WorldDEM-30 © DLR e.V. 2010-2014 and © Airbus Defence and Space "
    "GmbH 2014-2018 provided under COPERNICUS by the European Union and ESA; all rights reserved",
    sampling((_address("N39", "E117")[0], "TIFF")),
)


def size(job: Job, settings: CopernicusDem) -> float:
    """Bytes to expect."""
    return job.km2(15) * 1300 * 3


def _write_sea(bounds: Bounds, target: Path) -> None:
    width, height = (math.ceil(3600 * (bounds[n + 2] - bounds[n])) for n in (0, 1))
    grid = Affine(1 / 3600, 0, bounds[0], 0, -1 / 3600, bounds[3])
    write_geotiff(Raster(np.zeros((height, width), "float32"), grid, WGS84), target)


def fetch(job: Job, settings: CopernicusDem) -> dict[str, Any]:
    """The tiles' windows. A missing tile is 0 m at sea, and stays missing over land."""
    paths, absent = job.tiles(1, _address, MARGIN_KM)
    for tile in absent:
        land = gpd.read_parquet(DATA / "reference" / "land.parquet").clip_by_rect(*tile.bounds)
        if shapely.area(land.values).sum() < 0.02:
            # A little wider, since the tiles' edges lie half a pixel off the degree.
            sea = tile.buffer(0.001, join_style="mitre") & shapely.box(*job.bounds(MARGIN_KM))
            paths.append(job.cache.made("sea.tif", sea.bounds, partial(_write_sea, sea.bounds)))
    job.notes.append(
        "Elevation is the Copernicus GLO-30 model. The paper's ASTER GDEM needs an account. Both "
        "include buildings and trees."
    )
    return {"dem": {"path": paths, "measured": 0}}  # its sea, however steep the shore
