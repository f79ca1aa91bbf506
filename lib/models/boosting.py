"""The one way in which XGBoost is fitted."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from numpy.typing import ArrayLike

Settings = Mapping[str, Any]


def booster_settings(
    trees: int, max_depth: int, learning_rate: float, min_child_weight: float, l2: float, seed: int
) -> Settings:
    """The settings of a small, penalised model, under XGBoost's names."""
    return {
        "n_estimators": trees,
        "max_depth": max_depth,
        "learning_rate": learning_rate,
        "min_child_weight": min_child_weight,
        "reg_lambda": l2,
        "seed": seed,
    }


class _Booster(xgboost.Booster):
    def _assign_dmatrix_features(self, data: xgboost.DMatrix) -> None:
        """XGBoost would compare the columns' names before every tree: a tenth of a small fit."""


def fit_booster(
    X: pd.DataFrame, y: ArrayLike, settings: Settings, weights: ArrayLike | None = None
) -> xgboost.Booster:
    """The model that `XGBRegressor(**settings)` would fit, on one core and without its overhead.

    With `objective="binary:logistic"` among the settings, it is `XGBClassifier`'s.
    """
    return fit_boosters(X, y, [settings], weights)[0]


def fit_boosters(
    X: pd.DataFrame,
    y: ArrayLike,
    candidates: Sequence[Settings],
    weights: ArrayLike | None = None,
    draws: Iterator[tuple[np.ndarray, np.ndarray]] | None = None,
) -> list[xgboost.Booster]:
    """Models of equally many trees, side by side. `draws` gives each round its `y` and weights."""
    # This kind is slower to make, but bins the predictors at once, under the first weights.
    matrix = xgboost.QuantileDMatrix if draws else xgboost.DMatrix
    data = matrix(X.to_numpy(np.float32), y, weight=weights, nthread=1)
    options = [{**settings, "nthread": 1} for settings in candidates]
    (trees,) = {each.pop("n_estimators") for each in options}
    boosters: list[xgboost.Booster] = [_Booster(each, [data]) for each in options]
    for tree in range(trees):
        if draws:
            y, weights = next(draws)
            data.set_info(label=y, weight=weights)
        for booster in boosters:
            booster.update(data, tree)
    for booster in boosters:
        booster.feature_names = [str(name) for name in X.columns]
    return boosters


def predict(booster: xgboost.Booster, X: pd.DataFrame, trees: int = 0) -> np.ndarray:
    """Values, or a classifier's probabilities, from the first `trees` trees or from all."""
    place = {str(name): position for position, name in enumerate(X.columns)}
    rows = X.take([place[name] for name in booster.feature_names or []], axis=1).to_numpy("float32")
    values = booster.inplace_predict(rows, iteration_range=(0, trees), validate_features=False)
    return values.astype(float)
