"""Where water runs, on an elevation raster with square pixels in metres."""

import numpy as np

from lib.geo.raster import Raster

_D8 = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]  # clockwise from east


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
