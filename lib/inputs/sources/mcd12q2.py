"""MCD12Q2 from ORNL's subset service: a box around a point, one band, ten years at a time."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import geopandas as gpd
import numpy as np
import shapely
from affine import Affine

from lib.errors import InputError
from lib.geo.coordinates import WGS84, transform_xy
from lib.geo.raster import Raster
from lib.inputs.case.source_settings import Mcd12q2
from lib.inputs.fetch.web import Web
from lib.inputs.read.modis import FILL, southern_springs
from lib.inputs.read.rasters import SINUSOIDAL
from lib.inputs.sources.job import Job, Layers, source
from lib.store.exports import write_geotiff

SERVICE = "https://modis.ornl.gov/rst/api/v1/MCD12Q2"
BANDS = {"greenup": "Greenup", "qa_overall": "QA_Overall", "qa_detailed": "QA_Detailed"}
DATES_A_REQUEST = 10
WIDEST_KM = 100  # half of what the service is known to allow
SERVICE_KM = 926.6  # metres, should the service count a kilometre as two "500 m" pixels


def _sample(web: Web) -> None:
    band = f"{BANDS['greenup']}.Num_Modes_01"
    box = Box(39.13, 117.2, 1, 1)
    _subset(_address(box, band, [2020]), band, [2020], box, web)


class Box(NamedTuple):
    """A subset, as the service takes it."""

    latitude: float
    longitude: float
    kmAboveBelow: int
    kmLeftRight: int


def _boxes(area: shapely.Geometry) -> Iterator[Box]:
    # Measured in the product's own projection, which shears a city far from Greenwich.
    shape = gpd.GeoSeries([area.segmentize(0.02)], crs=WGS84).to_crs(SINUSOIDAL)[0].buffer(1000)
    west, south, east, north = shape.bounds
    xs = np.linspace(west, east, math.ceil((east - west) / 1000 / WIDEST_KM) + 1)
    ys = np.linspace(south, north, math.ceil((north - south) / 1000 / WIDEST_KM) + 1)
    width, height = xs[1] - xs[0], ys[1] - ys[0]
    for x, y in product(xs[:-1], ys[:-1]):
        if shape.intersects(shapely.box(x, y, x + width, y + height)):
            lon, lat = transform_xy([[x + width / 2, y + height / 2]], SINUSOIDAL, WGS84)[0]
            reach = (math.ceil(side / 2 / SERVICE_KM) + 1 for side in (height, width))
            yield Box(round(float(lat), 5), round(float(lon), 5), *reach)


def _size(job: Job, settings: Mcd12q2) -> float:
    """Bytes to expect, as JSON."""
    km2 = sum(
        4 * box.kmAboveBelow * box.kmLeftRight * (2 if area.centroid.y < 0 else 1)
        for area in job.areas
        for box in _boxes(area)
    )
    return km2 * 4.7 * (settings.years[1] - settings.years[0] + 1) * 14


def _address(box: Box, band: str, years: list[int]) -> str:
    dates = {"band": band, "startDate": f"A{years[0]}001", "endDate": f"A{years[-1]}001"}
    return f"{SERVICE}/subset?{urlencode(box._asdict() | dates)}"


def _subset(url: str, band: str, years: list[int], box: Box, web: Web) -> dict[str, Any]:
    """A reply, checked before it is cached. Its numbers may come as text."""
    web.tell(f"{band}, {years[0]}–{years[-1]}, at {box.longitude:.2f}, {box.latitude:.2f}")
    reply = web.json(url)
    rows, columns, step = int(reply["nrows"]), int(reply["ncols"]), float(reply["cellsize"])
    west, south = float(reply["xllcorner"]), float(reply["yllcorner"])
    data = {int(entry["modis_date"][1:5]): entry["data"] for entry in reply["subset"]}
    for year in years:
        if len(data.get(year, [])) != rows * columns:
            raise InputError(f"The reply lacks {band} of {year}, or part of it.")
    x, y = transform_xy([[box.longitude, box.latitude]], WGS84, SINUSOIDAL)[0]
    across = min(x - west, west + columns * step - x) / SERVICE_KM - box.kmLeftRight
    up = min(y - south, south + rows * step - y) / SERVICE_KM - box.kmAboveBelow
    if min(across, up) < -1:
        raise InputError("The reply does not cover the box that was asked for.")
    grid = [step, 0, west, 0, -step, south + rows * step]  # the corner given is the lower one
    return {"grid": grid, "shape": [rows, columns], "data": [data[year] for year in years]}


def _band(job: Job, box: Box, band: str, years: list[int]) -> tuple[np.ndarray, Affine]:
    parts = []
    for start in range(0, len(years), DATES_A_REQUEST):
        some = years[start : start + DATES_A_REQUEST]
        url = _address(box, band, some)
        reply = job.cache.reply(url, partial(_subset, url, band, some, box))
        parts.append(np.array(reply["data"], "int16").reshape(-1, *reply["shape"]))
    return np.concatenate(parts), Affine(*reply["grid"])


def _write(job: Job, box: Box, years: list[int], south: bool, target: Path) -> None:
    needed = [*years, years[-1] + 1] if south else years
    url = f"{SERVICE}/dates?latitude={box.latitude}&longitude={box.longitude}"

    def offered(web: Web) -> list[int]:
        available = [int(entry["modis_date"][1:5]) for entry in web.json(url)["dates"]]
        if absent := sorted(set(needed) - set(available)):
            spare = absent[0] > years[-1]
            why = ", which holds part of the southern spring before it" if spare else ""
            raise InputError(f"It has no {absent[0]}{why}. Ask for other `years`.")
        return available

    job.cache.reply(url, offered, needed)
    modes = ["Num_Modes_01", "Num_Modes_02"] if south else ["Num_Modes_01"]
    read = [
        [_band(job, box, f"{name}.{mode}", needed) for mode in modes] for name in BANDS.values()
    ]
    cycles = np.array([[values for values, _ in band] for band in read])
    stack = southern_springs(cycles, years[0]) if south else cycles[:, 0]
    raster = Raster(stack.reshape(-1, *stack.shape[-2:]).astype("int16"), read[0][0][1], SINUSOIDAL)
    names = [f"{name} {year}" for name in BANDS.values() for year in years]
    write_geotiff(raster, target, FILL, names)


@source(
    "mcd12q2",
    title="MODIS MCD12Q2",
    version="Collection 6.1",
    licence="no restrictions",
    credit="Friedl, Gray and Sulla-Menashe (2022), doi:10.5067/MODIS/MCD12Q2.061, through "
    "the ORNL DAAC",
    check=_sample,
    size=_size,
)
def fetch(job: Job, settings: Mcd12q2) -> Layers:
    """One stack of dates and quality for each box."""
    years, paths = list(range(settings.years[0], settings.years[1] + 1)), []
    southern = [bool(area.centroid.y < 0) for area in job.areas]
    for area, south in zip(job.areas, southern, strict=True):
        for box in _boxes(area):
            make = partial(_write, job, box, years, south)
            paths.append(job.cache.made("MCD12Q2.tif", [box, years, south], make))
    if any(southern):
        job.notes.append(
            "South of the equator, a year's green-up is its first from 1 July on, from either "
            "cycle. The product itself files a cycle under the year of its peak."
        )
    return {key: {"path": paths, "variable": name} for key, name in BANDS.items()}
