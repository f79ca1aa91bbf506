"""Columns that others determine, exactly or up to rounding. No slope can be read off those."""

import numpy as np
import pandas as pd

from lib.errors import InputError

MIN_VALUES = 10  # fewer distinct values are taken as exact, like 0 and 1
EXACT = 1e-9  # of a column's variance


def redundant(numbers: pd.DataFrame, y: np.ndarray) -> dict[str, str]:
    """The predictors that are constant or copy an earlier one, each with that reason."""
    X, names = numbers.to_numpy(), numbers.columns
    varies = np.flatnonzero(np.ptp(X, axis=0) > 1e-13 * np.abs(X).max(axis=0))
    columns = np.column_stack([X[:, varies], y])
    spread = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), 1)
    z = (columns - columns.mean(axis=0)) / spread
    rounding = rounding_variance(z)
    same = 1 - (z.T @ z / len(z)) ** 2 < _negligible(rounding[:, None] + rounding)
    if same[-1, :-1].any():
        name = names[varies[same[-1].argmax()]]
        raise InputError(f"The response is also a column of X, as '{name}'. Drop it from X.")
    first = dict(zip(names[varies], names[varies[same[:-1].argmax(axis=1)]], strict=True))
    return {
        name: f"it says the same as {first[name]}" if name in first else "it is constant"
        for name in names
        if first.get(name) != name
    }


def determined(z: np.ndarray, rounding: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which columns the others determine, and which need a line so that they span the same.

    `z` holds what the categories leave of z-scores, whose `rounding` errors have these variances.
    """
    gram = z.T @ z / len(z) + 1e-13 * np.eye(z.shape[1])

    def among(kept: np.ndarray) -> np.ndarray:
        precision = np.linalg.inv(gram[np.ix_(kept, kept)])
        left = 1 / np.diag(precision)
        weights = precision * left[:, None]  # of each column's regression on the rest
        return left / _negligible(weights**2 @ rounding[kept])

    lines = np.ones(z.shape[1], bool)
    found = among(lines) < 1
    while lines.any() and (share := among(lines)).min() < 1:
        lines[np.flatnonzero(lines)[share.argmin()]] = False
    return found, lines


def rounding_variance(z: np.ndarray) -> np.ndarray:
    """Of each column, if it was rounded to the smallest step between its values."""
    steps = [np.diff(np.unique(column)) for column in z.T]
    return np.array([step.min() ** 2 / 12 if len(step) >= MIN_VALUES else 0 for step in steps])


def _negligible(rounding: np.ndarray) -> np.ndarray:
    """An unexplained share of variance that rounding accounts for, with room for chance."""
    return np.clip(2 * rounding, EXACT, 0.1)
