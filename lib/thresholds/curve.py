"""The effect of one predictor in the data's own units, and what can be read off it."""

from dataclasses import dataclass, field
from functools import cached_property
from math import nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from lib.errors import InputError
from lib.thresholds.estimates import NOTHING, Estimate, Spline, band_margin, simulated_errors
from lib.thresholds.local import LocalSlopes
from lib.thresholds.verdicts import LEVEL, BreakTest

POINTS = 101
LEVELLED = 0.8
MOST_BENT = 0.75  # of the curve's greatest distance from the straight line between its ends
ONE_WAY = 2 / 3  # a curve turns back if its change is less than this share of its range
MARGIN = 0.1  # of the predictor's range: how far beyond the data a curve may be read


class Fitted(NamedTuple):
    """What one `MixedModel` was fitted to, and with which terms."""

    given: int
    complete: int
    fitted: int = 0
    predictors: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    terms: frozenset[str] = frozenset()
    shocks: tuple[tuple[str, str, int], ...] = ()
    reach: float = 0
    placed: bool = False
    timed: bool = False


@dataclass(frozen=True, eq=False)
class EffectCurve:
    """The effect of changing a predictor in one cell alone, its surroundings unchanged.

    Where the data cannot give a curve, its numbers are NaN.

    Attributes
    ----------
    test
        The break test, from the same fit.
    span
        The 5th and 95th percentiles of the predictor, or its ends if hardly a cell lies between.
    ends
        The least and greatest value of the predictor.
    points
        The data behind the curve, as `x` and `adjusted`: the curve, plus what the other predictors
        and the neighbouring cells leave unexplained.
    area
        The curve for a change in a cell and in all within `reach` of it. None for rows without
        surroundings.
    reach
        In metres.
    held_fixed
        The other predictors.
    local
        Each cell's own slope, and the test of whether they differ. None for rows without places.
    """

    test: BreakTest
    span: tuple[float, float] = (nan, nan)
    ends: tuple[float, float] = (nan, nan)
    points: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    spline: Spline | None = field(default=None, repr=False)
    area: "EffectCurve | None" = field(default=None, repr=False)
    reach: float = 0.0
    held_fixed: tuple[str, ...] = ()
    local: LocalSlopes | None = field(default=None, repr=False)
    fitted: Fitted | None = field(default=None, repr=False)
    # For pooling: the slope's error that all cities may share, and how far each cluster moved it.
    common_error: float = field(default=0.0, repr=False)
    influence: dict[str, pd.Series] = field(default_factory=dict, repr=False)

    @cached_property
    def table(self) -> pd.DataFrame:
        """`x`, `effect`, `low` and `high` over the `span`.

        The band is simultaneous: it holds the whole true curve 95 times in 100.
        """
        if self.spline is None:
            return pd.DataFrame(columns=["x", "effect", "low", "high"], dtype=float)
        effect, errors = self._drawn
        margin = band_margin(errors, self.spline.coefficients.error(self._basis(self._grid)))
        below, above = across_jump(self.test, self._grid)
        band = {"low": effect - margin + below, "high": effect + margin + above}
        return pd.DataFrame({"x": self._grid, "effect": effect, **band})

    def change(self, a: ArrayLike, b: ArrayLike) -> Estimate:
        """The response at `b` minus that at `a`. Arrays give an array for each of the three."""
        start, end = np.broadcast_arrays(np.asarray(a, float), np.asarray(b, float))
        if self.spline is None:
            return Estimate(*[np.full(start.shape, nan)[()]] * 3)
        shape = start.shape
        value, low, high = self._interval(*self._contrasts(start.ravel(), end.ravel()))
        return Estimate(*(part.reshape(shape)[()] for part in (value, low, high)))

    def mean_change(self, a: ArrayLike, b: ArrayLike, weights: Any = None) -> Estimate:
        """The weighted mean of many changes along the curve. For a plan's, use `scenario`."""
        start, end = np.broadcast_arrays(np.ravel(a).astype(float), np.ravel(b).astype(float))
        if self.spline is None or not len(start):
            return NOTHING
        means = (np.average(part, 0, weights) for part in self._contrasts(start, end))
        return Estimate(*map(float, self._interval(*means)))

    @cached_property
    def slope(self) -> Estimate:
        """The average change for one unit, over the `span`."""
        width = self.span[1] - self.span[0]
        return Estimate(*(float(part / width) for part in self.change(*self.span)))

    @property
    def area_slope(self) -> Estimate | None:
        """The `slope` for one unit in a cell and all within `reach`. None without surroundings."""
        return self.area.slope if self.area else None

    @property
    def bends_most(self) -> tuple[float, float]:
        """The stretch over which the curve lies farthest from the line between its ends."""
        if self.spline is None:
            return nan, nan
        effect = self._basis(self._grid) @ self.spline.coefficients.mean
        away = np.abs(effect - np.linspace(effect[0], effect[-1], POINTS))
        stretch = np.cumsum(away < MOST_BENT * away.max())
        far = (stretch == stretch[away.argmax()]) & (away >= MOST_BENT * away.max())
        return float(self._grid[far].min()), float(self._grid[far].max())

    @cached_property
    def levels_off(self) -> Estimate | None:
        """The value by which 80% of the change over the `span` is reached.

        A straight line reaches it four fifths of the way along, so it marks a plateau only if it
        comes well before that. None if that change may be 0, or if the curve turns back.
        """
        total = self.change(*self.span)
        if not (total.low > 0 or total.high < 0):
            return None
        effect, errors = self._drawn
        if abs(total.value) < ONE_WAY * np.ptp(effect):
            return None
        # A small change shows only when luck enlarges it, so such curves count for more.
        drawn, margin = effect + errors, (total.high - total.low) / 2
        change = drawn[:, -1] - drawn[:, 0]
        shows = special.ndtr((np.array([change, -change]) - margin) / change.std()).sum(axis=0)
        low, high = np.quantile(
            self._reached(drawn),
            [LEVEL / 2, 1 - LEVEL / 2],
            method="inverted_cdf",
            weights=1 / shows.clip(LEVEL),
        )
        value = self._reached(effect[None])[0]
        gap = self._grid[1] - self._grid[0]
        if self.test.verdict == "jump" and low - gap <= self.test.location <= high + gap:
            low, high = min(low, self.test.low), max(high, self.test.high)
        return Estimate(float(value), float(min(low, value)), float(max(high, value)))

    @property
    def _grid(self) -> np.ndarray:
        return np.linspace(*self.span, POINTS)

    @property
    def _drawn(self) -> tuple[np.ndarray, np.ndarray]:
        """The curve on the grid, and simulated errors of it."""
        assert self.spline is not None
        basis, coefficients = self._basis(self._grid), self.spline.coefficients
        errors = simulated_errors(coefficients.root(basis), coefficients.freedom)
        return basis @ coefficients.mean, errors

    def _basis(self, x: np.ndarray) -> np.ndarray:
        assert self.spline is not None
        least, greatest = self.ends
        margin = MARGIN * (greatest - least)
        if (beyond := x[(x < least - margin) | (x > greatest + margin)]).size:
            raise InputError(
                f"The data run from {least:g} to {greatest:g}, and say nothing of {beyond[0]:g}."
            )
        return self.spline.basis(x)

    def _contrasts(self, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each change as weights on the coefficients, and how far a jump's place can move it."""
        below, above = across_jump(self.test, end) - across_jump(self.test, start)[::-1]
        return self._basis(end) - self._basis(start), below, above

    def _interval(self, contrast: np.ndarray, below: np.ndarray, above: np.ndarray) -> Estimate:
        """A contrast's value and interval, whose ends move by `below` and `above`."""
        assert self.spline is not None
        value, low, high = self.spline.coefficients.estimate(contrast)
        return Estimate(value, low + below, high + above)

    def _reached(self, curves: np.ndarray) -> np.ndarray:
        """Where each curve first gets `LEVELLED` of the way from its start to its end."""
        share = (curves - curves[:, :1]) / (curves[:, -1:] - curves[:, :1])
        after, rows = (share >= LEVELLED).argmax(axis=1), np.arange(len(curves))
        before, past = share[rows, after - 1], share[rows, after]
        position = after - (past - LEVELLED) / (past - before)
        return np.interp(position, np.arange(POINTS), self._grid)


def across_jump(test: BreakTest, x: np.ndarray) -> np.ndarray:
    """Two rows: how much lower and higher a curve is with its jump elsewhere in its interval."""
    if test.verdict != "jump":
        return np.zeros((2, len(x)))
    unsure = (test.low <= x) & (x <= test.high)
    shift = unsure * np.where(x > test.location, -1, 1) * test.jump
    return np.array([shift.clip(max=0), shift.clip(min=0)])
