"""The heat paper's pipeline, and the calibrated test, on one planted data set."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lib.audit.answers import Answer, answer_of_test
from lib.audit.planted import Planted
from lib.geo.grids import tile_labels
from lib.models.banded import Design, local_xgboost
from lib.models.folds import band_folds
from lib.models.screening import screen
from lib.thresholds import break_test
from lib.thresholds.rules.segmented import segmented_fit, tile_bootstrap

HEAT_MODEL = {
    "n_estimators": 120,
    "max_depth": 2,
    "learning_rate": 0.05,
    "min_child_weight": 3,
    "reg_lambda": 5,
}


def heat_shap(data: Planted) -> pd.DataFrame:
    """Held-out SHAP values of GW-XGBoost: five bands, screening in each, a model for each cell."""
    folds = band_folds(data.xy)
    screens = [screen(data.X.iloc[fold.train]) for fold in folds]
    return local_xgboost(Design(data.X, data.y, data.xy, folds, screens), HEAT_MODEL, 120).shap


def paper_rule(data: Planted) -> Iterator[Answer]:
    """A breakpoint wherever ΔBIC > 0, with the interval of the tile bootstrap."""
    shap, tiles = heat_shap(data), tile_labels(data.xy, 4000)
    for name, (shape, _) in data.truths.items():
        fit, interval = segmented_fit(data.X[name], shap[name]), (np.nan, np.nan)
        if shape == "broken":  # only there is an interval marked
            interval = tile_bootstrap(data.X[name], shap[name], tiles, 200, data.seed)
        yield Answer("ΔBIC > 0", name, fit.delta_bic > 0, fit.location, *interval, fit.delta_bic)


def calibrated_test(data: Planted) -> Iterator[Answer]:
    """The break test on the response itself."""
    for name in data.truths:
        yield answer_of_test(name, break_test(data.X, data.y, name, data.xy, data.seed))
