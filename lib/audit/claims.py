"""The papers' qualitative claims, each with the criterion by which other data can fail it.

A check returns what was obtained, in words, and whether the claim holds. It raises `NotTested`
where the data lack what the claim is about, and `Inconclusive` where the test is too weak.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from scipy.stats import false_discovery_control

from lib.audit.obtained import Inconclusive, NotTested, Obtained, examined, look_up
from lib.project import DATA
from lib.prose import MODEL_NAMES, listing, number, verdict
from lib.thresholds.verdicts import BENT, LEVEL, SHARP

Outcome = tuple[str, bool]
SEASONS = ["summer", "autumn", "winter", "spring"]
NO_CURVE = ["too few trends", "too few values"]  # the notes of a plot that has no SHAP curve
_NAMES = MODEL_NAMES | {"BuiltPct": "built-up", "GreenPct": "green", "WaterPct": "water"}


class Claim(NamedTuple):
    """A `descriptive` claim states no effect of a predictor, so "no effect" is no test of it."""

    study: str
    section: str
    words: str
    criterion: str
    check: Callable[[Obtained], Outcome]
    descriptive: bool = False


def read_numbers() -> pd.DataFrame:
    """The papers' numbers. They stay text, because their last digit matters."""
    return pd.read_csv(DATA / "published" / "numbers.csv", dtype=str, keep_default_na=False)


def _number(
    path: str, holds: Callable[[float], bool], obtained: Obtained, unit: str = ""
) -> Outcome:
    if pd.isna(value := look_up(obtained, path)):
        raise NotTested("These data leave it undefined.")
    return number(value) + unit, bool(holds(value))


def _each(path: str, holds: Callable[[float], bool], obtained: Obtained) -> Outcome:
    values = _defined(look_up(obtained, path))
    return _in_words(values), all(map(holds, values.values()))


def _leads(name: str, values: Mapping[str, float]) -> Outcome:
    if pd.isna(values[name]):
        raise NotTested(f"These data leave {name} undefined.")
    ranked = dict(sorted(_defined(values).items(), key=lambda item: -item[1]))
    return _in_words(ranked), all(ranked[name] > ranked[rival] for rival in ranked if rival != name)


def _most(happened: pd.Series, what: str) -> Outcome:
    if happened.empty:
        raise NotTested(f"These data have no {what}.")
    return f"{happened.sum()} of {len(happened)} {what}", bool(happened.mean() > 0.5)


def _defined(values: Mapping[str, float]) -> dict[str, float]:
    defined = {name: value for name, value in values.items() if pd.notna(value)}
    if not defined:
        raise NotTested("These data leave every value undefined.")
    return defined


def _in_words(values: Mapping[str, float]) -> str:
    return "; ".join(f"{_named(key)} {number(value)}" for key, value in values.items())


def _named(code: str) -> str:
    return " × ".join(_NAMES.get(part, part) for part in code.split(" × "))


def _by_season(values: Mapping[str, Any]) -> dict[str, Any]:
    if any(season not in values for season in SEASONS):
        raise NotTested("These data do not have all four seasons.")
    return {season: values[season] for season in SEASONS}


def _by_test(table: pd.DataFrame, verdicts: list[str], needed: int, words: str) -> Outcome:
    """Whether enough plots have one of these verdicts.

    The claim fails only if the other plots are shown to be straight: the test saw no bend where it
    would have noticed the slope turning flat.
    """
    if (table["verdict"].isin(verdicts)).sum() >= needed:
        return words, True
    straight = (table["verdict"] == "no evidence") & (table["detectable"] <= table["slope"].abs())
    if (~straight).sum() >= needed:
        raise Inconclusive(words)
    return words, False


def _bends_in_words(table: pd.DataFrame) -> str:
    words = f"a bend in {table['verdict'].isin(BENT).sum()} of {len(table)} plots"
    untested = (table["verdict"] == "too few").sum()
    return f"{words} ({untested} with too few data to test)" if untested else words


def _require_all_shares(obtained: Obtained) -> None:
    if len(obtained["varied_shares"]) < 3:
        raise NotTested("Some land-use share never varies.")


def _local_beats_global(obtained: Obtained) -> Outcome:
    r2 = {model: obtained["mean_scores"][model]["r2"] for model in ("gw_xgboost", "xgboost")}
    return _leads("gw_xgboost", r2)


def _winter_is_best(obtained: Obtained) -> Outcome:
    return _leads("winter", _by_season(obtained["r2"]["gw_xgboost"]))


def _leaders_change(obtained: Obtained) -> Outcome:
    leaders = [ranked[0] for ranked in _by_season(obtained["leading_predictors"]).values()]
    return listing(leaders), len(set(leaders)) > 1


def _composition_peaks_in_winter(obtained: Obtained) -> Outcome:
    shares = _by_season(obtained["category_shares"])
    composition = {season: examined(shares[season], "Landscape composition") for season in shares}
    return _leads("winter", composition)


def _greener_is_cooler(obtained: Obtained) -> Outcome:
    falls = [examined(signs, "NDVI") < 0 for signs in obtained["shap_sign"].values()]
    return _most(pd.Series(falls), "responses")


def _both_forms(obtained: Obtained) -> Outcome:
    segmented = obtained["thresholds"]["delta_bic"].dropna() > 0
    if len(segmented) < 2:
        raise NotTested("Two forms take two plots.")
    return f"ΔBIC > 0 in {segmented.sum()} of {len(segmented)} plots", 0 < segmented.mean() < 1


def _several_bend(obtained: Obtained) -> Outcome:
    if len(table := obtained["thresholds"]) < 2:
        raise NotTested("Two bends take two plots.")
    return _by_test(table, BENT, 2, _bends_in_words(table))


def _slopes_vary(obtained: Obtained) -> Outcome:
    """The test can show that slopes differ, but never that they are the same."""
    p_values = obtained["thresholds"]["p_varies"].dropna()
    if p_values.empty:
        raise NotTested("No slope could be tested for it.")
    varying = (false_discovery_control(p_values) <= LEVEL).sum()
    words = f"{varying} of {len(p_values)} slopes"
    if not varying:
        raise Inconclusive(words)
    return words, True


def _directions_coexist(obtained: Obtained) -> Outcome:
    both, cities = obtained["cities_with_both_directions"], obtained["cities"]
    return f"{both} of {cities} cities", both > cities / 2


def _later_northward(obtained: Obtained) -> Outcome:
    if obtained["cities"] < 5:
        raise NotTested("The criterion takes five cities.")
    return _number("sos_latitude_correlation", lambda r: r >= 0.5, obtained)


def _warming_thresholds_positive(obtained: Obtained) -> Outcome:
    places = obtained["thresholds"].set_index("feature").loc[["tem_slope"], "paper_rule"]
    return _most(places.dropna() > 0, "thresholds")


def _one_threshold_each(obtained: Obtained) -> Outcome:
    table = obtained["thresholds"]
    table = table[~table.filter(["paper_rule_note"]).isin(NO_CURVE).any(axis=1)]
    single = table["paper_rule"].notna() & table["second_threshold"].isna()
    return _most(single, "plots with a curve")


def _generally_piecewise(obtained: Obtained) -> Outcome:
    table = obtained["thresholds"]
    return _by_test(table, BENT, len(table) // 2 + 1, _bends_in_words(table))


def _xgboost_is_best(obtained: Obtained) -> Outcome:
    scores = obtained["scores"]["hazard"]
    accuracy = {model: scores[model]["test_accuracy"] for model in scores}
    words, holds = _leads("xgboost", accuracy)
    rival = max(value for model, value in accuracy.items() if model != "xgboost")
    if abs(accuracy["xgboost"] - rival) < 0.01:
        words += " (a near tie)"
    return words, holds


def _each_raises_the_risk(obtained: Obtained) -> Outcome:
    _require_all_shares(obtained)
    changes = {"BuiltPct": "more building", "GreenPct": "less green", "WaterPct": "less water"}
    signs = {name: obtained["shap_slope_sign"]["hazard"][name] for name in changes}
    effects = {1: "higher", 0: "the same", -1: "lower"}
    words = "; ".join(f"{changes[name]}: {effects[int(sign)]} SHAP" for name, sign in signs.items())
    return words, min(signs.values()) > 0


def _leads_among_shares(name: str, path: str, obtained: Obtained) -> Outcome:
    _require_all_shares(obtained)  # one that never varies is no rival
    return _leads(name, look_up(obtained, path))


def _all_three_break(obtained: Obtained) -> Outcome:
    _require_all_shares(obtained)
    table = obtained["thresholds"].set_index("group").loc[["hazard"]]
    words = "; ".join(
        f"{_named(row.feature)}: {verdict(row.verdict)}" for row in table.itertuples()
    )
    return _by_test(table, SHARP, len(table), words)


# fmt: off
CLAIMS = [
    Claim("heat", "3.2", "Effects vary from place to place",
          "the calibrated test finds a slope that differs over the map", _slopes_vary),
    Claim("heat", "3.1", "GW-XGBoost predicts held-out bands better than global XGBoost",
          "its mean R² is higher", _local_beats_global),
    Claim("heat", "3.1", "The core is warmer than the fringe", "above 0 °C for every response",
          partial(_each, "core_minus_fringe", lambda gap: gap > 0), descriptive=True),
    Claim("heat", "3.2", "GW-XGBoost has skill in held-out bands", "R² above 0 for every response",
          partial(_each, "r2/gw_xgboost", lambda r2: r2 > 0)),
    Claim("heat", "3.2", "Winter is predicted best", "highest R² of four seasons", _winter_is_best),
    Claim("heat", "3.2", "The leading predictor changes with the season",
          "at least two leaders in four seasons", _leaders_change),
    Claim("heat", "3.2", "Landscape composition contributes most in winter",
          "highest share of four seasons", _composition_peaks_in_winter),
    Claim("heat", "3.3", "Greener cells are cooler (shown for autumn)",
          "SHAP falls with NDVI for most responses", _greener_is_cooler),
    Claim("heat", "3.3", "Some dependences are segmented and others linear",
          "ΔBIC takes both signs", _both_forms),
    Claim("heat", "4.2", "Several relationships are nonlinear",
          "the calibrated test finds at least two bends", _several_bend),
    Claim("phenology", "3.1", "Spring comes later further north",
          "r with latitude at least 0.5, over five cities or more", _later_northward,
          descriptive=True),
    Claim("phenology", "Abstract", "Spring advances on average",
          "mean city trend below 0 days a year",
          partial(_number, "mean_city_trend", lambda trend: trend < 0, unit=" days a year"),
          descriptive=True),
    Claim("phenology", "Abstract", "Advancing cells outnumber delaying ones", "above 50%",
          partial(_number, "advancing_percent", lambda percent: percent > 50, unit="%"),
          descriptive=True),
    Claim("phenology", "3.3", "Advance and delay coexist within most cities", "more than half",
          _directions_coexist),
    Claim("phenology", "2.3.3", "The two predictors are not severely collinear", "VIF below 5",
          partial(_number, "vif", lambda vif: vif < 5), descriptive=True),
    Claim("phenology", "3.4", "Most warming thresholds are positive", "more than half",
          _warming_thresholds_positive),
    Claim("phenology", "3.4", "Most plots have exactly one threshold", "more than half",
          _one_threshold_each),
    Claim("phenology", "3.4", "The responses are generally nonlinear and piecewise",
          "the calibrated test finds a bend in more than half", _generally_piecewise),
    Claim("phenology", "2.3.3", "Thresholds stay put when a third predictor is added",
          "median shift below 0.25 SD",
          partial(_number, "extended_shift_sd", lambda sd: sd < 0.25, unit=" SD")),
    Claim("phenology", "2.3.4", "Bootstrap medians agree with the thresholds",
          "median gap below 0.25 SD",
          partial(_number, "bootstrap_median_shift_sd", lambda sd: sd < 0.25, unit=" SD")),
    Claim("risk", "3.4.1", "Land use has limited skill at finding high cells",
          "XGBoost's AUC on a random split is 0.55 to 0.75",
          partial(_number, "scores/hazard/xgboost/test_auc", lambda auc: 0.55 <= auc <= 0.75)),
    Claim("risk", "3.4.1", "XGBoost is the best of three classifiers", "highest test accuracy",
          _xgboost_is_best),
    Claim("risk", "3.4.2", "Green insufficiency matters most", "highest mean absolute SHAP value",
          partial(_leads_among_shares, "GreenPct", "importance/hazard")),
    Claim("risk", "3.4.2", "More building, less green and less water each raise the risk",
          "SHAP rises with all three", _each_raises_the_risk),
    Claim("risk", "3.4.2", "All three shares have clear thresholds",
          "the calibrated test finds a break or jump in each", _all_three_break),
    Claim("risk", "3.4.3", "Built-up × green is the strongest interaction", "highest share (%)",
          partial(_leads_among_shares, "BuiltPct × GreenPct", "interaction_share/hazard")),
]
# fmt: on
