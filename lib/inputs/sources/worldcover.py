"""ESA WorldCover: tiles of three degrees."""

from dataclasses import replace
from functools import partial
from typing import Any

from lib.inputs.case.source_settings import WorldCover
from lib.inputs.sources.job import About, Job, refuse_empty, sampling

BUCKET = "https://esa-worldcover.s3.eu-central-1.amazonaws.com"
VERSIONS = {2020: "v100", 2021: "v200"}
CLASSES = {
    "heat": {"tree": [10], "shrub": [20], "soil": [60], "water": [80]},
    "risk": {
        "built": [50],
        "green": [10, 20, 30, 95],
        "water": [80],
        "other": [40, 60, 70, 90, 100],
        "outside": [0],
    },
}
LEGEND = {
    30: "Grass",
    40: "Crops",
    50: "Built-up",
    70: "Snow",
    90: "Wetland",
    95: "Mangrove",
    100: "Moss",
}
IN_THE_PAPER = {
    "heat": "EcoVision. Landscape metrics depend on the pixel size and on the classes, so their "
    "thresholds cannot be set against the paper's. WorldCover keeps grass apart from shrub, which "
    "is rare in cities",
    "risk": "CLCD, which covers only China. Trees, shrub, grass and mangrove count as green",
}


def _address(lat: str, lon: str, year: int) -> tuple[str, str]:
    name = f"ESA_WorldCover_10m_{year}_{VERSIONS[year]}_{lat}{lon}_Map.tif"
    return f"{BUCKET}/{VERSIONS[year]}/{year}/map/{name}", name


ABOUT = About(
    "ESA WorldCover",
    "2021 v200",
    "CC BY 4.0",
    "© ESA WorldCover project, doi:10.5281/zenodo.7254221",
    sampling((_address("N39", "E117", 2021)[0], "TIFF")),
)


def size(job: Job, settings: WorldCover) -> float:
    """Bytes to expect."""
    return job.km2(6) * 14_000 * 0.15


def fetch(job: Job, settings: WorldCover) -> dict[str, Any]:
    """The tiles' windows, with the classes that the study needs."""
    job.about = replace(ABOUT, version=f"{settings.year} {VERSIONS[settings.year]}")
    paths, _ = job.tiles(3, partial(_address, year=settings.year))
    refuse_empty(paths, 0)
    job.notes.append(
        f"Land cover is WorldCover {settings.year} at 10 m, in place of {IN_THE_PAPER[job.study]}."
    )
    layer = {"path": paths, "nodata": 0, "classes": settings.classes or CLASSES[job.study]}
    return {job.key: layer | ({"legend": LEGEND} if job.study == "heat" else {})}
