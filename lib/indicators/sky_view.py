"""The sky view factor, from the horizon in each direction."""

import geopandas as gpd
import numba
import numpy as np
import pandas as pd
import shapely
from rasterio.features import rasterize

from lib.geo.grids import centres, tile_labels
from lib.geo.raster import blank_raster
from lib.geo.zonal import as_geojson

TILE_PIXELS = 1500
_EVEN_STEPS = np.array([0.7548776662, 0.5698402910])  # the R2 sequence, in step with no street grid


@numba.njit(cache=True, nogil=True)
def sky_view(
    surface: np.ndarray, pixel: float, points: np.ndarray, radius: float, directions: int = 32
) -> np.ndarray:
    """The mean of cos² of the horizon's elevation at each (row, column): 1 under an open sky.

    That is the share of a level surface's view that is sky. Nothing outside the raster blocks it.
    """
    factors, (height, width) = np.zeros(len(points)), surface.shape
    steps = np.arange(1, int(radius / pixel) + 1)
    for direction in range(directions):
        angle = 2 * np.pi * (direction + 0.5) / directions
        down = np.rint(steps * np.cos(angle)).astype(np.int64)
        right = np.rint(steps * np.sin(angle)).astype(np.int64)
        # The wall stands half a pixel before the centre of the pixel that it was drawn in.
        nearness = 1 / (pixel * (np.hypot(down, right) - 0.5))
        for point in range(len(points)):
            row, column = points[point]
            level, steepest = surface[row, column], 0.0
            for step in range(len(steps)):
                r, c = row + down[step], column + right[step]
                if r < 0 or c < 0 or r >= height or c >= width:
                    break
                steepest = max(steepest, (surface[r, c] - level) * nearness[step])
            factors[point] += 1 / (1 + steepest**2) / directions
    return factors


def _spread_over(zone: shapely.Geometry, count: int) -> np.ndarray:
    """The points, of `count` spread evenly over a zone's bounds, that lie in the zone."""
    corner, far = np.reshape(zone.bounds, (2, 2))
    points = corner + (far - corner) * ((0.5 + np.arange(count)[:, None] * _EVEN_STEPS) % 1)
    return points[shapely.contains_xy(zone, *points.T)]


def zonal_sky_view(
    footprints: gpd.GeoDataFrame,
    zones: gpd.GeoSeries,
    pixel: float = 2.5,
    radius: float = 200,
    samples: int = 400,
) -> pd.Series:
    """Each zone's mean over points on open ground among the buildings. NaN if all is roof."""
    means, tiles = np.full(len(zones), np.nan), tile_labels(centres(zones), TILE_PIXELS * pixel)
    for tile in np.unique(tiles):
        members = np.flatnonzero(tiles == tile)
        bounds = zones.iloc[members].total_bounds + np.array([-1, -1, 1, 1]) * (radius + pixel)
        near = footprints.iloc[footprints.sindex.query(shapely.box(*bounds))].sort_values("height")
        blank = blank_raster(bounds, pixel, zones.crs)
        surface, grid = np.zeros(blank.shape, np.float32), blank.transform
        if len(near):
            roofs = zip(as_geojson(near.geometry), near["height"], strict=True)
            rasterize(roofs, out=surface, transform=grid)
        for member in members:
            x, y = _spread_over(zones.iloc[member], samples).T
            points = np.column_stack([(y - grid.f) / grid.e, (x - grid.c) / grid.a]).astype(int)
            if len(ground := points[surface[*points.T] == 0]):
                means[member] = sky_view(surface, pixel, ground, radius).mean()
    return pd.Series(means, zones.index)
