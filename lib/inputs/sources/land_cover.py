"""Land cover, from ESA WorldCover or the China Land Cover Dataset."""

from functools import partial
from pathlib import Path

from lib.inputs.case.risk import CLCD
from lib.inputs.case.source_settings import Clcd, LandSource, WorldCover
from lib.inputs.sources import zenodo
from lib.inputs.sources.job import Job, Layers, refuse_empty, sampling, source

BUCKET = "https://esa-worldcover.s3.eu-central-1.amazonaws.com"
VERSIONS = {2020: "v100", 2021: "v200"}
TO_2023, TO_2025 = 12779975, 18180184  # CLCD's Zenodo records
# By source and study.
CLASSES = {
    ("worldcover", "heat"): {"tree": [10], "shrub": [20], "soil": [60], "water": [80]},
    ("worldcover", "risk"): {
        "built": [50],
        "green": [10, 20, 30, 95],
        "water": [80],
        "other": [40, 60, 70, 90, 100],
        "outside": [0],
    },
    ("clcd", "heat"): {"tree": [2], "shrub": [3], "soil": [7], "water": [5]},
    ("clcd", "risk"): CLCD,
}
LEGENDS = {
    "worldcover": {
        30: "Grass",
        40: "Crops",
        50: "Built-up",
        70: "Snow",
        90: "Wetland",
        95: "Mangrove",
        100: "Moss",
    },
    "clcd": {1: "Crops", 4: "Grass", 6: "Snow", 8: "Impervious", 9: "Wetland"},
}
IN_THE_PAPER = {
    "heat": "EcoVision. Landscape metrics depend on the pixel size and on the classes, so their "
    "thresholds cannot be set against the paper's. WorldCover keeps grass apart from shrub, which "
    "is rare in cities",
    "risk": "CLCD, which covers only China. Trees, shrub, grass and mangrove count as green",
}


def _layer(job: Job, settings: LandSource, paths: list[Path], advice: str = "") -> Layers:
    """Windows as a layer, with the classes that the study needs."""
    refuse_empty(paths, 0, advice)
    classes = settings.classes or CLASSES[settings.source, job.study]
    legend = {"legend": LEGENDS[settings.source]} if job.study == "heat" else {}
    return {job.key: {"path": paths, "nodata": 0, "classes": classes} | legend}


def _address(year: int) -> str:
    version = VERSIONS[year]
    return f"{BUCKET}/{version}/{year}/map/ESA_WorldCover_10m_{year}_{version}_{{0}}{{1}}_Map.tif"


@source(
    "worldcover",
    title="ESA WorldCover",
    version="2021 v200",
    licence="CC BY 4.0",
    credit="© ESA WorldCover project, doi:10.5281/zenodo.7254221",
    check=sampling((_address(2021).format("N39", "E117"), "TIFF")),
    size=lambda job, settings: job.km2(6) * 14_000 * 0.15,
)
def fetch_worldcover(job: Job, settings: WorldCover) -> Layers:
    """Windows of tiles of three degrees."""
    job.restate(version=f"{settings.year} {VERSIONS[settings.year]}")
    paths, _ = job.tiles(3, _address(settings.year))
    job.notes.append(
        f"Land cover is WorldCover {settings.year} at 10 m, in place of {IN_THE_PAPER[job.study]}."
    )
    return _layer(job, settings, paths)


@source(
    "clcd",
    title="China Land Cover Dataset",
    version=f"Zenodo {TO_2023}",
    licence="CC BY 4.0",
    credit="Yang and Huang (2021), doi:10.5194/essd-13-3907-2021",
    check=partial(zenodo.sample, TO_2023),
    size=lambda job, settings: 1e6 + job.km2(15) * 1111 * 0.15,
)
def fetch_clcd(job: Job, settings: Clcd) -> Layers:
    """A window of the year's one national GeoTIFF."""
    record = settings.record or (TO_2023 if settings.year <= 2023 else TO_2025)
    job.restate(version=f"{settings.year}, Zenodo {record}")
    name = f"CLCD_v01_{settings.year}_albert.tif"
    url = zenodo.named(zenodo.listing(job.cache.reply, record), name).url
    if job.study == "heat":
        job.notes.append(
            "Land cover is CLCD at 30 m, in place of EcoVision. Landscape metrics depend on the "
            "pixel size, so their thresholds cannot be set against the paper's."
        )
    advice = "It covers only China. Use `source: worldcover`."
    return _layer(job, settings, job.window(url, name=name), advice)
