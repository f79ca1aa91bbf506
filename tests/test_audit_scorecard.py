"""Every verdict can hold and can fail, and only the right kind of data earns one."""

import json
import re
from contextlib import suppress
from functools import reduce
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from lib.audit import claims
from lib.audit.claims import CLAIMS, SEASONS, look_up
from lib.audit.obtained import Inconclusive, NotTested, Obtained, marked_thresholds
from lib.audit.published import read_numbers
from lib.audit.recovery import marked
from lib.audit.scorecard import (
    INCONCLUSIVE,
    UNTESTED,
    pass_rates,
    score_claims,
    score_numbers,
    score_recovery,
    within,
)
from lib.inputs.case.load import load_case
from lib.inputs.prepare import settings_digest
from lib.notebook.finished import FinishedStudy, finished_studies
from lib.project import DATA, RUNNER_VARIABLE, notebooks_of
from lib.store.output import Output
from lib.store.stage import Stage

NUMBERS = read_numbers(DATA / "published" / "numbers.csv")
TOLERANCES = pd.read_csv(DATA / "audit" / "tolerances.csv", dtype=str)
VARIABLES = pd.read_csv(DATA / "reference" / "heat-variables.csv", index_col="variable")
STUDIES = ["heat", "phenology", "risk"]
SHARES = ["BuiltPct", "GreenPct", "WaterPct"]
SCORED = NUMBERS.merge(TOLERANCES, "left")


def judged(runs, passes=0, stations=100):
    """The claims' verdicts, if each passed so many of 100 runs with no effect."""
    trial = [(claim.words, run < passes) for claim in CLAIMS for run in range(100)]
    chance = pass_rates(pd.DataFrame(trial, columns=["claim", "holds"]))
    return score_claims(runs, chance, stations)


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
    scored = score_numbers(NUMBERS, TOLERANCES, VARIABLES, runs)
    assert list(scored.verdict) == [verdict] * len(SCORED)
    assert not scored.duplicated(["study", "claim"]).any()
    assert scored.why.all()


def test_a_published_number_is_worded_with_its_meaning_unit_and_reason():
    runs = obtaining(lambda value: value, "observed")
    scored = score_numbers(NUMBERS, TOLERANCES, VARIABLES, runs).set_index("published")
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
    assert within(inside, -2, tolerance) and not within(outside, -2, tolerance)


def test_a_turning_point_at_no_water_is_scored_as_cover():
    """No water is 0% of cover, but 100% on the model's scale of insufficiency."""
    found = {
        "turning_points": {"hazard": {"WaterPct": 0.0}},
        "turning_points_scaled": {"hazard": {"WaterPct": 100.0}},
    }
    numbers = NUMBERS[NUMBERS.quantity.str.startswith("turning_point")]
    scored = score_numbers(numbers, TOLERANCES, VARIABLES, {"risk": Run("papers", found)})
    assert list(scored.verdict[scored.verdict != UNTESTED]) == ["reproduced"]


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
        "hazard_stations": None,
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
    assert list(judged(runs).verdict) == [verdict] * len(CLAIMS)


@pytest.mark.parametrize(("passes", "verdict"), [(59, "transfers"), (61, INCONCLUSIVE)])
def test_a_claim_that_data_with_no_effect_pass_is_no_evidence(passes, verdict):
    scored = judged(qualitative(1, "observed"), passes)
    assert list(scored.verdict) == [
        "transfers" if claim.descriptive else verdict for claim in CLAIMS
    ]
    assert set(judged(qualitative(-1, "observed"), passes).verdict) == {"does not transfer"}


@pytest.mark.parametrize("change", [{"detectable": 2.1}, {"verdict": "too few"}])
def test_a_weak_test_refutes_nothing(change):
    runs = qualitative(-1, "observed")
    runs["heat"]["thresholds"] = runs["heat"]["thresholds"].assign(**change)
    scored = judged(runs)
    by_test = scored.tolerance.str.contains("calibrated test")
    assert list(scored.verdict[by_test]) == [INCONCLUSIVE] * 3
    assert set(scored.verdict[~by_test]) == {"does not transfer"}


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("count", [99, 100])
def test_a_hazard_from_few_stations_decides_no_claim(sign, count):
    runs = qualitative(sign, "observed")
    runs["risk"]["hazard_stations"] = count
    scored = judged(runs, stations=100)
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
    ).assign(low=4.0, high=6.0, spread=2.0)
    wrong = right.assign(
        verdict=["curve", "no evidence", "break", "break", "no evidence", "no evidence"],
        rule_break=[1, np.nan, 1, 5.6, 5.6, np.nan],
        rule_crossing=2.8,
        low=5.1,
    )

    def verdicts(table, held):
        return list(score_recovery("risk", marked(table, truth), pd.Series(held)).verdict)

    assert verdicts(right, [True] * 9 + [False]) == ["recovered"] * 12
    assert verdicts(wrong, [True] * 8 + [False] * 2) == ["not recovered"] * 12
    assert verdicts(right.assign(verdict="too few"), [])[6:] == [INCONCLUSIVE] * 4


def test_the_green_up_rule_is_marked_against_its_change_of_sign_alone(quick_run):
    card = pd.read_csv(quick_run / "tables" / "scorecard.csv").query("section == 'planted truth'")
    of_rule = card[(card.study == "phenology") & card.claim.str.contains("paper's rule")]
    assert list(of_rule.published) == ["change of sign"]
    assert set(card.study[card.published == "slope"]) == set(STUDIES)


def test_studies_whose_notebooks_were_left_out_test_nothing(tmp_path):
    runs = runs_in(tmp_path)
    assert set(score_numbers(NUMBERS, TOLERANCES, VARIABLES, runs).verdict) == {UNTESTED}
    assert set(judged(runs).verdict) == {UNTESTED}
    assert marked_thresholds(runs["heat"]) is None


def test_a_misspelt_fact_fails_even_where_its_notebook_was_left_out(tmp_path):
    tolerances = TOLERANCES.replace({"source": {"area_km2": "area_km"}})
    with pytest.raises(KeyError, match=r"no result 'area_km'.*'area_km2'"):
        score_numbers(NUMBERS, tolerances, VARIABLES, runs_in(tmp_path))


def test_only_finished_and_current_studies_are_read(tmp_path, monkeypatch):
    monkeypatch.delenv(RUNNER_VARIABLE, raising=False)
    case, output = load_case("simulated"), Output(tmp_path)
    for name in STUDIES:
        for path in notebooks_of(name):
            stage = Stage(output, path.stem)
            stage.folder.mkdir(parents=True)
            stage.update(finished=True, settings=settings_digest(case, name))
    Stage(output, notebooks_of("heat")[-1].stem).update(finished=False)
    Stage(output, notebooks_of("risk")[0].stem).update(settings="another case's")
    audit = SimpleNamespace(case=case, stage=Stage(output, "44_audit_scorecard"))
    audit.stage.folder.mkdir()
    assert list(finished_studies(audit)) == ["phenology"]
    monkeypatch.setenv(RUNNER_VARIABLE, "audit")
    assert finished_studies(audit) == {}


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
    tested = score_numbers(NUMBERS, TOLERANCES, VARIABLES, real).verdict != UNTESTED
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
