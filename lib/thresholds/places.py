"""Distances between cells. Nothing here depends on which way the map is turned."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from lib.errors import InputError

Rows = slice | np.ndarray
REACH = 4  # the default, in spacings
NEAREST, WIDER = 1.1, 1.5  # the narrowest kernel's radius in spacings, and each next one's ratio
MOST_AROUND = 2000  # cells within the reach, on average


def spacing(xy: np.ndarray) -> float:
    """The usual distance between neighbouring places, or 1 if there is only one place."""
    places = pd.unique(xy @ [1, 1j])
    if len(places) < 2:
        return 1.0
    places = np.column_stack([places.real, places.imag])
    tree = KDTree(places, balanced_tree=False)
    distances, _ = tree.query(places[:: 1 + len(places) // 2000], k=[min(3, len(places))])
    return float(np.median(distances))


def turned(xy: np.ndarray) -> np.ndarray:
    """The places around their middle, turned and mirrored so that the first rows fix the axes."""
    points = (xy - xy.mean(axis=0)) @ [1, 1j]
    direction = points[np.argmax(points != points[0])] - points[0]
    points = points / direction * abs(direction)
    aside = (points - points[0]).imag
    points = points.conj() if aside[np.argmax(abs(aside) > abs(aside).max() / 3)] < 0 else points
    points = points * np.exp(1j)  # askew, or a grid's rows would tie
    return np.column_stack([points.real, points.imag])


def apart_in_time(xy: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The places with a third coordinate that puts other times farther away than any place."""
    return np.column_stack([xy, time * (2 * np.ptp(xy, axis=0).sum() + 1)])


class Surroundings:
    """Weights on the other cells within `reach`, which fall smoothly to 0 there.

    Each of several kernels, discs with soft edges from the nearest cells out to the reach, gives a
    mean of the surroundings. The model weighs those means, and so learns how spill-over fades.
    """

    def __init__(self, xy: np.ndarray, time: np.ndarray, spacing: float, reach: float) -> None:
        points = np.column_stack([xy, time * 2 * reach])
        self.reach, self._tree = reach, KDTree(points, balanced_tree=False)
        around = self._tree.query_ball_point(points[:50], reach, return_length=True).mean()
        if around > MOST_AROUND:
            raise InputError(
                f"A reach of {reach:,.0f} m takes in about {around:,.0f} cells, and the limit "
                f"is {MOST_AROUND:,}. Shorten `reach`, or use larger cells."
            )
        widest = max(reach, NEAREST * spacing)
        count = 1 + round(np.log(widest / (NEAREST * spacing)) / np.log(WIDER))
        self.widths = np.geomspace(NEAREST * spacing, widest, count)

    def weights(self, rows: Rows) -> list[sparse.csr_array]:
        """For each kernel, a row of weights that add up to 1 for each of the `rows`.

        A cell with no other within reach stands for its own surroundings.
        """
        own = np.arange(self._tree.n)[rows]
        some = KDTree(self._tree.data[own], balanced_tree=False)
        pairs = some.sparse_distance_matrix(self._tree, self.reach, output_type="ndarray")
        kept = (pairs["v"] > 0) | (own[pairs["i"]] == pairs["j"])
        apart, *ends = (pairs[part][kept] for part in "vij")
        distance = sparse.coo_array((apart, ends), (len(own), self._tree.n))
        distance.has_canonical_format = True  # no pair comes twice, so none need be sorted
        distance = distance.tocsr()
        fourth = np.square(distance.data**2)
        taper = np.where(fourth > 0, (1 - fourth / self.reach**4) ** 2, 0)
        kernels = []
        for width in self.widths:
            weight = taper * np.exp(-np.minimum(fourth / width**4, 256)) + 1e-200 * (fourth == 0)
            kernel = sparse.csr_array((weight, distance.indices, distance.indptr), distance.shape)
            kernel.data /= kernel.sum(axis=1).repeat(np.diff(kernel.indptr))
            kernels.append(kernel)
        return kernels


class Waves:
    """Broad, smooth patterns over the map. Weighted at random, they make a Gaussian field.

    They are the leading eigenvectors of its covariance, found among the first cells, and average 0
    over the `fitted` cells.
    """

    LANDMARKS = 200

    def __init__(self, xy: np.ndarray, extent: float, count: int) -> None:
        self._extent = extent
        firsts = np.sort(np.unique(xy @ [1, 1j], return_index=True)[1])
        self._landmarks = xy[firsts[: self.LANDMARKS]]
        values, vectors = np.linalg.eigh(self._covariance(self._landmarks))
        self._weights = vectors[:, -count:] / np.sqrt(values[-count:].clip(1e-9))
        self._means = 0.0
        self.fitted = self.at(xy)
        self._means = self.fitted.mean(axis=0)
        self.fitted -= self._means

    def at(self, xy: np.ndarray) -> np.ndarray:
        """A row for each place, and a column for each pattern."""
        chunks = np.array_split(xy, 1 + len(xy) // 200)
        return np.vstack([self._covariance(part) @ self._weights for part in chunks]) - self._means

    def _covariance(self, xy: np.ndarray) -> np.ndarray:
        squared = squared_distances(xy, self._landmarks)
        return np.mean([gaussian(squared, self._extent / part) for part in (2, 4, 8)], axis=0)


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between each of the first places and each of the second. Leading axes hold separate sets."""
    east, north = (first[..., :, None, axis] - second[..., None, :, axis] for axis in (0, 1))
    return east**2 + north**2


def gaussian(squared: np.ndarray, distance: float) -> np.ndarray:
    """The correlation of a smooth field, which has fallen to 0.37 at that distance."""
    # The cap keeps clear of subnormal numbers, which are very slow.
    power = squared * (-1 / distance**2)
    return np.exp(power.clip(-40.0, 0.0, out=power), out=power)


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
