"""Fetch all of a study's open layers, and hand back an ordinary block of local files."""

from collections.abc import Callable
from typing import Any

import geopandas as gpd
import numpy as np

from lib.errors import InputError
from lib.geo.coordinates import WGS84
from lib.inputs.case.files import cache_folder, files_in
from lib.inputs.case.load import Case
from lib.inputs.case.placeholders import AREA_KEYS
from lib.inputs.fetch.cache import Cache
from lib.inputs.fetch.download import in_bytes
from lib.inputs.fetch.web import Web
from lib.inputs.read.cities import read_cities
from lib.inputs.read.vectors import read_polygons
from lib.inputs.sources.catalogue import ROUTES
from lib.inputs.sources.job import Job, NoData, box_km2
from lib.store.fingerprints import file_checksum

WIDEST_DEGREES = 6
LARGEST_HEAT_KM2 = 20_000
OPTIONAL = {
    "dem",
    "canopy",
    "land_cover",
    "landsat",
    "et_monthly",
    "buildings",
    "population",
    "recent",
}


def areas_of(study: str, inputs: Any) -> gpd.GeoSeries:
    """One shape in degrees for each city. An area too large to be meant is refused."""
    if study == "phenology":
        areas = read_cities(inputs.outlines, inputs.cities, "the area").geometry
    else:
        shapes = read_polygons(inputs.boundary).to_crs(WGS84).make_valid()
        areas = gpd.GeoSeries([shapes.union_all()], crs=WGS84)
    for area in areas:
        if (span := np.ptp(np.reshape(area.bounds, (2, 2)), axis=0).max()) > WIDEST_DEGREES:
            raise InputError(
                f"The {study} study's area spans {span:.0f}°, and open sources serve up to "
                f"{WIDEST_DEGREES}°, on one side of the 180th meridian. Pick a city with `where`."
            )
        if study == "heat" and (km2 := box_km2(area.bounds)) > LARGEST_HEAT_KM2:
            raise InputError(
                f"The box around the heat study's area covers {km2:,.0f} km², and open sources "
                f"serve up to {LARGEST_HEAT_KM2:,}. Give `heat` a smaller `boundary` of its own."
            )
    return areas


def in_order(case: Case, study: str) -> list[str]:
    """A study's open layers, with its area first, since the others are cut to it."""
    return sorted(case.wanted(study), key=lambda key: key != AREA_KEYS[study])


def job_for(case: Case, study: str, key: str, inputs: Any, areas: Any, web: Web | None) -> Job:
    """The job of one layer. Without `web`, it can use only the cache."""
    wanted = case.wanted(study)
    route = ROUTES[wanted[key].settings.source]
    cache = Cache(cache_folder() / "sources" / route.folder, web)
    years = getattr(wanted["greenup"].settings, "years", None) if "greenup" in wanted else None
    return Job(study, key, inputs, areas, cache, route.about, years)


def run_job(job: Job, settings: Any) -> dict[str, Any]:
    """A source's keys for the study's block. Every failure names the source."""
    name = f"{job.about.title}, for {job.study}.{job.key}"
    try:
        try:
            return ROUTES[settings.source].fetch(job, settings)
        except NoData:
            if job.about.probe:  # a service that has moved also says "no such file"
                job.cache.confirm_absences(*job.about.probe)
            raise
    except NoData as error:
        raise NoData(f"{name}: {error}") from None
    except InputError as error:
        job.cache.forget_absences()
        way_out = f" To do without it, write `{job.key}: false`." if job.key in OPTIONAL else ""
        raise InputError(f"{name}: {error}{way_out}") from None
    except (KeyError, TypeError) as error:
        raise InputError(
            f"{name}: a reply is not laid out as documented "
            f"({error!r}). Delete {job.cache.folder} and rerun, or give a file."
        ) from error


def with_layers(inputs: Any, layers: dict[str, Any]) -> Any:
    """A study's block with some keys replaced, checked again."""
    given = {key: getattr(inputs, key) for key in inputs.model_fields_set}
    return type(inputs).model_validate(given | layers)


def gather(case: Case, study: str, tell: Callable[[str], None]) -> tuple[Any, dict[str, Any]]:
    """The study's block, and a manifest: its `files`, `stand_ins` and `cached` checksums."""
    inputs: Any = case.inputs(study)
    web, areas, files, notes = Web(tell), None, [], []
    for key in in_order(case, study):
        wanted = case.wanted(study)[key]
        if key != AREA_KEYS[study] and areas is None:
            areas = areas_of(study, inputs)
        job = job_for(case, study, key, inputs, areas, web)
        if job.about.probe:
            tell(f"{key}: {job.about.title}")
        try:
            layers = run_job(job, wanted.settings)
        except NoData as error:
            if wanted.named or key not in OPTIONAL:
                job.cache.forget_absences()
                raise InputError(str(error)) from None
            tell(f"Left out. {error}")
            notes.append(f"Left out. {error}")
            inputs = with_layers(inputs, {key: None})
            continue
        if job.about.probe:
            tell(f"{key}: ready, {in_bytes(job.cache.bytes_held)} in the cache")
        if study == "heat":
            credit = ", ".join(filter(None, [job.about.title, job.about.version]))
            layers["sources"] = {key: credit} | inputs.sources
        inputs = with_layers(inputs, layers)
        files += [{"layer": key} | job.about.stamp() | origin for origin in job.cache.origins]
        notes += filter(None, [wanted.settings.note, *job.notes])
    unique = {(file["layer"], file["url"], file["sha256"]): file for file in files}
    cached = {
        str(path): file_checksum(path)
        for path in files_in(inputs)
        if path.is_relative_to(cache_folder())
    }
    return inputs, {"files": list(unique.values()), "stand_ins": notes, "cached": cached}
