"""The terms of the model's mean: each predictor's line, bends, surroundings and changing slope."""

from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from lib.thresholds.cells import Cells
from lib.thresholds.places import Rows, Surroundings, Waves
from lib.thresholds.shapes import Shape, bends, far_values, fenced_line, fences, line

Kind = Literal[
    "line", "bends", "jump", "far", "around", "bends around", "local", "local around", "product"
]
OWN = ("line", "bends", "jump", "far")
AROUND = ("around", "bends around")
BENDS_AROUND = 3
WAVES, CELLS_A_WAVE = 60, 12


class Term(NamedTuple):
    """Some columns of the model, made from the predictors numbered in `of`."""

    kind: Kind
    of: tuple[int, ...]
    shape: Shape = line()


class Terms:
    """All the terms that suit some cells, and their columns for any values of the predictors."""

    def __init__(self, cells: Cells, reach: float, lines: np.ndarray) -> None:
        self.cells, z = cells, cells.z[: len(cells)]
        self._fences = np.array([fences(x) for x in z.T]).T
        self._tamed_means = cells.z[: cells.known].clip(*self._fences).mean(axis=0)
        self.surroundings = self.waves = None
        if reach:
            self.surroundings = Surroundings(cells.xy, cells.time, cells.spacing, reach)
        if cells.placed:
            places = len(np.unique(cells.xy[: len(cells)] @ [1, 1j]))
            count = np.clip(places // CELLS_A_WAVE, 2, WAVES)
            self.waves = Waves(cells.xy[: len(cells)], cells.extent, count)
        self.all: list[Term] = []
        for j, x in enumerate(z.T):
            bent = bends(x)
            shapes: dict[Kind, Shape | None] = {
                "line": line() if lines[j] else None,
                "bends": bent,
                "far": far_values(x),
                "around": fenced_line(x) if reach else None,
                "bends around": bent.broadest(x, BENDS_AROUND) if reach and bent else None,
                "local": line() if cells.placed else None,
            }
            self.all += [Term(kind, (j,), shape) for kind, shape in shapes.items() if shape]
        self.all += [Term("product", pair) for pair in combinations(range(z.shape[1]), 2)]

    def tamed(self, z: np.ndarray) -> np.ndarray:
        """Z-scores kept within their fences, so that a few far values steer no slope."""
        return z.clip(*self._fences) - self._tamed_means

    def kernels(self, rows: Rows) -> list[sparse.csr_array]:
        """The weights of the surroundings of some rows."""
        return self.surroundings.weights(rows) if self.surroundings else []

    def columns(
        self,
        terms: list[Term],
        z: np.ndarray,
        rows: Rows,
        kernels: list[sparse.csr_array],
        waves: np.ndarray,
    ) -> list[np.ndarray]:
        """Each term's columns in some rows, if all the cells had the predictors `z`."""
        tamed, columns = self.tamed(z), []
        own, around = tamed[rows], mean_of(kernels) if kernels else 0
        for kind, of, shape in terms:
            if kind == "product":
                columns.append(own[:, of[:1]] * own[:, of[1:]])
            elif kind == "local":
                columns.append(own[:, of] * waves)
            elif kind == "local around":
                columns.append(around @ tamed[:, of] * waves)
            elif kind == "bends around":
                columns.append(around @ shape.at(z[:, of[0]]))
            elif kind == "around":
                values = shape.at(z[:, of[0]])
                columns.append(np.hstack([kernel @ values for kernel in kernels]))
            else:
                columns.append(shape.at(z[rows, of[0]]))
        return columns

    def waves_at(self, rows: Rows) -> np.ndarray:
        """The broad patterns in some rows: no columns for cells without places."""
        xy = self.cells.xy[rows]
        return self.waves.at(xy) if self.waves else xy[:, :0]


def mean_of(kernels: list[sparse.csr_array]) -> sparse.csr_array:
    """The mean of kernels, which all have their weights in the same places."""
    first, weights = kernels[0], sum(kernel.data for kernel in kernels) / len(kernels)
    return sparse.csr_array((weights, first.indices, first.indptr), first.shape)
