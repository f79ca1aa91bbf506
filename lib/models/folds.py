"""Cells held out from a model, at random, by group or by band, and its scores on them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from lib.errors import InputError


def random_holdout(count: int, share: float, seed: int) -> np.ndarray:
    """A random `share` of the rows."""
    return np.random.default_rng(seed).permutation(count) < max(1, round(share * count))


def group_folds(groups: ArrayLike, folds: int, seed: int) -> list[np.ndarray]:
    """Folds that never split a group. With fewer groups than folds, each group is a fold."""
    names, group = np.unique(np.asarray(groups), return_inverse=True)
    fold = (np.random.default_rng(seed).permutation(len(names)) % folds)[group]
    return [fold == number for number in range(min(folds, len(names)))]


def regression_scores(observed: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """R², RMSE and MAE. R² is NaN for a constant response."""
    observed = np.asarray(observed, dtype=float)
    error = observed - np.asarray(predicted)
    square = float(np.mean(error**2))
    r2 = 1 - square / observed.var() if np.ptp(observed) else np.nan
    return {"r2": float(r2), "rmse": square**0.5, "mae": float(np.abs(error).mean())}


MIN_TRAINING = 10


class Fold(NamedTuple):
    """Row numbers. Rows in neither set lie in the buffer."""

    train: np.ndarray
    test: np.ndarray


def band_folds(xy: np.ndarray, bands: int = 5, buffer: float = 1000) -> list[Fold]:
    """Bands between quantiles of easting, from the west. Cells of one easting stay together.

    No training cell lies within `buffer` metres of a held-out one.
    """
    easting = xy[:, 0].round(3)
    band = np.searchsorted(np.quantile(easting, np.arange(1, bands) / bands), easting)
    if len(np.unique(band)) < bands:
        raise InputError(
            f"The cells have {len(np.unique(easting))} distinct eastings, which cannot fill "
            f"{bands} bands. Lower `heat.bands`, or `heat.cell_size` for rasters."
        )
    folds = []
    for number in range(bands):
        test = np.flatnonzero(band == number)
        train = np.flatnonzero(KDTree(xy[test]).query(xy)[0] > buffer + 1e-3)
        if len(train) < MIN_TRAINING:
            raise InputError(
                f"A buffer of {buffer:g} m leaves {len(train)} training cells when band "
                f"{number + 1} is held out; the cells span {np.ptp(easting):,.0f} m from west to "
                "east. Lower `heat.buffer`."
            )
        folds.append(Fold(train, test))
    return folds
