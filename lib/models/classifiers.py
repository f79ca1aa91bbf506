"""Three classifiers of a yes-or-no label, and their scores on held-out cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

from lib.errors import InputError
from lib.parallel import parallel_map

MODELS = ("logistic", "random_forest", "xgboost")
MIN_CLASS_CELLS = 10


@dataclass(frozen=True)
class ModelSettings:
    """The size of the two tree models, and the seed of all three."""

    boosting_trees: int = 200
    boosting_depth: int = 4
    learning_rate: float = 0.05
    forest_trees: int = 100
    forest_depth: int = 6
    seed: int = 0


def refuse_one_class(
    label: ArrayLike, name: str, remedy: str = "", least: int = MIN_CLASS_CELLS
) -> None:
    """Stop where a label leaves too few cells on one side to train and test on."""
    high, count = int(np.sum(np.asarray(label))), np.size(label)
    if min(high, count - high) < least:
        problem = "has only one class" if high in (0, count) else "has almost only one class"
        raise InputError(
            f"{name} {problem}: {high:,} of {count:,} cells are high, and a classifier needs "
            f"at least {least} on each side. {remedy}".strip()
        )


def stratified_holdout(label: ArrayLike, share: float, seed: int) -> np.ndarray:
    """A random `share` of each class, as a mask."""
    refuse_one_class(label, "The label", least=2)
    rows = np.arange(np.size(label))
    test = train_test_split(rows, test_size=share, stratify=label, random_state=seed)[1]
    return np.isin(rows, test)


def fit_classifier(model: str, X: pd.DataFrame, label: ArrayLike, settings: ModelSettings) -> Any:
    """One of `MODELS`, trained on one core."""
    common = {"n_jobs": 1, "random_state": settings.seed}
    choices = {
        "logistic": LogisticRegression(max_iter=1000),
        "random_forest": RandomForestClassifier(
            settings.forest_trees, max_depth=settings.forest_depth, **common
        ),
        "xgboost": XGBClassifier(
            n_estimators=settings.boosting_trees,
            max_depth=settings.boosting_depth,
            learning_rate=settings.learning_rate,
            **common,
        ),
    }
    return choices[model].fit(X, np.asarray(label, dtype=int))


def classification_scores(label: ArrayLike, probability: ArrayLike) -> dict[str, float]:
    """Accuracy and F1 at a probability of one half, and AUC. AUC is NaN for a single class."""
    label, called = np.asarray(label, dtype=bool), np.asarray(probability) > 0.5
    return {
        "accuracy": accuracy_score(label, called),
        "f1": f1_score(label, called, zero_division=0),
        "auc": roc_auc_score(label, probability) if 0 < label.sum() < len(label) else np.nan,
    }


def held_out_probability(
    model: str, X: pd.DataFrame, label: np.ndarray, settings: ModelSettings, test: np.ndarray
) -> np.ndarray:
    """The cells of a mask, as predicted by a model trained on all the others."""
    if label[~test].all() or not label[~test].any():
        return np.full(test.sum(), float(label[~test].mean()))
    return fit_classifier(model, X[~test], label[~test], settings).predict_proba(X[test])[:, 1]


def fold_scores(
    model: str,
    X: pd.DataFrame,
    label: ArrayLike,
    folds: Sequence[np.ndarray],
    settings: ModelSettings,
) -> pd.DataFrame:
    """The scores of each fold, held out in turn.

    They are not pooled: holding out a high region lowers the training share, which would rank
    that whole fold too low and push a pooled AUC under one half.
    """
    label = np.asarray(label, dtype=bool)
    predict = partial(held_out_probability, model, X, label, settings)
    predictions = parallel_map(predict, folds, threads=True)
    return pd.DataFrame(map(classification_scores, (label[test] for test in folds), predictions))


def probability_surface(model: Any, axes: Mapping[str, np.ndarray], fixed: pd.Series) -> np.ndarray:
    """Predictions over two features' values, the first along the columns, the rest `fixed`."""
    mesh = np.meshgrid(*axes.values())
    rows = pd.DataFrame(fixed.to_dict() | dict(zip(axes, map(np.ravel, mesh), strict=True)))
    return model.predict_proba(rows)[:, 1].reshape(mesh[0].shape)
