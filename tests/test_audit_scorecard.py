"""Every verdict can hold and can fail, and only the right kind of data earns one."""

import json
import re
from contextlib import suppress
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lib import audit
from lib.audit import claims
from lib.audit.claims import CLAIMS, SEASONS
from lib.audit.obtained import Inconclusive, NotTested, Obtained, look_up
from lib.notebook.finished import FinishedStudy
from lib.project import DATA, notebooks_of
from lib.store.output import Output
from lib.store.stage import Stage
from tests.chapters import defined_in

chapter = defined_in("44_audit_scorecard")
UNTESTED, INCONCLUSIVE = "not tested on these data", "inconclusive"
VARIES = "Effects vary from place to place"
NUMBERS = audit.read_numbers()
TOLERANCES = pd.read_csv(DATA / "audit" / "tolerances.csv", dtype=str)
VARIABLES = pd.read_csv(DATA / "reference" / "heat-variables.csv", index_col="variable")
STUDIES = ["heat", "phenology", "risk"]
SHARES = ["BuiltPct", "GreenPct", "WaterPct"]
SCORED = NUMBERS.merge(TOLERANCES, "left")


def judged(runs, cheap=(), stations=None):
    """The claims' verdicts, where a hazard needs 100 stations."""
    scored = chapter.doubted(chapter.score_claims(runs), cheap, stations, 100)
    return chapter.with_verdicts(scored, {name: run.kind for name, run in runs.items()})


def scored_numbers(runs, numbers=NUMBERS, tolerances=TOLERANCES):
    return chapter.score_numbers(numbers, tolerances, VARIABLES, runs)


class Run(dict):
    """Stands in for what a study obtained."""

    def __init__(self, kind, values):
        super().__init__(values)
        self.kind = kind


def runs_in(folder, kind="papers"):
    """What the studies of an output folder obtained, taken for data of this kind."""
    stages = {
        name: [Stage(Output(folder), path.stem) for path in notebooks_of(name)] for name in STUDIES
    }
    return {name: Obtained(FinishedStudy(name, kind, stages[name])) for name in STUDIES}


@pytest.fixture(scope="module")
def real(quick_run):
    """The simulated case has the papers' seasons, predictors and some of their cities."""
    return runs_in(quick_run)


def obtaining(change, kind="papers"):
    """Runs that obtained `change` of every published number."""
    found = {study: {} for study in STUDIES}
    for row in NUMBERS.merge(TOLERANCES).to_dict("records"):
        *keys, last = row["source"].format(**row).split("/")
        branch = reduce(lambda tree, key: tree.setdefault(key, {}), keys, found[row["study"]])
        branch[last] = change(float(row["value"]))
    return {study: Run(kind, values) for study, values in found.items()}


@pytest.mark.parametrize(
    ("runs", "verdict"),
    [
        (obtaining(lambda value: value), "reproduced"),
        (obtaining(lambda value: -value - np.copysign(20, value)), "not reproduced"),
        (obtaining(lambda value: np.nan), "not reproduced"),
        (obtaining(lambda value: value, "observed"), UNTESTED),
        (obtaining(lambda value: value, "simulated"), UNTESTED),
    ],
)
def test_numbers_are_scored_only_on_the_papers_places(runs, verdict):
    scored = chapter.with_verdicts(scored_numbers(runs), dict.fromkeys(runs, runs["heat"].kind))
    assert list(scored.verdict) == [verdict] * len(SCORED)
    assert not scored.duplicated(["study", "claim"]).any()
    assert scored.why.all()


def test_a_published_number_is_worded_with_its_meaning_unit_and_reason():
    runs = obtaining(lambda value: value, "observed")
    scored = scored_numbers(runs).set_index("published")
    assert scored.claim["15.6"] == (
        "Breakpoint of patch density of water (PD_Water) in winter (per 100 ha)"
    )
    assert scored.why["15.6"] == "the data are from elsewhere"
    assert not scored.claim.str.contains(r"gw_xgboost|test_|train_|\bnan\b").any()


@pytest.mark.parametrize(
    ("tolerance", "inside", "outside"),
    [("0.05", -2.05, -2.051), ("10%", -1.8, -1.79), ("same sign", -90, 0.1), ("0", -2, -2.001)],
)
def test_both_sides_of_each_kind_of_tolerance(tolerance, inside, outside):
    assert chapter.within(inside, -2, tolerance) and not chapter.within(outside, -2, tolerance)


def test_a_turning_point_at_no_water_is_scored_as_cover():
    """No water is 0% of cover, but 100% on the model's scale of insufficiency."""
    found = {
        "turning_points": {"hazard": {"WaterPct": 0.0}},
        "turning_points_scaled": {"hazard": {"WaterPct": 100.0}},
    }
    numbers = NUMBERS[NUMBERS.quantity.str.startswith("turning_point")]
    scored = scored_numbers({"risk": Run("papers", found)}, numbers)
    assert list(scored.outcome[scored.outcome != "untested"]) == ["holds"]


def qualitative(sign, kind):
    """Runs that agree with every qualitative claim, or with a `sign` of -1 contradict it."""
    agree, rising = sign > 0, dict(zip(SEASONS, sign * np.array([1, 2, 4, 3]), strict=True))
    thresholds = pd.DataFrame(
        {
            "group": "hazard",
            "feature": "tem_slope",
            "verdict": "break" if agree else "no evidence",
            "delta_bic": [5, 5, -5 * sign],
            "paper_rule": 0.03 * sign,
            "second_threshold": np.nan if agree else 0.1,
            "paper_rule_note": "",
            "slope": -2.0,
            "detectable": 1.0,
            "p_varies": [0.001 if agree else 0.9, 0.5, np.nan],
        }
    )
    found = {
        "thresholds": thresholds,
        "mean_scores": {"gw_xgboost": {"r2": 0.3 + 0.1 * sign}, "xgboost": {"r2": 0.3}},
        "core_minus_fringe": {"summer": 1, "winter": sign},
        "r2": {"gw_xgboost": rising},
        "leading_predictors": {name: [name if agree else "ET"] for name in SEASONS},
        "category_shares": {name: {"Landscape composition": v} for name, v in rising.items()},
        "shap_sign": {"autumn": {"NDVI": -sign}},
        "cities": 6,
        "sos_latitude_correlation": 0.5 + 0.1 * sign,
        "mean_city_trend": -sign,
        "advancing_percent": 50 + sign,
        "cities_with_both_directions": 3 + agree,
        "vif": 5 - sign,
        "extended_shift_sd": 0.25 - 0.1 * sign,
        "bootstrap_median_shift_sd": 0.25 - 0.1 * sign,
        "scores": {
            "hazard": {
                "xgboost": {"test_auc": 0.75 - 0.1 * sign, "test_accuracy": 0.6 + 0.01 * sign},
                "logistic": {"test_accuracy": 0.6},
            }
        },
        "importance": {"hazard": {"GreenPct": 2 + sign, "BuiltPct": 2}},
        "varied_shares": list(SHARES),
        "shap_slope_sign": {"hazard": dict(zip(SHARES, [1, 1, sign], strict=True))},
        "interaction_share": {"hazard": {"BuiltPct × GreenPct": 50 + sign, "other": 50}},
    }
    return dict.fromkeys(STUDIES, Run(kind, found))


@pytest.mark.parametrize(
    ("runs", "verdict"),
    [
        (qualitative(1, "observed"), "transfers"),
        (qualitative(-1, "observed"), "does not transfer"),
        (qualitative(1, "papers"), "reproduced"),
        (qualitative(-1, "papers"), "not reproduced"),
        (qualitative(1, "simulated"), UNTESTED),
        ({}, UNTESTED),
    ],
)
def test_every_qualitative_claim_can_hold_and_fail(runs, verdict):
    assert set(judged(runs).query("claim != @VARIES").verdict) == {verdict}


@pytest.mark.parametrize(
    ("p_values", "verdict"),
    [
        ([0.016, 0.5, 0.9], "transfers"),
        ([0.017, 0.5, 0.9], INCONCLUSIVE),  # Benjamini and Hochberg ask 0.05 / 3 of the least
        ([0.03, 0.03, 0.9], "transfers"),
        ([0.03, np.nan, np.nan], "transfers"),
        ([np.nan] * 3, UNTESTED),
    ],
)
def test_effects_vary_only_beyond_what_so_many_tests_find_by_chance(p_values, verdict):
    runs = qualitative(1, "observed")
    runs["heat"]["thresholds"]["p_varies"] = p_values
    assert judged(runs).set_index("claim").verdict[VARIES] == verdict


def test_a_claim_is_cheap_only_if_it_surely_passes_most_runs_with_no_effect():
    """Wilson's 95% interval starts at 0.492 for 59 of 100, and at 0.502 for 60."""
    trial = [("heat", passes, run < passes) for passes in (59, 60) for run in range(100)]
    rates = chapter.pass_rates(pd.DataFrame(trial, columns=["study", "claim", "holds"]))
    assert rates.cheap.to_dict() == {59: False, 60: True}


def test_a_cheap_claim_can_fail_but_not_hold():
    cheap = ["Winter is predicted best"]
    for sign, verdict in [(1, INCONCLUSIVE), (-1, "does not transfer")]:
        scored = judged(qualitative(sign, "observed"), cheap).set_index("claim").verdict
        assert scored[cheap[0]] == verdict
        assert INCONCLUSIVE not in set(scored.drop([*cheap, VARIES]))


@pytest.mark.parametrize("change", [{"detectable": 2.1}, {"verdict": "too few"}])
def test_a_weak_test_refutes_nothing(change):
    runs = qualitative(-1, "observed")
    runs["heat"]["thresholds"] = runs["heat"]["thresholds"].assign(**change)
    scored = judged(runs)
    by_test = scored.tolerance.str.contains("calibrated test")
    assert list(scored.verdict[by_test]) == [INCONCLUSIVE] * 4
    assert set(scored.verdict[~by_test]) == {"does not transfer"}


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("count", [99, 100])
def test_a_hazard_from_few_stations_decides_no_claim(sign, count):
    scored = judged(qualitative(sign, "observed"), stations=count).query("claim != @VARIES")
    assert list(scored.verdict == INCONCLUSIVE) == list((scored.study == "risk") & (count < 100))


def test_claims_that_the_data_cannot_decide_are_not_judged():
    """One plot that could be drawn, and a land-use share that never varies."""
    runs = qualitative(1, "observed")
    found = runs["risk"]
    del found["shap_slope_sign"]["hazard"]["WaterPct"]
    found["varied_shares"].remove("WaterPct")
    found["thresholds"].loc[1:, ["delta_bic", "paper_rule"]] = np.nan
    found["thresholds"].loc[1:, ["verdict", "paper_rule_note"]] = "too few", "too few values"
    scored = judged(runs)
    assert "does not transfer" not in set(scored.verdict)
    assert list(scored.section[scored.verdict == UNTESTED]) == ["3.3", *["3.4.2"] * 3, "3.4.3"]


def test_every_check_of_recovery_can_hold_and_fail():
    shapes = ["none", "straight", "curved", "broken", "broken", "broken"]
    truth = pd.DataFrame({"shape": shapes, "planted": 5.0})
    right = pd.DataFrame(
        {
            "verdict": ["no evidence", "too few", "curve", "break", "jump", "break"],
            "rule_break": [np.nan, np.nan, np.nan, 5.4, 5.4, 5.4],
            "rule_crossing": [np.nan, 3, 3, 3, 3, 3],
            "crossing": [np.nan, 3.4, 3.4, 3.4, 3.4, 3.4],
        }
    ).assign(low=4.0, high=6.0, sd=2.0)
    wrong = right.assign(
        verdict=["curve", "no evidence", "break", "break", "no evidence", "no evidence"],
        rule_break=[1, np.nan, 1, 5.6, 5.6, np.nan],
        rule_crossing=2.8,
        low=5.1,
    )

    def outcomes(table):
        plots = audit.marked(table, truth)
        rows = [*chapter.checks_of_rule(plots), *chapter.checks_of_test(plots)]
        return [check["outcome"] for row in rows if (check := chapter.check(*row))["plots"]]

    assert outcomes(right) == ["holds"] * 11
    assert outcomes(wrong) == ["fails"] * 11
    assert outcomes(right.assign(verdict="too few"))[6:] == [INCONCLUSIVE] * 4


@pytest.mark.parametrize(("over_area", "obtained"), [(False, "0 of 2"), (True, "2 of 2")])
def test_a_slope_is_marked_against_the_effect_that_was_planted(over_area, obtained):
    slopes = pd.DataFrame({"true_slope": [-8, -7, np.nan]})
    slopes = slopes.assign(low=-6.5, high=-6.0, area_low=-8.5, area_high=-6.5)
    assert chapter.check(*chapter.check_of_slopes(slopes, over_area))["obtained"] == obtained


def test_plots_counted_by_hand():
    plots = pd.DataFrame(
        [
            (1.0, "", np.nan, "jump"),
            (2.0, "", "hazard", "jump"),  # the same test again
            (3.0, "", np.nan, "too few"),
            (np.nan, "too few trends", np.nan, "curve"),
            (np.nan, "", np.nan, "no evidence"),
        ],
        columns=["paper_rule", "paper_rule_note", "same_test_as", "verdict"],
    )
    assert chapter.count_plots(plots) == {
        **{"plots": 5, "drawn": 4, "tests": 3, "bent": 2, "reported": 3},
        **{"break or jump": 2, "curve": 0, "no evidence": 0, "too few": 1},
    }


def test_each_method_is_marked_against_its_own_target(quick_run):
    card = pd.read_csv(quick_run / "tables" / "scorecard.csv").query("section == 'planted truth'")
    of_rule = card[(card.study == "phenology") & card.claim.str.contains("SHAP rule")]
    assert list(of_rule.published) == ["change of sign"]
    alone, area = (card.study[card.published.str.endswith(end)] for end in ("alone", "area"))
    assert set(alone) == {"heat", "risk"} and set(area) == set(STUDIES)


def test_studies_whose_notebooks_were_left_out_test_nothing(tmp_path):
    runs = runs_in(tmp_path)
    assert set(scored_numbers(runs).outcome) == {"untested"}
    assert set(judged(runs).verdict) == {UNTESTED}
    assert not runs["heat"].has_tests


def test_a_misspelt_fact_fails_even_where_its_notebook_was_left_out(tmp_path):
    tolerances = TOLERANCES.replace({"source": {"area_km2": "area_km"}})
    with pytest.raises(KeyError, match=r"no result 'area_km'.*'area_km2'"):
        scored_numbers(runs_in(tmp_path), tolerances=tolerances)


def test_the_simulated_book_scores_only_the_planted_truth(quick_run):
    card = pd.read_csv(quick_run / "tables" / "scorecard.csv")
    assert list(card) == [
        "study",
        "section",
        "claim",
        "published",
        "obtained",
        "tolerance",
        "verdict",
    ]
    planted = card.section == "planted truth"
    assert set(card.study[planted]) == set(STUDIES)
    assert card.verdict[planted].isin(["recovered", "not recovered", INCONCLUSIVE]).all()
    assert list(card.verdict[~planted]) == [UNTESTED] * (len(SCORED) + len(CLAIMS))


def test_the_papers_arithmetic_has_two_slips(quick_run):
    """0.6089 is given as 0.60, and Table 3 has an SD of 21.62 beside the "largest" of 8.78."""
    results = json.loads((quick_run / "run.json").read_text(encoding="utf-8"))["results"]
    assert results["audit.arithmetic_disagreements"] == [
        "Zone with the largest SD of green-up",
        "Training accuracy of xgboost",
    ]


def reached(real):
    """The published numbers to which the run has an answer, each with its source."""
    tested = scored_numbers(real).outcome != "untested"
    return SCORED[tested]


def test_every_source_and_claim_leads_to_a_real_result(real):
    """Only a city, a zone, or a predictor or pair that was not examined may be lacking."""
    rows = reached(real)
    assert set(rows.source) == set(TOLERANCES.source)
    lacking = SCORED.drop(rows.index).source.str.split("/").str[0]
    assert set(lacking) <= {
        "breakpoints",
        "pairs",
        "city_mean_sos",
        "crossings",
        "zones",
        "zone_crossings",
    }
    assert UNTESTED not in set(judged(real).verdict)


def test_looked_up_values_are_those_of_the_chapters_tables(real, quick_run):
    tables = quick_run / "tables"
    shap = pd.read_csv(tables / "heat-shap.csv").query("response == 'winter'").filter(like="shap_")
    second = shap.abs().mean().nlargest(2).index[1]
    name = second.removeprefix("shap_")
    assert look_up(real["heat"], f"rank/winter/{name}") == 2
    assert look_up(real["heat"], f"peak/winter/{name}") == pytest.approx(shap[second].abs().max())
    pair = pd.read_csv(tables / "heat-interactions.csv").iloc[5]
    for order in (f"{pair.feature} × {pair.partner}", f"{pair.partner} × {pair.feature}"):
        size = look_up(real["heat"], f"pairs/{pair.response}/{order}")
        assert size == pytest.approx(pair.mean_abs)


def test_a_misspelt_step_of_any_source_fails(real):
    for row in reached(real).drop_duplicates("source").to_dict("records"):
        for step in row["source"].split("/"):
            if step.startswith("{"):
                with pytest.raises(NotTested):
                    look_up(real[row["study"]], row["source"], row | {step.strip("{}"): "Atlantis"})
            else:
                with pytest.raises(KeyError):
                    look_up(real[row["study"]], row["source"].replace(step, f"{step}x"), row)


@pytest.mark.parametrize(
    "name",
    [
        *["mean_scores", "gw_xgboost", "r2", "delta_bic", "tem_slope", "second_threshold", "vif"],
        *["hazard", "xgboost", "test_auc", "test_accuracy", "GreenPct", "BuiltPct × GreenPct"],
    ],
)
def test_a_name_misspelt_in_the_claims_fails(real, name):
    source = Path(claims.__file__).read_text(encoding="utf-8")
    misspelt = {}
    exec(re.sub(rf'(?<=["/]){name}(?=["/])', f"{name}x", source), misspelt)
    with pytest.raises(KeyError):
        for claim in misspelt["CLAIMS"]:
            with suppress(Inconclusive):
                claim.check(real[claim.study])
