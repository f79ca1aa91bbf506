"""The China Land Cover Dataset: one national GeoTIFF for each year, on Zenodo."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from lib.inputs.case.risk import CLCD
from lib.inputs.case.source_settings import Clcd
from lib.inputs.fetch.windows import Elsewhere
from lib.inputs.sources import zenodo
from lib.inputs.sources.job import About, Job, refuse_empty

CLASSES = {"heat": {"tree": [2], "shrub": [3], "soil": [7], "water": [5]}, "risk": CLCD}
LEGEND = {1: "Crops", 4: "Grass", 6: "Snow", 8: "Impervious", 9: "Wetland"}
TO_2023, TO_2025 = 12779975, 18180184  # Zenodo records

ABOUT = About(
    "China Land Cover Dataset",
    f"Zenodo {TO_2023}",
    "CC BY 4.0",
    "Yang and Huang (2021), doi:10.5194/essd-13-3907-2021",
    partial(zenodo.sample, TO_2023),
)


def size(job: Job, settings: Clcd) -> float:
    """Bytes to expect, if the server sends windows."""
    return 1e6 + job.km2(15) * 1111 * 0.15


def fetch(job: Job, settings: Clcd) -> dict[str, Any]:
    """The area's window, with the classes that the study needs."""
    record = settings.record or (TO_2023 if settings.year <= 2023 else TO_2025)
    job.about = replace(ABOUT, version=f"{settings.year}, Zenodo {record}")
    name = f"CLCD_v01_{settings.year}_albert.tif"
    url = zenodo.named(zenodo.listing(job.cache, record), name).url
    paths = []
    with suppress(Elsewhere):
        paths.append(job.cache.window(url, name, job.bounds()))
    refuse_empty(paths, 0, "It covers only China. Use `source: worldcover`.")
    layer = {"path": paths, "nodata": 0, "classes": settings.classes or CLASSES[job.study]}
    if job.study == "heat":
        job.notes.append(
            "Land cover is CLCD at 30 m, in place of EcoVision. Landscape metrics depend on the "
            "pixel size, so their thresholds cannot be set against the paper's."
        )
    return {job.key: layer | ({"legend": LEGEND} if job.study == "heat" else {})}
