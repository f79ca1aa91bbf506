"""Inverse distance weighting."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

SAME_PLACE = 1.0  # metres
MAX_PAIRS = 4_000_000  # distances held at once


def places(xy: ArrayLike) -> np.ndarray:
    """For each point, the number of the first point at the same place."""
    return (cdist(np.asarray(xy), np.asarray(xy)) <= SAME_PLACE).argmax(axis=1)


def idw(xy: ArrayLike, values: ArrayLike, targets: ArrayLike, power: float = 2) -> np.ndarray:
    """The weighted mean of all known values at each target, with weights 1 / distance ** power.

    Points without a value are left out. Points at one place count once, with their mean. A target
    on a point gets that point's value. With no value at all, the result is NaN.
    """
    values, targets = np.asarray(values, dtype=float), np.asarray(targets, dtype=float)
    xy, values = np.asarray(xy, dtype=float)[~np.isnan(values)], values[~np.isnan(values)]
    if not len(values):
        return np.full(len(targets), np.nan)
    first, place = np.unique(places(xy), return_inverse=True)
    xy, values = xy[first], np.bincount(place, values) / np.bincount(place)
    estimates = []
    for batch in np.array_split(targets, 1 + len(targets) * len(xy) // MAX_PAIRS):
        distance = np.maximum(cdist(batch, xy), 1e-100)
        # Relative to the nearest point, so that no power overflows and a zero distance wins.
        weight = (distance.min(axis=1, keepdims=True) / distance) ** power
        estimates.append(weight @ values / weight.sum(axis=1))
    return np.concatenate(estimates).clip(values.min(), values.max())


def idw_table(
    stations: pd.DataFrame, names: Iterable[str], targets: ArrayLike, power: float
) -> pd.DataFrame:
    """Some columns of a table of stations with `x` and `y`, each interpolated to the targets."""
    xy = stations[["x", "y"]]
    return pd.DataFrame({name: idw(xy, stations[name], targets, power) for name in names})


def corrected_idw(
    old: pd.DataFrame, new: pd.DataFrame, ceilings: pd.Series, targets: ArrayLike, power: float
) -> pd.DataFrame:
    """The `old` stations' surface, plus the interpolated amounts by which the `new` ones differ.

    `ceilings` names the columns, each of which is held between 0 and its ceiling.
    """
    names = ceilings.index
    expected = idw_table(old, names, new[["x", "y"]], power).set_axis(new.index)
    differences = new[["x", "y"]].join(new[names] - expected)
    correction = idw_table(differences, names, targets, power).fillna(0)
    return (idw_table(old, names, targets, power) + correction).clip(0, ceilings, axis=1)
