"""One mixed model of a whole table, from which every curve, slope and scenario is read."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, wraps
from math import nan
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from lib.errors import InputError, refuse_unknown
from lib.prose import counted
from lib.thresholds.breaks import search_for_break
from lib.thresholds.cells import arranged, complete_rows
from lib.thresholds.collinear import MIN_VALUES, determined, redundant, rounding_variance
from lib.thresholds.curve import EffectCurve, Fitted
from lib.thresholds.estimates import Spline
from lib.thresholds.local import LocalSlopes
from lib.thresholds.places import REACH
from lib.thresholds.posterior import PENALTY_SHARE, Posterior
from lib.thresholds.regression import NotConverged, Regression
from lib.thresholds.rivals import Straight
from lib.thresholds.shapes import CELLS_A_SIDE, candidate_locations
from lib.thresholds.table import Measured, checked_table
from lib.thresholds.terms import AROUND, OWN, Terms
from lib.thresholds.verdicts import BreakTest

MIN_SPARE_ROWS = 20
SHOWN_POINTS = 2000
DETERMINED = "the other predictors determine it; drop one of them"
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_thread_pools = cache(ThreadpoolController)


def one_thread(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The matrices are small, so BLAS's threads would spend their time waiting for each other."""

    @wraps(function)
    def limited(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with _thread_pools().limit(limits=1, user_api="blas"):
            return function(*arguments, **keywords)

    return limited


class MixedModel:
    """The response as a sum of each predictor's effects, fitted once for all of them.

    The arguments are those of `effect_curve`. A table that cannot be fitted gives curves of NaN.

    Attributes
    ----------
    reach
        The metres within which surroundings count. 0 where there are none.
    rows
        How many rows are complete.
    failure
        Why there is no fit, or "".
    """

    @one_thread
    def __init__(
        self,
        X: pd.DataFrame,
        y: ArrayLike,
        xy: Any,
        clusters: Any = None,
        reach: float | None = None,
        measured: Measured = (),
    ) -> None:
        if reach is not None and not 0 <= reach < np.inf:
            raise InputError(f"`reach` is a distance in metres, 0 or more, and not {reach}.")
        if reach and xy is None:
            raise InputError("`reach` needs the rows' places: pass `xy`.")
        self.table = checked_table(X, y, xy, clusters, measured)
        self._usable = complete_rows(self.table)[1]
        self.rows, self.reach, self.has_area = int(self._usable.sum()), 0.0, False
        self.left_out: dict[str, str] = {}  # numeric predictors that are not fitted, and why
        self._tests: dict[tuple[int, int], BreakTest] = {}
        self._last: tuple[tuple, Posterior] | None = None
        self.failure = self._fit(reach)

    def _fit(self, reach: float | None) -> str:
        numbers, y = self.table.numbers[self._usable], self.table.y[self._usable]
        levels = self.table.categories[self._usable].nunique() - 1
        self._categories = list(levels.index[levels > 0])
        if shortage := self._shortage(int((numbers.max() > numbers.min()).sum())):
            return shortage
        if not np.ptp(y):
            return "the response is the same in every row"
        self.left_out = redundant(numbers, y)
        if len(self.left_out) == numbers.shape[1]:
            return "no predictor varies"
        cells = arranged(self.table, [name for name in numbers if name not in self.left_out])
        contrasts = sum(map(np.max, cells.categories.values()))
        if shortage := self._shortage(len(cells.names) + contrasts):
            return shortage
        if reach and cells.placed and reach < cells.spacing / 10:
            raise InputError(
                f"`reach` is in metres, and {reach:g} is far less than the {cells.spacing:,.0f} m "
                "between cells. To declare that nothing spills over, pass 0."
            )
        self.has_area = cells.placed and not cells.undated
        if reach and cells.undated:
            raise InputError(
                "Most rows share their place with others, so `reach` needs to know which are of "
                "one time. Pass that, such as the year, as `clusters`."
            )
        if self.has_area:
            self.reach = REACH * cells.spacing if reach is None else float(reach)
        z = cells.z[: len(cells)]
        self.determined, lines = determined(cells.within_categories(z), rounding_variance(z))
        self.cells, self.terms = cells, Terms(cells, self.reach, lines)
        try:
            self.regression = Regression(self.terms)
        except NotConverged:
            return "the variances of the model did not converge"
        return ""

    def _shortage(self, slopes: int) -> str:
        needed = 1 + slopes + MIN_SPARE_ROWS
        reason = f"{self.rows} rows; with these predictors the test needs {needed}"
        return reason if self.rows < needed else ""

    @one_thread
    def test(self, feature: str, seed: int = 0) -> BreakTest:
        """The break test of one predictor."""
        values = self.values(feature).nunique()
        if values < 2 or (values < MIN_VALUES and not self.failure):
            reason = (
                f"{counted(values, 'distinct value')} of {feature}; the test needs {MIN_VALUES}"
            )
            return BreakTest(cells=self.rows, reason=reason)
        if reason := self.failure or self.left_out.get(feature, ""):
            return BreakTest(cells=self.rows, reason=reason)
        j = self.cells.names.index(feature)
        if (j, seed) not in self._tests:
            self._tests[j, seed] = self._search(j, seed)
        test, unit = self._tests[j, seed], self.regression.unit
        centre, spread = float(self.cells.centre[j]), float(self.cells.spread[j])
        return replace(
            test,
            location=centre + spread * test.location,
            low=centre + spread * test.low,
            high=centre + spread * test.high,
            slope_below=test.slope_below * unit / spread,
            slope_above=test.slope_above * unit / spread,
            jump=test.jump * unit,
            detectable=test.detectable * unit / spread,
            cells=self.rows,
        )

    def _search(self, j: int, seed: int) -> BreakTest:
        locations = candidate_locations(self.cells.z[: len(self.cells), j])
        if not len(locations):
            return BreakTest(reason="almost all cells have the same value")
        null = Straight(self.posterior({j: BreakTest()}), j, not self.determined[j])
        return search_for_break(null, locations, seed)

    @one_thread
    def curve(self, feature: str, seed: int = 0, test: BreakTest | None = None) -> EffectCurve:
        """The effect of one predictor, with its break test, unless a `test` is given."""
        test = test or self.test(feature, seed)
        if reason := self.why_no_slope(feature):
            empty = EffectCurve(replace(test, reason=test.reason or reason), fitted=self.fitted)
            return replace(
                empty, area=empty if self.table.xy is not None else None, reach=self.reach
            )
        j, x = self.cells.names.index(feature), self.values(feature)
        fit = self.posterior({j: test})
        ends, (low, high) = (float(x.min()), float(x.max())), map(float, x.quantile([0.05, 0.95]))
        held = [name for name in self.predictors if name != feature]
        # Where nearly all cells have one value, the percentiles would span next to no data.
        spanned = ((low < x) & (x < high)).sum() >= CELLS_A_SIDE
        curve = EffectCurve(
            test,
            (low, high) if spanned else ends,
            ends,
            reach=self.reach,
            held_fixed=tuple(held),
            fitted=self.fitted,
        )
        alone, average = self._read(curve, j, fit, OWN)
        area = self._read(curve, j, fit, OWN + AROUND)[0] if self.has_area else None
        local = None
        if self.cells.placed:
            changing = [
                pair
                for pair in zip(fit.terms, fit.at, strict=True)
                if pair[0].kind in ("local", "product")
            ]
            local = LocalSlopes(
                fit.varies[j],
                self.table.numbers.index,
                self.terms,
                j,
                changing,
                average,
                fit.solution[0],
                self.fine_variance(j),
            )
        return replace(alone, area=area, local=local)

    def _read(
        self, curve: EffectCurve, j: int, fit: Posterior, kinds: tuple[str, ...]
    ) -> tuple[EffectCurve, np.ndarray]:
        """The curve that some kinds of term add up to, and its slope as weights on the fit."""
        cells, centre, spread = self.cells, self.cells.centre[j], self.cells.spread[j]
        parts = [pair for pair in zip(fit.terms, fit.at, strict=True) if pair[0].kind in kinds]
        which, z = np.concatenate([at for _, at in parts]), cells.z[: cells.known, j]
        coefficients, weights, residual = fit.solution
        shapes = [(term.shape, len(at)) for term, at in parts]
        spline = Spline(shapes, coefficients[which], centre, spread).centred_on(z)
        x = centre + spread * z[:SHOWN_POINTS]
        surprises = self.regression.whiten.surprises(residual[: len(cells)])[:SHOWN_POINTS]
        adjusted = spline.basis(x) @ spline.coefficients.mean + self.regression.unit * surprises
        average = np.zeros(len(coefficients.mean))
        average[which] = np.diff(spline.basis(np.array(curve.span)), axis=0)[0]
        average *= spread / np.ptp(curve.span)
        scores = weights @ average * residual
        influence = {
            str(name): pd.Series(self.regression.by_row(scores, str(name)))
            .groupby(labels.to_numpy()[cells.position[: len(cells)]])
            .sum()
            for name, labels in self.table.clusters.items()
        }
        points = pd.DataFrame({"x": x, "adjusted": adjusted})
        common = fit.owed_to_kernels(average) / spread
        return replace(
            curve, spline=spline, points=points, common_error=common, influence=influence
        ), average

    def posterior(self, tests: Mapping[int, BreakTest], share: float = PENALTY_SHARE) -> Posterior:
        """The terms of the predictors with these numbers, with a step where a test found one."""
        centre, spread = self.cells.centre, self.cells.spread
        jumps = {
            j: (test.location - centre[j]) / spread[j] if test.verdict == "jump" else nan
            for j, test in tests.items()
        }
        # A curve mostly wants the one that its test has just used.
        if self._last is None or self._last[0] != (jumps, share):
            self._last = None  # frees its memory first
            self._last = (jumps, share), Posterior(self.regression, self.terms, jumps, share)
        return self._last[1]

    @property
    def predictors(self) -> list[str]:
        """Those that are fitted: the numeric ones, and then the categories."""
        return [] if self.failure else [*self.cells.names, *self._categories]

    @property
    def fitted(self) -> Fitted:
        """What the methods paragraph needs to know."""
        if self.failure:
            return Fitted(len(self.table.y), self.rows)
        cells = self.cells
        return Fitted(
            given=len(self.table.y),
            complete=self.rows,
            fitted=len(cells),
            predictors=tuple(self.predictors),
            categories=tuple(self._categories),
            terms=frozenset(term.kind for term in self.regression.terms),
            shocks=tuple((shock.kind, str(shock.of), shock.levels) for shock in cells.shocks),
            reach=self.reach,
            placed=cells.placed,
            timed=bool(cells.time.any()),
        )

    def fine_variance(self, j: int) -> float:
        """Of the part of a cell's slope that changes over too short a distance to be mapped."""
        return float(self.regression.covariance.slope_variances[j] * self.regression.unit**2)

    def values(self, feature: str) -> pd.Series:
        """A predictor in the complete rows."""
        if feature in self.table.categories:
            raise InputError(f"The predictor '{feature}' must hold numbers, and not labels.")
        refuse_unknown([feature], self.table.numbers, "No predictor is called")
        return self.table.numbers[feature][self._usable]

    def why_no_slope(self, feature: str) -> str:
        """The reason that a predictor has no effect to give, or ""."""
        if reason := self.failure or self.left_out.get(feature, ""):
            return reason
        return DETERMINED if self.determined[self.cells.names.index(feature)] else ""
