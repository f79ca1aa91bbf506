"""The one XGBoost fit and the one SHAP, against XGBoost's wrappers and the shap package."""

import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
import shap
from sklearn import ensemble, tree
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from xgboost import DMatrix, XGBClassifier, XGBRegressor

from lib.errors import InputError
from lib.models.boosting import fit_booster, predict
from lib.models.explain import refuse_other_scale, tree_shap

SETTINGS = {"n_estimators": 12, "max_depth": 3, "learning_rate": 0.3}
LIGHT = {"n_jobs": 1, "verbose": -1}

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(200, 3)), columns=["tree cover", "b", "c"])
y = 30 + 3 * X["tree cover"] + X["b"] * X["c"] + rng.normal(0, 0.1, 200)
ROTATED = ["c", "tree cover", "b"]  # not its own inverse, unlike a reversal

MODELS = {
    "XGBRegressor": lambda X: XGBRegressor(**SETTINGS, n_jobs=1).fit(X, y),
    "XGBClassifier": lambda X: XGBClassifier(**SETTINGS, n_jobs=1).fit(X, y > 31),
    "Booster": lambda X: XGBRegressor(**SETTINGS, n_jobs=1).fit(X, y).get_booster(),
    "LGBMRegressor": lambda X: lightgbm.LGBMRegressor(**SETTINGS, **LIGHT).fit(X, y),
    "LightGBM booster": lambda X: lightgbm.train(LIGHT, lightgbm.Dataset(X, y), 12),
    "forest": lambda X: ensemble.RandomForestRegressor(5, max_depth=4, random_state=0).fit(X, y),
    "boosted": lambda X: ensemble.GradientBoostingRegressor(**SETTINGS).fit(X, y),
    "histogram": lambda X: ensemble.HistGradientBoostingRegressor(max_iter=12).fit(X, y),
    "tree": lambda X: tree.DecisionTreeRegressor(max_depth=4).fit(X, y),
}


@pytest.mark.parametrize("kind", MODELS)
def test_values_equal_the_shap_packages_in_any_column_order(kind):
    model = MODELS[kind](X)
    peer, ours = shap.TreeExplainer(model), tree_shap(model, X[ROTATED], pairs=True)
    assert list(ours.values) == ROTATED
    np.testing.assert_allclose(ours.values[X.columns], peer.shap_values(X), atol=1e-4)
    assert ours.base == pytest.approx(np.ravel(peer.expected_value)[0], abs=1e-4)
    order = X.columns.get_indexer(ROTATED)
    expected = peer.shap_interaction_values(X)[:, order][:, :, order]
    np.testing.assert_allclose(ours.pairs, expected, atol=1e-4)
    assert ours.values.abs().mean().idxmax() == "tree cover"


@pytest.mark.parametrize("kind", MODELS)
def test_a_missing_or_unknown_column_is_named(kind):
    model = MODELS[kind](X)
    with pytest.raises(InputError, match="b and c, but the table has tree cover and b"):
        tree_shap(model, X.drop(columns="c"))
    with pytest.raises(InputError, match="the table has tree cover, b and d"):
        tree_shap(model, X.rename(columns={"c": "d"}))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # LightGBM invents some
@pytest.mark.parametrize("kind", MODELS)
def test_a_model_without_names_is_matched_by_position(kind):
    model = MODELS[kind](X.to_numpy())
    expected = shap.TreeExplainer(model).shap_values(X.to_numpy())
    np.testing.assert_allclose(tree_shap(model, X).values, expected, atol=1e-4)
    with pytest.raises(InputError, match="3 columns, but the table has 2"):
        tree_shap(model, X.drop(columns="c"))


@pytest.mark.parametrize("names", [["a[1] < b", "绿地, %", 'say "c"'], [2, 0, 1]])
def test_names_that_xgboost_refuses_are_fitted_stored_and_explained(names):
    named, peer = X.set_axis(names, axis=1), MODELS["XGBRegressor"](X)
    booster = pickle.loads(pickle.dumps(fit_booster(named, y, SETTINGS)))
    rotated = named.iloc[:, [2, 0, 1]]
    np.testing.assert_allclose(predict(booster, rotated), peer.predict(X), atol=1e-5)
    expected = shap.TreeExplainer(peer).shap_values(X)
    np.testing.assert_allclose(tree_shap(booster, rotated).values[names], expected, atol=1e-4)


def test_a_weighted_classifier_with_gaps_equals_xgbclassifier():
    gaps, weights = X.mask(X > 1.5), np.linspace(0.1, 2, len(X))
    booster = fit_booster(gaps, y > 31, SETTINGS | {"objective": "binary:logistic"}, weights)
    peer = XGBClassifier(**SETTINGS, n_jobs=1).fit(gaps, y > 31, sample_weight=weights)
    np.testing.assert_allclose(predict(booster, gaps), peer.predict_proba(gaps)[:, 1], atol=1e-6)
    early = peer.predict_proba(gaps, iteration_range=(0, 4))[:, 1]
    np.testing.assert_allclose(predict(booster, gaps, trees=4), early, atol=1e-6)
    log_odds = peer.predict(gaps, output_margin=True)
    np.testing.assert_allclose(tree_shap(booster, gaps).predicted, log_odds, atol=1e-5)


def test_a_wrapper_is_explained_as_it_predicts():
    """Its early stopping, its code for gaps and its categories all count."""
    coded = X.mask(X > 1, -999).assign(kind=pd.Categorical(np.where(y > 30, "hot", "cool")))
    model = XGBRegressor(early_stopping_rounds=5, missing=-999, enable_categorical=True, n_jobs=1)
    model.fit(coded[:100], y[:100], eval_set=[(coded[100:], y[100:])], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    np.testing.assert_allclose(tree_shap(model, coded).predicted, model.predict(coded), atol=1e-4)


@pytest.mark.parametrize(
    "settings",
    [
        {"max_depth": 1},
        {"max_depth": 9, "min_child_weight": 0},
        {"gamma": 1e9},  # no splits
        {"tree_method": "exact", "gamma": 2, "max_depth": 6},  # pruned
        {"grow_policy": "lossguide", "max_leaves": 12, "max_depth": 0},
        {"num_parallel_tree": 3, "subsample": 0.6},
        {"booster": "dart", "rate_drop": 0.3},
        {"objective": "count:poisson"},
        {"objective": "reg:absoluteerror"},
    ],
    ids=str,
)
def test_every_kind_of_tree_gets_xgboosts_own_values(settings):
    """Whole percents lie exactly on splits, and gaps go either way."""
    rng = np.random.default_rng(1)
    shares = pd.DataFrame(rng.beta(0.3, 2, (300, 6)).round(2)).add_prefix("x")
    response = 9 * shares.x0 * shares.x1 + shares.sum(axis=1) + rng.random(300)
    shares = shares.mask(rng.random(shares.shape) < 0.1)
    model = XGBRegressor(**SETTINGS | settings, n_jobs=1)
    booster = model.fit(shares, response, sample_weight=rng.random(300)).get_booster()
    ours = tree_shap(model, shares, pairs=True)
    values = booster.predict(DMatrix(shares), pred_contribs=True)
    np.testing.assert_allclose(ours.values, values[:, :-1], atol=1e-5)
    assert ours.base == pytest.approx(values[0, -1], abs=1e-5)
    pairs = booster.predict(DMatrix(shares), pred_interactions=True)
    np.testing.assert_allclose(ours.pairs, pairs[:, :-1, :-1], atol=1e-5)


def test_splits_on_categories_are_followed_though_the_booster_has_lost_their_types():
    codes = X.assign(b=np.arange(len(X)) % 5).to_numpy()
    model = XGBRegressor(**SETTINGS, feature_types=list("qcq"), enable_categorical=True, n_jobs=1)
    booster = model.fit(codes, y + 3 * (codes[:, 1] % 2)).get_booster()
    booster.feature_types = None
    expected = booster.predict(DMatrix(codes), pred_contribs=True)[:, :-1]
    np.testing.assert_allclose(tree_shap(booster, pd.DataFrame(codes)).values, expected, atol=1e-5)


def test_models_with_several_outputs_are_refused():
    with pytest.raises(InputError, match="two classes"):
        tree_shap(XGBClassifier(**SETTINGS, n_jobs=1).fit(X, np.digitize(y, [29, 31])), X)
    with pytest.raises(InputError, match="only XGBoost's"):
        tree_shap(ensemble.RandomForestClassifier(2).fit(X, y > 31), X)


def forest():
    return ensemble.RandomForestRegressor(8, max_depth=5, random_state=0)


@pytest.mark.parametrize(
    "scaler", [MinMaxScaler(), StandardScaler().set_output(transform="pandas")]
)
def test_a_scaled_and_tuned_model_is_explained_as_the_bare_one(scaler):
    """Scaling a column does not change a tree."""
    bare = tree_shap(forest().fit(X, y), X[ROTATED], pairs=True)
    pipeline = make_pipeline(scaler, forest())
    for model in (pipeline, GridSearchCV(pipeline, {}, cv=2), GridSearchCV(forest(), {}, cv=2)):
        refuse_other_scale(model.fit(X, y), X)
        wrapped = tree_shap(model, X[ROTATED], pairs=True)
        np.testing.assert_allclose(wrapped.values, bare.values, atol=0.05)
        np.testing.assert_allclose(wrapped.pairs, bare.pairs, atol=0.05)
        np.testing.assert_allclose(wrapped.predicted, model.predict(X))


@pytest.mark.parametrize("last", [ensemble.HistGradientBoostingRegressor(), XGBRegressor(n_jobs=1)])
def test_categories_are_credited_to_their_own_column_as_the_advice_says(last):
    use = pd.Categorical(np.resize(["homes", "industry", "park", "rail"], len(X)))
    wider, warmer = X.assign(use=use), y + 4 * (use == "industry")
    with pytest.raises(InputError, match="OneHotEncoder"):
        tree_shap(ensemble.HistGradientBoostingRegressor(max_iter=3).fit(wider, warmer), wider)
    sparse = float(isinstance(last, XGBRegressor))
    encoder = make_column_transformer(
        (OneHotEncoder(), ["use"]), remainder="passthrough", sparse_threshold=sparse
    )
    model = make_pipeline(encoder, last).fit(wider, warmer)
    explained = tree_shap(model, wider)
    total = explained.base + explained.values.sum(axis=1)
    np.testing.assert_allclose(total, model.predict(wider), atol=1e-3)
    by_use = explained.values.use.groupby(use).mean()
    assert by_use["industry"] - by_use["park"] == pytest.approx(4, abs=0.5)


def test_what_cannot_be_explained_gets_a_remedy():
    for model, remedy in [
        (make_pipeline(PCA(), forest()).fit(X, y), "without that step"),
        (make_pipeline(StandardScaler(), LinearRegression()).fit(X, y), "Pass a fitted tree model"),
        (forest(), "not fitted"),
    ]:
        with pytest.raises(InputError, match=remedy):
            tree_shap(model, X)


@pytest.mark.parametrize("scaler", [MinMaxScaler(), StandardScaler()])
def test_a_pipelines_last_step_is_told_from_a_model_without_names(scaler):
    fractions = 0.6 * X.rank(pct=True)
    with pytest.raises(InputError, match="pass the whole pipeline"):
        refuse_other_scale(make_pipeline(scaler, forest()).fit(fractions, y)[-1], fractions)
    for fit in MODELS.values():
        refuse_other_scale(fit(X.to_numpy()), X[:40])
