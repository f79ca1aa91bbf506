"""What else makes cells alike: independent noise, shared shocks and spatial fields."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lib.thresholds.cells import Cells, spacing
from lib.thresholds.symmetric import packed, unpacked

# The feature's slope varies as a field up to this share of the map's side. A wider field would
# pass for part of the mean slope, so `drift_basis` takes over there.
LOCAL = 0.2


@dataclass(frozen=True)
class Components:
    """The sources of covariance between cells.

    Gaussian kernels of several ranges add up to a field of any smoothness. Every second range
    also carries a field of slopes for the feature, and one for the other predictors.
    """

    ranges: np.ndarray
    averaged: bool

    @classmethod
    def suited_to(cls, cells: Cells) -> "Components":
        averaged = bool(cells.count.max() > 1)
        if not cells.placed:
            return cls(np.empty(0), averaged)
        shortest = 1.3 * spacing(cells.xy)
        longest = max(float(np.ptp(cells.xy, axis=0).max()), 4 * shortest)
        steps = min(7, round(np.log2(longest / shortest)))
        return cls(np.geomspace(shortest, longest, steps + 1), averaged)

    def first_guess(self, cells: Cells) -> np.ndarray:
        """Variances to start from, in the order of `matrices`, for a response of variance 1."""
        guess = [0.3] + [0.1] * (self.averaged + cells.groups.shape[-1])
        for position, reach in enumerate(self.ranges):
            guess.append(0.5 / len(self.ranges))
            if position % 2:
                guess += [0.01] * (int(reach < LOCAL) + bool(cells.others.shape[-1]))
        return np.array(guess)

    def matrices(self, cells: Cells) -> Iterator[np.ndarray]:
        """Each component as a packed matrix. Leading axes of `cells` hold separate sets."""
        east, north, x = (v[..., None] for v in (cells.xy[..., 0], cells.xy[..., 1], cells.x))
        identity = np.eye(x.shape[-2])
        yield packed(identity)
        if self.averaged:
            yield packed(identity / cells.count[..., None])
        for labels in np.moveaxis(cells.groups, -1, 0):
            yield packed(labels[..., None] == labels[..., None, :]).astype(float)
        squared = packed(east - east.mT) ** 2 + packed(north - north.mT) ** 2
        own, others = packed(x * x.mT), packed(cells.others @ cells.others.mT)
        for position, reach in enumerate(self.ranges):
            # The cap keeps clear of subnormal numbers, which are very slow.
            kernel = np.exp(np.maximum(squared * (-1 / reach**2), -40.0))
            yield kernel
            if position % 2 and reach < LOCAL:
                yield kernel * own
            if position % 2 and cells.others.size:
                yield kernel * others / cells.others.shape[-1]


@dataclass(frozen=True)
class Covariance:
    """A fitted covariance.

    `term_variances` says how large each penalised term may be. `freedom` is Satterthwaite's
    degrees of freedom: how well the fit pins down the variance of a bend in the feature, and
    `slope_freedom` that of its slope.
    """

    components: Components
    variances: np.ndarray
    noise_trend: np.ndarray
    term_variances: np.ndarray
    freedom: float
    slope_freedom: float

    def between(self, cells: Cells) -> np.ndarray:
        """The covariance matrix of the cells, after each is divided by its `noise_scale`."""
        size = cells.x.shape[-1]
        total = np.zeros((*cells.x.shape[:-1], size * (size + 1) // 2))
        for variance, matrix in zip(self.variances, self.components.matrices(cells), strict=True):
            total += variance * matrix
        return unpacked(total, size)

    def noise_scale(self, x: np.ndarray) -> np.ndarray:
        """The relative size of the noise at each value of the feature."""
        return np.exp(noise_terms(x) @ self.noise_trend / 2)


def noise_terms(x: np.ndarray) -> np.ndarray:
    """The columns in which the log variance of the noise may change with the feature."""
    clipped = np.clip(x, -2.5, 2.5)
    return np.column_stack([clipped, (clipped**2 - 1) / 2])
