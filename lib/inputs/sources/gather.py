"""Fetch all of a study's open layers, and hand back an ordinary block of local files."""

from collections.abc import Callable
from typing import Any

import geopandas as gpd
import numpy as np

from lib.errors import InputError, SourceFailed
from lib.geo.coordinates import WGS84
from lib.inputs.case.files import cache_folder, files_in
from lib.inputs.case.heat import PREDICTOR_LAYERS
from lib.inputs.case.load import Case
from lib.inputs.case.placeholders import AREA_KEYS
from lib.inputs.fetch.cache import Cache
from lib.inputs.fetch.progress import in_bytes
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


def can_do_without(case: Case, study: str, key: str, inputs: Any) -> bool:
    """Whether a layer is only a default, and the study has enough to run on without it."""
    others = study != "heat" or any(getattr(inputs, k) for k in PREDICTOR_LAYERS if k != key)
    return key in OPTIONAL and not case.wanted(study)[key].named and others


def job_for(
    case: Case, study: str, key: str, inputs: Any, areas: Any, web: Web | None, cell_m: float
) -> Job:
    """The job of one layer. Without `web`, it can use only the cache."""
    wanted = case.wanted(study)
    route = ROUTES[wanted[key].settings.source]
    cache = Cache(cache_folder() / "sources" / route.folder, web)
    years = getattr(wanted["greenup"].settings, "years", None) if "greenup" in wanted else None
    first_month = getattr(getattr(case.inputs(study), "thermal", None), "first_month", None)
    # A heat cell on the edge reaches out by up to its diagonal. Other studies' cells are clipped.
    extra_km = max(1.5 * cell_m / 1000 - 2, 0) if study == "heat" else 0
    return Job(study, key, inputs, areas, cache, route.about, years, first_month, extra_km)


def failure(job: Job, cause: object) -> SourceFailed:
    """The error for a source that does not work."""
    way_out = f" To do without it, write `{job.key}: false`." if job.key in OPTIONAL else ""
    return SourceFailed(f"{job.name}: {cause}{way_out}")


def run_job(job: Job, settings: Any) -> dict[str, Any]:
    """A source's keys for the study's block. Every failure names the source."""
    try:
        try:
            return ROUTES[settings.source].fetch(job, settings)
        except NoData:
            if job.about.probe:  # a service that has moved also says "no such file"
                job.cache.confirm_absences(*job.about.probe)
            raise
    except NoData as error:
        raise NoData(f"{job.name}: {error}") from None
    except InputError as error:
        job.cache.forget_absences()
        raise failure(job, error) from None
    except (KeyError, TypeError) as error:
        raise SourceFailed(
            f"{job.name}: a reply is not laid out as documented ({error!r}). Delete "
            f"sources/{job.cache.folder.name} in the cache and rerun, or give a file."
        ) from error


def with_layers(inputs: Any, layers: dict[str, Any]) -> Any:
    """A study's block with some keys replaced, checked again."""
    given = {key: getattr(inputs, key) for key in inputs.model_fields_set}
    return type(inputs).model_validate(given | layers)


def gather(
    case: Case, study: str, tell: Callable[[str], None], cell_m: float = 0
) -> tuple[Any, dict[str, Any]]:
    """The study's block, and a manifest.

    That holds its `files`, `stand_ins`, `cached` checksums, and why each layer that is
    `unreachable` was left out.
    """
    inputs: Any = case.inputs(study)
    web, areas, files, notes = Web(tell), None, [], []
    unreachable = {}
    for key in in_order(case, study):
        wanted = case.wanted(study)[key]
        if key != AREA_KEYS[study] and areas is None:
            areas = areas_of(study, inputs)
        job = job_for(case, study, key, inputs, areas, web, cell_m)
        if job.about.probe:
            tell(f"{key}: {job.about.title}")
        try:
            layers = run_job(job, wanted.settings)
        except SourceFailed as error:
            if not can_do_without(case, study, key, inputs):
                job.cache.forget_absences()
                raise SourceFailed(str(error)) from None
            if not isinstance(error, NoData):
                unreachable[key] = str(error)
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
    return inputs, {
        "files": list(unique.values()),
        "stand_ins": list(dict.fromkeys(notes)),
        "cached": cached,
        "unreachable": unreachable,
    }
