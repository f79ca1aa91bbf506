"""Tell a mask that was saved as 0 from real zeros, where real values come close to 0."""

import numpy as np

_FINELY_MEASURED = 20  # distinct values


def _neighbours(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two values of each pair of pixels that share a side, in any number of bands."""
    first = np.r_[values[..., 1:].ravel(), values[..., 1:, :].ravel()]
    second = np.r_[values[..., :-1].ravel(), values[..., :-1, :].ravel()]
    return first, second


def _rim(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The known values beside a 0."""
    beside = np.r_[first[second == 0], second[first == 0]]
    return beside[np.abs(beside) > 0]


def zeros_stand_out(values: np.ndarray) -> bool:
    """Whether 0 is too far from the other values, or too common, to be one of them.

    This is for quantities such as temperature and NDVI, to which 0 is a number like any other.
    `values` is a column, a raster or a stack of them.

    >>> thaw = np.linspace(-2, 4, 61).round(1)
    >>> zeros_stand_out(thaw), zeros_stand_out(np.r_[thaw, np.zeros(12)])
    (False, True)
    """
    if not (zeros := np.count_nonzero(values == 0)):
        return False
    others, counts = np.unique(values[np.abs(values) > 0], return_counts=True)
    if len(others) < _FINELY_MEASURED:
        return False
    if np.abs(others).min() > np.ptp(others) / 3:
        return True
    if 0 < others[0] <= np.ptp(others[:11]):
        return False  # the values run right up to 0 and stop, so they were clipped
    if zeros > 10 * counts.max():
        return True
    if values.ndim == 1:
        return False
    # Coarsely rounded values repeat too, but seldom side by side, and a real 0 lies beside 0.1.
    first, second = _neighbours(values)
    alike = first[first == second]
    rival = np.unique(alike[alike != 0], return_counts=True)[1].max(initial=0)
    rim = np.abs(_rim(first, second))
    abrupt = rim.size and np.median(rim) > 2.5 * np.diff(others).min()
    return bool(abrupt and np.sum(alike == 0) > max(3, 5 * rival))


def zeros_have_no_shore(heights: np.ndarray) -> bool:
    """Whether a block of 0 m is cut out of the terrain. Somewhere, land runs down to a real sea.

    Cliffs pass, because ground that is steep beside the sea is steep further in too.
    """
    if not (heights == 0).any():
        return False
    first, second = _neighbours(heights)
    rim, on_land = np.abs(_rim(first, second)), np.abs(first * second) > 0
    if not rim.size or on_land.sum() < 20:  # a few islets say nothing about the relief
        return False
    land = np.abs(heights[np.abs(heights) > 0])
    step = np.abs(first - second)[on_land].mean()
    if np.sum((first == 0) & (second == 0)) < 4:  # single pixels, which may be the end of an inlet
        return bool(land.min() > max(20, 3 * step))
    # A shore may be a metre or two high all along, where heights are whole metres or it has a wall.
    lowest, middle = np.quantile(rim, [0.05, 0.5])
    no_beach = lowest > max(2, 3 * step) or land.min() > max(2, step)
    across_the_hills = middle > max(2, 5 * step, np.quantile(land, 0.25))
    return bool(no_beach or across_the_hills)
