"""A study area from a point and a radius."""

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from pyproj import Geod

from lib.geo.coordinates import WGS84, gcj02_to_wgs84
from lib.inputs.case.source_settings import Circle
from lib.inputs.sources.job import About, Job

ABOUT = About("A point and a radius")


def circle(lon: float, lat: float, radius_km: float) -> shapely.Polygon:
    """All within a distance of a point, in degrees."""
    bearings = np.arange(360.0)
    centre = np.full(360, lon), np.full(360, lat)
    lons, lats, _ = Geod(ellps="WGS84").fwd(*centre, bearings, np.full(360, 1000 * radius_km))
    return shapely.Polygon(np.column_stack([lons, lats]))


def fetch(job: Job, settings: Circle) -> dict[str, Any]:
    """The circle as a file."""
    centre = np.array([[settings.lon, settings.lat]])
    lon, lat = (gcj02_to_wgs84(centre) if settings.gcj02 else centre)[0]

    def write(path: Path) -> None:
        gpd.GeoSeries([circle(lon, lat, settings.radius_km)], crs=WGS84).to_file(path, layer="area")

    return {job.key: {"path": job.cache.made("circle.gpkg", [lon, lat, settings.radius_km], write)}}
