"""The break test's rivals: a straight line, and the smooth curves that a sharp bend must beat."""

import numpy as np

from lib.thresholds.posterior import Posterior
from lib.thresholds.reml import inverse_root
from lib.thresholds.shapes import cubic_spline, hinges, piles, smooth_families, span, unit

CLEAR = 4.0  # about a 5% chi-square, and what a rival pays for one more parameter
TAIL_PIECES = 6


class Straight:
    """What a line in predictor `j`, and every other term, leave of the response and of shapes."""

    def __init__(self, fit: Posterior, j: int, has_slope: bool) -> None:
        """Without `has_slope`, the other predictors determine the line."""
        self._others, self.has_slope, self.freedom = fit.others, has_slope, fit.freedom
        self.x = fit.regression.cells.z[: fit.regression.size, j]
        straight = np.r_[fit.positions("around"), fit.positions("line" if has_slope else "")]
        rest = np.delete(
            np.arange(len(fit.penalty)), np.r_[straight, fit.positions("bends", "bends around")]
        )
        order = np.r_[rest, straight]
        penalty = fit.of_the_test[order][:, order] + 1e-9 * np.eye(len(order))
        root = inverse_root(fit.information[order][:, order] + penalty).T
        basis = np.empty((len(fit.columns) + len(order), len(order)))
        np.matmul(fit.columns, np.eye(len(fit.penalty))[:, order] @ root, basis[: len(fit.columns)])
        basis[len(fit.columns) :] = np.linalg.cholesky(penalty).T @ root
        self._rest, self.lines = np.hsplit(basis, [len(rest)])
        self._leverage = np.einsum("ij,ij->i", basis, basis)
        self.y_with_lines = self.beyond_others(fit.regression.y)[:, 0]
        self.y = self.y_with_lines - self.lines @ (self.y_with_lines @ self.lines)

    def beyond_others(self, columns: np.ndarray) -> np.ndarray:
        """The part of each column that nothing fits but the `lines`, here and around."""
        beyond = self._others.beyond(columns)
        left = self._rest @ -(self._rest[: len(beyond)].T @ beyond)
        left[: len(beyond)] += beyond
        return left

    def coefficients(self, columns: np.ndarray) -> np.ndarray:
        """Of the columns, in place of the predictor's line in a cell itself."""
        around = self.lines[:, : self.lines.shape[1] - self.has_slope]
        white = np.hstack([self.beyond_others(columns), around])
        return np.linalg.lstsq(white, self.y_with_lines, rcond=1e-7)[0][: columns.shape[1]]

    def directions(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The part of each column that the null cannot fit, at unit length, and its length.

        Both are zero where the null fits a column already.
        """
        left = self.beyond_others(columns)
        left -= self.lines @ (self.lines.T @ left)
        lengths = np.linalg.norm(left, axis=0)
        lengths[lengths < 1e-4 * np.linalg.norm(columns, axis=0)] = 0
        return left / np.where(lengths > 0, lengths, np.inf), lengths

    def variance_along(self, directions: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """The variance of the noise along unit directions, from the residuals around `fitted`.

        It is the model's figure, or the sandwich estimate where a few noisy rows make that larger.
        """
        residual, size = self.y - fitted @ (fitted.T @ self.y), len(self.x)
        leverage = (fitted[:size] ** 2).sum(axis=1) + self._leverage[:size]
        sandwich = self._others.squared_errors(residual, leverage) @ directions**2
        return np.maximum(sandwich, 1.0)


def corner_evidence(
    model: Straight, locations: np.ndarray, best: float, hinge: np.ndarray
) -> float:
    """Twice the log Bayes factor of two joined lines against the families of smooth curves.

    Each side's likelihood is averaged over its shapes, so neither gains by having many. Every
    shape is drawn as short straight pieces, so that one set of hinges serves them all. `hinge` is
    the direction of that at the `best` location.
    """
    x = model.x
    noise = model.variance_along(hinge, hinge)[0]
    tails = np.linspace([x.min(), locations[-1]], [locations[0], x.max()], TAIL_PIECES + 1)
    knots = np.unique(np.r_[locations, best, tails.ravel()])
    pieces = model.beyond_others(hinges(x, knots[:-1]))
    gram, scores, overlap = pieces.T @ pieces, model.y_with_lines @ pieces, model.lines.T @ pieces
    of_lines = model.y_with_lines @ model.lines

    def log_likelihood(family: np.ndarray) -> float:
        """The mean over a family's shapes, each alone and with the lines added at a cost."""
        slopes = np.diff(family, axis=0) / np.diff(knots)[:, None]
        weights = np.diff(slopes, axis=0, prepend=0)
        score, shared = scores @ weights, overlap @ weights
        size = (weights * (gram @ weights)).sum(axis=0) + 1e-9
        left = np.maximum(size - (shared**2).sum(axis=0), 1e-9 * size)
        with_lines = of_lines @ of_lines + (score - of_lines @ shared) ** 2 / left
        gains = np.r_[score**2 / size, with_lines - CLEAR * noise * min(len(of_lines), 2)]
        return np.logaddexp.reduce(gains / (2 * noise)) - np.log(len(gains))

    corners = hinges(knots, np.r_[locations, best])
    sharp = log_likelihood(np.hstack([corners, corners - knots[:, None]]))
    smooth = [np.log(weight) + log_likelihood(family) for weight, family in smooth_families(knots)]
    return float(2 * (sharp - np.logaddexp.reduce(smooth)))


def stands_out(model: Straight, shape: np.ndarray) -> bool:
    """Whether a shape holds against a flexible spline, and beats a parabola and piles.

    Where cells pile up at an end, such as 0 or 100% cover, a hinge beside the pile would fit a
    level there too, but marks no threshold.
    """
    x = model.x
    spline = span(model.directions(cubic_spline(x))[0])
    simple = model.directions(np.column_stack([x**2, *piles(x)]))[0]
    leads = [lead(model, shape, rival[:, None]) for rival in simple.T]
    return min(leads) > CLEAR / 2 and lead(model, shape, spline) > -3 * CLEAR


def lead(model: Straight, shape: np.ndarray, rival: np.ndarray) -> float:
    """How much better one set of unit directions fits than another, as a chi-square."""
    fit, rival_fit = (columns @ (model.y @ columns) for columns in (shape, rival))
    gain = fit @ fit - rival_fit @ rival_fit
    return float(
        gain / model.variance_along(unit(fit - rival_fit), shape if gain > 0 else rival)[0]
    )
