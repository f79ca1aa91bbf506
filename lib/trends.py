"""Trends in many short yearly series at once: Mann-Kendall and Theil-Sen."""

from collections.abc import Collection
from typing import Literal

import numba
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr

from lib.checks import check
from lib.errors import InputError


def mann_kendall(
    values: ArrayLike, years: ArrayLike, measured: Collection[float] | Literal["all"] = ()
) -> pd.DataFrame:
    """Test each row of series × years for a monotonic trend. NaN marks a gap.

    Returns a row a series: `n` values, the statistic `s`, its `z` (corrected for ties and
    continuity), the two-sided `p`, and the Theil-Sen `slope` per unit of `years`. With fewer than
    three values, `z`, `p` and `slope` are NaN. A value that looks like a code for no data, such as
    32767, is refused unless it is among those `measured`.

    Examples
    --------
    Green-up comes a day earlier each year in the first cell. The second has a gap and no trend.

    >>> days = [[120, 119, 118, 117, 116, 111], [104, 108, float("nan"), 101, 107, 104]]
    >>> mann_kendall(days, years=[2001, 2002, 2003, 2004, 2005, 2010]).round(3)
       n   s     z      p  slope
    0  6 -15 -2.63  0.009 -1.000
    1  5  -1  0.00  1.000 -0.167
    """
    series, years = _in_time_order(values, years)
    check(series, "`values`", measured=measured)
    n, s, variance, slope = _statistics(series, years).T
    z = np.where(n >= 3, (s - np.sign(s)) / np.sqrt(np.maximum(variance, 1e-12)), np.nan)
    columns = {"n": n.astype(int), "s": s.astype(int), "z": z, "p": 2 * ndtr(-np.abs(z))}
    index = values.index if isinstance(values, pd.DataFrame) else None
    return pd.DataFrame(columns | {"slope": slope}, index=index)


def _in_time_order(values: ArrayLike, years: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    series, years = np.atleast_2d(np.asarray(values, dtype=float)), np.asarray(years, dtype=float)
    if series.ndim != 2 or years.shape != series.shape[1:]:
        raise InputError(f"Values of shape {series.shape} do not fit {years.size} years.")
    if len(np.unique(years)) < len(years) or not np.isfinite(years).all():
        raise InputError("Each year must be given, and only once.")
    if np.isinf(series).any():
        raise InputError("The values hold infinity. Mark a gap with NaN.")
    order = np.argsort(years)
    return np.ascontiguousarray(series[:, order]), years[order]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _statistics(series: np.ndarray, years: np.ndarray) -> np.ndarray:
    length = len(years)
    statistics = np.full((len(series), 4), np.nan)
    value, year, slopes = np.empty(length), np.empty(length), np.empty(length * length // 2 + 1)
    for row in range(len(series)):
        n = 0
        for column in range(length):
            if not np.isnan(series[row, column]):
                value[n], year[n] = series[row, column], years[column]
                n += 1
        s = pairs = ties = 0
        for i in range(n):
            equal = 0
            for j in range(i + 1, n):
                rise = value[j] - value[i]
                s += int(rise > 0) - int(rise < 0)
                equal += int(rise == 0)
                slopes[pairs] = rise / (year[j] - year[i])
                pairs += 1
            ties += 6 * equal * (equal + 2)  # over a group of t, this sums to t(t - 1)(2t + 5)
        statistics[row, 0], statistics[row, 1] = n, s
        statistics[row, 2] = (n * (n - 1) * (2 * n + 5) - ties) / 18
        if n >= 3:
            upper = _select(slopes[:pairs], pairs // 2)
            statistics[row, 3] = upper if pairs % 2 else (slopes[: pairs // 2].max() + upper) / 2
    return statistics


@numba.njit(cache=True, nogil=True)
def _select(values: np.ndarray, rank: int) -> float:
    """The value of a rank, leaving the smaller ones before it.

    Quickselect without branches in its inner loops, which makes it several times as fast as
    `np.median` on arrays this short.
    """
    low, high = 0, len(values)
    while high - low > 1:
        pivot, split = values[(low + high) // 2], low
        for at in range(low, high):
            value = values[at]
            values[at], values[split] = values[split], value
            split += int(value < pivot)
        if rank < split:
            high = split
        elif split > low:
            low = split
        else:  # the pivot is the least value: step over all its copies
            for at in range(low, high):
                value = values[at]
                values[at], values[split] = values[split], value
                split += int(value == pivot)
            if rank < split:
                return pivot
            low = split
    return values[rank]
