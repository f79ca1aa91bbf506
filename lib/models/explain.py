"""Exact, path-dependent TreeSHAP, checked against the model's predictions."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xgboost
from pydantic_core import from_json
from scipy import sparse

from lib.errors import InputError
from lib.models.leaves import leaf_shap
from lib.prose import listing

TOLERANCE = 1e-4
_TREES = (
    "Pass a fitted tree model from XGBoost, LightGBM or scikit-learn, bare or in a Pipeline or a "
    "tuned search, or leave `model` out."
)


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
    A classifier must be XGBoost's, with two classes, and is explained in log-odds. The model may be
    the best of a tuned search, or the last step of a pipeline.
    """
    model = getattr(model, "best_estimator_", model)
    if hasattr(model, "steps"):
        return _through_pipeline(model, X, pairs)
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
    predicted, base, values, joint = explain(model, X.take(order, axis=1), pairs)
    gap = check_additivity(values, predicted - base)
    back = np.argsort(order)
    if joint is not None:
        gap = max(gap, check_additivity(joint, values))
        joint = joint[:, back][:, :, back]
    table = pd.DataFrame(values[:, back], X.index, X.columns)
    return Explanation(predicted, base, table, joint, gap)


def _through_pipeline(pipeline: Any, X: pd.DataFrame, pairs: bool) -> Explanation:
    """Explain the last step, and credit each of its columns to the column of `X` that made it."""
    if len(pipeline) == 1:
        return tree_shap(pipeline[-1], X, pairs)
    names = columns_of(pipeline)
    ordered = X.iloc[:, _positions(pipeline, X)] if names else X

    def prepared(rows: pd.DataFrame) -> pd.DataFrame:
        made = pipeline[:-1].transform(rows if names else rows.to_numpy())
        if sparse.issparse(made):  # XGBoost takes what a sparse matrix leaves out for gaps
            gaps = isinstance(pipeline[-1], xgboost.XGBModel)
            cells, made = made.tocoo(), np.full(made.shape, np.nan if gaps else 0.0)
            made[cells.coords] = cells.data
        return pd.DataFrame(made).set_axis(X.index)

    made, shuffled = prepared(ordered), np.random.default_rng(0).permutation(len(X))
    feeds = np.zeros((X.shape[1], made.shape[1]))
    for row, name in enumerate(X):
        mixed = ordered.copy()
        mixed[name] = X[name].iloc[shuffled].set_axis(X.index)
        other = prepared(mixed)
        feeds[row] = (other.ne(made) & (other.notna() | made.notna())).any()
    inner = tree_shap(pipeline[-1], made, pairs)
    if (feeds.sum(axis=0) > 1).any():
        raise InputError(
            "A step of the pipeline mixes columns, as PCA and products do, so SHAP cannot credit "
            "them one by one. Fit the model without that step, or leave `model` out."
        )
    values = pd.DataFrame(inner.values.to_numpy() @ feeds.T, X.index, X.columns)
    joint = None if inner.pairs is None else feeds @ inner.pairs @ feeds.T
    # A column that is the same in all these rows has no owner, and counts towards the base.
    unowned = inner.values.loc[:, ~feeds.any(axis=0)].sum(axis=1).mean()
    return inner._replace(base=inner.base + unowned, values=values, pairs=joint)


def check_additivity(parts: np.ndarray, whole: np.ndarray, tolerance: float = TOLERANCE) -> float:
    """The largest gap between the sum over the last axis and the whole. Too large a gap raises."""
    gap = float(np.abs(parts.sum(axis=-1, dtype=float) - whole).max(initial=0))
    # XGBoost works in single precision, so the tolerance grows for responses in the hundreds.
    if not gap <= tolerance * max(1, np.abs(parts).max(initial=0) / 50):
        raise ArithmeticError(f"SHAP values miss their total by {gap:.2g}.")
    return gap


def columns_of(model: Any) -> list[str] | None:
    """The names of the columns that a model was fitted to, if it was given any."""
    model = getattr(model, "best_estimator_", model)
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
    if not (hasattr(model, "num_feature") or hasattr(model, "n_features_in_")):
        raise InputError(f"The {type(model).__name__} is not fitted, or is no model. {_TREES}")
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
    learner = from_json(saved := booster.save_raw("json"))["learner"]
    shape = learner["learner_model_param"]
    if max(int(shape["num_class"]), int(shape["num_target"])) > 1:
        raise InputError("Only a model of one response, or of two classes, can be explained.")
    categorical = "c" in (booster.feature_types or [])
    data = X if categorical else X.to_numpy(np.float32)
    matrix = partial(xgboost.DMatrix, nthread=1, enable_categorical=categorical)
    predict = partial(booster.predict, validate_features=False)
    # XGBoost sums in single precision. The starting value is added here, in double, so that the
    # additivity check is as sharp at 300 K as at 0 °C.
    rows = matrix(data, base_margin=np.zeros(len(X)))
    added = predict(rows, output_margin=True).astype(float)
    start = float(shape["base_score"].strip("[]"))
    if learner["objective"]["name"] != "reg:squarederror":  # that may be a probability
        start = predict(matrix(data[:1]), output_margin=True)[0] - added[0]
    model = learner["gradient_booster"]
    plain = model["name"] == "gbtree" and not categorical and b"weight_drop" not in saved
    if plain and not any(t["categories"] or 0 in t["sum_hessian"] for t in model["model"]["trees"]):
        mean, values, joint = leaf_shap(model["model"]["trees"], np.asarray(data), pairs)
        return start + added, start + mean, values, joint
    parts = predict(rows, pred_contribs=True).astype(float)
    joint = predict(rows, pred_interactions=True)[:, :-1, :-1].astype(float) if pairs else None
    return start + added, start + parts[0, -1], parts[:, :-1], joint


def _by_shap(model: Any, X: pd.DataFrame, pairs: bool) -> _Parts:
    import shap  # slow to import

    if np.any(getattr(model, "is_categorical_", None)):
        raise InputError(
            f"SHAP cannot follow the splits on categories in a {type(model).__name__}. Put a "
            "OneHotEncoder for them before it in a Pipeline, or use XGBoost or LightGBM."
        )
    try:
        explainer = shap.TreeExplainer(model)
    except ValueError:  # shap's own error for a model that it does not know
        raise InputError(f"SHAP cannot explain a {type(model).__name__}. {_TREES}") from None
    values = explainer.shap_values(X, check_additivity=False)
    joint = explainer.shap_interaction_values(X) if pairs else None
    predicted = model.predict(X if columns_of(model) else X.to_numpy())
    return predicted, float(np.ravel(explainer.expected_value)[0]), values, joint


def refuse_other_scale(model: Any, X: pd.DataFrame) -> None:
    """Stop at a model without column names whose trees split where `X` has no values.

    That is a pipeline's last step, fitted to scaled columns. Trees split between their own rows.
    """
    model = getattr(model, "best_estimator_", model)
    if hasattr(model, "steps") or columns_of(model):
        return
    import shap  # slow to import

    trees = shap.TreeExplainer(model).model
    inner = trees.children_left > 0
    for name, values in X.select_dtypes("number").items():
        cuts = trees.thresholds[inner & (trees.features == X.columns.get_loc(name))]
        # A quarter leaves room for rows that are only a sample of the model's.
        if np.sum((cuts < values.min()) | (cuts > values.max())) > 5 + len(cuts) / 4:
            raise InputError(
                f"The model splits '{name}' from {cuts.min():.3g} to {cuts.max():.3g}, but X has "
                f"{values.min():.3g} to {values.max():.3g}. If it is the last step of a pipeline, "
                "pass the whole pipeline. Otherwise fit it to a DataFrame with X's column names."
            )
