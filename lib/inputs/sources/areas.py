"""A study's area: a circle around a point, or administrative units from geoBoundaries."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from pyproj import Geod

from lib.errors import InputError, nearest_choice
from lib.geo.coordinates import WGS84, equal_area_crs, gcj02_to_wgs84
from lib.inputs.case.layers import VectorLayer
from lib.inputs.case.source_settings import Circle, GeoBoundaries
from lib.inputs.fetch.web import Absent
from lib.inputs.read.vectors import read_polygons
from lib.inputs.sources.job import Job, Layers, source
from lib.prose import listing

API = "https://www.geoboundaries.org/api/current/gbOpen"


def circle(lon: float, lat: float, radius_km: float) -> shapely.Polygon:
    """All within a distance of a point, in degrees."""
    bearings = np.arange(360.0)
    centre = np.full(360, lon), np.full(360, lat)
    lons, lats, _ = Geod(ellps="WGS84").fwd(*centre, bearings, np.full(360, 1000 * radius_km))
    return shapely.Polygon(np.column_stack([lons, lats]))


@source("circle", title="A point and a radius")
def fetch_circle(job: Job, settings: Circle) -> Layers:
    """The circle as a file."""
    centre = np.array([[settings.lon, settings.lat]])
    lon, lat = (gcj02_to_wgs84(centre) if settings.gcj02 else centre)[0]

    def write(path: Path) -> None:
        gpd.GeoSeries([circle(lon, lat, settings.radius_km)], crs=WGS84).to_file(path, layer="area")

    return {job.key: {"path": job.cache.made("circle.gpkg", [lon, lat, settings.radius_km], write)}}


def _chosen(units: gpd.GeoDataFrame, settings: GeoBoundaries) -> gpd.GeoDataFrame:
    rows: set[int] = set()
    for name in settings.names:
        matches = units.index[units["name"].str.casefold() == name.casefold()]
        if len(matches) > 1:
            raise InputError(f"{len(matches)} units are called '{name}'. Choose by `points`.")
        if not len(matches):
            raise InputError(f"No unit is called '{name}'. {nearest_choice(name, units['name'])}")
        rows |= set(matches)
    for lon, lat in settings.points:
        if not len(matches := units.index[units.intersects(shapely.Point(lon, lat))]):
            raise InputError(f"No unit holds the point at longitude {lon:g}, latitude {lat:g}.")
        rows.add(matches[0])
    if settings.points:
        rings = shapely.get_exterior_ring(shapely.get_parts(units.loc[sorted(rows)].union_all()))
        filled = shapely.union_all(shapely.polygons(rings))
        rows |= set(units.index[units.representative_point().within(filled)])
    return units.loc[sorted(rows), ["name", "geometry"]]


@source(
    "geoboundaries",
    title="geoBoundaries",
    version="gbOpen, current",
    licence="open, and stated for each country",
    credit="Runfola et al. (2020), doi:10.1371/journal.pone.0231866",
    check=lambda web: web.sample(web.json(f"{API}/CHN/ADM2/")["gjDownloadURL"], "JSON"),
    size=lambda job, settings: 20e6,
)
def fetch_units(job: Job, settings: GeoBoundaries) -> Layers:
    """The chosen units, with their names. There is one file for each country and level."""
    level = f"{settings.country}/ADM{settings.level}"
    try:
        about = job.cache.reply(f"{API}/{level}/")
    except Absent:
        raise InputError(f"It has no {level}. Check `country` and `level`.") from None
    version = f"{about.get('boundaryID', level)}, of {about.get('boundaryYearRepresented', '?')}"
    job.restate(version=version, licence=about.get("boundaryLicense", job.about.licence))

    def write(path: Path) -> None:
        file = job.cache.file(about["gjDownloadURL"], f"{level}.geojson", "JSON")
        units = _chosen(read_polygons(VectorLayer(path=file, name="shapeName")), settings)
        units.to_file(path, layer="units")

    path = job.cache.made("geoBoundaries.gpkg", [level, settings.names, settings.points], write)
    units = gpd.read_file(path)
    km2 = units.to_crs(equal_area_crs(*units.union_all().centroid.coords[0])).area.sum() / 1e6
    if settings.area_km2 and abs(km2 / settings.area_km2 - 1) > 0.2:
        raise InputError(
            f"The units {', '.join(units['name'])} cover {km2:,.0f} km², but `area_km2` expects "
            f"{settings.area_km2:,.0f}. Choose other units, or give a boundary file."
        )
    if settings.points:
        job.notes.append(
            f"The area is {km2:,.0f} km² of these units: {listing(units['name'], most=30)}."
        )
    # Together the units are one city, unless the study lists its cities.
    return {job.key: {"path": path} | ({} if job.study == "phenology" else {"name": "name"})}
