"""Turn dependent cells into independent ones, so that least squares applies."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from lib.thresholds.cells import SMALL_GROUP, Cells
from lib.thresholds.covariance import Covariance, noise_scale
from lib.thresholds.places import apart_in_time, districts
from lib.thresholds.reml import inverse_root, times_lower

EXACT_UP_TO = 600
NEIGHBOURS = 24
CHUNK = 64
IN_CACHE = 16  # columns; more at once are read from slow memory
BLOCK = 150
IN_BLOCKS = 4500  # rows, at most


@dataclass(frozen=True)
class Whitener:
    """The matrix that maps values to their standardised prediction errors.

    Each cell is predicted from the cells before it: those of the `head` from all of them, the
    rest from the nearest (Vecchia's approximation), at a cost in proportion to their number.
    """

    head: np.ndarray
    tail: sparse.csr_array

    @classmethod
    def of(cls, covariance: Covariance, z: np.ndarray) -> "Whitener":
        """For the first rows of the covariance's cells, whose predictors are `z`."""
        scale = noise_scale(z, covariance.trend)
        size = len(z) if len(z) <= EXACT_UP_TO else EXACT_UP_TO // 2
        head = inverse_root(covariance.between(np.arange(size), z[:size])) / scale[:size]
        return cls(head, _neighbour_errors(covariance, z, size) @ sparse.diags_array(1 / scale))

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        head, white = len(self.head), np.empty(columns.shape)
        white[:head] = times_lower(self.head, columns[:head])
        for first in range(0, columns.shape[1] if self.tail.nnz else 0, IN_CACHE):
            some = slice(first, first + IN_CACHE)
            white[head:, some] = self.tail @ columns[:, some]
        return white

    def of_sparse(self, columns: sparse.csr_array) -> sparse.csr_array:
        """The same, for columns that are mostly 0."""
        head = sparse.csr_array(self.head) @ columns[: len(self.head)]
        return sparse.vstack([head, self.tail @ columns], format="csr")

    def surprises(self, white: np.ndarray) -> np.ndarray:
        """From whitened residuals to each cell's error when all the other cells predict it."""
        weighted = white[len(self.head) :] @ self.tail
        weighted[: len(self.head)] += white[: len(self.head)] @ self.head
        return weighted / self._precision

    @cached_property
    def _precision(self) -> np.ndarray:
        precision = self.tail.power(2).sum(axis=0)
        precision[: len(self.head)] += (self.head**2).sum(axis=0)
        return precision


def fitting_blocks(cells: Cells) -> list[np.ndarray]:
    """The rows of each block on which the variances are fitted. A unit's rows stay together.

    Three quarters of the cells make compact blocks. Three quarters of the rest lie further apart
    and make blocks twice as wide, and so on until one block spans the whole area.
    """
    if len(cells) <= EXACT_UP_TO:
        return [np.arange(len(cells))]
    firsts = np.unique(cells.unit, return_index=True)[1]
    rows, places = np.arange(len(cells)), cells.unit[:, None]
    if cells.placed:
        # A place in several blocks would count several times, so each brings only its share.
        place = pd.Series(pd.factorize(cells.xy[rows] @ [1, 1j])[0]).sort_values(kind="stable")
        share = max(SMALL_GROUP // 2, IN_BLOCKS // (place.max() + 1))
        rows = place.groupby(place).head(share).index.to_numpy()
        places = cells.xy[firsts[cells.unit[rows]]]
    blocks, stop = [], len(rows)
    while stop:
        start = stop // 4 if stop > 2 * BLOCK else 0
        parts = districts(places[start:stop], math.ceil((stop - start) / BLOCK))
        kept = min(len(parts), IN_BLOCKS // BLOCK // (2 if stop == len(rows) else 6))
        chosen = np.linspace(0, len(parts) - 1, kept).astype(int)
        blocks += [rows[start + parts[at]] for at in chosen]
        stop = start
    return blocks


def _neighbour_errors(covariance: Covariance, z: np.ndarray, head: int) -> sparse.csr_array:
    """The weights that give the prediction error of each cell after the first `head`."""
    if head == len(z):
        return sparse.csr_array((0, len(z)))
    sets = np.column_stack([_neighbours(covariance.fields.cells, head), np.arange(head, len(z))])
    weights = np.empty(sets.shape)
    last = np.eye(sets.shape[1])[:, -1]
    for first in range(0, len(sets), CHUNK):
        rows = sets[first : first + CHUNK]
        solved = np.linalg.solve(covariance.between(rows, z[rows]), last)
        weights[first : first + CHUNK] = solved / np.sqrt(solved[:, -1:])
    starts = np.arange(len(sets) + 1) * sets.shape[1]
    return sparse.csr_array((weights.ravel(), sets.ravel(), starts), (len(sets), len(z)))


def _neighbours(cells: Cells, head: int) -> np.ndarray:
    """For each cell after the `head`, the nearest earlier ones: most of them of its own time."""
    if not cells.placed:
        return np.empty((len(cells) - head, 0), int)
    xy, time = cells.xy[: len(cells)], cells.time[: len(cells)]
    candidates = [_nearest(xy, head, NEIGHBOURS)]
    if time.any():
        candidates.insert(0, _nearest(apart_in_time(xy, time), head, NEIGHBOURS // 2))
    # The first cells fill any places that are left.
    choice = np.hstack([*candidates, np.tile(np.arange(NEIGHBOURS), (len(cells) - head, 1))])
    order = np.argsort(choice, axis=1, kind="stable")
    repeated = np.diff(np.take_along_axis(choice, order, axis=1), axis=1, prepend=-1) == 0
    unusable = np.empty_like(repeated)
    np.put_along_axis(unusable, order, repeated, axis=1)
    unusable |= choice >= np.arange(head, len(cells))[:, None]
    usable_first = np.argsort(unusable, axis=1, kind="stable")
    return np.take_along_axis(choice, usable_first[:, :NEIGHBOURS], 1)


def _nearest(points: np.ndarray, head: int, count: int) -> np.ndarray:
    """The points nearest to each after the `head`. At most a fifth of them come later than it."""
    nearest, start = [], head
    while start < len(points):
        stop = min(int(1.25 * start), len(points))
        nearest.append(KDTree(points[:stop]).query(points[start:stop], k=3 * count // 2)[1])
        start = stop
    return np.vstack(nearest)
