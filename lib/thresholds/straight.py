"""The break test's null: the whole model, but straight in one predictor."""

import numpy as np

from lib.thresholds.posterior import Posterior
from lib.thresholds.reml import inverse_root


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
