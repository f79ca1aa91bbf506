"""Natural Earth at 1:10 million: urban areas, and the country that a place lies in."""

from functools import partial
from typing import Any

import shapely

from lib.errors import InputError
from lib.inputs.case.source_settings import NaturalEarth
from lib.inputs.read.features import members
from lib.inputs.read.vectors import field_called
from lib.inputs.sources.job import About, Job, features_in, sampling
from lib.inputs.sources.own_outlines import outlines

FOLDER = "https://naciscdn.org/naturalearth/10m/cultural"

ABOUT = About(
    "Natural Earth",
    "1:10 million",
    "public domain",
    "Made with Natural Earth",
    sampling((f"{FOLDER}/ne_10m_urban_areas.zip", "zip")),
)


def size(job: Job, settings: NaturalEarth) -> float:
    """Bytes to expect."""
    return 13e6


def _shapefile(job: Job, theme: str) -> str:
    archive = job.cache.file(f"{FOLDER}/ne_10m_{theme}.zip", f"ne_10m_{theme}.zip", "zip")
    if not (shapefiles := members(archive, [".shp"])):
        raise InputError(f"{archive.name} holds no shapefile.")
    return shapefiles[0]


def countries(job: Job) -> list[str]:
    """The ISO codes of the countries under an area or, off a coarse coast, of the nearest."""
    near = features_in(_shapefile(job, "admin_0_countries"), job.bounds(25))
    job.cache.origins[-1] = job.cache.origins[-1] | ABOUT.stamp()
    iso, fallback = (near[field_called(near, n, "Natural Earth")] for n in ("ISO_A3_EH", "ADM0_A3"))
    apart = shapely.distance(near.geometry.values, job.areas.union_all())
    return sorted(set(iso.where(iso != "-99", fallback)[apart == apart.min(initial=1)]))


def fetch(job: Job, settings: NaturalEarth) -> dict[str, Any]:
    """Each city's outline."""
    job.notes.append(
        "Urban outlines are Natural Earth's, which are coarser and older than the paper's Global "
        "Urban Boundary."
    )
    return outlines(job, settings, lambda: partial(features_in, _shapefile(job, "urban_areas")))
