"""A line with one break, chosen by least squares and compared with a straight line by BIC."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Search(NamedTuple):
    """Where a break may lie: at evenly spaced quantiles, with enough cells on each side."""

    candidates: int = 31
    lowest: float = 0.2
    highest: float = 0.8
    side_cells: int = 15
    side_share: float = 0.1


class Segmented(NamedTuple):
    """y = intercept + slope · x + change · max(0, x − location). All NaN if there is no fit."""

    location: float = np.nan
    delta_bic: float = np.nan
    intercept: float = np.nan
    slope: float = np.nan
    change: float = np.nan

    def at(self, x: np.ndarray) -> np.ndarray:
        """The fitted values."""
        return self.intercept + self.slope * x + self.change * np.maximum(0, x - self.location)


USUAL_SEARCH = Search()


def segmented_fit(x: ArrayLike, y: ArrayLike, search: Search = USUAL_SEARCH) -> Segmented:
    """The candidate with the least squared error. A positive ΔBIC favours it over one line."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    known = np.isfinite(x + y)
    x, y, count = x[known], y[known], known.sum()
    side = max(search.side_cells, search.side_share * count)
    if count < 2 * side or np.ptp(x) == 0:
        return Segmented()
    places = np.quantile(x, np.linspace(search.lowest, search.highest, search.candidates))
    below = (x <= places[:, None]).sum(axis=1)
    places = places[(below >= side) & (count - below >= side)]

    # Take the line out of y and of each hinge. What is left of a hinge is all that it can add.
    centred = x - x.mean()
    columns = np.vstack([y, np.maximum(0, x - places[:, None])])
    means, slopes = columns.mean(axis=1), columns @ centred / (centred @ centred)
    rest = columns - means[:, None] - slopes[:, None] * centred
    lengths = np.einsum("ij,ij->i", rest, rest)
    usable = 1 + np.flatnonzero(lengths[1:] > 1e-12 * (centred @ centred))
    if not len(usable) or np.ptp(y) == 0:
        return Segmented()
    changes = rest[usable] @ rest[0] / lengths[usable]
    gains = changes**2 * lengths[usable]
    best, change = usable[gains.argmax()], changes[gains.argmax()]
    rounding = 1e-14 * count * y.var()  # keeps an exact line from winning by rounding error
    ratio = max(lengths[0], rounding) / max(lengths[0] - gains.max(), rounding)
    slope = slopes[0] - change * slopes[best]
    intercept = means[0] - change * means[best] - slope * x.mean()
    delta_bic = count * np.log(ratio) - 2 * np.log(count)
    return Segmented(*map(float, (places[best - 1], delta_bic, intercept, slope, change)))


def tile_bootstrap(
    x: ArrayLike,
    y: ArrayLike,
    tiles: ArrayLike,
    replicates: int = 200,
    seed: int = 0,
    search: Search = USUAL_SEARCH,
) -> tuple[float, float]:
    """The 95% percentile interval of the break, from resampling whole tiles with replacement.

    NaN with fewer than three tiles, or if most replicates cannot be fitted.
    """
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    known = np.isfinite(x + y)
    occupied, tile = np.unique(np.asarray(tiles)[known], return_inverse=True)
    count = len(occupied)
    if count < 3:
        return np.nan, np.nan
    draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), replicates)
    resamples = (np.repeat(np.flatnonzero(known), times[tile]) for times in draws)
    locations = [segmented_fit(x[rows], y[rows], search).location for rows in resamples]
    if np.isnan(locations).mean() > 0.5:
        return np.nan, np.nan
    low, high = np.nanpercentile(locations, [2.5, 97.5])
    return float(low), float(high)
