"""WorldPop by age: one national file for each age group."""

import shapely

from lib.errors import InputError
from lib.inputs.case.source_settings import WorldPop
from lib.inputs.fetch.web import Absent
from lib.inputs.read.vectors import field_called
from lib.inputs.sources.job import SOURCES, Job, Layers, features_in, refuse_empty, sampling, source
from lib.inputs.sources.outlines import natural_earth

SERIES = "https://data.worldpop.org/GIS/AgeSex_structures/Global_2015_2030/R2025A"
# Each file's lowest age, and its group.
AGES = dict.fromkeys([0, 1, 5, 10], "child") | dict.fromkeys(range(65, 95, 5), "elderly")
BYTES = {"1km": 50e6, "100m": 5.4e9}  # of each of a large country's files, if it must come whole
OWN_CODES = {"KOS": "XKX"}  # Kosovo has no ISO code, and Natural Earth gives it another


def _address(country: str, age: int, year: int, resolution: str) -> str:
    folder, ending = ("1km_ua", "UA_v1") if resolution == "1km" else ("100m", "v1")
    # "t" is both sexes.
    name = f"{country.lower()}_t_{age:02}_{year}_CN_{resolution}_R2025A_{ending}.tif"
    return f"{SERIES}/{year}/{country}/v1/{folder}/constrained/{name}"


def _countries(job: Job) -> list[str]:
    """The ISO codes of the countries under an area or, off a coarse coast, of the nearest."""
    near = features_in(natural_earth(job, "admin_0_countries"), job.bounds(25))
    job.cache.origins[-1] = job.cache.origins[-1] | SOURCES["natural-earth"].stamp()
    iso, fallback = (near[field_called(near, n, "Natural Earth")] for n in ("ISO_A3_EH", "ADM0_A3"))
    apart = shapely.distance(near.geometry.values, job.areas.union_all())
    return sorted(set(iso.where(iso != "-99", fallback)[apart == apart.min(initial=1)]))


@source(
    "worldpop",
    title="WorldPop",
    version="R2025A v1, constrained",
    licence="CC BY 4.0",
    credit="WorldPop, University of Southampton",
    check=sampling((_address("CHN", 65, 2021, "1km"), "TIFF")),
    size=lambda job, settings: 10 * BYTES[settings.resolution],
)
def fetch(job: Job, settings: WorldPop) -> Layers:
    """Each age group's window, in each country under the area."""
    job.restate(version=f"{settings.year}, {settings.resolution}, {job.about.version}")
    groups: dict[str, list] = {group: [] for group in AGES.values()}
    for country in settings.countries or _countries(job):
        code = OWN_CODES.get(country, country)
        for age, group in AGES.items():
            url = _address(code, age, settings.year, settings.resolution)
            try:
                groups[group] += job.window(url)
            except Absent:
                name = url.rpartition("/")[2]
                raise InputError(f"There is no {name}. Check `countries` and `year`.") from None
    for paths in groups.values():
        refuse_empty(paths, advice="Name its country under `countries`.")
    if settings.resolution == "1km":
        job.notes.append(
            "Residents come from WorldPop's 1 km files. The paper used those of 100 m, which "
            "`resolution: 100m` fetches."
        )
    return {"population": {group: {"path": paths} for group, paths in groups.items()}}
