"""What else makes cells alike: independent noise, and smooth fields in the level and the slopes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.thresholds.cells import Cells
from lib.thresholds.places import gaussian, squared_distances

MOST_RANGES = 8
# The most by which a row's log variance differs from the usual. Without a bound, rows at a floor,
# such as days with no heat, would take all the weight.
UNEVEN = 1.5


@dataclass(frozen=True)
class Fields:
    """Gaussian fields whose ranges double from a cell to the map, and add up to any smoothness.

    Where places repeat, there are three sets of them: lasting, drifting, and new at each time.
    Slopes vary too, over the `fine` ranges here and more broadly through the model's terms.
    """

    cells: Cells
    ranges: np.ndarray
    fine: np.ndarray
    lasting: bool = True  # False where a category holds each place fixed, and so takes them in

    @classmethod
    def of(cls, cells: Cells) -> "Fields":
        if not cells.placed:
            return cls(cells, np.empty(0), np.empty(0, bool))
        shortest = 1.3 * cells.spacing
        longest = max(cells.extent, 4 * shortest)
        count = min(MOST_RANGES, 1 + round(np.log2(longest / shortest)))
        ranges = np.geomspace(shortest, longest, count)
        fine = ranges <= max(ranges[1], longest / 8)
        fine[0] = False
        place = pd.Series(cells.xy[: len(cells)] @ [1, 1j])
        held = any(
            place.groupby(labels).nunique().max() == 1 for labels in cells.categories.values()
        )
        return cls(cells, ranges, fine, lasting=not (held and cells.time.any()))

    def __len__(self) -> int:
        return sum(1 for _ in self.correlations(np.arange(1))) - 1

    def correlations(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Among some rows: the noise's, each field's, and last that of a slope's fine field.

        Leading axes of `rows` hold separate sets.
        """
        xy, time = self.cells.xy[rows], self.cells.time[rows]
        squared = squared_distances(xy, xy)
        yield np.broadcast_to(np.eye(rows.shape[-1]), squared.shape)
        of_slopes, over_time = np.zeros_like(squared), []
        if times := self.cells.time.max():
            gap = np.abs(time[..., :, None] - time[..., None, :])
            over_time = [np.exp(gap * (-2 / times)), gap == 0]
            yield (squared == 0) * over_time[0]
        for distance, fine in zip(self.ranges, self.fine, strict=True):
            field = gaussian(squared, distance)
            if self.lasting:
                yield field
            yield from (field * each for each in over_time)
            if fine:
                of_slopes += field
        yield of_slopes / max(self.fine.sum(), 1)


@dataclass(frozen=True)
class Covariance:
    """The fitted variances of the `fields`, and of each predictor's fine field of slopes.

    The log of all those variances changes with each predictor by its `trend`.
    """

    fields: Fields
    variances: np.ndarray
    slope_variances: np.ndarray
    trend: np.ndarray

    def between(self, rows: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Among rows with the predictors `z`, once each is divided by its `noise_scale`."""
        correlations = self.fields.correlations(rows)
        total = sum(variance * next(correlations) for variance in self.variances)
        return total + next(correlations) * ((z * self.slope_variances) @ z.mT)


def noise_scale(z: np.ndarray, trend: np.ndarray) -> np.ndarray:
    """The size of the noise in each row, relative to that of all these rows."""
    logs = UNEVEN * np.tanh(z @ trend / UNEVEN)
    return np.exp((logs - logs.mean()) / 2)
