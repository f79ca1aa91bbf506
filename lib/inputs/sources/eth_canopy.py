"""ETH Zurich's canopy height: tiles of three degrees."""

from typing import Any

from lib.inputs.case.source_settings import EthCanopy
from lib.inputs.sources.job import About, Job, refuse_empty, sampling

SHARE = "https://libdrive.ethz.ch/index.php/s/cO8or7iOe5dT2Rt/download?path=%2F3deg_cogs&files="


def _address(lat: str, lon: str) -> tuple[str, str]:
    name = f"ETH_GlobalCanopyHeight_10m_2020_{lat}{lon}_Map.tif"
    return SHARE + name, name


ABOUT = About(
    "ETH canopy height",
    "2020, 10 m",
    "CC BY 4.0",
    "Lang et al., arXiv:2204.08322",
    sampling((_address("N39", "E117")[0], "TIFF")),
)


def size(job: Job, settings: EthCanopy) -> float:
    """Bytes to expect, if the server sends windows."""
    return job.km2(6) * 14_000 * 0.5


def fetch(job: Job, settings: EthCanopy) -> dict[str, Any]:
    """The tiles' windows."""
    paths, _ = job.tiles(3, _address)
    refuse_empty(paths, 255)
    job.notes.append(
        "The paper names no source of canopy height. ETH's map masks built-up land and water, so "
        "a cell's height is the mean over its vegetated pixels."
    )
    return {"canopy": {"path": paths, "nodata": 255}}
