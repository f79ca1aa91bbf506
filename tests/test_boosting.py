"""XGBoost on distinct rows, its SHAP values, folds and collinearity."""

import numpy as np
import pandas as pd
import pytest
import shap
from sklearn import metrics
from sklearn.model_selection import GridSearchCV
from statsmodels.stats.outliers_influence import variance_inflation_factor
from xgboost import XGBRegressor

from lib.models.explain import check_additivity, tree_shap
from lib.models.folds import group_folds, random_holdout, regression_scores
from lib.models.grouped import Grid, Sample, best_settings, fit, grid_search, tuning_split
from lib.models.screening import vif

SETTINGS = {"n_estimators": 40, "max_depth": 3, "learning_rate": 0.2, "reg_lambda": 5, "gamma": 0.5}


@pytest.fixture(scope="module")
def cells():
    rng = np.random.default_rng(0)
    pixels = pd.DataFrame(rng.normal(size=(80, 2)), columns=["a", "b"])
    pixels.loc[:3, "b"] = np.nan
    X = pixels.iloc[rng.integers(0, 80, 3000)].reset_index(drop=True)
    return X, np.minimum(X.a, 0) + 0.5 * X.b.fillna(2) + rng.normal(0, 0.5, 3000)


def test_distinct_rows_train_the_model_that_all_cells_do(cells):
    X, y = cells
    sample, train = Sample.of(X, y), ~random_holdout(len(y), 0.2, 0)
    ours, peer = (
        fit(sample, train, SETTINGS, 0),
        XGBRegressor(**SETTINGS, n_jobs=1).fit(X[train], y[train]),
    )
    assert len(sample.rows) == 80
    np.testing.assert_allclose(ours.predict(sample), peer.predict(X), atol=1e-4)
    np.testing.assert_allclose(
        ours.shap(sample), shap.TreeExplainer(peer).shap_values(X), atol=1e-4
    )


def test_subsampling_varies_fits_as_much_as_subsampling_cells(cells):
    X, y = cells
    sample, settings, every = Sample.of(X, y), SETTINGS | {"subsample": 0.5}, np.ones(len(y), bool)
    ours = np.array([fit(sample, every, settings, seed).predict(sample) for seed in range(25)])
    peers = (XGBRegressor(**settings, random_state=seed, n_jobs=1) for seed in range(25))
    theirs = np.array([peer.fit(X, y).predict(X) for peer in peers])
    assert ours.std(axis=0).mean() == pytest.approx(theirs.std(axis=0).mean(), rel=0.1)
    assert np.abs(ours.mean(axis=0) - theirs.mean(axis=0)).mean() < 0.015


def test_grid_search_equals_scikit_learn_and_ignores_the_test_set(cells):
    X, y = cells
    test, folds = tuning_split(len(y), 0.2, 5, 0)
    assert (np.sum([test, *folds], axis=0) == 1).all()
    grid = Grid([5, 20], [1, 3], [0.3], [1.0], [1.0], [1.0], [0.0])
    ours = grid_search(Sample.of(X, y.mask(test, 1e6)), folds, grid, 0)
    splits = [(np.flatnonzero(~test & ~fold), np.flatnonzero(fold)) for fold in folds]
    peer = GridSearchCV(XGBRegressor(n_jobs=1), grid._asdict(), cv=splits, scoring="r2").fit(X, y)
    np.testing.assert_allclose(
        ours.cv_r2, sorted(peer.cv_results_["mean_test_score"])[::-1], atol=1e-4
    )
    assert best_settings(ours) == peer.best_params_


def test_each_part_has_its_own_model(cells):
    X, y = cells
    zone = pd.Series(np.arange(len(y)) % 2)
    sample, first = Sample.of(X, y + 10 * zone, zone), (zone == 0).to_numpy()
    model = fit(sample, np.ones(len(y), bool), SETTINGS, 0)
    alone = XGBRegressor(**SETTINGS, n_jobs=1).fit(X[first], y[first])
    np.testing.assert_allclose(model.predict(sample)[first], alone.predict(X[first]), atol=1e-4)


def test_shap_of_a_product_worked_by_hand():
    X = pd.DataFrame([(0, 0), (0, 1), (1, 0), (1, 1)] * 25, columns=["a", "b"])
    tree = XGBRegressor(n_estimators=1, max_depth=2, learning_rate=1, reg_lambda=0)
    booster = tree.fit(X, 4 * X.a * X.b).get_booster()
    explained = tree_shap(booster, X, pairs=True)
    assert (explained.base, *explained.values.iloc[3]) == pytest.approx((1, 1.5, 1.5))
    np.testing.assert_allclose(explained.pairs[3], [[1, 0.5], [0.5, 1]], atol=1e-6)


def test_additivity_check_can_fail():
    with pytest.raises(ArithmeticError):
        check_additivity(np.array([[1.0, 2.0]]), np.array([3.001]))


def test_folds_cover_every_row_and_split_no_group():
    groups = np.random.default_rng(0).integers(0, 12, 200)
    folds = group_folds(groups, 5, 0)
    assert (np.sum(folds, axis=0) == 1).all()
    assert not any(set(groups[fold]) & set(groups[~fold]) for fold in folds)
    assert len(group_folds(groups % 3, 5, 0)) == 3


def test_scores_and_vif_equal_their_peers(cells):
    X, y = cells
    peers = metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error
    assert list(regression_scores(y, X.a).values()) == pytest.approx([f(y, X.a) for f in peers])
    table = X.assign(c=y).dropna()
    expected = [variance_inflation_factor(table.assign(one=1.0).to_numpy(), n) for n in range(3)]
    np.testing.assert_allclose(vif(table), expected)
    assert vif(table.assign(d=2 * table.a)).d > 1e6


def test_a_part_held_out_whole_has_no_model_to_score():
    X, parts = pd.DataFrame({"x": [1.0, 2, 3, 4]}), pd.Series(list("aabb"))
    test = np.array([True, True, True, False])
    assert list(test & Sample.of(X, X.x, parts).sharing_a_model(~test)) == [
        False,
        False,
        True,
        False,
    ]
