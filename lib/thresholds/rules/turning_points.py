"""Turning points of a classifier: from a label to a model, SHAP, and a zero crossing or hinge."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.models.classifiers import ModelSettings, fit_classifier, stratified_holdout
from lib.models.explain import tree_shap
from lib.thresholds.rules.crossings import CrossingRule, Dependence
from lib.thresholds.rules.segmented import Search, segmented_fit

# Wider than the heat paper's search: shares of land are skewed, so a hinge may lie far out.
HINGE_SEARCH = Search(candidates=46, lowest=0.05, highest=0.95, side_share=0.05)


def sampled_cells(X: pd.DataFrame, most: int, seed: int) -> pd.DataFrame:
    """At most `most` rows, in random order."""
    return X.iloc[np.random.default_rng(seed).permutation(len(X))[:most]]


def turning_points(X: pd.DataFrame, shap: pd.DataFrame, rule: CrossingRule) -> pd.Series:
    """Each feature's main zero crossing of its smoothed SHAP values, or NaN."""
    return pd.Series({name: Dependence.of(X[name], shap[name]).threshold(rule) for name in X})


def hinge_fits(X: pd.DataFrame, shap: pd.DataFrame) -> pd.DataFrame:
    """Each feature's SHAP values as two joined lines: the reading "flat, then rising".

    `location` is NaN unless BIC prefers two lines to one. `flat_then_rising` says that the upper
    line rises at least twice as steeply, and twice as far, as the lower one rises or falls.
    """
    fits = pd.DataFrame([segmented_fit(X[name], shap[name], HINGE_SEARCH) for name in X], X.columns)
    preferred, below, above = fits["delta_bic"] > 0, fits["slope"], fits["slope"] + fits["change"]
    drift, rise = below.abs() * (fits["location"] - X.min()), above * (X.max() - fits["location"])
    return fits.assign(
        location=fits["location"].where(preferred),
        flat_then_rising=preferred & (above > 2 * below.abs()) & (rise > 2 * drift),
    )


def label_shap(
    X: pd.DataFrame, label: ArrayLike, settings: ModelSettings, rows: pd.DataFrame | None = None
) -> pd.DataFrame:
    """SHAP values of some `rows` or of all, from XGBoost trained on a stratified part of `X`."""
    train = ~stratified_holdout(label, settings.test_share, settings.seed)
    model = fit_classifier("xgboost", X[train], np.asarray(label)[train], settings)
    return tree_shap(model, X if rows is None else rows).values


def interaction_strengths(pairs: np.ndarray, features: list[str]) -> pd.DataFrame:
    """By "a × b": the mean absolute off-diagonal interaction value, and its share in percent."""
    mean = np.abs(pairs).mean(axis=0, dtype=float)
    rows = [(features[a], features[b], mean[a, b]) for a, b in combinations(range(len(mean)), 2)]
    table = pd.DataFrame(rows, columns=["first", "second", "strength"])
    table["share"] = 100 * table["strength"] / (table["strength"].sum() or np.nan)
    return table.set_index(table["first"] + " × " + table["second"])
