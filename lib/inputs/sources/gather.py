"""Fetch all of a study's open layers, and hand back an ordinary block of local files."""

from collections.abc import Callable
from typing import Any

import geopandas as gpd
import numpy as np
from pydantic import ValidationError

from lib.errors import InputError, SourceFailed
from lib.geo.coordinates import WGS84
from lib.inputs.case.files import cache_folder, files_in
from lib.inputs.case.load import Case
from lib.inputs.fetch.cache import Cache
from lib.inputs.fetch.progress import in_bytes
from lib.inputs.fetch.web import Web
from lib.inputs.read.cities import read_cities
from lib.inputs.read.vectors import read_polygons
from lib.inputs.sources.areas import circle
from lib.inputs.sources.job import SOURCES, Job, NoData, box_km2
from lib.store.fingerprints import file_checksum

WIDEST_DEGREES = 6
LARGEST_HEAT_KM2 = 20_000
ASSUMED_RADIUS_KM = 20


def areas_of(study: str, inputs: Any) -> gpd.GeoSeries:
    """One shape in degrees for each city. An area too large to be meant is refused."""
    if pending := inputs.wanted.get(inputs.area_key):  # discs stand in, for the dry run's sizes
        cities = [(city.lon, city.lat) for city in getattr(inputs, "cities", {}).values()]
        points = cities or getattr(pending, "points", None) or [(0, 45)]
        discs = gpd.GeoSeries([circle(x, y, ASSUMED_RADIUS_KM) for x, y in points], crs=WGS84)
        return discs if cities else gpd.GeoSeries([discs.union_all()], crs=WGS84)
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


def with_layers(inputs: Any, layers: dict[str, Any]) -> Any:
    """A study's block with some keys replaced, checked again."""
    given = {key: getattr(inputs, key) for key in inputs.model_fields_set}
    return type(inputs).model_validate(given | layers)


def _can_do_without(inputs: Any, key: str) -> bool:
    try:
        with_layers(inputs, {key: None})
    except ValidationError:
        return False
    return key != inputs.area_key


def job_for(case: Case, study: str, key: str, inputs: Any, web: Web | None, cell_m: float) -> Job:
    """The job of one layer. Without `web`, it can use only the cache."""
    about = SOURCES[inputs.wanted[key].source]
    cache = Cache(cache_folder() / "sources" / about.folder, web)
    needed = not (case.is_default(study, key) and _can_do_without(inputs, key))
    # A heat cell on the edge reaches out by up to its diagonal. Other studies' cells are clipped.
    extra_km = max(1.5 * cell_m / 1000 - 2, 0) if study == "heat" else 0
    return Job(study, key, inputs, areas_of(study, inputs), cache, about, needed, extra_km)


def failure(job: Job, cause: object) -> SourceFailed:
    """The error for a source that does not work."""
    way_out = f" To do without it, write `{job.key}: false`."
    return SourceFailed(f"{job.name}: {cause}{way_out * _can_do_without(job.inputs, job.key)}")


def run_job(job: Job) -> Any:
    """The study's block with the job's layer fetched. Every failure names the source."""
    try:
        try:
            layers = job.about.fetch(job, job.inputs.wanted[job.key])
        except NoData:
            if job.about.check:  # a service that has moved also says "no such file"
                job.cache.confirm_absences(job.about.check)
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
    if job.study == "heat":
        credit = ", ".join(filter(None, [job.about.title, job.about.version]))
        layers["sources"] = {job.key: credit} | job.inputs.sources
    return with_layers(job.inputs, layers)


def gather(
    case: Case, study: str, tell: Callable[[str], None], cell_m: float = 0
) -> tuple[Any, dict[str, Any]]:
    """The study's block, and a manifest.

    That holds its `files`, `stand_ins`, `cached` checksums, and why each layer that is
    `unreachable` was left out.
    """
    inputs: Any = case.inputs(study)
    web, files, notes, unreachable = Web(tell), [], [], {}
    for key, settings in case.wanted(study).items():
        job = job_for(case, study, key, inputs, web, cell_m)
        if job.about.check:
            tell(f"{key}: {job.about.title}")
        try:
            inputs = run_job(job)
        except SourceFailed as error:
            if job.needed:
                job.cache.forget_absences()
                raise SourceFailed(str(error)) from None
            if not isinstance(error, NoData):
                unreachable[key] = str(error)
            tell(f"Left out. {error}")
            notes.append(f"Left out. {error}")
            inputs = with_layers(inputs, {key: None})
            continue
        if job.about.check:
            tell(f"{key}: ready, {in_bytes(job.cache.bytes_held)} in the cache")
        files += [{"layer": key} | job.about.stamp() | origin for origin in job.cache.origins]
        notes += filter(None, [settings.note, *job.notes])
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
