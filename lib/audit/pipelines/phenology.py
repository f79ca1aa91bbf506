"""The phenology paper's pipeline, and the calibrated test, on one planted data set."""

from collections.abc import Iterator

import numpy as np

from lib.audit.answers import Answer, answer_of_test
from lib.audit.planted import YEARS, Planted
from lib.models import grouped
from lib.models.folds import group_folds, random_holdout
from lib.thresholds import break_test
from lib.thresholds.rules.crossings import CrossingRule, Dependence
from lib.trends import mann_kendall

PHENOLOGY_GRID: dict[str, list] = {
    "n_estimators": [50, 100],
    "max_depth": [3, 5],
    "learning_rate": [0.1],
}


def modelled(data: Planted) -> np.ndarray:
    """The cells of the paper's model: those with a trend at p < 0.10."""
    return mann_kendall(data.y, YEARS)["p"].to_numpy() < 0.10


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


def paper_rule(data: Planted) -> Iterator[Answer]:
    """The screened zero crossing, with the interval of 1,000 resamples of the cells."""
    plots, rule = phenology_plots(data), CrossingRule()
    for name, (shape, _) in data.truths.items():
        location, low, high = plots[name].threshold(rule), np.nan, np.nan
        if shape == "broken" and np.isfinite(location):
            low, high = np.nanpercentile(plots[name].bootstrap(rule, 1000, data.seed), [2.5, 97.5])
        yield Answer("zero crossing", name, bool(np.isfinite(location)), location, low, high)


def calibrated_test(data: Planted) -> Iterator[Answer]:
    """The break test on the Sen slope of every cell of the examined city."""
    X, xy = data.X[data.examined], data.xy[data.examined]
    slopes = mann_kendall(data.y[data.examined], YEARS)["slope"]
    for name in data.truths:
        yield answer_of_test(name, break_test(X, slopes, name, xy, data.seed))
