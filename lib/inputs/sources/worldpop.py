"""WorldPop by age: one national file for each age group."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from lib.errors import InputError
from lib.inputs.case.source_settings import WorldPop
from lib.inputs.fetch.web import Absent
from lib.inputs.fetch.windows import Elsewhere
from lib.inputs.sources import natural_earth
from lib.inputs.sources.job import About, Job, refuse_empty, sampling

SERIES = "https://data.worldpop.org/GIS/AgeSex_structures/Global_2015_2030/R2025A"
AGES = {"child": [0, 1, 5, 10], "elderly": [65, 70, 75, 80, 85, 90]}  # each group's lowest age
OWN_CODES = {"KOS": "XKX"}  # Kosovo has no ISO code, and Natural Earth gives it another


def _address(country: str, age: int, year: int, resolution: str) -> tuple[str, str]:
    folder, ending = ("1km_ua", "UA_v1") if resolution == "1km" else ("100m", "v1")
    # "t" is both sexes.
    name = f"{country.lower()}_t_{age:02}_{year}_CN_{resolution}_R2025A_{ending}.tif"
    return f"{SERIES}/{year}/{country}/v1/{folder}/constrained/{name}", name


ABOUT = About(
    "WorldPop",
    "R2025A v1, constrained",
    "CC BY 4.0",
    "WorldPop, University of Southampton",
    sampling((_address("CHN", 65, 2021, "1km")[0], "TIFF")),
)


def size(job: Job, settings: WorldPop) -> float:
    """Bytes to expect for a large country, whose ten files may have to come whole."""
    return 10 * (50e6 if settings.resolution == "1km" else 5.4e9)


def fetch(job: Job, settings: WorldPop) -> dict[str, Any]:
    """Each age group's window, in each country under the area."""
    job.about = replace(ABOUT, version=f"{settings.year}, {settings.resolution}, {ABOUT.version}")
    groups: dict[str, list] = {group: [] for group in AGES}
    for country in settings.countries or natural_earth.countries(job):
        code = OWN_CODES.get(country, country)
        for group, ages in AGES.items():
            for age in ages:
                url, name = _address(code, age, settings.year, settings.resolution)
                try:
                    with suppress(Elsewhere):
                        groups[group].append(job.cache.window(url, name, job.bounds()))
                except Absent:
                    raise InputError(f"There is no {name}. Check `countries` and `year`.") from None
    for paths in groups.values():
        refuse_empty(paths, advice="Name its country under `countries`.")
    if settings.resolution == "1km":
        job.notes.append(
            "Residents come from WorldPop's 1 km files. The paper used those of 100 m, which "
            "`resolution: 100m` fetches."
        )
    return {"population": {group: {"path": paths} for group, paths in groups.items()}}
