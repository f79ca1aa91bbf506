"""Fit the model's variances by restricted maximum likelihood (REML).

Many cells are cut into blocks, some compact and some wide, whose likelihoods are multiplied. So
every distance has its say, at a cost that does not grow with the table.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import blas, lapack

from lib.thresholds.covariance import UNEVEN, Fields, noise_scale

MOST_STEPS = 100
TOLERANCE = 0.25  # the fit has converged when a step promises no more log likelihood than this
# A weak gamma prior on each kind of variance. An estimate of exactly 0 would claim too much.
PRIOR_SHAPE, PRIOR_RATE = 0.1, 0.02
SPREAD = 2.0  # the standard deviation of the predictors' log variances of one kind
# The prior variance of the log noise's trend. The predictors share it, or many would fit chance.
TREND = 0.25
# Independent noise is at least this share of what straight lines leave unexplained. Without it,
# the tiny misfit of an interpolated surface would count as evidence.
LEAST_NOISE = 1e-3
UNLIMITED = 1e5  # the variance that holds a category's levels fixed


class Block:
    """Some rows, and each source of covariance among them.

    `shared` are matrices with one variance each. `of_slopes` are correlations that each predictor
    scales with a variance of its own.
    """

    def __init__(
        self,
        fields: Fields,
        rows: np.ndarray,
        z: np.ndarray,
        waves: np.ndarray,
        shocks: list[tuple[np.ndarray, bool]],
    ) -> None:
        """Each of the `shocks` is its labels, and whether it moves the slopes or the level."""
        self.rows, self.z = rows, z[rows]
        *shared, fine = fields.correlations(rows)
        for labels, in_slopes in shocks:
            same = labels[rows, None] == labels[rows]
            shared.append(same * (self.z @ self.z.T / z.shape[1] if in_slopes else 1.0))
        self.shared = np.stack(shared)
        self.of_slopes = [fine, waves[rows] @ waves[rows].T] if waves.size else []
        categories = fields.cells.categories.values()
        self.levels = [labels[rows, None] == labels[rows] for labels in categories]

    def covariance(self, variances: np.ndarray) -> np.ndarray:
        total = np.tensordot(variances[: len(self.shared)], self.shared, 1)
        of_slopes = variances[len(self.shared) :].reshape(-1, self.z.shape[1])
        for correlation, each in zip(self.of_slopes, of_slopes, strict=True):
            total += correlation * ((self.z * each) @ self.z.T)
        return total

    def times(self, vector: np.ndarray) -> np.ndarray:
        """Each source's matrix times a vector, as columns."""
        slopes = [self.z * (matrix @ (self.z * vector[:, None])) for matrix in self.of_slopes]
        return np.hstack([(self.shared @ vector).T, *slopes])

    def quadratic_forms(self, columns: np.ndarray) -> np.ndarray:
        """The variance that each source (a row) gives each column of weights on the cells."""
        scaled = (self.z[:, :, None] * columns[:, None]).reshape(len(columns), -1)
        slopes = [((each @ scaled) * scaled).sum(axis=0) for each in self.of_slopes]
        shared = ((self.shared @ columns) * columns).sum(axis=1)
        return np.vstack([shared, *(each.reshape(self.z.shape[1], -1) for each in slopes)])

    def traces(self, matrix: np.ndarray) -> np.ndarray:
        """The sum of each source's matrix times another, entry by entry."""
        slopes = [(((each * matrix) @ self.z) * self.z).sum(axis=0) for each in self.of_slopes]
        return np.concatenate([self.shared.reshape(len(self.shared), -1) @ matrix.ravel(), *slopes])


class Problem(NamedTuple):
    """The rows of all the blocks in turn. `y` has a variance near 1 beyond the `fixed` columns.

    A `penalised` column's variance is the product of those marked in its row of `variance_of`.
    Variances of the same `kinds` are drawn towards each other, so that one table does not find
    chance patterns for dozens of them.
    """

    blocks: list[Block]
    y: np.ndarray
    fixed: np.ndarray
    penalised: np.ndarray
    variance_of: sparse.csr_array
    kinds: np.ndarray

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, np.cumsum([len(block.rows) for block in self.blocks])[:-1])


def converged(problem: Problem, guess: np.ndarray) -> "Likelihood | None":
    """The top of the likelihood, or None if Newton's steps from a guess do not reach it."""
    at = Likelihood(problem, guess, np.zeros(problem.blocks[0].z.shape[1]))
    for _ in range(MOST_STEPS):
        move = at.newton_step()
        if at.gradient @ move / 2 < TOLERANCE:
            return at
        at = _higher(at, move)
    return None


def _higher(at: "Likelihood", move: np.ndarray) -> "Likelihood":
    trials = (at.moved(share * move) for share in 0.5 ** np.arange(10))
    return next((trial for trial in trials if trial.height > at.height), at)


class Likelihood:
    """The restricted likelihood at some variances and a trend, with its slope and curvature.

    Steps are taken in the log variances and the trend. The top is where each one's observed sum of
    squares equals its expected one.
    """

    def __init__(self, problem: Problem, variances: np.ndarray, trend: np.ndarray) -> None:
        self.problem, self.variances, self.trend = problem, variances, trend
        in_blocks = len(variances) - problem.variance_of.shape[1]
        self.of_blocks, self.of_columns = np.split(variances, [in_blocks])
        self.z = np.vstack([block.z for block in problem.blocks])
        scale = noise_scale(self.z, trend)[:, None]
        spreads = np.exp(problem.variance_of @ np.log(self.of_columns) / 2)
        self.terms = columns = problem.penalised * spreads / scale
        self.covariances = [block.covariance(self.of_blocks) for block in problem.blocks]
        totals = [
            covariance + UNLIMITED * sum(block.levels) / (size * size.T)
            if block.levels
            else covariance
            for block, covariance, size in zip(
                problem.blocks, self.covariances, problem.split(scale), strict=True
            )
        ]
        if len(totals) == 1:  # the same likelihood, for less work
            totals, columns = [totals[0] + columns @ columns.T], columns[:, :0]
        self.roots = list(map(inverse_root, totals))
        white = self._whiten(np.hstack([problem.fixed / scale, columns]))
        penalty = np.arange(white.shape[1]) >= problem.fixed.shape[1]
        self.root = inverse_root(white.T @ white + np.diag(penalty))
        self.fitted = times_lower(self.root, white.T).T  # the hat matrix is fitted @ fitted.T
        y = self._whiten(problem.y[:, None] / scale)
        self.left = y - self.fitted @ (self.fitted.T @ y)
        volume = sum(np.log(np.diag(each)).sum() for each in [*self.roots, self.root])
        alike, logs = problem.kinds[:, None] == problem.kinds, np.log(variances)
        self.shape = PRIOR_SHAPE / alike.sum(axis=1)
        self.pooling = (np.eye(len(alike)) - alike / alike.sum(axis=1)) / SPREAD**2
        prior = self.shape @ logs - PRIOR_RATE * variances.sum() - logs @ self.pooling @ logs / 2
        prior -= len(trend) / TREND * trend @ trend / 2
        self.height = volume - (y * self.left).sum() / 2 + prior

    def moved(self, step: np.ndarray) -> "Likelihood":
        of_variances, of_trend = np.split(step, [len(self.variances)])
        variances = self.variances * np.exp(of_variances)
        variances[0] = max(variances[0], LEAST_NOISE)
        return Likelihood(self.problem, variances, self.trend + of_trend)

    def newton_step(self) -> np.ndarray:
        """Uphill, with more damping on whatever would move too far."""
        free = slice(int(self.variances[0] <= LEAST_NOISE and self.gradient[0] < 0), None)
        information, gradient = self.information[free, free], self.gradient[free]
        limit = np.r_[np.full(len(self.variances), 2), np.full(len(self.trend), 0.4)][free]
        inverse = np.linalg.inv(information)
        excess = (np.abs(inverse @ gradient) / limit - 1).clip(0)
        move = np.linalg.solve(information + np.diag(excess / np.diag(inverse)), gradient)
        return np.r_[np.zeros(free.start), move / max(1, np.abs(move / limit).max())]

    @cached_property
    def gradient(self) -> np.ndarray:
        observed, expected, _ = self._squares
        pull = self.shape - PRIOR_RATE * self.variances - self.pooling @ np.log(self.variances)
        return (observed - expected) / 2 + np.r_[pull, -len(self.trend) / TREND * self.trend]

    @cached_property
    def information(self) -> np.ndarray:
        """The data's average information and the prior's, damped so that a fall goes by steps."""
        observed, expected, _ = self._squares
        damping = np.maximum((expected - observed)[: len(self.variances)] / 2, self.shape)
        damping[self.problem.kinds == "product"] *= 2  # two of these move each column
        of_trend = len(self.trend) / TREND * np.eye(len(self.trend))
        return self._of_data + linalg.block_diag(np.diag(damping) + self.pooling, of_trend)

    @cached_property
    def _of_data(self) -> np.ndarray:
        white = self._whiten(self._squares[2])
        absorbed = self.fitted.T @ white
        return (white.T @ white - absorbed.T @ absorbed) / 2

    def parameters(self) -> float:
        """The effective number of variances and trends that the data have decided."""
        return float(np.trace(np.linalg.solve(self.information, self._of_data)))

    def freedom(self, columns: np.ndarray) -> np.ndarray:
        """Satterthwaite's degrees of freedom for each column: how well its noise is known."""
        shares = np.zeros((len(self.gradient), columns.shape[1]))
        white = self._whiten(columns)
        left = white - self.fitted @ (self.fitted.T @ white)
        weights = self.problem.split(self._weights(left))
        for block, part in zip(self.problem.blocks, weights, strict=True):
            shares[: len(self.of_blocks)] += block.quadratic_forms(part)
        shares[: len(self.of_blocks)] *= self.of_blocks[:, None]
        shares /= np.maximum((white * left).sum(axis=0), shares.sum(axis=0)).clip(1e-300)
        return 2 / (shares * np.linalg.solve(self.information, shares)).sum(axis=0).clip(1e-9)

    @cached_property
    def _squares(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Observed, expected, and each derivative of the covariance times the residual."""
        problem = self.problem
        residual, explained = self._weights(self.left)[:, 0], self._weights(self.fitted)
        by_block, by_trend, traces, of_trend = [], [], 0.0, 0.0
        moves = self.z * (1 - np.tanh(self.z @ self.trend / UNEVEN) ** 2)[:, None]  # the log noise
        parts = map(problem.split, [residual, explained, moves - moves.mean(axis=0)])
        for block, covariance, root, left, known, z in zip(
            problem.blocks, self.covariances, self.roots, *parts, strict=True
        ):
            by_block.append(block.times(left) * self.of_blocks)
            whole = by_block[-1].sum(axis=1, keepdims=True)
            by_trend.append((z * whole + covariance @ (z * left[:, None])) / 2)
            half = _half_projection(root, known)
            traces += 2 * block.traces(half)
            half *= covariance
            of_trend += (half.sum(axis=0) + half.sum(axis=1)) @ z
        by_column = (self.terms * (residual @ self.terms)) @ problem.variance_of
        effects = np.hstack([np.vstack(by_block), by_column, np.vstack(by_trend)])
        if len(problem.blocks) == 1:
            white = self._whiten(self.terms)
            learnt = (white**2).sum(axis=0) - ((self.fitted.T @ white) ** 2).sum(axis=0)
        else:
            learnt = 1 - (self.root**2).sum(axis=0)[problem.fixed.shape[1] :]
        expected = np.r_[self.of_blocks * traces, learnt @ problem.variance_of, of_trend]
        return residual @ effects, expected, effects

    def _whiten(self, columns: np.ndarray) -> np.ndarray:
        return np.vstack(list(map(times_lower, self.roots, self.problem.split(columns))))

    def _weights(self, white: np.ndarray) -> np.ndarray:
        """The weights on the cells that whitened columns stand for."""
        pairs = zip(self.roots, self.problem.split(white), strict=True)
        return np.vstack([times_lower(root, part, transposed=True) for root, part in pairs])


def inverse_root(covariance: np.ndarray) -> np.ndarray:
    """The lower triangle `root` for which `root.T @ root` is the inverse."""
    root = linalg.cholesky(covariance.T, lower=True, check_finite=False)
    return lapack.dtrtri(root, lower=True, overwrite_c=True)[0] if len(root) else root


def times_lower(root: np.ndarray, columns: np.ndarray, transposed: bool = False) -> np.ndarray:
    """A lower triangle, or its transpose, times some columns: half the work of a full product."""
    if not columns.size:
        return columns
    return blas.dtrmm(1.0, root, columns.T, side=True, lower=True, trans_a=not transposed).T


def _half_projection(root: np.ndarray, explained: np.ndarray) -> np.ndarray:
    """The triangle that, with its transpose, makes `root.T @ root - explained @ explained.T`."""
    half, _ = lapack.dlauum(root, lower=True)
    half = blas.dsyrk(-1.0, explained.T, 1.0, half, trans=True, lower=True, overwrite_c=True)
    half[np.diag_indices_from(half)] /= 2
    return half.T
