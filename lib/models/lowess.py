"""LOWESS that copes with tied x and with rows that stand for many cells."""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import ArrayLike


class Curve(NamedTuple):
    """A smooth line, at increasing and distinct x."""

    x: np.ndarray
    y: np.ndarray


def lowess(
    x: ArrayLike,
    y: ArrayLike,
    fraction: float = 0.4,
    counts: ArrayLike | None = None,
    iterations: int = 3,
    points: int | None = None,
) -> Curve:
    """Cleveland's robust local regression, as if each row were repeated `counts` times.

    It equals statsmodels' where x has no ties. Where a whole neighbourhood is tied, it gives the
    mean of the tied rows, so row order never matters. With `points`, the curve is fitted at no
    more than that many x, which bounds the cost for large samples. Rows with NaN are left out.
    """
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    counts = np.ones(len(x)) if counts is None else np.asarray(counts, dtype=float)
    order = np.lexsort((y, x))
    kept = order[(np.isfinite(x + y) & (counts > 0))[order]]
    x, y, counts = x[kept], y[kept], counts[kept]
    at = np.unique(x)
    if points and len(at) > points:
        # Half follow the data and half the axis, so that neither a cluster nor a tail is skipped.
        by_rank = np.linspace(0, len(at) - 1, points // 2).round().astype(int)
        by_value = np.searchsorted(at, np.linspace(at[0], at[-1], points // 2))
        at = at[np.union1d(by_rank, by_value)]
    return Curve(at, _fit(x, y, counts, at, fraction, iterations) if len(x) else at)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _fit(
    x: np.ndarray, y: np.ndarray, counts: np.ndarray, at: np.ndarray, fraction: float, rounds: int
) -> np.ndarray:
    wanted = min(max(int(fraction * counts.sum() + 1e-10), 2), counts.sum())
    windows = [_window(x, counts, centre, wanted) for centre in at]
    fitted, trust = np.empty(len(at)), counts.copy()
    for done in range(rounds + 1):
        for point, (low, high, radius) in enumerate(windows):
            near = slice(low, high)
            fitted[point] = _local_line(x[near], y[near], trust[near], at[point], radius)
            if np.isnan(fitted[point]):  # every neighbour was an outlier
                tied = counts[near] * (x[near] == at[point])
                fitted[point] = (tied * y[near]).sum() / tied.sum()
        if done == rounds:
            break
        residual = np.abs(y - np.interp(x, at, fitted))
        scale = 6 * _median(residual, counts)
        if scale <= 1e-9 * (y.max() - y.min()):  # an exact fit leaves only rounding to reweight
            break
        trust = counts * (1 - np.minimum(residual / scale, 1) ** 2) ** 2
    return fitted


@numba.njit(cache=True, nogil=True)
def _window(
    x: np.ndarray, counts: np.ndarray, centre: float, wanted: float
) -> tuple[int, int, float]:
    """The rows that hold the `wanted` cells nearest a centre, and the farthest's distance."""
    low, high = np.searchsorted(x, centre), np.searchsorted(x, centre, side="right")
    held, radius = counts[low:high].sum(), 0.0
    while held < wanted and (low > 0 or high < len(x)):
        if high == len(x) or (low > 0 and centre - x[low - 1] <= x[high] - centre):
            low -= 1
            held, radius = held + counts[low], centre - x[low]
        else:
            held, radius = held + counts[high], x[high] - centre
            high += 1
    return int(low), int(high), radius


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})
def _local_line(x: np.ndarray, y: np.ndarray, trust: np.ndarray, at: float, radius: float) -> float:
    """The tricube-weighted line's value at one x, or NaN if nothing has weight."""
    total = sum_u = sum_y = sum_uu = sum_uy = 0.0
    for row in range(len(y)):
        u = (x[row] - at) / radius if radius > 0 else 0.0
        weight = trust[row] * (1 - abs(u) ** 3) ** 3
        total += weight
        sum_u += weight * u
        sum_y += weight * y[row]
        sum_uu += weight * u * u
        sum_uy += weight * u * y[row]
    mean_u, mean_y = sum_u / total, sum_y / total
    variance = sum_uu / total - mean_u**2
    if variance > 1e-12:
        return mean_y - mean_u * (sum_uy / total - mean_u * mean_y) / variance
    return mean_y if abs(mean_u) < 1e-9 else np.nan  # one distinct x gives no line


@numba.njit(cache=True, nogil=True)
def _median(values: np.ndarray, counts: np.ndarray) -> float:
    order = np.argsort(values)
    reached = np.cumsum(counts[order])
    half = reached[-1] / 2
    lower, upper = np.searchsorted(reached, half), np.searchsorted(reached, half, side="right")
    return (values[order[lower]] + values[order[upper]]) / 2
