"""Heights in tiles: of the surface from Copernicus GLO-30, and of the canopy from ETH Zurich."""

import math
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from affine import Affine

from lib.geo.coordinates import WGS84
from lib.geo.raster import Raster
from lib.inputs.case.source_settings import CopernicusDem, EthCanopy
from lib.inputs.fetch.windows import Bounds
from lib.inputs.sources.job import Job, Layers, refuse_empty, sampling, source
from lib.project import DATA
from lib.store.exports import write_geotiff

_DEM = "Copernicus_DSM_COG_10_{0}_00_{1}_00_DEM"
COPERNICUS = f"https://copernicus-dem-30m.s3.amazonaws.com/{_DEM}/{_DEM}.tif"
ETH = (
    "https://libdrive.ethz.ch/index.php/s/cO8or7iOe5dT2Rt/download?path=%2F3deg_cogs"
    "&files=ETH_GlobalCanopyHeight_10m_2020_{0}{1}_Map.tif"
)
MARGIN_KM = 3  # the study reads 1 km past its cells, for slopes and catchments


def _write_sea(bounds: Bounds, target: Path) -> None:
    width, height = (math.ceil(3600 * (bounds[n + 2] - bounds[n])) for n in (0, 1))
    grid = Affine(1 / 3600, 0, bounds[0], 0, -1 / 3600, bounds[3])
    write_geotiff(Raster(np.zeros((height, width), "float32"), grid, WGS84), target)


@source(
    "copernicus-dem",
    title="Copernicus DEM",
    version="GLO-30",
    licence="Copernicus DEM licence, free with attribution",
    credit=(
        "produced using Copernicus WorldDEM-30 © DLR e.V. 2010-2014 and © Airbus Defence and "
        "Space GmbH 2014-2018 provided under COPERNICUS by the European Union and ESA; all "
        "rights reserved"
    ),
    check=sampling((COPERNICUS.format("N39", "E117"), "TIFF")),
    size=lambda job, settings: job.km2(15) * 1300 * 3,
)
def fetch_elevation(job: Job, settings: CopernicusDem) -> Layers:
    """Windows of tiles of one degree. A missing tile is 0 m at sea, and stays missing over land."""
    paths, absent = job.tiles(1, COPERNICUS, MARGIN_KM)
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


@source(
    "eth-canopy",
    title="ETH canopy height",
    version="2020, 10 m",
    licence="CC BY 4.0",
    credit="Lang et al., arXiv:2204.08322",
    check=sampling((ETH.format("N39", "E117"), "TIFF")),
    size=lambda job, settings: job.km2(6) * 14_000 * 0.5,
)
def fetch_canopy(job: Job, settings: EthCanopy) -> Layers:
    """Windows of tiles of three degrees."""
    paths, _ = job.tiles(3, ETH)
    refuse_empty(paths, 255)
    job.notes.append(
        "The paper names no source of canopy height. ETH's map masks built-up land and water, so "
        "a cell's height is the mean over its vegetated pixels."
    )
    return {"canopy": {"path": paths, "nodata": 255}}
