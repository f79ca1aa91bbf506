"""What the papers' rules read off a caller's own model."""

from typing import Any

import pandas as pd

from lib.errors import InputError
from lib.models.explain import columns_of, tree_shap
from lib.models.lowess import Curve
from lib.thresholds.rules.crossings import CrossingRule, Dependence
from lib.thresholds.rules.segmented import segmented_fit

EXPLAINED_ROWS = 2000


def rules_on_model(
    model: Any, X: pd.DataFrame, features: list[str]
) -> tuple[pd.DataFrame, dict[str, Curve]]:
    """For the features that the model has: the rules' thresholds, and the smoothed SHAP curves."""
    if hasattr(model, "classes_"):
        raise InputError("The model must be a regressor, so that SHAP has the response's units.")
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    fitted_to = columns_of(booster) or []
    if fitted_to and set(fitted_to) <= set(X.columns):  # X may hold more than the model saw
        X = X[fitted_to]
    X = X.dropna()
    X = X.sample(min(len(X), EXPLAINED_ROWS), random_state=0)
    shap, rule = tree_shap(model, X).values, CrossingRule()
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
