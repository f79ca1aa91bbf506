"""Bring layers into a coordinate system whose units are metres on the ground."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pyproj import CRS, Geod

from lib.geo.coordinates import WGS84, transform_xy, transformer, utm_crs
from lib.geo.raster import Raster, blank_raster

SCALE_ERROR = 0.005


def _unit_lengths(point: ArrayLike, crs: Any, step: float) -> np.ndarray:
    """Metres on the ground for each unit along x and along y."""
    lon, lat = transform_xy(np.asarray(point) + step * np.eye(3, 2, -1), crs, WGS84).T
    return Geod(ellps="WGS84").inv(lon[[0, 0]], lat[[0, 0]], lon[1:], lat[1:])[2] / step


def metric_crs(bounds: ArrayLike, crs: Any) -> CRS:
    """The system itself if it measures true metres within the bounds, or else their UTM zone.

    Degrees, feet and Web Mercator all fail that test.
    """
    crs, centre = CRS.from_user_input(crs), np.reshape(bounds, (2, 2)).mean(axis=0)
    if crs.is_projected and np.allclose(_unit_lengths(centre, crs, 1), 1, atol=SCALE_ERROR):
        return crs
    return utm_crs(*transform_xy([centre], crs, WGS84)[0])


def pixel_size(raster: Raster) -> float:
    """The side in metres of a square as large as the middle pixel."""
    grid, centre = raster.transform, np.reshape(raster.bounds, (2, 2)).mean(axis=0)
    return float(np.sqrt(abs(grid.determinant) * _unit_lengths(centre, raster.crs, grid.a).prod()))


def in_metres(raster: Raster, crs: Any, resampling: str = "nearest") -> Raster:
    """A raster on square pixels of about its own size, in a metric system."""
    grid = raster.transform
    if CRS.from_user_input(raster.crs) == crs and np.isclose(grid.a, -grid.e):
        return raster
    bounds = transformer(raster.crs, crs).transform_bounds(*raster.bounds)
    return raster.warped(blank_raster(bounds, float(f"{pixel_size(raster):.2g}"), crs), resampling)
