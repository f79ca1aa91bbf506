"""Terrain descriptors of an elevation raster on square pixels in metres."""

import geopandas as gpd
import numpy as np
from scipy import ndimage

from lib.geo.raster import Raster
from lib.geo.zonal import zonal_mean

LEAST_SLOPE = 0.001  # tan β; keeps the wetness index finite on flat ground
_D8 = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]  # clockwise from east


def gradient(dem: Raster) -> tuple[np.ndarray, np.ndarray]:
    """The rise per metre to the east and to the north, by Horn's 3 × 3 differences."""
    z, run = dem.values.astype(float), 8 * dem.transform.a
    east, south = (ndimage.sobel(z, axis, mode="constant", cval=np.nan) / run for axis in (1, 0))
    return east, -south


def slope(dem: Raster) -> np.ndarray:
    """Degrees from the horizontal."""
    return np.degrees(np.arctan(np.hypot(*gradient(dem))))


def aspect(dem: Raster) -> np.ndarray:
    """The direction that the ground faces, in degrees clockwise from north. NaN where flat."""
    east, north = gradient(dem)
    return np.where(
        np.hypot(east, north) > 1e-6, np.degrees(np.arctan2(-east, -north)) % 360, np.nan
    )


def position_index(dem: Raster, radius: int = 1) -> np.ndarray:
    """Height above the mean of the other pixels within `radius` rows and columns."""
    z, side = dem.values.astype(float), 2 * radius + 1
    total = ndimage.correlate(z, np.ones((side, side)), mode="constant", cval=np.nan)
    return z - (total - z) / (side**2 - 1)


def catchment(dem: Raster) -> np.ndarray:
    """Square metres that drain through each metre of a pixel's width, by D8 with pits filled."""
    import pyflwdir  # slow to import

    known = np.isfinite(dem.values)
    heights = np.where(known, dem.values, -9999).astype(np.float32)
    filled, directions = pyflwdir.dem.fill_depressions(heights, nodata=-9999)
    # Filling routes water to the lowest neighbour, which favours diagonals. That is kept only
    # across flats; wherever the ground falls, water takes the steepest way.
    around = np.pad(np.where(known, filled, np.nan), 1, constant_values=np.nan)
    (rows, columns), steepest = dem.shape, np.zeros(dem.shape)
    for bit, (down, right) in enumerate(_D8):
        neighbour = around[1 + down : 1 + down + rows, 1 + right : 1 + right + columns]
        fall = (around[1:-1, 1:-1] - neighbour) / np.hypot(down, right)
        directions[fall > steepest] = 1 << bit
        steepest = np.fmax(steepest, fall)
    flow = pyflwdir.from_array(directions, "d8", check_ftype=False, transform=dem.transform)
    return np.where(known, flow.upstream_area("cell") * dem.transform.a, np.nan)


def wetness_index(area: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """TWI = ln(α / tan β), from the specific catchment area and the slope."""
    return np.log(area / np.maximum(np.tan(np.radians(degrees)), LEAST_SLOPE))


def stream_power(area: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """SPI = α tan β."""
    return area * np.tan(np.radians(degrees))


def circular_mean(degrees: Raster, zones: gpd.GeoSeries) -> np.ndarray:
    """Each zone's mean direction, so that 350° and 10° give 0°. NaN if the directions cancel."""
    angle = np.radians(degrees.values)
    (east, north), _ = zonal_mean(degrees.holding(np.stack([np.sin(angle), np.cos(angle)])), zones)
    mean = np.degrees(np.arctan2(east, north)).round(6) % 360
    return np.where(np.hypot(east, north) > 1e-6, mean, np.nan)
