"""Every verdict can hold and can fail, and only the right kind of data earns one."""

import json
from functools import reduce
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from lib.audit.claims import CLAIMS, SEASONS
from lib.audit.evidence import beside_truth, evidence_of
from lib.audit.published import read_numbers
from lib.audit.scorecard import UNTESTED, Run, score_claims, score_numbers, score_recovery, within
from lib.inputs.case.load import load_case
from lib.inputs.prepare import settings_digest
from lib.notebook.others import Results, other_studies
from lib.project import DATA, RUNNER_VARIABLE, notebooks_of
from lib.store.output import Output
from lib.store.stage import Stage

NUMBERS = read_numbers(DATA / "published" / "numbers.csv")
TOLERANCES = pd.read_csv(DATA / "audit" / "tolerances.csv", dtype=str)
STUDIES = ["heat", "phenology", "risk"]
SHARES = ["BuiltPct", "GreenPct", "WaterPct"]


def obtaining(change, kind="papers"):
    """Runs that obtained `change` of every published number."""
    found = {study: {} for study in STUDIES}
    for row in NUMBERS.merge(TOLERANCES).to_dict("records"):
        *keys, last = row["source"].format(**row).split("/")
        branch = reduce(lambda tree, key: tree.setdefault(key, {}), keys, found[row["study"]])
        branch[last] = change(float(row["value"]))
    return {study: Run(kind, evidence) for study, evidence in found.items()}


@pytest.mark.parametrize(
    ("runs", "verdict"),
    [
        (obtaining(lambda value: value), "reproduced"),
        (obtaining(lambda value: -value - np.copysign(20, value)), "not reproduced"),
        (obtaining(lambda value: None), "not reproduced"),
        (obtaining(lambda value: value, "observed"), UNTESTED),
        (obtaining(lambda value: value, "simulated"), UNTESTED),
        ({"heat": Run("papers", {})}, UNTESTED),
    ],
)
def test_numbers_are_scored_only_on_the_papers_places(runs, verdict):
    scored = score_numbers(NUMBERS, TOLERANCES, runs)
    assert list(scored.verdict) == [verdict] * len(NUMBERS)
    assert not scored.duplicated(["study", "claim"]).any()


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
    scored = score_numbers(NUMBERS, TOLERANCES, {"risk": Run("papers", found)})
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
        (dict.fromkeys(STUDIES, Run("observed", {})), UNTESTED),
        ({}, UNTESTED),
    ],
)
def test_every_qualitative_claim_can_hold_and_fail(runs, verdict):
    assert list(score_claims(runs).verdict) == [verdict] * len(CLAIMS)


def test_claims_that_the_data_cannot_decide_are_not_judged():
    """One plot that could be drawn, and a land-use share that never varies."""
    runs = qualitative(1, "observed")
    found = runs["risk"].evidence
    del found["shap_slope_sign"]["hazard"]["WaterPct"]
    found["varied_shares"].remove("WaterPct")
    found["thresholds"].loc[1:, ["delta_bic", "paper_rule"]] = np.nan
    found["thresholds"].loc[1:, ["verdict", "paper_rule_note"]] = "too few", "too few values"
    scored = score_claims(runs)
    assert "does not transfer" not in set(scored.verdict)
    assert list(scored.section[scored.verdict == UNTESTED]) == [
        "3.3",
        "4.2",
        *["3.4.2"] * 3,
        "3.4.3",
    ]


def test_every_check_of_recovery_can_hold_and_fail():
    right = pd.DataFrame(
        {
            "shape": ["none", "straight", "curve", "break", "break", "break"],
            "verdict": ["no evidence", "too few", "curve", "break", "break", "break"],
            "paper_rule": [np.nan, np.nan, np.nan, 5.4, 5.4, 5.4],
        }
    ).assign(planted=5.0, low=4.0, high=6.0, spread=2.0)
    wrong = right.assign(
        verdict=["curve", "no evidence", "break", "break", "no evidence", "too few"],
        paper_rule=[1, np.nan, 1, 5.6, 5.6, np.nan],
        low=5.1,
    )
    assert list(score_recovery({"heat": right}).verdict) == ["recovered"] * 9
    assert list(score_recovery({"heat": wrong}).verdict) == ["not recovered"] * 9
    assert score_recovery({}).empty


def test_a_threshold_in_an_unplanted_predictor_is_a_false_alarm(tmp_path):
    (tmp_path / "truth.csv").write_text("group,feature,shape,location\nsummer,ET,straight,\n")
    thresholds = pd.DataFrame(
        {"feature": ["ET", "BD"], "paper_rule": [np.nan, 1], "verdict": ["no evidence", "break"]}
    ).assign(group="summer", low=0, high=2)
    saved = {
        "inputs": SimpleNamespace(truth=tmp_path / "truth.csv"),
        "designs": {"summer": SimpleNamespace(X=pd.DataFrame({"ET": [0, 1], "BD": [0, 2]}))},
    }
    results = SimpleNamespace(name="heat", load=saved.get, table=lambda _: thresholds)
    assert list(score_recovery({"heat": beside_truth(results)}).obtained) == ["1 of 2"] * 2


def test_only_finished_and_current_studies_are_read(tmp_path, monkeypatch):
    monkeypatch.delenv(RUNNER_VARIABLE, raising=False)
    case, output = load_case("simulated"), Output(tmp_path)
    for name in STUDIES:
        for path in notebooks_of(name):
            stage = Stage(output, path.stem)
            stage.folder.mkdir(parents=True)
            stage.update(finished=True, settings=settings_digest(case, name), facts={"of": name})
    Stage(output, notebooks_of("heat")[-1].stem).update(finished=False)
    Stage(output, notebooks_of("risk")[0].stem).update(settings="another case's")
    audit = SimpleNamespace(case=case, stage=Stage(output, "44_audit_scorecard"))
    assert {k: v.facts for k, v in other_studies(audit).items()} == {
        "phenology": {"of": "phenology"}
    }
    monkeypatch.setenv(RUNNER_VARIABLE, "audit")
    assert other_studies(audit) == {}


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
    assert card.verdict[planted].isin(["recovered", "not recovered"]).all()
    assert list(card.verdict[~planted]) == [UNTESTED] * (len(NUMBERS) + len(CLAIMS))


def test_the_papers_arithmetic_has_two_slips(quick_run):
    """0.6089 is given as 0.60, and Table 3 has an SD of 21.62 beside the "largest" of 8.78."""
    results = json.loads((quick_run / "run.json").read_text(encoding="utf-8"))["results"]
    assert results["audit.arithmetic_disagreements"] == [
        "Zone with the largest SD of green-up",
        "Training accuracy of xgboost",
    ]


def test_a_run_on_the_papers_places_would_find_its_numbers(quick_run):
    """The simulated case has the papers' names, so each source should lead to a value."""
    output, runs = Output(quick_run), {}
    for name in STUDIES:
        stages = [Stage(output, path.stem) for path in notebooks_of(name)]
        runs[name] = Run("papers", evidence_of(Results(name, "papers", stages)))
    scored = NUMBERS.assign(tested=score_numbers(NUMBERS, TOLERANCES, runs).verdict != UNTESTED)
    reached = scored.groupby(["study", "quantity"]).tested.any()
    assert list(reached.index[~reached]) == []
    assert UNTESTED not in set(score_claims(runs).verdict)
