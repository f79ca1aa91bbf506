"""Turning points of a classifier: from an index to a label, a model, SHAP and a zero crossing."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.indicators.composite import top_classes_cut
from lib.models.classifiers import ModelSettings, fit_classifier, stratified_holdout
from lib.models.explain import tree_shap
from lib.thresholds.rules.crossings import CrossingRule, Dependence

DEFAULT_MODEL, DEFAULT_RULE = ModelSettings(), CrossingRule(fraction=0.3)


def turning_points(X: pd.DataFrame, shap: pd.DataFrame, rule: CrossingRule) -> pd.Series:
    """Each feature's main zero crossing of its smoothed SHAP values, or NaN."""
    return pd.Series({name: Dependence.of(X[name], shap[name]).threshold(rule) for name in X})


def label_shap(
    X: pd.DataFrame,
    label: ArrayLike,
    settings: ModelSettings = DEFAULT_MODEL,
    test_share: float = 0.3,
    rows: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """SHAP values of some `rows` or of all, from XGBoost trained on a stratified part of `X`."""
    train = ~stratified_holdout(label, test_share, settings.seed)
    model = fit_classifier("xgboost", X[train], np.asarray(label)[train], settings)
    return tree_shap(model.get_booster(), X if rows is None else rows)[0]


def index_turning_points(
    X: pd.DataFrame | np.ndarray,
    index: ArrayLike,
    settings: ModelSettings = DEFAULT_MODEL,
    rule: CrossingRule = DEFAULT_RULE,
    test_share: float = 0.3,
) -> pd.Series:
    """The whole chain for a continuous index, labelled by its top two of five Jenks classes.

    Turning points are in the units of `X`. A label with almost one class raises `InputError`.
    """
    X, label = pd.DataFrame(X), np.asarray(index) > top_classes_cut(index)
    return turning_points(X, label_shap(X, label, settings, test_share), rule)


def interaction_strengths(pairs: np.ndarray, features: list[str]) -> pd.DataFrame:
    """For each pair, the mean absolute off-diagonal interaction value and its share in percent."""
    mean = np.abs(pairs).mean(axis=0, dtype=float)
    rows = [(features[a], features[b], mean[a, b]) for a, b in combinations(range(len(mean)), 2)]
    table = pd.DataFrame(rows, columns=["first", "second", "strength"])
    return table.assign(share=100 * table["strength"] / (table["strength"].sum() or np.nan))
