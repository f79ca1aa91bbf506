"""The effect of a predictor on a map that was interpolated from a few stations."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.prose import counted
from lib.thresholds.collinear import determined, rounding_variance
from lib.thresholds.curve import EffectCurve
from lib.thresholds.estimates import Coefficients, Spline
from lib.thresholds.fitting import effect_curve
from lib.thresholds.shapes import line

MIN_SPARE_STATIONS = 4  # beyond one for each coefficient


def station_effect(
    X: pd.DataFrame, y: pd.Series, feature: str, xy: ArrayLike, seed: int = 0
) -> EffectCurve:
    """`effect_curve` on one row a station or, with too few for a curve, a least-squares line.

    Stations are not each other's surroundings, so the effect is that of a station's own cell and
    whatever goes with it nearby. The line takes the stations as independent.
    """
    from statsmodels.regression.linear_model import OLS  # slow to import

    curve = effect_curve(X, y, feature, xy, seed=seed, reach=0, measured="all")
    if curve.spline is not None:
        return replace(curve, area=None)
    reason = f"measured at only {counted(len(X), 'station')} ({curve.test.reason})"
    test, design = replace(curve.test, reason=reason), (X - X.mean()).loc[:, X.nunique() > 1]
    if feature not in design or len(design) <= design.shape[1] + MIN_SPARE_STATIONS:
        return EffectCurve(test)
    z = (design / design.std(ddof=0)).to_numpy()
    if determined(z, rounding_variance(z))[0].any():
        return EffectCurve(test)
    fit, x = OLS(y, design.assign(intercept=1.0)).fit(), X[feature]
    variance = np.array([[fit.bse[feature] ** 2]])
    slope = Coefficients(np.array([fit.params[feature]]), variance, variance, fit.df_resid)
    points = pd.DataFrame({"x": x, "adjusted": slope.mean * design[feature] + fit.resid})
    ends, held = (float(x.min()), float(x.max())), tuple(design.columns.drop(feature))
    return EffectCurve(
        test, ends, ends, points, Spline([(line(), 1)], slope, x.mean(), 1.0), held_fixed=held
    )
