"""Each paper's whole pipeline, and the calibrated test, on one planted data set."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lib.audit.planted import YEARS, Planted
from lib.geo.grids import tile_labels
from lib.indicators import composite
from lib.models import grouped
from lib.models.banded import Design, local_xgboost
from lib.models.classifiers import ModelSettings
from lib.models.folds import band_folds, group_folds, random_holdout
from lib.models.screening import screen
from lib.thresholds import break_test
from lib.thresholds.rules.crossings import CrossingRule, Dependence
from lib.thresholds.rules.segmented import segmented_fit, tile_bootstrap
from lib.thresholds.rules.turning_points import index_turning_points
from lib.thresholds.verdicts import LEVEL
from lib.trends import mann_kendall

HEAT_MODEL = {
    "n_estimators": 120,
    "max_depth": 2,
    "learning_rate": 0.05,
    "min_child_weight": 3,
    "reg_lambda": 5,
}
PHENOLOGY_GRID: dict[str, list] = {
    "n_estimators": [50, 100],
    "max_depth": [3, 5],
    "learning_rate": [0.1],
}


class Answer(NamedTuple):
    """What a method says of one predictor. `evidence` is ΔBIC or a p-value, where there is one."""

    method: str
    feature: str
    reported: bool
    location: float
    low: float = np.nan
    high: float = np.nan
    evidence: float = np.nan
    verdict: str = ""


def modelled(data: Planted) -> np.ndarray:
    """The cells of the paper's model: all, or of yearly series those with a trend at p < 0.10."""
    if data.y.ndim == 1:
        return np.ones(len(data.y), bool)
    return mann_kendall(data.y, YEARS)["p"].to_numpy() < 0.10


def heat_shap(data: Planted) -> pd.DataFrame:
    """Held-out SHAP values of GW-XGBoost: five bands, screening in each, a model for each cell."""
    folds = band_folds(data.xy)
    screens = [screen(data.X.iloc[fold.train]) for fold in folds]
    return local_xgboost(Design(data.X, data.y, data.xy, folds, screens), HEAT_MODEL, 120).shap


def heat_rule(data: Planted) -> Iterator[Answer]:
    """A breakpoint wherever ΔBIC > 0, with the interval of the tile bootstrap."""
    shap, tiles = heat_shap(data), tile_labels(data.xy, 4000)
    for name, (shape, _) in data.truths.items():
        fit, interval = segmented_fit(data.X[name], shap[name]), (np.nan, np.nan)
        if shape == "broken":  # only there is an interval marked
            interval = tile_bootstrap(data.X[name], shap[name], tiles, 200, data.seed)
        yield Answer("ΔBIC > 0", name, fit.delta_bic > 0, fit.location, *interval, fit.delta_bic)


def phenology_plots(data: Planted) -> dict[str, Dependence]:
    """The examined city's dependence plots, from one tuned model of all three cities."""
    kept = modelled(data)
    X = data.X[kept]
    sample = grouped.Sample.of(X, mann_kendall(data.y[kept], YEARS)["slope"])
    test = random_holdout(len(X), 0.2, data.seed)
    folds = [fold & ~test for fold in group_folds(X.index, 5, data.seed + 1)]
    search = grouped.grid_search(sample, folds, PHENOLOGY_GRID, data.seed)
    best = search[list(PHENOLOGY_GRID)].to_dict("records")[0]
    shap, own = grouped.fit(sample, ~test, best, data.seed).shap(sample), data.examined[kept]
    return {name: Dependence.of(X[name][own], shap[name][own]) for name in X}


def phenology_rule(data: Planted) -> Iterator[Answer]:
    """The screened zero crossing, with the interval of 1,000 resamples of the cells."""
    plots, rule = phenology_plots(data), CrossingRule()
    for name, (shape, _) in data.truths.items():
        location, low, high = plots[name].threshold(rule), np.nan, np.nan
        if shape == "broken" and np.isfinite(location):
            low, high = np.nanpercentile(plots[name].bootstrap(rule, 1000, data.seed), [2.5, 97.5])
        yield Answer("zero crossing", name, bool(np.isfinite(location)), location, low, high)


def risk_rule(data: Planted) -> Iterator[Answer]:
    """The classifier's turning point under both readings of the label. It has no interval."""
    protective = ["GreenPct", "WaterPct"]
    scaled = composite.rescale(data.X.assign(hazard=data.y), reverse=protective)
    shares = scaled[data.X.columns]
    sensitivity = shares @ composite.critic_weights(shares)
    parts = composite.rescale(scaled[["hazard"]].assign(sensitivity=sensitivity))
    labelled = {"hazard": parts["hazard"], "risk": parts @ composite.critic_weights(parts)}
    for label, index in labelled.items():
        points = index_turning_points(shares, index, ModelSettings(seed=data.seed))
        for name in data.truths:
            cover = composite.unscale(points[name], data.X[name], name in protective).item()
            yield Answer(f"turning point, {label} label", name, bool(np.isfinite(cover)), cover)


RULES: dict[str, Callable[[Planted], Iterator[Answer]]] = {
    "heat": heat_rule,
    "phenology": phenology_rule,
    "risk": risk_rule,
}
CALIBRATED = "calibrated test"


def calibrated_test(data: Planted) -> Iterator[Answer]:
    """The break test on the response itself: for yearly series, on every cell's Sen slope."""
    X, y, xy = data.X[data.examined], data.y[data.examined], data.xy[data.examined]
    y = mann_kendall(y, YEARS)["slope"] if y.ndim == 2 else y
    for name in data.truths:
        found = break_test(X, y, name, xy, data.seed)
        place = found.location, found.low, found.high
        yield Answer(CALIBRATED, name, found.p_value <= LEVEL, *place, found.p_value, found.verdict)


def marked(data: Planted, answer: Answer) -> dict[str, Any]:
    """An answer beside its truth, with places in standard deviations from the predictor's mean."""
    x = data.X[answer.feature][data.examined]
    shape, planted = data.truths[answer.feature]
    row = {"truth": shape, **answer._asdict(), "planted": planted}
    # SHAP is centred on the cells of the model, which for phenology span three cities.
    centre, spread = data.X[answer.feature][modelled(data)].mean(), x.std(ddof=0)
    return row | {
        key: (row[key] - centre) / spread for key in ("planted", "location", "low", "high")
    }
