"""Exact, path-dependent TreeSHAP, checked against the model's predictions."""

import json
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xgboost

from lib.errors import InputError
from lib.prose import listing

TOLERANCE = 1e-4


class Explanation(NamedTuple):
    """Each row's raw prediction is `base` plus its `values`; `gap` is the largest miss of that sum.

    `pairs` is rows × features × features. An off-diagonal entry is half of its pair's joint effect.
    """

    predicted: np.ndarray
    base: float
    values: pd.DataFrame
    pairs: np.ndarray | None
    gap: float


def tree_shap(model: Any, X: pd.DataFrame, pairs: bool = False) -> Explanation:
    """Explain an XGBoost, LightGBM or scikit-learn tree model, in the column order of `X`.

    Columns are matched to the model's by name, and by position only if it was given no names.
    A classifier must be XGBoost's, with two classes, and is explained in log-odds.
    """
    if isinstance(model, xgboost.XGBModel):
        if not np.isnan(model.missing):
            X = X.mask(X.eq(model.missing))
        # After early stopping the wrapper predicts from its best trees, but its booster from all.
        booster = model.get_booster()
        model = booster[: model.best_iteration + 1] if booster.attr("best_iteration") else booster
    elif hasattr(model, "classes_"):
        raise InputError("Of classifiers, only XGBoost's can be explained.")
    order = _positions(model, X)
    explain = _by_xgboost if isinstance(model, xgboost.Booster) else _by_shap
    predicted, base, values, joint = explain(model, X.iloc[:, order], pairs)
    gap = check_additivity(values, predicted - base)
    back = np.argsort(order)
    if joint is not None:
        gap = max(gap, check_additivity(joint, values))
        joint = joint[:, back][:, :, back]
    table = pd.DataFrame(values[:, back], X.index, X.columns)
    return Explanation(predicted, base, table, joint, gap)


def check_additivity(parts: np.ndarray, whole: np.ndarray, tolerance: float = TOLERANCE) -> float:
    """The largest gap between the sum over the last axis and the whole. Too large a gap raises."""
    gap = float(np.abs(parts.sum(axis=-1, dtype=float) - whole).max(initial=0))
    # XGBoost works in single precision, so the tolerance grows for responses in the hundreds.
    if not gap <= tolerance * max(1, np.abs(parts).max(initial=0) / 50):
        raise ArithmeticError(f"SHAP values miss their total by {gap:.2g}.")
    return gap


def columns_of(model: Any) -> list[str] | None:
    """The names of the columns that a model was fitted to, if it was given any."""
    if isinstance(model, xgboost.Booster):
        return None if model.feature_names is None else list(model.feature_names)
    if hasattr(model, "feature_name"):  # LightGBM's own interface
        names = model.feature_name()
    else:
        names = getattr(model, "feature_names_in_", None)
    return None if names is None or names[0] == "Column_0" else list(names)


def _column_count(model: Any) -> int:
    if isinstance(model, xgboost.Booster):
        return model.num_features()
    return model.num_feature() if hasattr(model, "num_feature") else model.n_features_in_


def _positions(model: Any, X: pd.DataFrame) -> list[int]:
    """Where each of the model's columns is in `X`."""
    given, wanted = [str(name) for name in X.columns], columns_of(model)
    if wanted is None:
        count = _column_count(model)
        if count != len(given):
            raise InputError(
                f"The model was fitted to {count} columns, but the table has {len(given)}."
            )
        return list(range(count))
    if sorted(given) != sorted(wanted):  # LightGBM writes spaces as underscores
        given = [name if name in wanted else name.replace(" ", "_") for name in given]
    if sorted(given) != sorted(wanted):
        raise InputError(
            f"The model was fitted to {listing(wanted)}, but the table has {listing(X.columns)}."
        )
    return [given.index(name) for name in wanted]


_Parts = tuple[np.ndarray, float, np.ndarray, np.ndarray | None]


def _by_xgboost(booster: xgboost.Booster, X: pd.DataFrame, pairs: bool) -> _Parts:
    learner = json.loads(booster.save_config())["learner"]
    shape = learner["learner_model_param"]
    if max(int(shape["num_class"]), int(shape["num_target"])) > 1:
        raise InputError("Only a model of one response, or of two classes, can be explained.")
    # XGBoost sums in single precision. A regression's starting value is added here, in double,
    # so that the additivity check is as sharp at 300 K as at 0 °C.
    start, margin = 0.0, None
    if learner["objective"]["name"] == "reg:squarederror":
        start = float(shape["base_score"].strip("[]"))
        margin = np.zeros(len(X))
    categorical = "c" in (booster.feature_types or [])
    data = X if categorical else X.to_numpy(np.float32)
    rows = xgboost.DMatrix(data, base_margin=margin, nthread=1, enable_categorical=categorical)

    def predict(**what: Any) -> np.ndarray:
        return booster.predict(rows, validate_features=False, **what).astype(float)

    parts = predict(pred_contribs=True)
    joint = predict(pred_interactions=True)[:, :-1, :-1] if pairs else None
    return predict(output_margin=True) + start, parts[0, -1] + start, parts[:, :-1], joint


def _by_shap(model: Any, X: pd.DataFrame, pairs: bool) -> _Parts:
    import shap  # slow to import

    explainer = shap.TreeExplainer(model)
    values = explainer.shap_values(X, check_additivity=False)
    joint = explainer.shap_interaction_values(X) if pairs else None
    predicted = model.predict(X if columns_of(model) else X.to_numpy())
    return predicted, float(np.ravel(explainer.expected_value)[0]), values, joint
