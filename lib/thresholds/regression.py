"""The fitted model as one least-squares problem, and what its terms leave of further columns."""

import math
from collections.abc import Callable
from functools import reduce
from itertools import groupby

import numpy as np
from scipy import linalg, sparse

from lib.thresholds.cells import indicators, sparse_solver
from lib.thresholds.covariance import Covariance, Fields
from lib.thresholds.reml import Block, Problem, converged, inverse_root, times_lower
from lib.thresholds.terms import AROUND, Term, Terms
from lib.thresholds.whitening import Whitener, fitting_blocks

FEW_LEVELS = 60  # a shock with no more levels reaches across blocks, so each gets a column
AT_ONCE = 2_000_000  # numbers that are whitened together, to bound the memory
NEGLIGIBLE = 0.02  # a column that the data could move by less of its variance is left out


class NotConverged(Exception):
    """REML found no maximum."""


class Regression:
    """Generalised least squares on all the terms, under the variances that REML found.

    Its vectors are whitened and in units of `unit`. After the cells' rows they have one for each
    level of a shock or category, and one for each of the terms' columns: a penalty is a datum that
    says 0.
    """

    def __init__(self, terms: Terms) -> None:
        cells, rows = terms.cells, slice(len(terms.cells))
        self.cells, self.size = cells, len(cells)
        self.kernels = terms.kernels(rows)
        self.waves = terms.waves.fitted if terms.waves else cells.xy[rows, :0]
        plain = [term for term in terms.all if term.kind != "local"]  # those have many columns
        columns = dict(zip(plain, self.columns_of(terms, plain), strict=True))
        # A predictor that is the same all around, as a year's weather is, has only one effect.
        uniform = [
            term.of
            for term, around in columns.items()
            if term.kind == "around"
            and np.allclose(around, term.shape.at(cells.z[rows, term.of[0]]), atol=1e-8)
        ]
        columns = {t: c for t, c in columns.items() if not (t.kind in AROUND and t.of in uniform)}
        lines = [column for term, column in columns.items() if term.kind == "line"]
        within = cells.within_categories(np.column_stack([*lines, cells.y]))
        left = within[:, -1] - within[:, :-1] @ linalg.lstsq(within[:, :-1], within[:, -1])[0]
        self.unit = max(float(left.std()), 1e-4 * float(cells.y.std()))
        self.response_spread = max(float(within[:, -1].std()) / self.unit, 1.0)
        self.y = within[:, -1] / self.unit

        z = terms.tamed(cells.z[rows])
        self._fit_variances(columns, left / self.unit, z)
        self.whiten = Whitener.of(self.covariance, z)
        self._fit_levels(z)
        self._fit_terms(terms.all, columns, z)
        self._rescale()
        self.freedom = self._freedom(z)

    def columns_of(self, terms: Terms, some: list[Term]) -> list[np.ndarray]:
        """Each term's columns in the fitted rows."""
        return terms.columns(some, self.cells.z, slice(self.size), self.kernels, self.waves)

    def without(self, left_out: Callable[[Term], bool]) -> "Nuisance":
        """All the terms but some."""
        dropped = np.array([*map(left_out, self.terms), False])[self._term_of]
        return Nuisance(self, linalg.qr(self._root[:, dropped], mode="economic")[0])

    def white(self, columns: np.ndarray) -> np.ndarray:
        """Whitened columns, less what the shocks and categories can fit."""
        white = self.whiten(columns.reshape(self.size, -1))
        if not self._levels.shape[1]:
            return white
        effects = self._solver.solve(self._levels.T @ white)
        left = self._penalised_levels @ -effects
        left[: self.size] += white
        return left

    def by_row(self, values: np.ndarray, cluster: str) -> np.ndarray:
        """A vector's entries for the cells, each with its share of its cluster's shocks."""
        for shock in self.cells.shocks:
            if shock[:2] == ("cluster", cluster):
                shocks = values[self._level_rows[shock[:2]]].reshape(-1, shock.levels).sum(axis=0)
                return values[: self.size] + (shocks / np.bincount(shock.labels))[shock.labels]
        return values[: self.size]

    def _fit_variances(self, columns: dict[Term, np.ndarray], y: np.ndarray, z: np.ndarray) -> None:
        cells, count = self.cells, z.shape[1]
        fields = Fields.of(cells)
        few = [shock for shock in cells.shocks if shock.levels <= FEW_LEVELS]
        sources = [(shock, False) for shock in cells.shocks if shock.levels > FEW_LEVELS]
        sources += [(shock, True) for shock in cells.shocks if shock.kind == "cluster"]
        labelled = [(shock.labels, in_slopes) for shock, in_slopes in sources]
        blocks = [Block(fields, rows, z, self.waves, labelled) for rows in fitting_blocks(cells)]
        rows = np.concatenate([block.rows for block in blocks])

        penalised = {t: c[rows] for t, c in columns.items() if t.kind != "line"}
        parts = [*penalised.values(), *(np.eye(shock.levels)[shock.labels[rows]] for shock in few)]
        keys = [*map(_variances_of, penalised), *([shock[:2]] for shock in few)]
        names = list(dict.fromkeys(name for key in keys for name in key))
        marks = np.reshape([name in key for key in keys for name in names], (len(keys), len(names)))
        variance_of = sparse.csr_array(marks.repeat([part.shape[1] for part in parts], axis=0))
        lines = [c[rows] for term, c in columns.items() if term.kind == "line"]
        fixed = np.column_stack([np.ones(len(rows)), *lines])

        slopes = [(kind, j) for kind in ("fine", "local") for j in range(count) if cells.placed]
        first = [0.3] + [0.5 / len(fields)] * (len(fields) - 1)
        first += [0.01 if in_slopes else 0.1 for _, in_slopes in sources]
        first += [0.002] * len(slopes)
        first += [0.01] * len(names)
        kinds = [*range(len(fields) + len(sources)), *(kind for kind, _ in slopes + names)]
        shrunk = np.hstack([fixed[:, :0], *parts])
        problem = Problem(blocks, y[rows], fixed, shrunk, variance_of, np.array(kinds))
        best = converged(problem, np.array(first))
        if best is None:
            raise NotConverged
        of_shocks = [(shock.kind + " slopes" * slopes, shock.of) for shock, slopes in sources]
        of_fields, rest = np.split(best.variances, [len(fields)])
        self.variances: dict[tuple, float] = dict(
            zip(of_shocks + slopes + names, rest, strict=True)
        )
        fine = np.array([self.variances.get(("fine", j), 0.0) for j in range(count)])
        self.covariance = Covariance(fields, of_fields, fine, best.trend)
        self._parameters = best.parameters()
        self._of_fields = best.freedom(np.abs(z[rows]))  # along a corner in each predictor

    def _freedom(self, z: np.ndarray) -> np.ndarray:
        """Satterthwaite's degrees of freedom for each predictor, from who supplies its noise.

        Where that is the shocks of ten years, there are only ten pieces of evidence.
        """
        doubt = 1 / np.minimum(self._of_fields, self.size - self._fixed)
        squares = self.white(z) ** 2
        for shock in self.cells.shocks:
            share = squares[self._level_rows[shock[:2]]].sum(axis=0) / squares.sum(axis=0)
            doubt = np.maximum(doubt, share**2 / max(shock.levels - 3, 1))
        return (1 / doubt).clip(1)

    def variance(self, term: Term) -> float:
        """Of each of a penalised term's coefficients."""
        return math.prod(self.variances[key] for key in _variances_of(term))

    def _fit_levels(self, z: np.ndarray) -> None:
        """Categories are held fixed, and shocks are shrunk. Their many columns stay sparse."""
        parts = [(indicators(labels), 1e9) for labels in self.cells.categories.values()]
        self._level_rows: dict[tuple, np.ndarray] = {}
        for shock in self.cells.shocks:
            start = self.size + sum(part.shape[1] for part, _ in parts)
            levels = indicators(shock.labels)
            parts.append((levels, self.variances[shock.kind, shock.of]))
            if shock.kind == "cluster":
                variance = self.variances["cluster slopes", shock.of] / z.shape[1]
                parts += [(sparse.diags_array(x) @ levels, variance) for x in z.T]
            stop = self.size + sum(part.shape[1] for part, _ in parts)
            self._level_rows[shock[:2]] = np.arange(start, stop)
        self._levels = sparse.csr_array((self.size, 0))
        if parts:
            self._levels = self.whiten.of_sparse(sparse.hstack([p for p, _ in parts], format="csr"))
            penalties = np.concatenate([np.full(p.shape[1], v**-0.5) for p, v in parts])
            whole = sparse.vstack([self._levels, sparse.diags_array(penalties)], format="csr")
            self._penalised_levels, self._solver = whole, sparse_solver(whole.T @ whole)

    def _fit_terms(self, terms: list[Term], columns: dict[Term, np.ndarray], z: np.ndarray) -> None:
        self.terms = [term for term in terms if term in columns or term.kind == "local"]
        rows = self.size + self._levels.shape[1]
        local = self.waves.shape[1] * z.shape[1]
        most = 1 + local + sum(part.shape[1] for part in columns.values())
        # One array holds the design and then the basis. Columns that stay empty take no memory.
        space = np.zeros((rows + most, most), order="F")
        term_of = [] if self.cells.categories else [-1]  # each column's; the intercept has no term
        space[:rows, : len(term_of)] = self.white(np.ones(self.size))
        penalised = np.array([*(term.kind != "line" for term in self.terms), False])
        spreads = np.sqrt([self.variance(t) if t.kind != "line" else 1 for t in self.terms])
        # A predictor's terms are whitened together, since a column at a time is slow.
        for _, group in groupby(enumerate(self.terms), lambda pair: pair[1].of[0]):
            parts = {
                n: columns.pop(t) if t in columns else z[:, t.of] * self.waves for n, t in group
            }
            numbers = np.repeat(list(parts), [part.shape[1] for part in parts.values()])
            white = self.white(np.hstack(list(parts.values()))) * spreads[numbers]
            kept = ~penalised[numbers] | (np.einsum("ij,ij->j", white, white) > NEGLIGIBLE)
            space[:rows, len(term_of) : len(term_of) + kept.sum()] = white[:, kept]
            term_of += list(numbers[kept])
        self._term_of, penalised = np.array(term_of), penalised[term_of]
        self.basis = space[: rows + penalised.sum(), : len(term_of)]
        design = self.basis[:rows]
        self._root = inverse_root(design.T @ design + np.diag(penalised))
        for some in np.array_split(design, 1 + rows // 2000):
            some[:] = times_lower(self._root, some.T).T
        self.basis[rows:] = self._root.T[penalised]
        self.leverage = np.einsum("ij,ij->i", design, design)[: self.size]
        self.design, few_rows = design, rows <= 2 * len(term_of)
        self.hat = self.basis @ design.T if few_rows else None  # then smaller than its factors
        self._fixed = np.sum(~penalised) + sum(map(np.max, self.cells.categories.values()))

    def _rescale(self) -> None:
        """Correct the noise, and every variance with it."""
        left, spare = self.without(lambda term: False).beyond(self.y)[:, 0], self.size - self._fixed
        # Blocks of rows may misjudge it. Far less than 1 means that its floor applies, which stays.
        variance = max(float(left @ left) / spare, 1.0)
        # Each fitted variance follows chance a little, by as much as Akaike's criterion charges.
        noise = np.sqrt(variance * np.exp(2 * self._parameters / spare))
        self.unit, self.y = self.unit * noise, self.y / noise
        self.response_spread /= noise


def _variances_of(term: Term) -> list[tuple]:
    """Each predictor has a variance for each kind of term. A product takes both predictors'."""
    return [(term.kind, j) for j in term.of]


class Nuisance:
    """Some of a regression's terms, which are held fixed while other columns are looked at."""

    def __init__(self, regression: Regression, dropped: np.ndarray) -> None:
        self.regression, freed = regression, regression.basis @ dropped
        self.leverage = regression.leverage - (freed[: regression.size] ** 2).sum(axis=1)
        # A whitened column times these in turn is minus what the terms fit of it.
        if regression.hat is None:
            kept = dropped @ dropped.T - np.eye(len(dropped))
            self._factors = [regression.design.T, kept, regression.basis]
        else:
            self._factors = [freed @ freed[: len(regression.design)].T - regression.hat]

    def beyond(self, *parts: np.ndarray) -> np.ndarray:
        """The part of each column that these terms cannot fit."""
        columns, (*first_factors, last) = np.column_stack(parts), self._factors
        left = np.empty((len(last), columns.shape[1]))
        at_once = 1 + AT_ONCE // len(left)
        for some in (slice(first, first + at_once) for first in range(0, left.shape[1], at_once)):
            white = self.regression.white(columns[:, some])
            right = reduce(lambda right, factor: factor @ right, first_factors, white)
            np.matmul(last, right, out=left[:, some])[: len(white)] += white
        return left

    def squared_errors(self, residual: np.ndarray, leverage: np.ndarray) -> np.ndarray:
        """Each row's own estimate of its noise, from a fit whose further columns have `leverage`.

        The penalties' rows keep the model's estimate.
        """
        size = self.regression.size
        squares = np.ones(len(residual))
        squares[:size] = residual[:size] ** 2 / np.maximum(1 - self.leverage - leverage, 0.05)
        return squares
