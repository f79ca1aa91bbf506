"""The shapes that a response may take in one standardised predictor."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

BENDS = 8
TRIM = 0.05  # a break needs this share of the cells on each side
CELLS_A_SIDE = 5
CHUNK = 5000
_NONE = np.empty(0)


@dataclass(frozen=True, eq=False)
class Shape:
    """Functions of a predictor, as `weights` on 1, the predictor, steps and hinges."""

    jumps: np.ndarray
    knots: np.ndarray
    weights: np.ndarray

    def at(self, x: np.ndarray) -> np.ndarray:
        """A row for each value, and a column for each function."""
        if len(x) > CHUNK:
            return np.vstack([self.at(part) for part in np.array_split(x, 1 + len(x) // CHUNK)])
        pieces = [np.ones(len(x)), x, steps(x, self.jumps), hinges(x, self.knots)]
        return np.column_stack(pieces) @ self.weights

    def mean(self, x: np.ndarray) -> np.ndarray:
        """Each function's mean over many values."""
        x = np.sort(x)
        totals = np.r_[0, x.cumsum()]
        steps_at, knots_at = (np.searchsorted(x, at, "right") for at in (self.jumps, self.knots))
        bent = totals[-1] - totals[knots_at] - self.knots * (len(x) - knots_at)
        return np.r_[len(x), totals[-1], len(x) - steps_at, bent] @ self.weights / len(x)

    def broadest(self, x: np.ndarray, count: int) -> "Shape":
        """The combinations of the functions that vary most over these values."""
        columns = self.at(x)
        rotation = np.linalg.eigh(columns.T @ columns)[1][:, -count:]
        return Shape(self.jumps, self.knots, self.weights @ rotation)


def line() -> Shape:
    """The predictor itself."""
    return Shape(_NONE, _NONE, np.array([[0.0], [1.0]]))


def fenced_line(x: np.ndarray) -> Shape:
    """The predictor, level beyond its `fences`, so that a slip does not swamp a mean of it."""
    ends = np.array(fences(x))
    return Shape(_NONE, ends, np.array([[ends[0]], [0], [1], [-1]]))


def jump(location: float) -> Shape:
    """A step of 1."""
    return Shape(np.array([location]), _NONE, np.array([[0.0], [0.0], [1.0]]))


def bends(x: np.ndarray, count: int = BENDS) -> Shape | None:
    """Hinges across the values of `x`, less their straight part, with a total variance of 1.

    The knots are spread by rank, with some more where ranks leave gaps. None for two values.
    """
    values = np.unique(x.clip(*fences(x)))
    knots = values[1:-1]
    if len(knots) > count:
        spread = 0.75 * np.linspace(0, 1, len(values)) + 0.25 * (values - values[0]) / np.ptp(
            values
        )
        knots = np.interp((np.arange(count) + 0.5) / count, spread, values)
    if not len(knots):
        return None
    straight, bent = np.column_stack([np.ones(len(x)), x]), hinges(x, knots)
    lines = np.linalg.solve(straight.T @ straight, straight.T @ bent)
    size = np.sqrt((bent - straight @ lines).var(axis=0).sum())
    return Shape(_NONE, knots, np.vstack([-lines, np.eye(len(knots))]) / size)


def fences(x: np.ndarray) -> tuple[float, float]:
    """Half its width beyond the range from the 5th to the 95th percentile.

    A pile at an end, such as no water in most cells, counts as one cell.
    """
    inner = x[(x > x.min()) & (x < x.max())]
    low, high = np.quantile(np.r_[x.min(), inner, x.max()], [0.05, 0.95])
    return (1.5 * low - high / 2, 1.5 * high - low / 2) if low < high else (x.min(), x.max())


def far_values(x: np.ndarray) -> Shape | None:
    """A level and a slope of their own for the values beyond each fence, if there are any.

    Such values are often slips, like a misplaced decimal point, and would pass for a bend.
    """
    ends = np.array(fences(x))
    below = [[1, ends[0]], [0, -1], [-1, 0], [0, 0], [0, 1], [0, 0]]
    above = [[0, 0], [0, 0], [0, 0], [1, 0], [0, 0], [0, 1]]
    sides = [
        side for side, used in ((below, x.min() < ends[0]), (above, x.max() > ends[1])) if used
    ]
    return Shape(ends, ends, np.hstack(sides).astype(float)) if sides else None


def hinges(x: np.ndarray, locations: np.ndarray) -> np.ndarray:
    """One column per location: flat up to it, then rising."""
    above = x[:, None] - locations
    return above.clip(0.0, np.inf, out=above)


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
