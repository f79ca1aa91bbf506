"""Thresholds as the places where a smoothed SHAP curve crosses zero."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.models.lowess import Curve, lowess
from lib.parameters import released_defaults

CURVE_POINTS = 200
_DEFAULTS = released_defaults("24_phenology_thresholds")


@dataclass(frozen=True)
class CrossingRule:
    """How crossings are screened. Distances are shares of the predictor's range.

    The defaults are those of the notebook that explains the rule.
    """

    fraction: float = _DEFAULTS["lowess_fraction"]
    merge_distance: float = _DEFAULTS["merge_distance"]
    support_window: float = _DEFAULTS["support_window"]
    min_support: int = _DEFAULTS["min_support"]
    secondary_ratio: float = _DEFAULTS["secondary_ratio"]
    min_separation: float = _DEFAULTS["min_separation"]


def zero_crossings(curve: Curve) -> np.ndarray:
    """Each x at which the curve changes sign. Touching zero is not crossing it."""
    signed = np.flatnonzero(curve.y)
    turns = np.flatnonzero(np.diff(np.sign(curve.y[signed])))
    before, after = signed[turns], signed[turns + 1]
    share = curve.y[before] / (curve.y[before] - curve.y[after])
    return curve.x[before] + share * (curve.x[after] - curve.x[before])


def merged(crossings: np.ndarray, distance: float) -> np.ndarray:
    """Each run of crossings less than `distance` apart, replaced by its median."""
    if len(crossings) < 2:
        return crossings
    runs = np.split(crossings, np.flatnonzero(np.diff(crossings) >= distance) + 1)
    return np.array([np.median(run) for run in runs])


def support_and_score(
    candidates: np.ndarray, curve: Curve, x: np.ndarray, counts: np.ndarray, window: float
) -> tuple[np.ndarray, np.ndarray]:
    """The cells within `window` of each candidate, and that times the curve's change across it."""
    support = (np.abs(x - candidates[:, None]) <= window) @ counts
    change = np.interp(candidates + window, *curve) - np.interp(candidates - window, *curve)
    return support, support * np.abs(change)


def screened(curve: Curve, x: np.ndarray, counts: np.ndarray, rule: CrossingRule) -> list[float]:
    """The dominant crossing and, if one is nearly as strong and far enough off, a second."""
    crossings = zero_crossings(curve)
    if len(crossings) < 2:  # a lone crossing stands, supported or not
        return crossings.tolist()
    span = curve.x[-1] - curve.x[0]
    candidates = merged(crossings, rule.merge_distance * span)
    support, score = support_and_score(candidates, curve, x, counts, rule.support_window * span)
    supported = support >= rule.min_support
    if supported.any():
        candidates, score = candidates[supported], score[supported]
    order = np.argsort(-score, kind="stable")
    candidates, score = candidates[order], score[order]
    rivals = (score >= rule.secondary_ratio * score[0]) & (score > 0)
    rivals &= np.abs(candidates - candidates[0]) >= rule.min_separation * span
    return [float(candidates[0]), *candidates[1:][rivals[1:]][:1].tolist()]


def why_no_curve(x: pd.Series, min_cells: int) -> str:
    """Why the cells with a trend, given by their predictor, cannot carry a curve; else empty."""
    if len(x) < min_cells:
        return "too few trends"
    if x.count() < min_cells or x.nunique() < 3:
        return "too few values"
    return ""


def bootstrap_summary(draws: np.ndarray | pd.Series) -> pd.Series:
    """The share of resamples that `crosses` zero, and their 95% interval and median."""
    crossings = pd.Series(draws)
    low, median, high = crossings.quantile([0.025, 0.5, 0.975])
    return pd.Series(
        {"crosses": crossings.notna().mean(), "low": low, "median": median, "high": high}
    )


@dataclass(frozen=True)
class Dependence:
    """A SHAP dependence plot as its distinct points, with the number of cells at each."""

    x: np.ndarray
    shap: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, x: pd.Series | np.ndarray, shap: pd.Series | np.ndarray) -> "Dependence":
        """From one value a cell. Cells without a value of the predictor have no place on it."""
        points = np.asarray(x, float) + 1j * np.asarray(shap, float)  # far faster to sort than rows
        points, counts = np.unique(points[~np.isnan(points)], return_counts=True)
        return cls(points.real, points.imag, counts)

    @property
    def mean(self) -> float:
        """The predictor's mean over the cells."""
        return float(np.average(self.x, weights=self.counts))

    def core(self, share: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The ranges of the predictor and of its SHAP value that hold the middle of the cells."""
        ends = [(1 - share) / 2, (1 + share) / 2]
        x, shap = (np.quantile(np.repeat(v, self.counts), ends) for v in (self.x, self.shap))
        return x, shap

    def curve(self, fraction: float) -> Curve:
        """The LOWESS curve."""
        return lowess(self.x, self.shap, fraction, self.counts, points=CURVE_POINTS)

    def thresholds(self, rule: CrossingRule) -> list[float]:
        """None, one or two screened crossings, the dominant one first."""
        return screened(self.curve(rule.fraction), self.x, self.counts, rule)

    def threshold(self, rule: CrossingRule) -> float:
        """The dominant crossing, or NaN."""
        return next(iter(self.thresholds(rule)), np.nan)

    def bootstrap(
        self, rule: CrossingRule, replicates: int, seed: int, by_point: bool = False
    ) -> np.ndarray:
        """The dominant crossing in each resample of cells or, `by_point`, of whole points."""
        units = np.ones_like(self.counts) if by_point else self.counts
        draws = np.random.default_rng(seed).multinomial(
            units.sum(), units / units.sum(), replicates
        )
        draws = draws * self.counts if by_point else draws
        return np.array([Dependence(self.x, self.shap, drawn).threshold(rule) for drawn in draws])


def dependence_plots(
    X: pd.DataFrame, shap: pd.DataFrame, groups: pd.Series, min_cells: int
) -> dict[tuple[str, str], Dependence]:
    """A plot for each group and column of `X`, where the group's cells can carry a curve."""
    return {
        (str(group), str(name)): Dependence.of(x, shap.loc[x.index, str(name)])
        for group, members in X[shap.notna().all(axis=1)].groupby(groups, observed=True)
        for name, x in members.items()
        if not why_no_curve(x, min_cells)
    }
