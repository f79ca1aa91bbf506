"""A penalised spline on the whitened regression, with the uncertainty of its coefficients."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from lib.thresholds.regression import Regression
from lib.thresholds.shapes import hinges, steps
from lib.thresholds.verdicts import LEVEL

KNOTS = 40
# Smoothing pulls a curve towards a line, and a band around it then misses real bends. So the curve
# is drawn with this share of the penalty that the data favour.
PENALTY_SHARE = 1 / 8
FITTED_BENDS = 6  # residuals are taken around this many of the broadest bends


@dataclass(frozen=True)
class Spline:
    """A line, a step at each of `jumps` and a hinge at each of `knots`.

    `root @ root.T` is the covariance of the coefficients, which follow Student's distribution
    with `freedom`. `means` holds the mean of each column of the basis over the data.
    """

    jumps: np.ndarray
    knots: np.ndarray
    coefficients: np.ndarray
    root: np.ndarray
    freedom: float
    means: np.ndarray | float = 0.0

    def basis(self, x: np.ndarray) -> np.ndarray:
        """A row for each value, and a column for each coefficient."""
        return _basis(x, self.jumps, self.knots)

    def centred(self, x: np.ndarray) -> np.ndarray:
        """The basis of the curve that averages 0 over the data."""
        return self.basis(x) - self.means

    def in_units(self, centre: float, spread: float, size: float, x: np.ndarray) -> "Spline":
        """From z-scores to data `x` of that centre and spread, and a response of that size."""
        jumps, knots = centre + spread * self.jumps, centre + spread * self.knots
        scale = size / np.r_[spread, np.ones(len(jumps)), np.full(len(knots), spread)]
        means = [x.mean(), *((x > at).mean() for at in jumps)]
        means += [np.maximum(x - knot, 0).mean() for knot in knots]
        coefficients, root = scale * self.coefficients, scale[:, None] * self.root
        return Spline(jumps, knots, coefficients, root, self.freedom, np.array(means))


def fit_spline(model: Regression, jumps: np.ndarray) -> Spline:
    """The slope changes at each knot by a normal amount, whose size is averaged over."""
    x, free = model.cells.x, 1 + len(jumps)
    knots = _knots(x)
    white = model.beyond_others(np.column_stack([_basis(x, jumps, knots), model.cells.y]))
    y, bends = white[:, -1], white[:, free:-1]
    lines, triangle = linalg.qr(white[:, :free], mode="economic")
    overlap = lines.T @ bends
    bends -= lines @ overlap
    # In these rotated bends the data's evidence is independent, so each is shrunk by itself.
    information, rotation = np.linalg.eigh(bends.T @ bends)
    information, rotation = information[::-1].clip(1e-12), rotation[:, ::-1]
    seen = information > 1e-10 * np.sum(white[:, :-1] ** 2)
    directions = bends @ rotation * (seen / np.sqrt(information))
    fitted = np.hstack([lines[:, 1:], directions[:, :FITTED_BENDS]])
    noise = model.variance_along(np.hstack([lines, directions]), fitted)
    mean, covariance = _shrunk(y @ directions, information * seen, noise[free:])

    # The unpenalised coefficients give back what the bends took of them.
    to_lines = np.linalg.inv(triangle)
    of_bends = np.vstack([-to_lines @ overlap, np.eye(len(knots))]) @ rotation
    of_lines = np.vstack([to_lines, np.zeros((len(knots), free))])
    coefficients = of_lines @ (y @ lines) + of_bends @ mean
    freedom, widening = _freedom(model)
    line_errors = of_lines * np.sqrt(noise[:free]) * widening
    root = np.hstack([line_errors, of_bends @ np.linalg.cholesky(covariance)])
    return Spline(jumps, knots, coefficients, root, freedom)


def _freedom(model: Regression) -> tuple[float, float]:
    """The curve's degrees of freedom, and a factor on its line's error, which has fewer.

    A slope's variance comes from broad fields, of which a map holds few. Satterthwaite's figure
    for it is too gloomy where those are near 0, so it is averaged with the bends'.
    """
    of_bends = min(model.covariance.freedom, model.residual_freedom)
    if len(np.unique(model.cells.x)) == 2:
        of_bends = model.residual_freedom
    of_line = min(of_bends, np.sqrt(of_bends * model.covariance.slope_freedom))
    wide, narrow = special.stdtrit([of_line, of_bends], 1 - LEVEL / 2)
    return of_bends, wide / narrow


def _basis(x: np.ndarray, jumps: np.ndarray, knots: np.ndarray) -> np.ndarray:
    return np.column_stack([x, steps(x, jumps), hinges(x, knots)])


def _knots(x: np.ndarray) -> np.ndarray:
    """Knots spread by rank, with some more where ranks leave gaps."""
    values = np.unique(x)
    if len(values) <= KNOTS:
        return values[1:-1]
    spread = 0.75 * np.linspace(0, 1, len(values)) + 0.25 * (values - values[0]) / np.ptp(values)
    return np.interp(np.linspace(0, 1, KNOTS + 2)[1:-1], spread, values)


def _shrunk(
    scores: np.ndarray, information: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of the bends, averaged over the smoothness that the data allow."""
    if not information.any():
        return np.zeros(len(scores)), 1e-12 * np.eye(len(scores))
    # From a curve that is all but straight to one that is all but unpenalised.
    weakest = information[information > 0].min()
    variances = np.geomspace(0.1 / information.max(), 100 / weakest, 40)[:, None]
    total = variances * information + noise
    log_weights = -0.5 * (np.log(total) + scores**2 / total).sum(axis=1)
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()

    variances = variances / PENALTY_SHARE
    total = variances * information + noise
    means = variances * np.sqrt(information) * scores / total
    mean = weights @ means
    within = np.diag(weights @ (variances * noise / total))
    return mean, within + (means - mean).T * weights @ (means - mean)
