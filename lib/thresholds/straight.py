"""The break test's null: the whole model, but straight in one predictor."""

import numpy as np

from lib.thresholds.regression import Regression
from lib.thresholds.shapes import unit


class Straight:
    """What a line in predictor `j`, and every other term, leave of the response and of shapes.

    Without `has_slope`, the other predictors determine the line.
    """

    def __init__(self, regression: Regression, j: int, has_slope: bool) -> None:
        dropped = ("bends", "bends around", "line" if has_slope else "")
        self._others = regression.without(lambda term: term.of == (j,) and term.kind in dropped)
        self._regression, self.has_slope = regression, has_slope
        self.x, self.freedom = regression.cells.z[: regression.size, j], regression.freedom[j]
        self.y_with_line, line = self.beyond_others(np.column_stack([regression.y, self.x])).T
        self.line = unit(line)[:, 0] * has_slope
        self.y = self.y_with_line - self.line * (self.line @ self.y_with_line)

    def beyond_others(self, columns: np.ndarray) -> np.ndarray:
        """The part of each column that the other terms cannot fit."""
        return self._others.beyond(columns)

    def directions(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The part of each column that the null cannot fit, at unit length, and its length.

        Both are zero where the null fits a column already.
        """
        left = self.beyond_others(columns)
        left -= self.line[:, None] * (self.line @ left)
        lengths = np.linalg.norm(left, axis=0)
        lengths[lengths < 1e-6 * np.linalg.norm(columns, axis=0)] = 0
        return left / np.where(lengths > 0, lengths, np.inf), lengths

    def variance_along(self, directions: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """The variance of the noise along unit directions, from the residuals around `fitted`.

        It is the model's figure, or the sandwich estimate where a few noisy rows make that larger.
        """
        residual, size = self.y - fitted @ (fitted.T @ self.y), len(self.x)
        leverage = (fitted[:size] ** 2).sum(axis=1) + self.line[:size] ** 2
        sandwich = self._others.squared_errors(residual, leverage) @ directions**2
        return np.maximum(sandwich, self._regression.noise)
