"""Composites and indices of surface reflectance."""

from collections.abc import Mapping

import numpy as np

LIANG = {"blue": 0.356, "red": 0.130, "nir": 0.373, "swir1": 0.085, "swir2": 0.072}
BANDS = list(LIANG)


def median_composite(scenes: np.ndarray) -> np.ndarray:
    """The median of the clear values along the first axis; NaN where there is none."""
    # Sorting puts NaN last. This is several times faster than nanmedian for a few scenes.
    ordered, clear = np.sort(scenes, axis=0), np.isfinite(scenes).sum(axis=0, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, 0)[0] for at in ((clear - 1) // 2, clear // 2))
    return (low + high) / 2


def ndvi(bands: Mapping[str, np.ndarray]) -> np.ndarray:
    """(NIR − red) / (NIR + red). Dark water, corrected to below 0, counts as just above it."""
    red, nir = (np.maximum(bands[name], 1e-4) for name in ("red", "nir"))
    return (nir - red) / (nir + red)


def albedo(bands: Mapping[str, np.ndarray]) -> np.ndarray:
    """Liang's shortwave albedo."""
    return np.clip(sum(weight * bands[name] for name, weight in LIANG.items()) - 0.0018, 0, 1)
