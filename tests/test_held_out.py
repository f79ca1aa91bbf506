"""Folds, screening and the local models."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shap
from scipy.spatial.distance import cdist
from statsmodels.stats.outliers_influence import variance_inflation_factor
from xgboost import Booster, XGBRegressor

from lib.errors import InputError
from lib.models import banded
from lib.models.banded import global_xgboost, local_xgboost, random_forest, thinned
from lib.models.folds import band_folds
from lib.models.screening import screen
from lib.project import JOBS_VARIABLE
from tests.chapters import defined_in

SETTINGS = {
    "n_estimators": 30, "max_depth": 2, "learning_rate": 0.2, "min_child_weight": 3,
    "reg_lambda": 5,
}  # fmt: skip
FOREST = {"n_estimators": 10, "min_samples_leaf": 3, "random_state": 1}


def lattice(side, step=1000.0):
    return 500_000 + step * np.indices((side, side)).reshape(2, -1).T


def designed(X, y, xy):
    return banded.screened_design(X, y, xy, band_folds(xy), 0.8, 10)


def city(side=15):
    rng = np.random.default_rng(0)
    xy = lattice(side) + rng.normal(0, 20, (side**2, 2))
    X = pd.DataFrame(rng.normal(size=(len(xy), 4)), columns=list("dcba"))
    X["copy"] = X["c"] * 2
    y = (30 + X["a"] * X["b"] + X["c"] + rng.normal(0, 0.1, len(X))).to_numpy()
    X.loc[::9, "d"] = np.nan
    return designed(X, y, xy)


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setenv(JOBS_VARIABLE, "1")


def test_bands_hold_out_each_cell_once_behind_the_buffer():
    """On a 1,000 m grid the next column is exactly 1,000 m away, so it is in the buffer."""
    folds = band_folds(xy := lattice(10))
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(100))
    assert [len(fold.train) for fold in folds] == [70, 60, 60, 60, 70]
    assert all(cdist(xy[train], xy[test]).min() == 2000 for train, test in folds)


def test_impossible_folds_and_bandwidths_are_refused():
    with pytest.raises(InputError, match="buffer of 5000 m leaves 0 training cells"):
        band_folds(lattice(10), buffer=5000)
    with pytest.raises(InputError, match="4 distinct eastings"):
        band_folds(lattice(4))
    design = city()
    fewest = min(len(fold.train) for fold in design.folds)
    local_xgboost(design, SETTINGS, fewest, cells=thinned(225, 1))
    with pytest.raises(InputError, match=f"more than the {fewest} training cells"):
        local_xgboost(design, SETTINGS, fewest + 1)


def test_screening_meets_both_limits_in_any_column_order():
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(300, 6)), columns=list("abcdef"))
    X["total"] = X[list("abcd")].sum(axis=1) + rng.normal(0, 0.1, 300)
    X = X.assign(twin=-X["e"], flat=3.0, empty=np.nan)
    found = screen(X)
    assert found.dropped == {
        "empty": "constant", "flat": "constant", "twin": "correlated with e", "total": "VIF",
    }  # fmt: skip
    kept = np.column_stack([found.apply(X), np.ones(300)])
    assert max(variance_inflation_factor(kept, column) for column in range(6)) < 10
    assert screen(X.iloc[::-1, ::-1]).dropped == found.dropped


def test_a_local_fit_equals_xgbregressor_and_the_shap_package():
    design = city()
    found = local_xgboost(design, SETTINGS, 60, pairs=True, cells=(some := thinned(225, 6)))
    assert np.isnan(found.predicted[~some]).all()
    for cell in np.flatnonzero(some):
        train = design.folds[design.band[cell]].train
        X = design.X[list("abcd")].fillna(design.X.iloc[train].median())
        distance = np.hypot(*(design.xy[train] - design.xy[cell]).T)
        inside = distance < (reach := np.sort(distance)[59])
        weights = (1 - (distance[inside] / reach) ** 2) ** 2
        model = XGBRegressor(**SETTINGS, n_jobs=1)
        model.fit(X.iloc[train[inside]], design.y[train[inside]], sample_weight=weights)
        explainer, row = shap.TreeExplainer(model), X.iloc[[cell]]
        assert found.predicted[cell] == pytest.approx(model.predict(row)[0], abs=1e-4)
        own = found.shap.iloc[cell]
        np.testing.assert_allclose(own[list("abcd")], explainer.shap_values(row)[0], atol=1e-4)
        assert own["copy"] == 0
        expected = explainer.shap_interaction_values(row)[0][::-1, ::-1]
        np.testing.assert_allclose(found.pairs[cell, :4, :4], expected, atol=1e-4)
        assert found.base[cell] + own.sum() == pytest.approx(found.predicted[cell], abs=1e-4)


@pytest.mark.parametrize(
    "model",
    [
        lambda design: local_xgboost(design, SETTINGS, 60, cells=thinned(225, 40)),
        lambda design: global_xgboost(design, SETTINGS),
        lambda design: global_xgboost(
            defined_in("12_heat_model").with_coordinates(design), SETTINGS
        ),
        lambda design: random_forest(design, FOREST, 5),
    ],
)
def test_held_out_responses_cannot_change_their_fold(model):
    design = city()
    train, test = design.folds[2]
    y = np.random.default_rng(5).normal(80, 9, 225)
    y[train] = design.y[train]
    changed = designed(design.X, y, design.xy)
    before, after = model(design), model(changed)
    assert changed.screens[2].medians.equals(design.screens[2].medians)
    np.testing.assert_array_equal(before.predicted[test], after.predicted[test])
    np.testing.assert_array_equal(before.shap.iloc[test], after.shap.iloc[test])
    assert np.nanmax(np.abs(before.predicted - after.predicted)) > 5  # other folds train on them


def test_held_out_predictors_cannot_change_their_folds_screening():
    design = city()
    X = design.X.copy()
    X.iloc[design.folds[0].test] = 1e3
    changed = designed(X, design.y, design.xy)
    assert changed.screens[0].medians.equals(design.screens[0].medians)
    assert changed.screens[4].kept != design.screens[4].kept


def test_a_contribution_that_does_not_add_up_stops_the_run(monkeypatch):
    honest = Booster.predict

    def off(booster, rows, **options):
        return honest(booster, rows, **options) + (2e-4 if "output_margin" in options else 0)

    monkeypatch.setattr(Booster, "predict", off)
    with pytest.raises(ArithmeticError):
        local_xgboost(city(), SETTINGS, 60, cells=thinned(225, 2))


def test_local_models_find_a_slope_that_changes_sign():
    design = city(20)
    north = design.xy[:, 1] > np.median(design.xy[:, 1])
    design = replace(design, y=np.where(north, 1, -1) * design.X["a"].to_numpy())
    some = thinned(400, 60)
    local = local_xgboost(design, SETTINGS, 60, cells=some).predicted
    overall = global_xgboost(design, SETTINGS).predicted
    assert np.std((local - design.y)[some]) < 0.8 * np.std((overall - design.y)[some])


def test_results_do_not_depend_on_the_number_of_cores(monkeypatch):
    design, some = city(), thinned(225, 20)
    alone = local_xgboost(design, SETTINGS, 60, cells=some)
    monkeypatch.setenv(JOBS_VARIABLE, "2")
    assert local_xgboost(design, SETTINGS, 60, cells=some).shap.equals(alone.shap)


def test_no_matrix_of_all_pairs_of_cells_is_made():
    tracemalloc.start()
    local_xgboost(city(120), SETTINGS, cells=thinned(120**2, 5))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 120**4 / 10  # a tenth of a byte for each pair


def test_the_additivity_check_is_as_sharp_for_large_responses():
    design = city()
    kelvin = replace(design, y=design.y + 273.15)
    assert global_xgboost(kelvin, SETTINGS | {"n_estimators": 600}).gap < 2e-5
