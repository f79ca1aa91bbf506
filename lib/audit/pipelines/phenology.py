"""The steps of notebooks 22 to 25, with their defaults, on one planted data set."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lib.audit.answers import Answer, true_crossing
from lib.audit.planted import YEARS, Planted
from lib.models import grouped
from lib.parameters import defaults_of
from lib.thresholds.rules.crossings import (
    CrossingRule,
    Dependence,
    bootstrap_summary,
    dependence_plots,
)
from lib.trends import mann_kendall

POOLED_MODEL, OWN_MODEL = "zero crossing", "zero crossing, the city's own model"


def modelled(data: Planted) -> np.ndarray:
    """The cells of the paper's model: those with a trend."""
    return (
        mann_kendall(data.y, YEARS, measured="all")["p"].to_numpy()
        < defaults_of("phenology").marginal_p
    )


def crossing_rule() -> CrossingRule:
    """The paper's screen of zero crossings."""
    defaults = defaults_of("phenology")
    return CrossingRule(
        fraction=defaults.lowess_fraction,
        merge_distance=defaults.merge_distance,
        support_window=defaults.support_window,
        min_support=defaults.min_support,
        secondary_ratio=defaults.secondary_ratio,
        min_separation=defaults.min_separation,
    )


def city_plots(X: pd.DataFrame, shap: pd.DataFrame) -> dict[str, Dependence]:
    """One city's plots, where its cells can carry a curve."""
    city, least = pd.Series("", X.index), defaults_of("phenology").min_city_cells
    plots = dependence_plots(X, shap.set_axis(X.index), city, least)
    return {name: plot for (_, name), plot in plots.items()}


def _shap_by_scope(X: pd.DataFrame, slopes: pd.Series, city: np.ndarray, seed: int) -> Iterator:
    """The city's SHAP values from the tuned pooled model, and from its own, with those settings."""
    defaults, pooled = defaults_of("phenology"), grouped.Sample.of(X, slopes)
    test, folds = grouped.tuning_split(len(X), defaults.test_share, defaults.cv_folds, seed)
    grid = grouped.Grid(*(getattr(defaults, name) for name in grouped.Grid._fields))
    best = grouped.best_settings(grouped.grid_search(pooled, folds, grid, seed))
    for sample in (pooled, grouped.Sample.of(X, slopes, pd.Series(city))):
        yield grouped.fit(sample, ~test, best, seed).shap(sample)[city]


def paper_rule(data: Planted) -> Iterator[Answer]:
    """The screened zero crossing under two scopes, and the paper's interval for the pooled one."""
    defaults, rule, kept = defaults_of("phenology"), crossing_rule(), modelled(data)
    X, city = data.X[kept], data.examined[kept]
    slopes = mann_kendall(data.y[kept], YEARS, measured="all")["slope"]
    shaps = _shap_by_scope(X, slopes, city, data.seed)
    for method, cells, shap in zip((POOLED_MODEL, OWN_MODEL), (X, X[city]), shaps, strict=True):
        plots = city_plots(X[city], shap)
        for name, (shape, _) in data.truths.items():
            place = plots[name].threshold(rule) if name in plots else np.nan
            reported, low, high = bool(np.isfinite(place)), np.nan, np.nan
            if reported and method == POOLED_MODEL and shape != "none":
                draws = plots[name].bootstrap(rule, defaults.bootstrap_replicates, data.seed)
                low, high = bootstrap_summary(draws)[["low", "high"]]
            truth = true_crossing(data.effects[name], cells[name], place)
            yield Answer(method, name, reported, place, low, high, crossing=truth)
