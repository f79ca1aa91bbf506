"""The steps of notebooks 22 to 25, with their defaults, on one planted data set."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lib.audit.answers import Answer, answer_of_test
from lib.audit.planted import YEARS, Planted
from lib.models import grouped
from lib.parameters import defaults_of
from lib.thresholds import break_test
from lib.thresholds.rules.crossings import (
    CrossingRule,
    Dependence,
    bootstrap_summary,
    why_no_curve,
)
from lib.trends import mann_kendall


def modelled(data: Planted) -> np.ndarray:
    """The cells of the paper's model: those with a trend."""
    return mann_kendall(data.y, YEARS)["p"].to_numpy() < defaults_of("phenology").marginal_p


def dependence_plots(data: Planted) -> dict[str, Dependence]:
    """The examined city's plots from the tuned model, where its cells can carry a curve."""
    defaults, kept = defaults_of("phenology"), modelled(data)
    X, examined = data.X[kept], data.examined[kept]
    if len(X) < defaults.min_model_cells:
        return {}
    # Planted cities have no zones, so any narrower scope gives the examined city its own model.
    parts = None if defaults.model_scope == "pooled" else pd.Series(examined)
    sample = grouped.Sample.of(X, mann_kendall(data.y[kept], YEARS)["slope"], parts)
    test, folds = grouped.tuning_split(len(X), defaults.test_share, defaults.cv_folds, data.seed)
    grid = grouped.Grid(*(getattr(defaults, name) for name in grouped.Grid._fields))
    best = grouped.best_settings(grouped.grid_search(sample, folds, grid, data.seed))
    shap = grouped.fit(sample, ~test, best, data.seed).shap(sample)
    return {
        name: Dependence.of(x, shap[name][examined])
        for name, x in X[examined].items()
        if not why_no_curve(x, defaults.min_city_cells)
    }


def paper_rule(data: Planted) -> Iterator[Answer]:
    """The screened zero crossing and, for a planted break, the interval from resampled cells."""
    defaults, plots = defaults_of("phenology"), dependence_plots(data)
    rule = CrossingRule(
        fraction=defaults.lowess_fraction,
        merge_distance=defaults.merge_distance,
        support_window=defaults.support_window,
        min_support=defaults.min_support,
        secondary_ratio=defaults.secondary_ratio,
        min_separation=defaults.min_separation,
    )
    for name, (shape, _) in data.truths.items():
        location = plots[name].threshold(rule) if name in plots else np.nan
        low = high = np.nan
        if shape == "broken" and np.isfinite(location):
            draws = plots[name].bootstrap(rule, defaults.bootstrap_replicates, data.seed)
            low, high = bootstrap_summary(draws)[["low", "high"]]
        yield Answer("zero crossing", name, bool(np.isfinite(location)), location, low, high)


def calibrated_test(data: Planted) -> Iterator[Answer]:
    """The break test on the Sen slope of every cell of the examined city."""
    X, xy = data.X[data.examined], data.xy[data.examined]
    slopes = mann_kendall(data.y[data.examined], YEARS)["slope"]
    for name in data.truths:
        yield answer_of_test(name, break_test(X, slopes, name, xy, data.seed))
