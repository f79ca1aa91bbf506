"""Three classifiers of a yes-or-no label, and their scores on held-out cells."""

from dataclasses import dataclass, fields
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.utils.class_weight import compute_sample_weight
from xgboost import Booster

from lib.errors import InputError
from lib.models.boosting import fit_booster, predict

MODELS = ("logistic", "random_forest", "xgboost")
MIN_CLASS_CELLS = 10

Classifier: TypeAlias = LogisticRegression | RandomForestClassifier | Booster


@dataclass(frozen=True)
class ModelSettings:
    """The size of the two tree models, the share of the cells held out, and the seed of both.

    With `balanced_classes`, the high cells together weigh as much in training as all the others.
    """

    boosting_trees: int
    boosting_depth: int
    learning_rate: float
    forest_trees: int
    forest_depth: int
    test_share: float
    seed: int
    balanced_classes: bool

    @classmethod
    def of(cls, parameters: Any, **changes: Any) -> "ModelSettings":
        """From the attributes of the same names, such as those of `defaults_of("risk")`."""
        values = {field.name: getattr(parameters, field.name) for field in fields(cls)}
        return cls(**values | changes)

    @property
    def boosting(self) -> dict[str, Any]:
        """XGBoost's settings, under its own names."""
        return {
            "objective": "binary:logistic",
            "n_estimators": self.boosting_trees,
            "max_depth": self.boosting_depth,
            "learning_rate": self.learning_rate,
            "random_state": self.seed,
        }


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


def fit_classifier(
    model: str, X: pd.DataFrame, label: ArrayLike, settings: ModelSettings
) -> Classifier:
    """One of `MODELS`, trained on one core."""
    y = np.asarray(label, dtype=int)
    class_weight = "balanced" if settings.balanced_classes else None
    if model == "logistic":
        return LogisticRegression(max_iter=1000, class_weight=class_weight).fit(X, y)
    if model == "random_forest":
        return RandomForestClassifier(
            settings.forest_trees,
            max_depth=settings.forest_depth,
            class_weight=class_weight,
            random_state=settings.seed,
        ).fit(X, y)
    return fit_booster(X, y, settings.boosting, compute_sample_weight(class_weight, y))


def high_probability(model: Classifier, X: pd.DataFrame) -> np.ndarray:
    """Each row's predicted probability of being high."""
    return predict(model, X) if isinstance(model, Booster) else model.predict_proba(X)[:, 1]


def classification_scores(label: ArrayLike, probability: ArrayLike) -> dict[str, float]:
    """Accuracy and F1 at a probability of one half, and AUC. AUC is NaN for a single class."""
    label, called = np.asarray(label, dtype=bool), np.asarray(probability) > 0.5
    return {
        "accuracy": accuracy_score(label, called),
        "f1": f1_score(label, called, zero_division=0),
        "auc": roc_auc_score(label, probability) if 0 < label.sum() < len(label) else np.nan,
    }
