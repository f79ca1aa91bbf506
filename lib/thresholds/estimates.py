"""Coefficients and splines with their uncertainty, and the 95% intervals read off them."""

from dataclasses import dataclass, replace
from functools import lru_cache
from math import nan
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from lib.thresholds.shapes import Shape
from lib.thresholds.verdicts import LEVEL

DRAWS = 2000


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: Any
    low: Any
    high: Any


NOTHING = Estimate(nan, nan, nan)


@dataclass(frozen=True, eq=False)
class Coefficients:
    """Their `mean`, with the model's `covariance` and the `sandwich` estimate of it.

    An error is the larger of those two, and follows Student's distribution with `freedom`.
    """

    mean: np.ndarray
    covariance: np.ndarray
    sandwich: np.ndarray
    freedom: float

    def __getitem__(self, which: np.ndarray) -> "Coefficients":
        both = np.ix_(which, which)
        return Coefficients(
            self.mean[which], self.covariance[both], self.sandwich[both], self.freedom
        )

    def error(self, contrasts: np.ndarray) -> np.ndarray:
        """The standard error of each row of weights on the coefficients."""
        both = [np.vecdot(contrasts @ each, contrasts) for each in (self.covariance, self.sandwich)]
        return np.sqrt(np.maximum(*both).clip(0))

    def estimate(self, contrasts: np.ndarray, more_variance: Any = 0) -> Estimate:
        """The value and interval of each row of weights."""
        value, error = contrasts @ self.mean, np.sqrt(self.error(contrasts) ** 2 + more_variance)
        margin = special.stdtrit(self.freedom, 1 - LEVEL / 2) * error
        return Estimate(value, value - margin, value + margin)

    def root(self, contrasts: np.ndarray) -> np.ndarray:
        """Rows whose products are the covariances of the contrasts."""
        values, vectors = np.linalg.eigh(self.covariance)
        root = contrasts @ (vectors * np.sqrt(values.clip(0)))
        return root * (self.error(contrasts) / np.linalg.norm(root, axis=1).clip(1e-300))[:, None]


def simulated_errors(root: np.ndarray, freedom: float) -> np.ndarray:
    """Draws of errors with the covariance `root @ root.T`, the same in every run."""
    values, vectors = np.linalg.eigh(root.T @ root)
    root = (root @ vectors)[:, ::-1][:, : max(1, np.sum(values > 1e-5 * values.max()))]
    root = root * np.where(root[0] < 0, -1, 1)
    quantiles = (np.arange(DRAWS // 20) + 0.5) / (DRAWS // 20)
    student = np.sqrt(freedom / special.chdtri(freedom, quantiles)).repeat(20)
    return (root @ (normals(0, root.shape[1], DRAWS) * student)).T


@lru_cache(maxsize=64)
def normals(seed: int, count: int, draws: int) -> np.ndarray:
    """Kept, since a table's predictors all use the same, and drawing them is half of the work."""
    return np.random.default_rng(seed).standard_normal((count, draws), np.float32)


def band_margin(errors: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Half the width of the band, in proportion to `size`, that holds 95% of the draws whole."""
    worst = np.abs(errors / size.clip(1e-9 * size.max() or 1)).max(axis=1)
    return np.quantile(worst, 1 - LEVEL) * size


@dataclass(frozen=True, eq=False)
class Spline:
    """The sum of some shapes of the predictor's z-score, less its mean over the data.

    Each shape comes with the number of coefficients that it has.
    """

    shapes: list[tuple[Shape, int]]
    coefficients: Coefficients
    centre: float
    spread: float
    means: np.ndarray | float = 0.0

    def basis(self, x: np.ndarray) -> np.ndarray:
        """A row of weights on the coefficients for each value of the predictor."""
        z = (x - self.centre) / self.spread
        parts = [np.broadcast_to(shape.at(z), (len(z), count)) for shape, count in self.shapes]
        return np.hstack(parts) - self.means

    def centred_on(self, z: np.ndarray) -> "Spline":
        """The same effect, made to average 0 over these z-scores."""
        means = [np.broadcast_to(shape.mean(z), count) for shape, count in self.shapes]
        return replace(self, means=np.concatenate(means))
