from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu
from xgboost import XGBClassifier

from lib.errors import InputError
from lib.indicators.composite import top_classes_cut
from lib.models.classifiers import (
    MODELS,
    ModelSettings,
    classification_scores,
    fit_classifier,
    high_probability,
    stratified_holdout,
)
from lib.thresholds.rules.crossings import CrossingRule
from lib.thresholds.rules.turning_points import (
    hinge_fits,
    interaction_strengths,
    label_shap,
    turning_points,
)
from tests.chapters import defined_in

chapter = defined_in("34_risk_classifiers")
SMALL = ModelSettings(40, 4, 0.2, 20, 6, test_share=0.3, seed=0, balanced_classes=False)


def index_turning_points(X, index):
    shap = label_shap(X, index > top_classes_cut(index, 5, 2), SMALL)
    return turning_points(X, shap, CrossingRule(fraction=0.3))


def features(count=1500):
    return pd.DataFrame(np.random.default_rng(0).random((count, 3)), columns=list("abc"))


def test_the_split_keeps_each_class_share():
    label = np.arange(1000) < 100
    test = stratified_holdout(label, 0.3, 0)
    assert (test.sum(), label[test].sum()) == (300, 30)


@pytest.mark.parametrize(
    ("high", "words"), [(0, "has only"), (100, "has only"), (1, "almost only")]
)
def test_a_label_with_one_class_is_named(high, words):
    with pytest.raises(InputError, match=f"{words} one class: {high} of 100 cells"):
        stratified_holdout(np.arange(100) < high, 0.3, 0)


def test_scores_by_hand_and_by_rank_sum():
    label, probability = np.array([1, 1, 1, 0, 0], bool), np.array([0.9, 0.6, 0.2, 0.7, 0.1])
    auc = mannwhitneyu(probability[label], probability[~label]).statistic / 6
    expected = {"accuracy": 3 / 5, "f1": 2 / 3, "auc": auc}
    assert classification_scores(label, probability) == pytest.approx(expected)


@pytest.mark.parametrize("model", MODELS)
def test_each_model_finds_a_signal_and_none_in_noise(model):
    X, folds = features(), [np.arange(1500) % 2 == side for side in (0, 1)]
    assert chapter.fold_scores(model, X, X["a"] > 0.6, folds, SMALL)["auc"].min() > 0.98
    noise = np.random.default_rng(1).random(1500) > 0.5
    assert chapter.fold_scores(model, X, noise, folds, SMALL)["auc"].mean() == pytest.approx(
        0.5, abs=0.06
    )


@pytest.mark.parametrize("model", MODELS)
def test_balanced_classes_move_the_probability_of_a_rare_class_to_one_half(model):
    X = features(3000).round()  # eight kinds of cell, so that no model can learn the noise
    label = np.random.default_rng(1).random(3000) < 0.2
    for balanced, expected in [(False, 0.2), (True, 0.5)]:
        fitted = fit_classifier(model, X, label, replace(SMALL, balanced_classes=balanced))
        assert high_probability(fitted, X).mean() == pytest.approx(expected, abs=0.02)


def test_a_hinge_is_told_from_a_plateau_and_from_a_line():
    X = features()
    shap = pd.DataFrame({"a": X["a"].clip(lower=0.3), "b": X["b"].clip(upper=0.6), "c": X["c"]})
    found = hinge_fits(X, shap + 0.02 * np.random.default_rng(1).standard_normal(X.shape))
    assert found["location"].tolist() == pytest.approx([0.3, 0.6, np.nan], abs=0.02, nan_ok=True)
    assert found["flat_then_rising"].tolist() == [True, False, False]
    fall_then_spike = pd.DataFrame({"a": -X["a"] + 5 * (X["a"] - 0.9).clip(lower=0)})
    assert not hinge_fits(X[["a"]], fall_then_spike)["flat_then_rising"].item()


def test_the_boosted_classifier_is_xgboosts_own():
    X = features(400)
    label = X["a"] * X["b"] > 0.25
    model = fit_classifier("xgboost", X, label, replace(SMALL, boosting_depth=3))
    peer = XGBClassifier(n_estimators=40, max_depth=3, learning_rate=0.2, n_jobs=1).fit(X, label)
    assert high_probability(model, X) == pytest.approx(peer.predict_proba(X)[:, 1])


def test_a_fold_that_holds_every_high_cell_has_no_auc():
    X = features(100)
    scores = chapter.fold_scores("logistic", X, X["a"] > 0.8, [(X["a"] > 0.8).to_numpy()], SMALL)
    assert scores["accuracy"].tolist() == [0] and scores["auc"].isna().all()


def test_the_chain_finds_a_planted_step():
    X = features()
    index = (X["a"] > 0.7) + 0.1 * np.random.default_rng(1).standard_normal(len(X))
    assert index_turning_points(X, index)["a"] == pytest.approx(0.7, abs=0.05)


def test_the_chain_also_reports_a_turning_point_in_a_straight_line():
    X = features()
    assert index_turning_points(X, X["a"] + X["b"])["a"] == pytest.approx(0.5, abs=0.1)


def test_the_chain_and_the_shap_package_agree():
    import shap

    X = features(400)
    label = X["a"] * X["b"] > 0.25
    train = ~stratified_holdout(label, 0.3, SMALL.seed)
    explainer = shap.TreeExplainer(fit_classifier("xgboost", X[train], label[train], SMALL))
    assert label_shap(X, label, SMALL).to_numpy() == pytest.approx(explainer(X).values, abs=1e-5)
    strengths = interaction_strengths(explainer.shap_interaction_values(X), list(X))
    assert strengths["share"].idxmax() == "a × b"


def test_interaction_shares_follow_the_papers_arithmetic():
    pairs = np.array([[0, 0.0672, 0.0492], [0.0672, 0, 0.0259], [0.0492, 0.0259, 0]])
    table = interaction_strengths(np.array([pairs, -pairs]), list("abc"))
    assert table["share"].round(1).tolist() == [47.2, 34.6, 18.2]
