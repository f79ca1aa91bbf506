"""ETH Zurich's canopy height: tiles of three degrees."""

from contextlib import suppress
from typing import Any

from lib.inputs.case.source_settings import EthCanopy
from lib.inputs.fetch.web import Absent
from lib.inputs.sources.job import About, Job, NoData, corner_name

SHARE = "https://libdrive.ethz.ch/index.php/s/cO8or7iOe5dT2Rt/download?path=%2F3deg_cogs&files="


def _address(lon: int, lat: int) -> tuple[str, str]:
    name = "ETH_GlobalCanopyHeight_10m_2020_{}{}_Map.tif".format(*corner_name(lon, lat))
    return SHARE + name, name


ABOUT = About(
    "ETH canopy height",
    "2020, 10 m",
    "CC BY 4.0",
    "Lang et al., arXiv:2204.08322",
    (_address(117, 39)[0], "TIFF"),
)


def size(job: Job, settings: EthCanopy) -> float:
    """Bytes to expect, if the server sends windows."""
    return job.km2(6) * 14_000 * 0.5


def fetch(job: Job, settings: EthCanopy) -> dict[str, Any]:
    """The tiles' windows."""
    paths = []
    for corner in job.tiles(3):
        with suppress(Absent):
            paths.append(job.cache.window(*_address(*corner), job.bounds()))
    if not paths:
        raise NoData("It has no tile for this place.")
    job.notes.append(
        "The paper names no source of canopy height. ETH's map masks built-up land and water, so "
        "a cell's height is the mean over its vegetated pixels."
    )
    return {"canopy": {"path": paths, "nodata": 255}}
