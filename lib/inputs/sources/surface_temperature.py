"""One map of surface temperature from Landsat scenes that each see only part of a city."""

from pathlib import Path

import numpy as np
import rasterio

from lib.geo.raster import Raster
from lib.inputs.read.landsat import UNUSABLE

SCALE, OFFSET = 0.00341802, 149 - 273.15  # from ST_B10's stored values to °C
CLEAR_SHARE = 0.8  # of a cell, for a scene to count there


def scene_on(grid: Raster, quality: Path, temperature: Path) -> np.ndarray:
    """A scene's mean °C in each cell of a grid that it sees clearly, and NaN elsewhere."""
    with rasterio.open(quality) as flags, rasterio.open(temperature) as band:
        stored = band.read(1)
        clear = (stored > 0) & ((flags.read(1) & UNUSABLE) == 0)
        celsius = np.where(clear, stored * SCALE + OFFSET, np.nan)
        scene = Raster(np.stack([celsius, clear]).astype("float32"), band.transform, band.crs)
    mean, share = (scene.holding(part).warped(grid, "average").values for part in scene.values)
    return np.where(share >= CLEAR_SHARE, mean, np.nan)


def levelled_mean(scenes: np.ndarray) -> np.ndarray:
    """The mean over the first axis, as if every scene had seen every cell that any has.

    Days differ by many degrees, so a plain mean would print each cloud's outline on the map. Least
    squares splits each value into its day's level and its cell's own temperature.
    """
    seen = np.isfinite(scenes).reshape(len(scenes), -1)
    values = np.nan_to_num(scenes.reshape(seen.shape).astype(float))
    weights = seen / np.maximum(seen.sum(axis=0), 1)
    plain = (weights * values).sum(axis=0)
    # The normal equations of the levels. Their smallest solution has a mean of 0.
    overlaps = np.diag(seen.sum(axis=1)) - weights @ seen.T
    levels = np.linalg.lstsq(overlaps, (seen * (values - plain)).sum(axis=1), rcond=1e-9)[0]
    return np.where(seen.any(axis=0), plain - levels @ weights, np.nan).reshape(scenes.shape[1:])
