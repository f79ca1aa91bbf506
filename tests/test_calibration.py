"""The simulated scenarios, and the committed table of the break test's error rates."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lib.audit import real_places
from lib.audit.calibration import (
    TRIALS,
    TRUTHS,
    marks_of_curve,
    one_run,
    summarise,
)
from lib.audit.scenarios import SCENARIOS, simulate
from lib.audit.shapes import SHAPES
from lib.errors import InputError
from lib.inputs.simulate.fields import smooth_field
from lib.parallel import JOBS_VARIABLE
from lib.project import DATA
from lib.thresholds import effect_curve
from tests.chapters import defined_in

against_requirements = defined_in("41_audit_test").against_requirements


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setenv(JOBS_VARIABLE, "1")


@pytest.fixture
def table():
    return pd.read_csv(DATA / "audit" / "calibration.csv")


def draw(scenario, truth="broken"):
    return simulate(scenario, truth, np.random.default_rng(0))


@pytest.mark.parametrize("scale", [2, 8])
def test_a_field_has_its_correlation_length_and_ordinary_edges(scale):
    field = smooth_field((400, 3000), scale, np.random.default_rng(0))
    assert (field.mean(), field.std()) == pytest.approx((0, 1))
    assert np.mean(field[scale:] * field[:-scale]) == pytest.approx(np.exp(-1), abs=0.02)
    assert np.mean(field[:, scale:] * field[:, :-scale]) == pytest.approx(np.exp(-1), abs=0.02)
    assert field[[0, -1]].std() == pytest.approx(1, abs=0.1)
    assert abs(np.mean(field[0] * field[-1])) < 0.2


def test_the_parabola_is_as_strongly_bent_as_the_break():
    x = np.random.default_rng(0).standard_normal(500)
    straight, curved, broken = (SHAPES[truth](x, 0.2)(x) for truth in TRUTHS)
    np.testing.assert_allclose(straight, 0.6 * x)
    np.testing.assert_allclose(broken, np.where(x < 0.2, 0.6 * x, 0.12))
    np.testing.assert_allclose(curved, np.polyval(np.polyfit(x, curved, 2), x))
    assert stats.linregress(x, curved).stderr == pytest.approx(stats.linregress(x, broken).stderr)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_true_effect_is_all_that_a_shape_adds_to_the_response(shape):
    data, bare = draw("skewed predictors", shape), draw("skewed predictors", "none")
    np.testing.assert_allclose(data.y - bare.y, data.effects["x1"](data.X["x1"]), atol=1e-12)
    assert np.isfinite(data.truths["x1"].location) == (shape in ("broken", "jump"))


def test_each_scenario_has_the_trait_in_its_name():
    plain = draw("smooth fields", "straight")
    assert plain.X.shape == (441, 10)
    assert np.std(plain.y - plain.X.iloc[:, :3] @ [0.6, -0.4, 0.3]) == pytest.approx(0.5, abs=0.04)
    assert draw("correlated predictors").X.corr()["x1"].min() > 0.5
    assert draw("skewed predictors").X["x1"].skew() > 1
    assert draw("zero-heavy predictors").X["x1"].value_counts().max() > 200
    assert draw("spill-over from neighbours").X["x1"].value_counts().iloc[1] > 20
    mixed = draw("interaction with another predictor", "straight")
    product = mixed.X["x1"] * mixed.X["x2"]
    slope = stats.linregress(product, mixed.y - mixed.X.iloc[:, :3] @ [0.6, -0.4, 0.3]).slope
    assert abs(slope) == pytest.approx(0.3, abs=0.1)
    assert set(draw("cells share values").X.value_counts()) == {16}
    every, selected = draw("trends, all valid cells"), draw("trends, only p < 0.10")
    assert len(every.y) == 441 > len(selected.y)
    assert np.isin(selected.y, every.y).all()
    assert np.abs(selected.y).min() > np.quantile(np.abs(every.y), 0.2)


def test_unknown_names_are_refused():
    with pytest.raises(InputError, match="'smooth fields'"):
        draw("smooth field")
    with pytest.raises(InputError, match="'broken'"):
        draw("smooth fields", "break")


def test_summary_of_runs_worked_by_hand():
    results = pd.DataFrame(
        {
            "scenario": "any",
            "truth": "broken",
            "run": range(4),
            "evidence": [0.001, 0.01, 0.03, np.nan],
            "reported": [True, True, True, False],
            "verdict": ["break", "curve", "break", "too few"],
            "planted": 0.0,
            "location": 0.0,
            "low": [-0.1, -0.2, 0.1, np.nan],
            "high": [0.1, 0.2, 0.9, np.nan],
            "levels_off": [1, np.nan, np.nan, 0],
        }
    ).assign(band=[1, 1, 1, 0], slope=1.0, change=1.0, band_width=0.5, curve_error=0.1)
    results[["area_band", "area_slope", "area_band_width"]] = np.nan
    summary = summarise(results)
    columns = ["reported", "called_break", "coverage", "coverage_se", "width", "too_few"]
    assert summary.loc[0, columns].tolist() == pytest.approx([0.75, 0.5, 0.5, 0.25, 0.4, 0.25])
    met = against_requirements(summary).set_index("measure")["met"].to_dict()
    assert met == {
        "power": False,
        "coverage": False,
        "median width": True,
        "break called break": True,
        "band holds": False,
        "slope holds": True,
        "change holds": True,
        "levels off holds": False,
    }
    assert summary.loc[0, ["band", "levels_off", "levels_off_given"]].tolist() == [0.75, 0.5, 0.5]


def test_a_curve_is_marked_wrong_against_another_truth():
    data = draw("smooth fields", "straight")
    x, curve = data.X["x1"].to_numpy(), effect_curve(data.X, data.y, "x1", data.xy, reach=0)
    intervals = ["band", "slope", "change", "levels_off"]
    right, wrong = (
        marks_of_curve(curve, f, x) for f in (data.effects["x1"], lambda v: -np.exp(-v))
    )
    assert [right[name] for name in intervals] == [1, 1, 1, 1]
    assert [wrong[name] for name in intervals] == [0, 0, 0, 0]


def test_the_table_is_complete(table):
    assert list(zip(table["scenario"], table["truth"], strict=True)) == TRIALS
    assert table["runs"].min() >= 200
    assert len(table[["seed", "version"]].dropna().drop_duplicates()) == 1


def test_false_alarms_and_coverage_hold_wherever_cells_are_not_selected(table):
    checked = against_requirements(table[table["scenario"] != "trends, only p < 0.10"])
    assert checked.loc[checked["measure"].str.endswith("band holds"), "met"].all()
    alarms = checked[checked["measure"] == "false alarms"]
    assert alarms["met"].all() and alarms["value"].mean() <= 0.05
    # Where an interval misses its requirement, it is by no more than Monte Carlo error.
    intervals = checked[
        checked["measure"].isin(["coverage", "slope holds", "change holds", "area slope holds"])
    ]
    assert (intervals["value"] + 2 * intervals["se"] >= intervals["least"]).all()


def test_the_verdicts_meet_every_requirement_on_smooth_fields(table):
    checked = against_requirements(table[table["scenario"] == "smooth fields"])
    checked = checked[~checked["measure"].str.endswith("holds")]
    assert len(checked) == 12
    assert checked["met"].all()


def test_fresh_runs_of_every_scenario_hold_their_truth():
    rng = np.random.default_rng(0)
    runs = pd.concat(
        one_run(name, truth, rng) for name in SCENARIOS for truth in ("straight", "broken")
    )
    reported = runs.groupby("truth")["reported"].mean()
    assert reported["straight"] <= 0.25 and reported["broken"] >= 0.6
    assert runs[["band", "slope", "area_band", "area_slope"]].mean().min() >= 0.8


def test_on_real_places_every_interval_holds():
    stored = pd.read_csv(DATA / "audit" / "real-places.csv")
    assert list(zip(stored.place, stored.trial, strict=True)) == list(real_places.RUNS)
    stored = stored[~stored.trial.isin(real_places.BEYOND_THE_MODEL)]
    assert stored[real_places.INTERVALS].min(axis=None) >= 0.92
    assert (stored.ranked - stored.heat_by_people).min() > 0
