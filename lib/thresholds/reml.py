"""Fit the covariance by restricted maximum likelihood (REML).

Many cells are cut into blocks, some compact and some wide, whose likelihoods are multiplied. So
every cell and every distance has its say, at a cost in proportion to the number of cells.
"""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class _Blocks:
    """Consecutive cells, with each block's packed components and its inverse root."""

    rows: list[slice]
    matrices: list[np.ndarray]
    roots: list[np.ndarray]

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        pairs = zip(self.roots, self.rows, strict=True)
        return np.concatenate([root @ columns[rows] for root, rows in pairs])

    def weights(self, white: np.ndarray) -> np.ndarray:
        """The weights on the cells that whitened columns stand for."""
        pairs = zip(self.roots, self.rows, strict=True)
        return np.concatenate([root.T @ white[rows] for root, rows in pairs])

    def times(self, vector: np.ndarray) -> np.ndarray:
        """Each component times a vector, as columns."""
        pairs = zip(self.matrices, self.rows, strict=True)
        return np.concatenate([products(matrices, vector[rows]) for matrices, rows in pairs])

    def traces(self, explained: np.ndarray) -> np.ndarray:
        """The trace of each component times the precision of the residuals."""
        return sum(
            matrices @ trace_weights(root, explained[rows])
            for matrices, root, rows in zip(self.matrices, self.roots, self.rows, strict=True)
        )


def fit_covariance(
    cells: Cells, sizes: list[int], components: Components, terms: list[np.ndarray]
) -> Covariance:
    """Fit by average-information steps in the log variances, on blocks of consecutive cells.

    `terms` holds the basis of each penalised term, such as another predictor's bend. The feature
    gets one too while fitting, so that a real bend is not taken for noise.
    """
    lines = span(np.column_stack([np.ones(len(cells)), cells.x, cells.others]))
    y = cells.y - lines @ (lines.T @ cells.y)
    unit = max(y.var(), 1e-12)
    y = y / np.sqrt(unit)
    rows = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
    matrices = [np.stack(list(components.matrices(cells[block]))) for block in rows]
    dense, fixed = len(matrices[0]), lines.shape[1]
    bases = [*terms, bend_basis(cells.x)]
    basis = np.column_stack(bases)
    membership = np.repeat(np.eye(len(bases)), [term.shape[1] for term in bases], axis=0)
    variances = np.r_[components.first_guess(cells), np.full(len(terms), 0.005), 0.05]
    slopes, trend = noise_terms(cells.x), np.zeros(2)

    for iteration in range(ITERATIONS):
        scale = np.exp(slopes @ trend / 2)
        noise = [variances[:dense] @ block for block in matrices]
        blocks = _Blocks(rows, matrices, list(map(inverse_root, map(unpacked, noise, sizes))))
        scaled = basis * np.sqrt(membership @ variances[dense:]) / scale[:, None]
        design = np.column_stack([lines / scale[:, None], scaled])
        white = blocks.whiten(design)
        fitted, root = _ridge(white, fixed)
        white_y = blocks.whiten(y / scale)
        residual = blocks.weights(white_y - fitted @ (white_y @ fitted))

        # The derivative of the covariance in each parameter: times the residual, and its trace.
        by_component = blocks.times(residual) * variances[:dense]
        total = _Blocks(rows, [block[None] for block in noise], blocks.roots)
        tilted = np.column_stack([total.times(slope * residual) for slope in slopes.T])
        effects = np.column_stack(
            [
                by_component,
                (scaled * (residual @ scaled)) @ membership,
                (slopes * by_component.sum(axis=1, keepdims=True) + tilted) / 2,
            ]
        )
        explained = blocks.weights(fitted)
        # The diagonal of covariance × precision is 1 less each cell's leverage.
        leverage = (explained * (design @ root.T)).sum(axis=1)
        expected = np.r_[
            variances[:dense] * blocks.traces(explained),
            (1 - (root**2).sum(axis=0)[fixed:]) @ membership,
            (1 - leverage) @ slopes,
        ]
        if iteration < ROUGH_STEPS:
            # Far from the answer, a plain ratio moves faster and more safely than Newton's step.
            ratio = (residual @ effects + 2 * PRIOR_SHAPE) / (expected.clip(0) + 2 * PRIOR_SHAPE)
            variances = variances * ratio[:-2]
            variances[0] = max(variances[0], LEAST_NOISE)
            continue
        score, tilt = np.split((residual @ effects - expected) / 2, [-2])
        score -= PRIOR_RATE * variances
        damping = np.r_[np.maximum(-score, PRIOR_SHAPE), TREND_PRECISION, TREND_PRECISION]
        white_effects = blocks.whiten(effects)
        absorbed = fitted.T @ white_effects
        information = (white_effects.T @ white_effects - absorbed.T @ absorbed) / 2
        information += np.diag(damping)
        gradient = np.r_[score + PRIOR_SHAPE, tilt - TREND_PRECISION * trend]
        step = np.linalg.solve(information, gradient)
        if variances[0] <= LEAST_NOISE and step[0] < 0:  # the others must not count on its falling
            step = np.r_[0, np.linalg.solve(information[1:, 1:], gradient[1:])]
        used, variances = variances, variances * np.exp(np.clip(step[:-2], -2, 2))
        variances[0] = max(variances[0], LEAST_NOISE)
        trend = trend + np.clip(step[-2:], -0.4, 0.4)

    def freedom(column: np.ndarray, beside: np.ndarray) -> float:
        """Satterthwaite's figure for a column's coefficient, from who supplies its variance."""
        null = np.column_stack([blocks.whiten(beside / scale[:, None]), white[:, fixed:-own]])
        fitted, tested = _ridge(null, beside.shape[1])[0], blocks.whiten(column / scale)
        weights = blocks.weights(tested - fitted @ (tested @ fitted))
        of_terms = (weights @ scaled) ** 2 @ membership
        shares = np.r_[used[:dense] * (weights @ blocks.times(weights)), of_terms[:-1], 0, 0, 0]
        shares /= shares.sum() or 1.0
        return 2 / max(shares @ np.linalg.solve(information, shares), 2 / len(y))

    own = bases[-1].shape[1]
    of_bend = freedom(hinges(cells.x, np.array([cells.x.mean()]))[:, 0], lines)
    of_slope = freedom(cells.x, span(np.column_stack([np.ones(len(cells)), cells.others])))
    variances = variances * unit
    return Covariance(components, variances[:dense], trend, variances[dense:-1], of_bend, of_slope)


def _ridge(white: np.ndarray, fixed: int) -> tuple[np.ndarray, np.ndarray]:
    """Regress on columns of which all but the first `fixed` have a standard normal prior.

    Returns `fitted`, for which the hat matrix is `fitted @ fitted.T`, and the inverse root of the
    coefficients' precision.
    """
    root = inverse_root(white.T @ white + np.diag(np.arange(white.shape[1]) >= fixed))
    return white @ root.T, root
