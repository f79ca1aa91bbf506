"""What the papers' rules read off a caller's own model."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_string_dtype

from lib.errors import InputError
from lib.models.explain import columns_of, refuse_other_scale, tree_shap
from lib.models.lowess import Curve
from lib.thresholds.rules.crossings import CrossingRule, Dependence
from lib.thresholds.rules.segmented import segmented_fit

EXPLAINED_ROWS = 2000


def rules_on_model(
    model: Any, X: pd.DataFrame, y: ArrayLike, features: list[str]
) -> tuple[pd.DataFrame, dict[str, Curve]]:
    """For the features that the model has: the rules' thresholds, and the smoothed SHAP curves."""
    if hasattr(model, "classes_"):
        raise InputError("The model must be a regressor, so that SHAP has the response's units.")
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    fitted_to = columns_of(booster) or []
    if fitted_to and set(fitted_to) <= set(X.columns):  # X may hold more than the model saw
        X = X[fitted_to]
    encodes = hasattr(getattr(model, "best_estimator_", model), "steps")  # as a pipeline may
    if not encodes and (text := [name for name in X if is_string_dtype(X[name].dtype)]):
        raise InputError(
            f"'{text[0]}' holds text. Give X the columns and types that the model was fitted to."
        )
    y, complete = np.asarray(y, float).ravel(), X.dropna(axis="columns", how="all").notna()
    usable = np.flatnonzero(complete.all(axis="columns") & np.isfinite(y))
    some = np.random.default_rng(0).permutation(usable)[:EXPLAINED_ROWS]
    if not len(some):
        raise InputError("No row has the response and all of the model's predictors.")
    X, rule = X.iloc[some], CrossingRule()
    explanation = tree_shap(model, X)
    refuse_other_scale(model, X)
    _refuse_misfit(y[some], explanation.predicted, named=bool(fitted_to))
    shap = explanation.values
    rows, curves = {}, {}
    for name in (name for name in features if name in X and X[name].nunique() > 2):
        fit, plot = segmented_fit(X[name], shap[name]), Dependence.of(X[name], shap[name])
        curves[name] = plot.curve(rule.fraction)
        rows[name] = {
            "shap_importance": shap[name].abs().mean(),
            "shap_breakpoint": fit.location if fit.delta_bic > 0 else None,
            "shap_zero_crossing": plot.threshold(rule),
            "mean": plot.mean,
        }
    return pd.DataFrame.from_dict(rows, orient="index", dtype=float), curves


def _refuse_misfit(y: np.ndarray, explained: np.ndarray, named: bool) -> None:
    """Stop where the predictions that SHAP explains are no better than the response's mean."""
    if np.mean((y - explained) ** 2) <= 1.1 * y.var():
        return
    order = "" if named else " Its columns had no names, so X must hold them in the same order."
    raise InputError(
        "The model's raw predictions fit the response worse than its mean does. It must be a model "
        f"of this response in its own units, with no link such as Poisson's logarithm.{order}"
    )
