"""One predictor's effect as a function, with the uncertainty of its coefficients."""

from dataclasses import dataclass, replace

import numpy as np

from lib.thresholds.estimates import Coefficients
from lib.thresholds.shapes import Shape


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
