"""XGBoost regression for many cells that share few distinct rows of predictors.

Under squared error a tree sees only sums of gradients, so one row with the count and mean of its
cells trains the same model as the cells do, at a fraction of the cost.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import xgboost
from numpy.typing import ArrayLike

from lib.models.boosting import Settings, fit_boosters, predict
from lib.models.explain import tree_shap
from lib.models.folds import group_folds, random_holdout, regression_scores
from lib.parallel import parallel_map


class Grid(NamedTuple):
    """The values to try for each hyperparameter."""

    n_estimators: list[int]
    max_depth: list[int]
    learning_rate: list[float]
    subsample: list[float]
    colsample_bytree: list[float]
    reg_lambda: list[float]
    gamma: list[float]


@dataclass(frozen=True)
class Sample:
    """Cells by their distinct rows. Each `part`, such as a zone, gets a model of its own."""

    rows: pd.DataFrame
    part: np.ndarray
    row_of_cell: np.ndarray
    y: np.ndarray

    @classmethod
    def of(cls, X: pd.DataFrame, y: pd.Series, parts: pd.Series | None = None) -> "Sample":
        """From one row a cell. Missing predictors stay missing, for XGBoost to route."""
        part = np.zeros(len(X), int) if parts is None else pd.factorize(parts, sort=True)[0]
        row = X.groupby([part, *X.columns], dropna=False).ngroup().to_numpy()
        first = np.unique(row, return_index=True)[1]
        return cls(X.iloc[first].reset_index(drop=True), part[first], row, y.to_numpy(float))

    def sharing_a_model(self, cells: ArrayLike) -> np.ndarray:
        """A mask of all cells in the parts that some cells, by position or mask, belong to."""
        part = self.part[self.row_of_cell]
        return np.isin(part, part[np.asarray(cells)])


@dataclass(frozen=True)
class Model:
    """A booster for each part that had training cells, and the mean for any other."""

    boosters: dict[int, xgboost.Booster]
    mean: float

    def predict(self, sample: Sample, trees: int = 0) -> np.ndarray:
        """A value for every cell, from the first `trees` trees or from all."""
        values = np.full(len(sample.rows), self.mean)
        for part, booster in self.boosters.items():
            in_part = sample.part == part
            values[in_part] = predict(booster, sample.rows[in_part], trees)
        return values[sample.row_of_cell]

    def shap(self, sample: Sample) -> pd.DataFrame:
        """TreeSHAP values for every cell, from its own part's booster."""
        by_part = [
            tree_shap(booster, sample.rows[sample.part == part]).values
            for part, booster in self.boosters.items()
        ]
        return pd.concat(by_part).reindex(sample.row_of_cell).reset_index(drop=True)


def _subsamples(
    count: np.ndarray, mean: np.ndarray, variance: np.ndarray, subsample: float, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each round, each row's mean and count over a random `subsample` of the cells.

    XGBoost's own subsampling would keep or drop a whole row. Here each round draws how many of a
    row's cells are kept, and their sum with the mean and variance that sampling them would give.
    """
    rng = np.random.default_rng(seed)
    while True:
        kept = rng.binomial(count, subsample)
        spread = np.sqrt(variance * kept * (count - kept) / np.maximum(count - 1, 1))
        yield mean - spread * rng.standard_normal(len(count)) / np.maximum(kept, 1), kept


def fit(sample: Sample, train: np.ndarray, settings: Settings, seed: int) -> Model:
    """Train on the cells of a mask. `settings` has `XGBRegressor`'s names."""
    return _fit_each(sample, train, [settings], seed)[0]


def _fit_each(
    sample: Sample, train: np.ndarray, candidates: list[Settings], seed: int
) -> list[Model]:
    """The candidates have one `subsample`, and share its draws, which cost as much as a tree."""
    row, y, size = sample.row_of_cell[train], sample.y[train], len(sample.rows)
    count = np.bincount(row, minlength=size)
    mean = np.bincount(row, y, size) / np.maximum(count, 1)
    variance = np.bincount(row, (y - mean[row]) ** 2, size) / np.maximum(count, 1)
    subsample, boosters = candidates[0].get("subsample", 1), {}
    for part in np.unique(sample.part[count > 0]):
        rows = (sample.part == part) & (count > 0)
        start = np.average(mean[rows], weights=count[rows])
        each = [{**own, "seed": seed, "subsample": 1, "base_score": start} for own in candidates]
        draws = None
        if subsample < 1:
            draws = _subsamples(count[rows], mean[rows], variance[rows], subsample, seed)
        boosters[int(part)] = fit_boosters(sample.rows[rows], mean[rows], each, count[rows], draws)
    by_candidate = zip(*boosters.values(), strict=True)
    return [Model(dict(zip(boosters, own, strict=True)), y.mean()) for own in by_candidate]


def tuning_split(
    count: int, test_share: float, folds: int, seed: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Masks of a random test set, and of folds that share out the other cells."""
    test = random_holdout(count, test_share, seed)
    return test, [fold & ~test for fold in group_folds(np.arange(count), folds, seed + 1)]


def _validate(sample: Sample, used: np.ndarray, seed: int, task: tuple) -> pd.Series:
    """Some combinations' R² on one fold. A short model is the start of a long one."""
    test, combinations = task
    longest = combinations[combinations.n_estimators == combinations.n_estimators.max()]
    models = _fit_each(sample, used & ~test, longest.to_dict("records"), seed)
    scores = [
        regression_scores(sample.y[test], model.predict(sample, trees)[test])["r2"]
        for model in models
        for trees in combinations.n_estimators.unique()
    ]
    return pd.Series(scores, combinations.index)


def grid_search(sample: Sample, folds: list[np.ndarray], grid: Grid, seed: int) -> pd.DataFrame:
    """Every combination in the grid with its `cv_r2`, best first. Cells in no fold are not used."""
    sizes, *others = (dict.fromkeys(values) for values in grid)
    rows = [(trees, *rest) for rest in product(*others) for trees in sizes]
    search = pd.DataFrame(rows, columns=grid._fields)
    tasks = product(folds, (alike for _, alike in search.groupby("subsample")))
    scores = parallel_map(partial(_validate, sample, np.any(folds, axis=0), seed), tasks)
    search["cv_r2"] = pd.concat(scores).groupby(level=0).mean(skipna=False)
    return search.sort_values("cv_r2", ascending=False, kind="stable", ignore_index=True)


def best_settings(search: pd.DataFrame) -> Settings:
    """The hyperparameters in the first row of a `grid_search`."""
    return search.drop(columns="cv_r2").to_dict("records")[0]
