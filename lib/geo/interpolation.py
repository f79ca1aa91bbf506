"""Inverse distance weighting, and its error at the places that it was not given."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from lib.errors import InputError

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


def resampled_stations(stations: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The rows whose place is drawn, in as many draws with replacement as there are places."""
    place = places(stations[["x", "y"]])
    distinct = np.unique(place)
    return stations[np.isin(place, rng.choice(distinct, len(distinct)))]


def leave_one_out(xy: ArrayLike, values: ArrayLike, power: float = 2) -> np.ndarray:
    """Each point as interpolated from all other places. A power of 0 gives their plain mean."""
    xy, values, place = np.asarray(xy), np.asarray(values, dtype=float), places(xy)
    estimates = np.empty(len(xy))
    for point in range(len(xy)):
        others = place != place[point]
        estimates[point] = idw(xy[others], values[others], xy[[point]], power)[0]
    return estimates


def refuse_distant(names: ArrayLike, distance: ArrayLike, limit: float) -> None:
    """Stop at a station more than `limit` metres from the study area."""
    distance = np.asarray(distance)
    distant = np.flatnonzero(~(distance <= limit))
    if len(distant):
        name, metres = np.asarray(names)[distant[0]], distance[distant[0]]
        raise InputError(
            f"Station '{name}' lies {metres / 1000:,.0f} km from the area, over the limit "
            f"of {limit / 1000:,.0f} km. Check that its longitude and latitude are not swapped."
        )
