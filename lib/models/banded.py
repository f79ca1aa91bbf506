"""Predict and explain every cell with a model that has not seen its band."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from lib.errors import InputError
from lib.models.boosting import Settings, fit_booster, predict
from lib.models.explain import Explanation, tree_shap
from lib.models.folds import Fold
from lib.models.screening import Screen, screen
from lib.parallel import parallel_map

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


def screened_design(
    X: pd.DataFrame,
    y: ArrayLike,
    xy: np.ndarray,
    folds: Sequence[Fold],
    max_correlation: float,
    max_vif: float,
    keep: Collection[str] = (),
) -> Design:
    """A design in which each fold screens the predictors on its own training cells."""
    screens = [screen(X.iloc[fold.train], max_correlation, max_vif, keep) for fold in folds]
    return Design(X, np.asarray(y), xy, folds, screens)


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
    """What a worker gets: no held-out response is among it. Rows are indexed by their number."""

    train: pd.DataFrame
    y: np.ndarray
    train_xy: np.ndarray
    test: pd.DataFrame
    test_xy: np.ndarray


# A prediction for each of a task's cells, and explanations of some or all of them.
_Output = tuple[np.ndarray, list[Explanation]]


def bisquare(distances: np.ndarray) -> np.ndarray:
    """Weights that fall from 1 at no distance to 0 at the largest of each row."""
    return (1 - (distances / distances.max(axis=-1, keepdims=True)) ** 2) ** 2


def _local(settings: Settings, bandwidth: int, shap: bool, pairs: bool, task: _Task) -> _Output:
    distances, nearest = KDTree(task.train_xy).query(task.test_xy, bandwidth)
    samples = []
    for near, weights in zip(nearest, bisquare(distances), strict=True):
        # Cells tied at the kernel's edge have no weight, so it cannot matter which were found.
        used = np.argsort(near)
        used = used[weights[used] > 1e-12]
        if not len(used):
            raise InputError(
                f"A cell's {bandwidth} nearest are equally far. Raise `heat.bandwidth`."
            )
        samples.append((task.train.take(near[used]), task.y[near[used]], weights[used]))
    # Each step is taken for all the cells before the next, while its code is in the CPU's cache.
    boosters = [fit_booster(X, y, settings, weights) for X, y, weights in samples]
    rows = [task.test.iloc[cell : cell + 1] for cell in range(len(task.test))]
    if not (shap or pairs):
        return np.concatenate(list(map(predict, boosters, rows))), []
    explanations = list(map(partial(tree_shap, pairs=pairs), boosters, rows))
    return np.concatenate([each.predicted for each in explanations]), explanations


def _global(settings: Settings, task: _Task) -> _Output:
    explanation = tree_shap(fit_booster(task.train, task.y, settings), task.test)
    return explanation.predicted, [explanation]


def _forest(settings: Settings, explained: int, task: _Task) -> _Output:
    from sklearn.ensemble import RandomForestRegressor  # slow to import

    forest = RandomForestRegressor(**settings).fit(task.train, task.y)
    explanation = tree_shap(forest, task.test[thinned(len(task.test), explained)])
    return forest.predict(task.test), [explanation]


def thinned(count: int, most: int) -> np.ndarray:
    """A mask of at most `most` rows, spread evenly but in step with no grid."""
    return np.argsort(np.argsort(np.arange(count) * (5**0.5 - 1) / 2 % 1)) < most


def _tasks(design: Design, cells: np.ndarray | None, per_task: int) -> list[_Task]:
    """Each fold's held-out cells in batches, with that fold's training cells and predictors."""
    tasks = []
    for (train, test), screening in zip(design.folds, design.screens, strict=True):
        X = pd.DataFrame(screening.apply(design.X).to_numpy(np.float32), columns=screening.kept)
        training = X.iloc[train], design.y[train], design.xy[train]
        test = test if cells is None else test[cells[test]]
        for start in range(0, len(test), per_task):
            rows = test[start : start + per_task]
            tasks.append(_Task(*training, X.iloc[rows], design.xy[rows]))
    return tasks


def _run(
    design: Design, model: Callable[[_Task], _Output], cells: np.ndarray | None, per_task: int
) -> HeldOut:
    """Send each fold's held-out cells through a model, and put the results back in place."""
    tasks = _tasks(design, cells, per_task)
    count, width = design.X.shape
    predicted, base = np.full((2, count), np.nan)
    shap, pairs, gap = np.full((count, width), np.nan), None, 0.0
    for task, (values, explanations) in zip(tasks, parallel_map(model, tasks), strict=True):
        predicted[task.test.index] = values
        kept = design.X.columns.get_indexer(task.test.columns)
        for explanation in explanations:
            rows = explanation.values.index.to_numpy()
            base[rows], shap[rows] = explanation.base, 0
            shap[np.ix_(rows, kept)] = explanation.values.to_numpy()
            gap = max(gap, explanation.gap)
            if explanation.pairs is not None:
                pairs = np.zeros((count, width, width), np.float32) if pairs is None else pairs
                pairs[np.ix_(rows, kept, kept)] = explanation.pairs
    return HeldOut(
        predicted, base, pd.DataFrame(shap, design.X.index, design.X.columns), pairs, gap
    )


def check_bandwidth(folds: Sequence[Fold], bandwidth: int) -> None:
    """Refuse a kernel that needs more cells than a fold has."""
    fewest = min(len(fold.train) for fold in folds)
    if bandwidth > fewest:
        raise InputError(
            f"A bandwidth of {bandwidth} cells is more than the {fewest} training cells of the "
            f"smallest fold. Set `heat.bandwidth` and `heat.other_bandwidths` to {fewest} or less, "
            "or lower `heat.buffer`."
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
