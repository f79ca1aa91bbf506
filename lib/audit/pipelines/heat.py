"""The steps of notebooks 12 and 14, with their default parameters, on one planted data set."""

from collections.abc import Iterator

import numpy as np

from lib.audit.answers import Answer, answer_of_test
from lib.audit.planted import Planted
from lib.geo.grids import tile_labels
from lib.models.banded import Design, HeldOut, local_xgboost, screened_design
from lib.models.boosting import Settings, booster_settings
from lib.models.folds import band_folds
from lib.models.screening import held_fixed
from lib.parameters import defaults_of
from lib.thresholds import break_test
from lib.thresholds.rules.segmented import Search, segmented_fit, tile_bootstrap


def model_settings() -> Settings:
    """The settings of each local XGBoost."""
    default = defaults_of("heat")
    return booster_settings(
        default.trees,
        default.max_depth,
        default.learning_rate,
        default.min_child_weight,
        default.l2,
        default.seed,
    )


def heat_design(data: Planted) -> Design:
    """The buffered bands, with the predictors screened in each."""
    default = defaults_of("heat")
    folds = band_folds(data.xy, default.bands, default.buffer)
    # The planted predictors bear none of the names that `keep_named` protects.
    return screened_design(
        data.X, data.y, data.xy, folds, default.max_correlation, default.max_vif, default.keep
    )


def local_models(data: Planted) -> HeldOut:
    """Held-out predictions and SHAP values of GW-XGBoost: a model for each cell."""
    return local_xgboost(heat_design(data), model_settings(), defaults_of("heat").bandwidth)


def break_search() -> Search:
    """Where the paper's rule looks for a breakpoint."""
    default = defaults_of("heat")
    return Search(
        default.break_candidates,
        default.lowest_quantile,
        default.highest_quantile,
        default.side_cells,
        default.side_share,
    )


def paper_rule(data: Planted) -> Iterator[Answer]:
    """A breakpoint wherever ΔBIC > 0, with the interval of the tile bootstrap."""
    default, search = defaults_of("heat"), break_search()
    shap, tiles = local_models(data).shap, tile_labels(data.xy, default.tile_size)
    for name, (shape, _) in data.truths.items():
        points = data.X[name], shap[name]
        fit, interval = segmented_fit(*points, search), (np.nan, np.nan)
        if shape == "broken":  # only there is an interval marked
            interval = tile_bootstrap(*points, tiles, default.replicates, data.seed, search)
        yield Answer("ΔBIC > 0", name, fit.delta_bic > 0, fit.location, *interval, fit.delta_bic)


def calibrated_test(data: Planted) -> Iterator[Answer]:
    """The break test on the response itself, allowing for the screened predictors."""
    default = defaults_of("heat")
    for name in data.truths:
        X = held_fixed(data.X, name, default.max_correlation, default.max_vif)
        yield answer_of_test(name, break_test(X, data.y, name, data.xy, data.seed, measured="all"))
