"""The papers' claims, tried on data in which no predictor has any effect.

Each function gives the facts that a study's claims read, from one such data set.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from lib.audit.claims import CLAIMS, SEASONS
from lib.audit.obtained import Inconclusive, NotTested
from lib.audit.pipelines import heat, phenology, risk
from lib.audit.planted import YEARS, heat_city, phenology_cities, risk_region
from lib.audit.planting import correlated_noise, plant
from lib.models import grouped
from lib.models.banded import global_xgboost
from lib.models.classifiers import (
    MODELS,
    ModelSettings,
    classification_scores,
    fit_classifier,
    high_probability,
    stratified_holdout,
)
from lib.models.explain import tree_shap
from lib.models.folds import regression_scores
from lib.parameters import defaults_of
from lib.thresholds import MixedModel, verdict_table
from lib.thresholds.rules.crossings import bootstrap_summary
from lib.thresholds.rules.segmented import segmented_fit
from lib.thresholds.rules.turning_points import interaction_strengths
from lib.trends import mann_kendall

HEAT_SIDE = 15  # cells; a model for each cell in four seasons is slow
HEAT_PLOTS = 3  # leading predictors of each season
WARMED = 2  # SD of warming above 0, so that nearly every cell has warmed
RESAMPLES = 100  # enough for a median
RUNS = {"heat": 12, "phenology": 25, "risk": 50}
Facts = dict[str, Any]


def _thresholds(tests: dict, rule: dict) -> pd.DataFrame:
    table = verdict_table(tests, rule=pd.DataFrame(rule.values(), pd.MultiIndex.from_tuples(rule)))
    return table.reset_index().assign(slope=0.0)


def heat_facts(rng: np.random.Generator) -> Facts:
    """Four seasons of noise. One predictor stands for NDVI, and three for composition."""
    city = plant(heat_city(rng, HEAT_SIDE), [], rng)
    X = city.X.rename(columns={"x0": "NDVI"})
    r2, shap, tests, rule = {}, {}, {}, {}
    for season in SEASONS:
        data = replace(city, X=X, y=correlated_noise(HEAT_SIDE, rng))
        local = heat.local_models(data)
        overall = global_xgboost(heat.heat_design(data), heat.model_settings())
        fits = {"gw_xgboost": local, "xgboost": overall}
        r2[season] = {
            key: regression_scores(data.y, fit.predicted)["r2"] for key, fit in fits.items()
        }
        shap[season] = local.shap
        model = MixedModel(X, data.y, data.xy, measured="all")
        for name in local.shap.abs().mean().nlargest(HEAT_PLOTS).index:
            fit = segmented_fit(X[name], local.shap[name], heat.break_search())
            rule[season, name] = {"paper_rule": fit.location, "delta_bic": fit.delta_bic}
            curve = model.curve(name)
            assert curve.local
            tests[season, name], rule[season, name]["p_varies"] = curve.test, curve.local.p_value
    scores = pd.DataFrame(r2).T
    sizes = {season: values.abs().mean() for season, values in shap.items()}
    return {
        "thresholds": _thresholds(tests, rule),
        "r2": scores.to_dict(),
        "mean_scores": scores.mean().to_frame("r2").to_dict("index"),
        "leading_predictors": {season: [size.idxmax()] for season, size in sizes.items()},
        "category_shares": {
            season: {"Landscape composition": size.iloc[-3:].sum() / size.sum()}
            for season, size in sizes.items()
        },
        "shap_sign": {season: {"NDVI": X["NDVI"].cov(shap[season]["NDVI"])} for season in shap},
    }


def phenology_facts(rng: np.random.Generator) -> Facts:
    """Three warming cities whose trends owe nothing to climate. The model is not tuned."""
    data, defaults = plant(phenology_cities(rng), [], rng), defaults_of("phenology")
    X = data.X.assign(tem_slope=data.X["tem_slope"] + WARMED)
    extended = X.assign(vpd_slope=phenology_cities(rng).X["tem_slope"])
    slopes, kept = mann_kendall(data.y, YEARS, measured="all")["slope"], phenology.modelled(data)
    settings = {name: getattr(defaults, name)[0] for name in grouped.Grid._fields}

    def shap_of(predictors: pd.DataFrame) -> pd.DataFrame:
        sample = grouped.Sample.of(predictors[kept], slopes[kept])
        model = grouped.fit(sample, np.ones(kept.sum(), bool), settings, data.seed)
        return model.shap(sample).set_axis(X.index[kept])

    shaps, screen = (shap_of(X), shap_of(extended)), phenology.crossing_rule()
    tests, rule, both_ways = {}, {}, 0
    cities = np.split(X.index.to_numpy(), len(X) // data.examined.sum())
    for city, cells in enumerate(cities):
        used = cells[kept[cells]]
        both_ways += slopes[used].min() < 0 < slopes[used].max()
        main, other = (phenology.city_plots(X.loc[used], shap.loc[used]) for shap in shaps)
        fit = MixedModel(X.loc[cells], slopes[cells], data.xy[cells], measured="all")
        for name, plot in main.items():
            first, second, *_ = *plot.thresholds(screen), np.nan, np.nan
            median = bootstrap_summary(plot.bootstrap(screen, RESAMPLES, data.seed))["median"]
            moves = np.abs(np.array([other[name].threshold(screen), median]) - first)
            rule[city, name] = {"paper_rule": first, "second_threshold": second}
            rule[city, name] |= dict(
                zip(["extended", "resampled"], moves / X[name][used].std(), strict=True)
            )
            tests[city, name] = fit.test(name)
    table = _thresholds(tests, rule)
    return {
        "thresholds": table,
        "cities": len(cities),
        "cities_with_both_directions": both_ways,
        "extended_shift_sd": table["extended"].median(),
        "bootstrap_median_shift_sd": table["resampled"].median(),
    }


def risk_facts(rng: np.random.Generator) -> Facts:
    """A hazard, known in every cell, that owes nothing to land use."""
    data, settings = plant(risk_region(rng), [], rng), ModelSettings.of(defaults_of("risk"))
    X, labels = risk.scaled_and_labelled(data)
    high = labels["hazard"]
    test = stratified_holdout(high, settings.test_share, settings.seed)
    models = {model: fit_classifier(model, X[~test], high[~test], settings) for model in MODELS}
    scores = {
        name: classification_scores(high[test], high_probability(model, X[test]))
        for name, model in models.items()
    }
    shap = tree_shap(models["xgboost"], X[test], pairs=True)
    assert shap.pairs is not None
    fit = MixedModel(data.X, data.y, data.xy, measured="all")
    tests = {("hazard", name): fit.test(name) for name in X}
    by_label = {
        "scores": pd.DataFrame(scores).add_prefix("test_", axis="index").to_dict(),
        "importance": shap.values.abs().mean().to_dict(),
        "shap_slope_sign": np.sign(shap.values.corrwith(X[test])).to_dict(),
        "interaction_share": interaction_strengths(shap.pairs, list(X))["share"].to_dict(),
    }
    return {name: {"hazard": value} for name, value in by_label.items()} | {
        "thresholds": _thresholds(tests, {key: {"paper_rule": np.nan} for key in tests}),
        "varied_shares": list(X),
    }


FACTS: dict[str, Callable[[np.random.Generator], Any]] = {
    "heat": heat_facts,
    "phenology": phenology_facts,
    "risk": risk_facts,
}


def one_run(study: str, seed: int, run: int) -> pd.DataFrame:
    """Whether each of a study's claims about an effect `holds` in one data set without any."""
    facts = FACTS[study](np.random.default_rng([seed, crc32(f"{study}, no effect".encode()), run]))
    rows = []
    for claim in CLAIMS:
        if claim.study == study and not claim.descriptive:
            try:
                holds = bool(claim.check(facts)[1])
            except (NotTested, Inconclusive):
                holds = False
            rows.append({"study": study, "run": run, "claim": claim.words, "holds": holds})
    return pd.DataFrame(rows)
