"""Fit the covariance by restricted maximum likelihood (REML).

Many cells are cut into blocks, some compact and some wide, whose likelihoods are multiplied. So
every cell and every distance has its say, at a cost in proportion to the number of cells.
"""

from functools import cached_property
from itertools import pairwise

import numpy as np

from lib.thresholds.cells import Cells
from lib.thresholds.covariance import Components, Covariance, noise_terms
from lib.thresholds.shapes import bend_basis, hinges, span
from lib.thresholds.symmetric import inverse_root, products, trace_weights, unpacked

ITERATIONS, ROUGH_STEPS = 6, 2
# A weak gamma prior on each variance. An estimate of exactly 0 would claim more than is known.
PRIOR_SHAPE, PRIOR_RATE = 0.1, 0.02
TREND_PRECISION = 15.0  # of the normal prior on how the noise changes with the feature
# Independent noise is at least this share of what straight lines leave unexplained. Without it,
# the tiny misfit of an interpolated surface would count as evidence.
LEAST_NOISE = 1e-3


def fit_covariance(
    cells: Cells, sizes: list[int], components: Components, terms: list[np.ndarray]
) -> Covariance:
    """Fit the variances, and the trend of the noise, on blocks of consecutive cells.

    `terms` holds the basis of each penalised term, such as another predictor's bend. The feature
    gets one too while fitting, so that a real bend is not taken for noise.
    """
    data = _Data(cells, sizes, components, [*terms, bend_basis(cells.x)])
    variances = np.r_[components.first_guess(cells), np.full(len(terms), 0.005), 0.05]
    trend = np.zeros(2)
    for iteration in range(ITERATIONS):
        fit = _Fit(data, variances, trend)
        # Far from the answer, a plain ratio moves faster and more safely than Newton's step.
        variances, trend = fit.ratio_step() if iteration < ROUGH_STEPS else fit.newton_step()
        variances[0] = max(variances[0], LEAST_NOISE)
    of_bend = fit.freedom(hinges(cells.x, np.array([cells.x.mean()]))[:, 0], data.lines)
    of_slope = fit.freedom(cells.x, span(np.column_stack([np.ones(len(cells)), cells.others])))
    of_components, of_terms = np.split(variances[:-1] * data.unit, [data.components])
    return Covariance(components, of_components, trend, of_terms, of_bend, of_slope)


class _Data:
    """What stays the same from step to step. `y` is what lines leave, with a variance of 1."""

    def __init__(
        self, cells: Cells, sizes: list[int], components: Components, terms: list[np.ndarray]
    ) -> None:
        self.lines = span(np.column_stack([np.ones(len(cells)), cells.x, cells.others]))
        y = cells.y - self.lines @ (self.lines.T @ cells.y)
        self.unit = max(y.var(), 1e-12)
        self.y = y / np.sqrt(self.unit)
        self.sizes = sizes
        self.blocks = [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]))]
        self.matrices = [np.stack(list(components.matrices(cells[rows]))) for rows in self.blocks]
        self.components = len(self.matrices[0])
        self.basis = np.column_stack(terms)
        self.term_of = np.repeat(np.eye(len(terms)), [term.shape[1] for term in terms], axis=0)
        self.noise_terms = noise_terms(cells.x)

    def times(self, matrices: list[np.ndarray], vector: np.ndarray) -> np.ndarray:
        """Each of the blocks' packed matrices times a vector, as columns."""
        pairs = zip(matrices, self.blocks, strict=True)
        return np.concatenate([products(packed, vector[rows]) for packed, rows in pairs])


class _Fit:
    """The regression under one covariance, and the slope of its likelihood in each parameter.

    The parameters are the log variances, then the two of the trend. The likelihood is highest
    where each one's `observed` sum of squares equals its `expected` one.
    """

    def __init__(self, data: _Data, variances: np.ndarray, trend: np.ndarray) -> None:
        self.data, self.variances, self.trend = data, variances, trend
        self.of_components, of_terms = np.split(variances, [data.components])
        self.scale = np.exp(data.noise_terms @ trend / 2)
        noise = [self.of_components @ matrices for matrices in data.matrices]
        self.roots = list(map(inverse_root, map(unpacked, noise, data.sizes)))
        self.terms = data.basis * np.sqrt(data.term_of @ of_terms) / self.scale[:, None]
        design = np.column_stack([data.lines / self.scale[:, None], self.terms])
        self.white = self.whiten(design)
        self.fitted, root = _ridge(self.white, data.lines.shape[1])
        residual = self.weighted_residual(data.y, self.fitted)

        # The derivative of the covariance in each parameter, times the residual.
        by_component = data.times(data.matrices, residual) * self.of_components
        by_term = (self.terms * (residual @ self.terms)) @ data.term_of
        whole = [packed[None] for packed in noise]
        tilted = np.hstack([data.times(whole, term * residual) for term in data.noise_terms.T])
        by_trend = (data.noise_terms * by_component.sum(axis=1, keepdims=True) + tilted) / 2
        self.effects = np.column_stack([by_component, by_term, by_trend])
        self.observed = residual @ self.effects

        explained = self.weights(self.fitted)
        leverage = (explained * (design @ root.T)).sum(axis=1)
        blocks = zip(data.matrices, self.roots, data.blocks, strict=True)
        traces = [packed @ trace_weights(root, explained[rows]) for packed, root, rows in blocks]
        self.expected = np.r_[
            self.of_components * np.sum(traces, axis=0),
            (1 - (root**2).sum(axis=0)[data.lines.shape[1] :]) @ data.term_of,
            (1 - leverage) @ data.noise_terms,
        ]

    def ratio_step(self) -> tuple[np.ndarray, np.ndarray]:
        ratio = (self.observed + 2 * PRIOR_SHAPE) / (self.expected.clip(0) + 2 * PRIOR_SHAPE)
        return self.variances * ratio[:-2], self.trend

    def newton_step(self) -> tuple[np.ndarray, np.ndarray]:
        prior = np.r_[np.full(len(self.variances), PRIOR_SHAPE), -TREND_PRECISION * self.trend]
        gradient = self.score + prior
        step = np.linalg.solve(self.information, gradient)
        if self.variances[0] <= LEAST_NOISE and step[0] < 0:  # the others must not count on it
            step = np.r_[0, np.linalg.solve(self.information[1:, 1:], gradient[1:])]
        variances = self.variances * np.exp(np.clip(step[:-2], -2, 2))
        return variances, self.trend + np.clip(step[-2:], -0.4, 0.4)

    @property
    def score(self) -> np.ndarray:
        return (self.observed - self.expected) / 2 - np.r_[PRIOR_RATE * self.variances, 0, 0]

    @cached_property
    def information(self) -> np.ndarray:
        """The average information, damped so that a variance near 0 falls by steps."""
        white = self.whiten(self.effects)
        absorbed = self.fitted.T @ white
        damping = np.r_[np.maximum(-self.score[:-2], PRIOR_SHAPE), TREND_PRECISION, TREND_PRECISION]
        return (white.T @ white - absorbed.T @ absorbed) / 2 + np.diag(damping)

    def freedom(self, column: np.ndarray, beside: np.ndarray) -> float:
        """Satterthwaite's figure for a column's coefficient, from who supplies its variance."""
        data = self.data
        other_terms = self.white[:, data.lines.shape[1] :][:, data.term_of[:, -1] == 0]
        null = np.column_stack([self.whiten(beside / self.scale[:, None]), other_terms])
        weights = self.weighted_residual(column, _ridge(null, beside.shape[1])[0])
        of_components = self.of_components * (weights @ data.times(data.matrices, weights))
        of_terms = (weights @ self.terms) ** 2 @ data.term_of
        shares = np.r_[of_components, of_terms[:-1], 0, 0, 0]
        shares /= shares.sum() or 1.0
        return 2 / max(shares @ np.linalg.solve(self.information, shares), 2 / len(data.y))

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        pairs = zip(self.roots, self.data.blocks, strict=True)
        return np.concatenate([root @ columns[rows] for root, rows in pairs])

    def weights(self, white: np.ndarray) -> np.ndarray:
        """The weights on the cells that whitened columns stand for."""
        pairs = zip(self.roots, self.data.blocks, strict=True)
        return np.concatenate([root.T @ white[rows] for root, rows in pairs])

    def weighted_residual(self, column: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """The inverse covariance times what a regression leaves of a column."""
        white = self.whiten(column / self.scale)
        return self.weights(white - fitted @ (white @ fitted))


def _ridge(white: np.ndarray, fixed: int) -> tuple[np.ndarray, np.ndarray]:
    """Regress on columns of which all but the first `fixed` have a standard normal prior.

    Returns `fitted`, for which the hat matrix is `fitted @ fitted.T`, and the inverse root of the
    coefficients' precision.
    """
    root = inverse_root(white.T @ white + np.diag(np.arange(white.shape[1]) >= fixed))
    return white @ root.T, root
