"""Predict and explain every cell with a model that has not seen its band."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xgboost
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from lib.errors import InputError
from lib.models.explain import check_additivity
from lib.models.folds import Fold
from lib.models.screening import Screen
from lib.parallel import parallel_map

Settings = Mapping[str, Any]

CELLS_PER_TASK = 24


@dataclass(frozen=True)
class Design:
    """One response's cells, its folds, and each fold's screening."""

    X: pd.DataFrame
    y: np.ndarray
    xy: np.ndarray
    folds: Sequence[Fold]
    screens: Sequence[Screen]

    @property
    def band(self) -> np.ndarray:
        """The number of the fold that holds each cell out, counted from 0."""
        band = np.full(len(self.y), -1)
        for number, fold in enumerate(self.folds):
            band[fold.test] = number
        return band


@dataclass(frozen=True)
class HeldOut:
    """Results for each cell: NaN where not asked for, 0 for a predictor that its fold dropped.

    `pairs` is cells × predictors × predictors, and `gap` the largest miss of an additivity check.
    """

    predicted: np.ndarray
    base: np.ndarray
    shap: pd.DataFrame
    pairs: np.ndarray | None
    gap: float


class _Task(NamedTuple):
    """What a worker gets: no held-out response is among it."""

    train: np.ndarray
    y: np.ndarray
    train_xy: np.ndarray
    test: np.ndarray
    test_xy: np.ndarray


# Predictions; contributions with the base value last; interaction values.
_Output = tuple[np.ndarray, np.ndarray | None, np.ndarray | None]


class _Booster(xgboost.Booster):
    def _assign_dmatrix_features(self, data: xgboost.DMatrix) -> None:
        """Plain arrays have no names, and comparing them each round is an eighth of a small fit."""


def bisquare(distances: np.ndarray) -> np.ndarray:
    """Weights that fall from 1 at no distance to 0 at the largest of each row."""
    return (1 - (distances / distances.max(axis=-1, keepdims=True)) ** 2) ** 2


def fit_booster(
    X: ArrayLike, y: ArrayLike, settings: Settings, weights: ArrayLike | None = None
) -> xgboost.Booster:
    """The model that `XGBRegressor(**settings)` would fit, without its wrapper's cost."""
    options = dict(settings) | {"nthread": 1}
    trees = options.pop("n_estimators")
    data = xgboost.DMatrix(X, y, weight=weights, nthread=1)
    booster = _Booster(options, [data])
    for tree in range(trees):
        booster.update(data, tree)
    return booster


def _explained(booster: xgboost.Booster, X: np.ndarray, shap: bool, pairs: bool) -> _Output:
    # XGBoost sums in single precision. Its starting value is added here, in double, so that the
    # additivity check is as sharp at 300 K as at 0 °C.
    model = json.loads(booster.save_config())["learner"]["learner_model_param"]
    start = float(model["base_score"].strip("[]"))
    rows = xgboost.DMatrix(X, base_margin=np.zeros(len(X)), nthread=1)
    predict = partial(booster.predict, rows, validate_features=False)
    parts = predict(pred_contribs=True).astype(float) if shap or pairs else None
    if parts is not None:
        parts[:, -1] += start
    joint = predict(pred_interactions=True)[:, :-1, :-1] if pairs else None
    return predict().astype(float) + start, parts, joint


def _local(settings: Settings, bandwidth: int, shap: bool, pairs: bool, task: _Task) -> _Output:
    distances, nearest = KDTree(task.train_xy).query(task.test_xy, bandwidth)
    outputs = []
    for row, near, weights in zip(task.test, nearest, bisquare(distances), strict=True):
        # Cells tied at the kernel's edge have no weight, so it cannot matter which were found.
        used = [at for at in np.argsort(near) if weights[at] > 1e-12]
        if not used:
            raise InputError(f"A cell's {bandwidth} nearest are equally far. Raise the bandwidth.")
        booster = fit_booster(task.train[near[used]], task.y[near[used]], settings, weights[used])
        outputs.append(_explained(booster, row[None], shap, pairs))
    predicted, parts, joint = (
        None if one[0] is None else np.concatenate(one) for one in zip(*outputs, strict=True)
    )
    return np.asarray(predicted), parts, joint


def _global(settings: Settings, task: _Task) -> _Output:
    return _explained(fit_booster(task.train, task.y, settings), task.test, True, False)


def _forest(settings: Settings, explained: int, task: _Task) -> _Output:
    import shap
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(**settings).fit(task.train, task.y)
    some = thinned(len(task.test), explained)
    parts = np.full((len(task.test), task.test.shape[1] + 1), np.nan)
    explainer = shap.TreeExplainer(forest)
    parts[some, :-1] = explainer.shap_values(task.test[some], check_additivity=False)
    parts[some, -1] = np.ravel(explainer.expected_value)[0]
    return forest.predict(task.test), parts, None


def thinned(count: int, most: int) -> np.ndarray:
    """A mask of at most `most` rows, spread evenly but in step with no grid."""
    return np.argsort(np.argsort(np.arange(count) * (5**0.5 - 1) / 2 % 1)) < most


def _run(
    design: Design, model: Callable[[_Task], _Output], cells: np.ndarray | None, per_task: int
) -> HeldOut:
    """Send each fold's held-out cells through a model, and put the results back in place."""
    tasks, places = [], []
    for (train, test), screen in zip(design.folds, design.screens, strict=True):
        X = screen.apply(design.X).to_numpy(np.float32)
        known = X[train], design.y[train], design.xy[train]
        test = test if cells is None else test[cells[test]]
        for start in range(0, len(test), per_task):
            rows = test[start : start + per_task]
            tasks.append(_Task(*known, X[rows], design.xy[rows]))
            places.append((rows, design.X.columns.get_indexer(screen.kept)))

    count, width = design.X.shape
    predicted, base = np.full((2, count), np.nan)
    shap, pairs, gap = np.full((count, width), np.nan), None, 0.0
    for (rows, kept), (values, parts, joint) in zip(
        places, parallel_map(model, tasks), strict=True
    ):
        predicted[rows] = values
        if parts is None:
            continue
        done = ~np.isnan(parts[:, -1])
        rows, parts = rows[done], parts[done]
        gap = max(gap, check_additivity(parts, values[done]))
        base[rows], shap[rows] = parts[:, -1], 0
        shap[np.ix_(rows, kept)] = parts[:, :-1]
        if joint is not None:
            gap = max(gap, check_additivity(joint, parts[:, :-1]))
            pairs = np.zeros((count, width, width), np.float32) if pairs is None else pairs
            pairs[np.ix_(rows, kept, kept)] = joint
    return HeldOut(
        predicted, base, pd.DataFrame(shap, design.X.index, design.X.columns), pairs, gap
    )


def check_bandwidth(folds: Sequence[Fold], bandwidth: int) -> None:
    """Refuse a kernel that needs more cells than a fold has."""
    if bandwidth > (fewest := min(len(fold.train) for fold in folds)):
        raise InputError(
            f"A bandwidth of {bandwidth} cells is more than the {fewest} training cells of the "
            f"smallest fold. Set the bandwidth to {fewest} or less, or use more cells."
        )


def local_xgboost(
    design: Design,
    settings: Settings,
    bandwidth: int = 120,
    *,
    shap: bool = True,
    pairs: bool = False,
    cells: np.ndarray | None = None,
) -> HeldOut:
    """One XGBoost for each cell, weighted by a bi-square kernel over its nearest training cells.

    `cells` is a mask of the cells to fit; by default all.
    """
    check_bandwidth(design.folds, bandwidth)
    return _run(design, partial(_local, settings, bandwidth, shap, pairs), cells, CELLS_PER_TASK)


def global_xgboost(design: Design, settings: Settings) -> HeldOut:
    """One XGBoost for each fold, with all training cells weighted alike."""
    return _run(design, partial(_global, settings), None, len(design.y))


def random_forest(design: Design, settings: Settings, explained: int = 100) -> HeldOut:
    """One forest for each fold. Its SHAP values are slow, so `explained` cells a fold get them."""
    return _run(design, partial(_forest, settings, explained), None, len(design.y))


def with_coordinates(design: Design) -> Design:
    """The same design, with easting and northing kept in every fold."""
    names = ["(easting)", "(northing)"]
    place = pd.DataFrame(design.xy - design.xy.min(axis=0), design.X.index, names)
    unused = pd.Series(0.0, names)  # coordinates have no gaps to fill
    screens = [Screen(pd.concat([one.medians, unused]), one.dropped) for one in design.screens]
    return Design(design.X.join(place), design.y, design.xy, design.folds, screens)
