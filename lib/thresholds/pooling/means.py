"""The mean of the cities' slopes, and how much the slopes differ."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import nan

import numpy as np
import pandas as pd
from scipy import special

from lib.thresholds.curve import EffectCurve
from lib.thresholds.estimates import NOTHING, Estimate
from lib.thresholds.verdicts import LEVEL


@dataclass(frozen=True, eq=False)
class Pooled:
    """What `random_effects` found. Numbers that the cities are too few to give are NaN.

    Attributes
    ----------
    mean
        The mean over cities like these, with its 95% interval.
    new_city
        The range in which a further city's true value lies 95 times in 100. It needs three cities.
    spread
        The standard deviation of the cities' true values.
    p_value
        Of Cochran's Q, against the same true value in every city.
    weights
        Each city's share in the mean.
    widening
        How many times as wide the interval is for the errors that the cities share.
    """

    mean: Estimate = NOTHING
    new_city: Estimate = NOTHING
    spread: float = nan
    p_value: float = nan
    weights: pd.Series = field(default_factory=lambda: pd.Series(dtype=float), repr=False)
    widening: float = 1.0


def areas_of(curves: Mapping[str, EffectCurve]) -> dict[str, EffectCurve]:
    """Each city's curve for a cell and its surroundings, to pool like with like."""
    return {city: curve.area for city, curve in curves.items() if curve.area}


def pooled_slope(
    curves: Mapping[str, EffectCurve], span: tuple[float, float] | None = None
) -> Pooled:
    """The `random_effects` of the cities' `slopes_of`, allowing for what they share."""
    slopes = slopes_of(curves, span)
    slopes["common"] = [curves[city].common_error for city in slopes.index]
    kinds = dict.fromkeys(kind for city in slopes.index for kind in curves[city].influence)
    shared = [
        pd.DataFrame({city: curves[city].influence[kind] for city in slopes.index})
        for kind in kinds
    ]
    pooled = [random_effects(slopes, influence) for influence in shared or [None]]
    return max(pooled, key=lambda each: each.widening)


def slopes_of(
    curves: Mapping[str, EffectCurve], span: tuple[float, float] | None = None
) -> pd.DataFrame:
    """`slope`, `low` and `high` for each city that has a curve.

    Each is over the city's own span, so along one bent curve two cities' slopes still differ.
    With `span`, all are over those values, and a city whose span does not hold them is left out.
    """
    slopes = {}
    for city, curve in curves.items():
        start, end = span or curve.span
        if curve.spline is not None and curve.span[0] <= start < end <= curve.span[1]:
            slopes[city] = np.array(curve.change(start, end)) / (end - start)
    index = pd.Index(list(slopes), name="city")
    return pd.DataFrame(list(slopes.values()), index, ["slope", "low", "high"], dtype=float)


def random_effects(slopes: pd.DataFrame, influence: pd.DataFrame | None = None) -> Pooled:
    """The random-effects mean of estimates, given as `slope`, `low` and `high`.

    The variance between cities is Paule and Mandel's. The interval is Hartung and Knapp's, which
    allows for few cities, and is never narrower than the cities' own errors imply.

    The estimates are independent, unless `influence` says how far each cluster (a row) moved each
    city's (a column). A warm year that moves them all alike is one piece of evidence, not many. A
    column `common` is a part of each standard error that may point the same way in every city.
    """
    from statsmodels.stats.meta_analysis import combine_effects  # slow to import

    common = slopes.get("common", 0 * slopes["slope"])
    slopes = slopes[["slope", "low", "high"]].dropna()
    count = len(slopes)
    if count == 0:
        return Pooled()
    if count == 1:
        return Pooled(Estimate(*slopes.iloc[0]), weights=pd.Series(1.0, slopes.index))
    errors = (slopes["high"] - slopes["low"]).to_numpy() / (2 * special.ndtri(1 - LEVEL / 2))
    with np.errstate(divide="ignore"):  # equal slopes have no I², which is not used
        fit = combine_effects(slopes["slope"].to_numpy(), errors**2, method_re="iterated")
    mean, variance = float(fit.mean_effect_re), max(fit.var_hksj_re, fit.var_eff_w_re)
    alone, parts = variance, fit.weights_rel_re * common[slopes.index].to_numpy()
    variance += parts.sum() ** 2 - parts @ parts
    doubt = alone**2 / (count - 1)
    if influence is not None and len(influence) > 1:
        moves = influence[slopes.index].fillna(0).to_numpy()
        moves = moves * fit.weights_rel_re * errors / np.linalg.norm(moves, axis=0).clip(1e-300)
        shared = max((moves.sum(axis=1) ** 2).sum() - (moves**2).sum(), 0)
        variance, doubt = variance + shared, doubt + shared**2 / (len(influence) - 1)
    freedom = variance**2 / doubt  # Satterthwaite's

    def around(variance: float, freedom: float) -> Estimate:
        reach = float(special.stdtrit(freedom, 1 - LEVEL / 2) * np.sqrt(variance))
        return Estimate(mean, mean - reach, mean + reach)

    return Pooled(
        mean=around(variance, freedom),
        new_city=around(variance + fit.tau2, count - 2) if count > 2 else NOTHING,
        spread=float(np.sqrt(fit.tau2)),
        p_value=float(special.chdtrc(count - 1, max(fit.q, 0))),
        weights=pd.Series(fit.weights_rel_re, slopes.index),
        widening=(around(variance, freedom).high - mean) / (around(alone, count - 1).high - mean),
    )
