"""The effect of a predictor on a map that was interpolated from a few stations."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import nan

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.prose import counted
from lib.thresholds.curve import EffectCurve, Estimate
from lib.thresholds.fitting import effect_curve
from lib.thresholds.verdicts import LEVEL

MIN_SPARE_STATIONS = 4  # beyond one for each coefficient


@dataclass(frozen=True, eq=False)
class StraightEffect(EffectCurve):
    """A least-squares line in place of a curve. It has a `slope`, a `table` and `points` only."""

    line: Estimate = Estimate(nan, nan, nan)  # noqa: RUF009 (a tuple cannot be changed)

    @property
    def slope(self) -> Estimate:
        return self.line

    @cached_property
    def table(self) -> pd.DataFrame:
        centre = self.points["x"].mean()
        x = np.array([self.span[0], centre, self.span[1]])
        effect, *edges = np.outer(self.line, x - centre)
        band = {"low": np.min(edges, axis=0), "high": np.max(edges, axis=0)}
        return pd.DataFrame({"x": x, "effect": effect, **band})


def station_effect(
    X: pd.DataFrame, y: pd.Series, feature: str, xy: ArrayLike, seed: int = 0
) -> EffectCurve:
    """`effect_curve` on one row a station or, with too few for a curve, a straight line.

    The line holds the other predictors fixed and takes the stations as independent.
    """
    from statsmodels.regression.linear_model import OLS  # slow to import

    curve = effect_curve(X, y, feature, xy, seed=seed)
    if curve.spline is not None:
        return curve
    reason = f"measured at only {counted(len(X), 'station')} ({curve.test.reason})"
    test = replace(curve.test, reason=reason)
    design = (X - X.mean()).loc[:, X.nunique() > 1].assign(intercept=1.0)
    rows, columns = design.shape
    enough = feature in design and rows >= columns + MIN_SPARE_STATIONS
    if not enough or np.linalg.matrix_rank(design, rtol=1e-6) < columns:
        return EffectCurve(test)
    fit = OLS(y, design).fit()
    line = Estimate(fit.params[feature], *fit.conf_int(LEVEL).loc[feature])
    points = pd.DataFrame({"x": X[feature], "adjusted": line.value * design[feature] + fit.resid})
    ends = float(X[feature].min()), float(X[feature].max())
    return StraightEffect(test, ends, ends, points, line=line)
