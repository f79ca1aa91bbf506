"""Turn dependent cells into independent ones, so that least squares applies."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from lib.thresholds.cells import Cells
from lib.thresholds.covariance import Covariance
from lib.thresholds.symmetric import inverse_root

EXACT_UP_TO = 600
NEIGHBOURS = 24
FELLOWS = 6  # further neighbours, from each group that a cell belongs to
CHUNK = 128
BLOCK = 110
FITTED_UP_TO = 6000


@dataclass(frozen=True)
class Whitener:
    """The matrix that maps values to their standardised prediction errors.

    Each cell is predicted from the cells before it: those of the `head` from all of them, the
    rest from the nearest (Vecchia's approximation), at a cost in proportion to their number.
    """

    head: np.ndarray
    tail: sparse.csr_array

    @classmethod
    def of(cls, cells: Cells, covariance: Covariance) -> "Whitener":
        """Many cells must come in random order."""
        scale = covariance.noise_scale(cells.x)
        size = len(cells) if len(cells) <= EXACT_UP_TO else EXACT_UP_TO // 2
        head = inverse_root(covariance.between(cells[np.arange(size)])) / scale[:size]
        return cls(head, _neighbour_errors(cells, covariance, size) @ sparse.diags_array(1 / scale))

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        return np.vstack([self.head @ columns[: len(self.head)], self.tail @ columns])

    def surprises(self, white: np.ndarray) -> np.ndarray:
        """From whitened residuals to each cell's error when all the other cells predict it."""
        size = len(self.head)
        weighted, precision = white[size:] @ self.tail, self.tail.power(2).sum(axis=0)
        weighted[:size] += white[:size] @ self.head
        precision[:size] += (self.head**2).sum(axis=0)
        return weighted / precision


def fitting_blocks(cells: Cells) -> list[np.ndarray]:
    """The rows of each block on which the covariance is fitted. Many must come in random order.

    Three quarters of the cells make compact blocks. Three quarters of the rest lie further apart
    and make blocks twice as wide, and so on until one block spans the whole area.
    """
    if len(cells) <= EXACT_UP_TO:
        return [np.arange(len(cells))]
    places, blocks, stop = _positions(cells), [], len(cells)
    while stop:
        start = stop // 4 if stop > 2 * BLOCK else 0
        parts = districts(places[start:stop], math.ceil((stop - start) / BLOCK))
        kept = min(len(parts), 3 * FITTED_UP_TO // (4 * BLOCK) // (1 if stop == len(cells) else 4))
        blocks += [start + parts[at] for at in np.linspace(0, len(parts) - 1, kept).astype(int)]
        stop = start
    return blocks


def districts(xy: np.ndarray, count: int) -> list[np.ndarray]:
    """The rows of `count` compact districts of equal size, neighbours next to each other."""
    if count == 1:
        return [np.arange(len(xy))]
    order = np.argsort(xy[:, np.ptp(xy, axis=0).argmax()], kind="stable")
    halves = np.split(order, [len(xy) * (count // 2) // count])
    counts = count // 2, count - count // 2
    return [
        half[rows]
        for half, parts in zip(halves, counts, strict=True)
        for rows in districts(xy[half], parts)
    ]


def _positions(cells: Cells) -> np.ndarray:
    """Where cells lie. Those without places lie along a line, group by group."""
    if cells.placed:
        return cells.xy
    return np.lexsort([np.arange(len(cells)), *cells.groups.T]).argsort()[:, None]


def _neighbour_errors(cells: Cells, covariance: Covariance, head: int) -> sparse.csr_array:
    """The weights that give the prediction error of each cell after the first `head`."""
    if head == len(cells):
        return sparse.csr_array((0, len(cells)))
    sets = np.column_stack([_neighbours(cells, head), np.arange(head, len(cells))])
    weights = np.empty(sets.shape)
    last = np.eye(sets.shape[1])[:, -1]
    for first in range(0, len(sets), CHUNK):
        rows = slice(first, first + CHUNK)
        solved = np.linalg.solve(covariance.between(cells[sets[rows]]), last)
        weights[rows] = solved / np.sqrt(solved[:, -1:])
    starts = np.arange(len(sets) + 1) * sets.shape[1]
    return sparse.csr_array((weights.ravel(), sets.ravel(), starts), (len(sets), len(cells)))


def _neighbours(cells: Cells, head: int) -> np.ndarray:
    """For each cell after the `head`, earlier ones: the last of its groups, then the nearest."""
    rows = pd.Series(np.arange(len(cells)))
    candidates = [
        rows.groupby(labels).shift(lag, fill_value=len(cells)).to_numpy()[head:, None]
        for labels in cells.groups.T
        for lag in range(1, FELLOWS + 1)
    ]
    wanted = max(1, len(candidates) + NEIGHBOURS * cells.placed)
    if cells.placed:
        candidates.append(_nearest(cells.xy, head))
    # The first cells fill any places that are left.
    choice = np.hstack([*candidates, np.tile(np.arange(wanted), (len(cells) - head, 1))])
    order = np.argsort(choice, axis=1, kind="stable")
    repeated = np.diff(np.take_along_axis(choice, order, axis=1), axis=1, prepend=-1) == 0
    unusable = np.empty_like(repeated)
    np.put_along_axis(unusable, order, repeated, axis=1)
    unusable |= choice >= np.arange(head, len(cells))[:, None]
    return np.take_along_axis(choice, np.argsort(unusable, axis=1, kind="stable")[:, :wanted], 1)


def _nearest(xy: np.ndarray, head: int) -> np.ndarray:
    """The cells nearest to each after the `head`. At most a fifth of them come later than it."""
    nearest, start = [], head
    while start < len(xy):
        stop = min(int(1.25 * start), len(xy))
        nearest.append(KDTree(xy[:stop]).query(xy[start:stop], k=3 * NEIGHBOURS // 2)[1])
        start = stop
    return np.vstack(nearest)
