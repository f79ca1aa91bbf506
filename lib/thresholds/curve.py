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
from lib.thresholds.spline import Spline
from lib.thresholds.verdicts import LEVEL, BreakTest

POINTS = 101
DRAWS, STRATA = 2000, 200
LEVELLED = 0.8
ONE_WAY = 2 / 3  # a curve turns back if its change is less than this share of its range
MARGIN = 0.1  # of the predictor's range: how far beyond the data a curve may be read


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: Any
    low: Any
    high: Any


@dataclass(frozen=True, eq=False)
class EffectCurve:
    """What `effect_curve` found. Where the data cannot give a curve, its numbers are NaN.

    Attributes
    ----------
    test
        The break test, from the same fit.
    span
        The 5th and 95th percentiles of the predictor, or its ends where those two are equal.
    ends
        The least and greatest value of the predictor.
    points
        The data behind the curve, as `x` and `adjusted`: the curve, plus what the other predictors
        and the neighbouring cells leave unexplained.
    """

    test: BreakTest
    span: tuple[float, float] = (nan, nan)
    ends: tuple[float, float] = (nan, nan)
    points: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    spline: Spline | None = field(default=None, repr=False)

    @cached_property
    def table(self) -> pd.DataFrame:
        """`x`, `effect`, `low` and `high` over the `span`.

        The band is simultaneous: it holds the whole true curve 95 times in 100.
        """
        if self.spline is None:
            return pd.DataFrame(columns=["x", "effect", "low", "high"], dtype=float)
        effect, errors = self._drawn
        size = np.linalg.norm(self.spline.centred(self._grid) @ self.spline.root, axis=1)
        reach = (
            np.quantile(np.abs(errors / size.clip(1e-9 * size.max() or 1)).max(axis=1), 1 - LEVEL)
            * size
        )
        below, above = self._across_jump(self._grid)
        band = {"low": effect - reach + below, "high": effect + reach + above}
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
        """The weighted mean of many changes, such as those of a district's cells."""
        start, end = np.broadcast_arrays(np.ravel(a).astype(float), np.ravel(b).astype(float))
        if self.spline is None or not len(start):
            return Estimate(nan, nan, nan)
        means = (np.average(part, 0, weights) for part in self._contrasts(start, end))
        return Estimate(*map(float, self._interval(*means)))

    @property
    def slope(self) -> Estimate:
        """The average change for one unit, over the `span`."""
        width = self.span[1] - self.span[0]
        return Estimate(*(float(part / width) for part in self.change(*self.span)))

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
        low, high = np.quantile(self._reached(effect + errors), [LEVEL / 2, 1 - LEVEL / 2])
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
        basis, rng = self.spline.centred(self._grid), np.random.default_rng(0)
        normal = rng.standard_normal((DRAWS, self.spline.root.shape[1]))
        shares = (np.arange(STRATA) + 0.5) / STRATA
        student = np.sqrt(self.spline.freedom / special.chdtri(self.spline.freedom, shares))
        student = student.repeat(DRAWS // STRATA)
        errors = student[:, None] * normal @ (basis @ self.spline.root).T
        return basis @ self.spline.coefficients, errors

    def _basis(self, x: np.ndarray) -> np.ndarray:
        assert self.spline is not None
        least, greatest = self.ends
        margin = MARGIN * (greatest - least)
        if (beyond := x[(x < least - margin) | (x > greatest + margin)]).size:
            raise InputError(
                f"The data run from {least:g} to {greatest:g}, and say nothing of {beyond[0]:g}."
            )
        return self.spline.centred(x)

    def _contrasts(self, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each change as weights on the coefficients, and how far a jump's place can move it."""
        (start_below, start_above), (end_below, end_above) = map(self._across_jump, (start, end))
        contrast = self._basis(end) - self._basis(start)
        return contrast, end_below - start_above, end_above - start_below

    def _interval(self, contrast: np.ndarray, below: np.ndarray, above: np.ndarray) -> Estimate:
        """A contrast's value and interval, whose ends move by `below` and `above`."""
        assert self.spline is not None
        value = contrast @ self.spline.coefficients
        error = np.linalg.norm(contrast @ self.spline.root, axis=-1)
        reach = special.stdtrit(self.spline.freedom, 1 - LEVEL / 2) * error
        return Estimate(value, value - reach + below, value + reach + above)

    def _across_jump(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How much lower and higher the curve is with its jump elsewhere in its interval."""
        if self.spline is None or not len(self.spline.jumps):
            return np.zeros(len(x)), np.zeros(len(x))
        unsure = (self.test.low <= x) & (x <= self.test.high)
        shift = unsure * np.where(x > self.test.location, -1, 1) * self.spline.coefficients[1]
        return shift.clip(max=0), shift.clip(min=0)

    def _reached(self, curves: np.ndarray) -> np.ndarray:
        """Where each curve first gets `LEVELLED` of the way from its start to its end."""
        share = (curves - curves[:, :1]) / (curves[:, -1:] - curves[:, :1])
        after, rows = (share >= LEVELLED).argmax(axis=1), np.arange(len(curves))
        before, past = share[rows, after - 1], share[rows, after]
        position = after - (past - LEVELLED) / (past - before)
        return np.interp(position, np.arange(POINTS), self._grid)
