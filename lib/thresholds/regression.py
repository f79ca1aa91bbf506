"""Generalised least squares of the response on extra columns, given all that the null allows."""

from copy import copy
from dataclasses import replace

import numpy as np
from scipy import linalg, sparse

from lib.thresholds.cells import Cells
from lib.thresholds.covariance import Components
from lib.thresholds.reml import fit_covariance
from lib.thresholds.shapes import bend_basis, drift_basis, span, spill_basis
from lib.thresholds.whitening import EXACT_UP_TO, Whitener, districts, fitting_blocks

DISTRICTS = (64, 16)  # dependence may reach beyond one of the small districts
FEW_GROUPS = 300
# Whitened noise has variance 1. Far less means that the floor on the noise applies, so it is kept.
LEAST_VARIANCE = 0.9


class Regression:
    """The null model: straight in the feature here and nearby, free to bend in the others.

    Its vectors are whitened, and have one extra row for each penalised column.
    """

    def __init__(self, cells: Cells) -> None:
        self.cells, self.size = cells, len(cells)
        terms = [bend_basis(column) for column in cells.others.T if len(np.unique(column)) > 2]
        if cells.placed:
            terms.append(drift_basis(cells.x, cells.xy))
        # A shock to very many cells escapes their neighbourhoods, so it gets a column of its own.
        few = (cells.groups.max(axis=0) < FEW_GROUPS) & (len(cells) > EXACT_UP_TO)
        terms += [np.eye(labels.max() + 1)[labels] for labels in cells.groups.T[few]]
        rest = replace(cells, groups=cells.groups[:, ~few])

        blocks = fitting_blocks(rest)
        rows, sizes = np.concatenate(blocks), [len(block) for block in blocks]
        components = Components.suited_to(cells)
        self.spill = spill_basis(cells.x, cells.xy)
        fitted = [term[rows] for term in [*terms, self.spill]]
        covariance = fit_covariance(rest[rows], sizes, components, fitted)
        self.covariance = covariance
        self.whiten = Whitener.of(rest, covariance)

        spreads = np.sqrt(covariance.term_variances[:-1])
        penalised = [term * spread for term, spread in zip(terms, spreads, strict=True)]
        lines = span(np.column_stack([np.ones(len(cells)), cells.others]))
        design = np.column_stack([lines, *penalised])
        self._penalties = design.shape[1] - lines.shape[1]
        penalty = np.eye(self._penalties, design.shape[1], k=lines.shape[1])
        self._nuisance = linalg.qr(np.vstack([self.whiten(design), penalty]), mode="economic")[0]
        self._fit_null()

        groupings = list(cells.groups.T)
        if cells.placed and len(cells) > EXACT_UP_TO:
            groupings += [_labels(districts(cells.xy, count)) for count in DISTRICTS]
        self._sums = [_summing(labels) for labels in groupings]

    def allowing(self, columns: np.ndarray, shares: np.ndarray) -> "Regression":
        """This null with more columns, each penalised so as to get that share of its own fit."""
        columns, shares = columns[:, shares > 1e-3], shares[shares > 1e-3].clip(max=1 - 1e-6)
        if not len(shares):
            return self
        lengths = self.directions(columns)[1]
        spreads = np.sqrt(shares / (1 - shares)) / np.where(lengths > 0, lengths, np.inf)
        added = np.vstack([self.beyond_others(columns) * spreads, np.eye(len(shares))])
        wider = copy(self)
        wider._penalties += len(shares)
        earlier = np.pad(self._nuisance, [(0, len(shares)), (0, 0)])
        wider._nuisance = np.hstack([earlier, linalg.qr(added, mode="economic")[0]])
        wider._fit_null()
        return wider

    def beyond_others(self, columns: np.ndarray) -> np.ndarray:
        """The part of each column that the other predictors cannot fit."""
        white = self._white(columns)
        return white - self._nuisance @ (self._nuisance.T @ white)

    def directions(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The part of each column that the null cannot fit, at unit length, and its length.

        Both are zero where the null fits a column already.
        """
        white = self._white(columns)
        left = white - self._null @ (self._null.T @ white)
        lengths = np.linalg.norm(left, axis=0)
        lengths[lengths < 1e-7 * np.linalg.norm(white, axis=0)] = 0
        return left / np.where(lengths > 0, lengths, np.inf), lengths

    def variance_along(self, directions: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """The variance of the noise along unit directions, from the residuals around `fitted`.

        It is the largest of the model's figure and sandwich estimates by cell, group and district,
        which hold where noise is uneven or the covariance misses some dependence.
        """
        residual = self.y - fitted @ (fitted.T @ self.y)
        modelled = residual @ residual / (self.residual_freedom - fitted.shape[1])
        leverage = self._leverage + (fitted**2).sum(axis=1)
        terms = directions * (residual / np.sqrt(np.maximum(1 - leverage, 0.05)))[:, None]
        by_cell = terms[: self.size]
        prior = modelled * (directions[self.size :] ** 2).sum(axis=0)
        variance = np.maximum(modelled, (by_cell**2).sum(axis=0) + prior)
        for sums in self._sums:
            variance = np.maximum(variance, ((sums @ by_cell) ** 2).sum(axis=0))
        return np.maximum(variance, LEAST_VARIANCE)

    def _fit_null(self) -> None:
        x, y = self.cells.x, self._white(self.cells.y)[:, 0]
        line = self.beyond_others(x)
        self.has_slope = bool(np.linalg.norm(line) > 1e-6 * np.linalg.norm(self._white(x)))
        self._null = self._nuisance
        if self.has_slope:
            self._null = np.column_stack([self._nuisance, span(line)])
        self.y = y - self._null @ (y @ self._null)
        self._leverage = (self._null**2).sum(axis=1)
        self.residual_freedom = self.size + self._penalties - self._null.shape[1]

    def _white(self, columns: np.ndarray) -> np.ndarray:
        white = self.whiten(columns.reshape(self.size, -1))
        return np.vstack([white, np.zeros((self._penalties, white.shape[1]))])


def _labels(parts: list[np.ndarray]) -> np.ndarray:
    """The number of the part that holds each row."""
    numbers = np.repeat(np.arange(len(parts)), [len(rows) for rows in parts])
    return numbers[np.concatenate(parts).argsort()]


def _summing(labels: np.ndarray) -> sparse.csr_array:
    """The matrix that sums the rows of each label."""
    return sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
