"""The shapes that a response may take in one standardised predictor."""

import numpy as np
from scipy import linalg
from scipy.spatial import KDTree

BEND_TERMS = 8
TRIM = 0.05  # a break needs this share of the cells on each side
CELLS_A_SIDE = 5
WAVES = 4  # along each axis
SPILL_CELLS = (1, 9, 21)  # a cell, then with one and with two rings around it


def hinges(x: np.ndarray, locations: np.ndarray) -> np.ndarray:
    """One column per location: flat up to it, then rising."""
    return np.maximum(x[:, None] - locations, 0)


def steps(x: np.ndarray, locations: np.ndarray) -> np.ndarray:
    """One column per location: 0 up to it, then 1."""
    return (x[:, None] > locations).astype(float)


def s_curves(x: np.ndarray, centres: np.ndarray, rates: tuple[float, ...]) -> np.ndarray:
    """One column per centre and rate: a smooth step that is about 2 / rate wide."""
    return np.tanh((x[:, None] - centres)[:, :, None] * rates).reshape(len(x), -1)


def candidate_locations(x: np.ndarray) -> np.ndarray:
    """Where a break is looked for, spread both by rank and by value. May be empty."""
    # Cells piled at an end, such as 0 or 100% cover, show a level and no slope.
    ordered, values = np.sort(x[~np.any(piles(x), axis=0)]), np.unique(x)
    side = max(CELLS_A_SIDE, int(TRIM * np.sum(ordered != np.median(x))))
    if len(ordered) < 2 * side:
        return np.empty(0)
    first, last = max(ordered[side - 1], values[1]), min(ordered[-side], values[-2])
    if first >= last:
        return np.empty(0)
    by_rank = np.quantile(values[(values >= first) & (values <= last)], np.linspace(0, 1, 24))
    return np.unique(np.r_[by_rank, np.linspace(first, last, 18)[1:-1]])


def bend_basis(x: np.ndarray) -> np.ndarray:
    """Hinges across the range of `x`, less their straight part, with a total variance near 1."""
    knots = np.quantile(np.unique(x), (np.arange(BEND_TERMS) + 0.5) / BEND_TERMS)
    return _beyond_line(hinges(x, knots), x)


def spill_basis(x: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """How far the mean of `x` around each cell exceeds its own value, with a variance of 1.

    A sensor's blur or the wind lets neighbours act on a cell. Where `x` is a share that stops at
    0 or 100%, that alone looks like a bend. With this excess held fixed, the feature's effect is
    that of a change in a cell and its surroundings together.
    """
    if len(np.unique(xy @ [1, 1j])) <= len(x) / 2:
        return np.empty((len(x), 0))  # the nearest rows are the same station, not its surroundings
    around = x[KDTree(xy).query(xy, k=SPILL_CELLS[-1])[1]]
    excess = np.diff([around[:, :count].mean(axis=1) for count in SPILL_CELLS], axis=0).T
    return excess / np.sqrt(max(excess.var(axis=0).sum(), 1e-6))


def drift_basis(x: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """`x` times broad waves over the map, with a total variance near 1.

    The waves average 0 over the cells, so the feature's own slope is its mean over this area.
    """
    east, north = np.indices((WAVES, WAVES)).reshape(2, -1)[:, 1:]
    waves = np.cos(np.pi * xy[:, :1] * east) * np.cos(np.pi * xy[:, 1:] * north)
    waves = (waves - waves.mean(axis=0)) * np.exp(-(east**2 + north**2) / 6)
    return x[:, None] * waves / np.sqrt(waves.var(axis=0).sum())


def smooth_families(x: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """The smooth rivals to a break: each family's prior weight, and a column for each member."""
    centres = np.linspace(max(x.min(), -1.6), min(x.max(), 1.6), 17)
    around = x[:, None] - centres
    humps = np.hstack([np.exp(-((rate * around) ** 2)) for rate in (0.5, 0.75, 1.1)])
    corners = np.hstack([np.logaddexp(0, rate * around[:, ::2]) / rate for rate in (2, 3.5)])
    decays = []
    for rising in (x - x.min(), x.max() - x):
        decays += [np.exp(-rate * rising) for rate in (0.25, 0.5, 1, 2)]
        decays += [np.log(rising + shift) for shift in (0.03, 0.2, 1)]
    return [
        (4 / 9, s_curves(x, centres, (0.85, 1.2, 1.7))),
        (2 / 9, humps),
        (1 / 9, x[:, None] ** 2),
        (1 / 9, np.column_stack(decays)),
        (1 / 9, np.hstack([corners, corners - x[:, None]])),
    ]


def cubic_spline(x: np.ndarray) -> np.ndarray:
    """The five bends of a cubic spline with knots at the quartiles of the values."""
    return np.column_stack(
        [x**2, x**3, hinges(x, np.quantile(np.unique(x), [0.25, 0.5, 0.75])) ** 3]
    )


def span(columns: np.ndarray) -> np.ndarray:
    """An orthonormal basis of the columns, whether or not some are redundant."""
    lengths = np.linalg.norm(columns, axis=0)
    return linalg.orth(columns / np.where(lengths > 0, lengths, 1.0), rcond=1e-7)


def unit(vector: np.ndarray) -> np.ndarray:
    """A vector as a column of length 1, or of zeros."""
    return vector[:, None] / (np.linalg.norm(vector) or 1.0)


def piles(x: np.ndarray) -> np.ndarray:
    """A row for each end of the range at which many cells lie, marking those cells."""
    at_end = np.abs(x - [[x.min()], [x.max()]]) < 1e-4
    return at_end[at_end.sum(axis=1) >= CELLS_A_SIDE]


def _beyond_line(basis: np.ndarray, x: np.ndarray) -> np.ndarray:
    line = span(np.column_stack([np.ones(len(x)), x]))
    basis = basis - line @ (line.T @ basis)
    return basis / np.sqrt(max(basis.var(axis=0).sum(), 1e-6))
