"""The Global City and Town Boundaries, on Zenodo. The record's listing says where a year is."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from lib.errors import InputError
from lib.inputs.case.source_settings import Gctb
from lib.inputs.read.features import members
from lib.inputs.sources import zenodo
from lib.inputs.sources.job import About, Job, features_in
from lib.inputs.sources.own_outlines import outlines
from lib.prose import listing

RECORD = 16418717
VECTORS = (".shp", ".gpkg", ".geojson")

ABOUT = About(
    "Global City and Town Boundaries",
    f"Zenodo {RECORD}",
    "CC BY 4.0",
    f"Liu, Zhang and Bai (2025), doi:10.5281/zenodo.{RECORD}",
    partial(zenodo.sample, RECORD),
)


def size(job: Job, settings: Gctb) -> float:
    """Bytes to expect. Only the listing gives the archive's size."""
    return 1e9


def _archives_for(year: int, names: list[str]) -> list[str]:
    """The archives that may hold a year's cities, such as Cities_2000_2022.zip."""
    spanning, undated = [], []
    for name in names:
        if "town" in name.lower() and "cit" not in name.lower():
            continue
        years = [int(digits) for digits in re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", name)]
        if not years:
            undated.append(name)
        elif min(years) <= year <= max(years):
            spanning.append(name)
    return spanning or undated


def _reader(job: Job, settings: Gctb) -> Callable:
    files, layer = zenodo.listing(job.cache, RECORD), f"cities_{settings.year}"

    def is_layer(name: str) -> bool:
        return PurePosixPath(name).stem.lower() == layer

    archives = [name for name in files if name.lower().endswith(".zip")]
    fitting = list(filter(is_layer, archives)) or _archives_for(settings.year, archives)
    loose = [name for name in files if is_layer(name) and name not in archives]
    if not settings.file and any(name.lower().endswith(VECTORS) for name in loose):
        paths = [files[name].fetched(job.cache, "data") for name in loose]
        addresses = [str(path) for path in paths if path.suffix.lower() in VECTORS]
    elif settings.file or len(fitting) == 1:
        archive = zenodo.named(files, settings.file or fitting[0]).fetched(job.cache, "zip")
        addresses = list(filter(is_layer, members(archive, VECTORS)))
    else:
        addresses = []
    if not addresses:
        raise InputError(
            f"Cities_{settings.year} is not among the record's files: {listing(files)}. "
            "Name a zip archive as `file`, or unpack the layer yourself and use "
            "`source: own-outlines`, or use `source: natural-earth`."
        )
    return partial(features_in, addresses[0])


def fetch(job: Job, settings: Gctb) -> dict[str, Any]:
    """Each city's outline."""
    job.about = replace(ABOUT, version=f"{settings.year}, {ABOUT.version}")
    job.notes.append(
        f"Urban outlines are GCTB's cities of {settings.year}. The paper's Global Urban Boundary "
        "has no open address."
    )
    return outlines(job, settings, partial(_reader, job, settings))
