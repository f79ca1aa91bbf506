"""The planted data sets, the rates made from them, and the committed simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from lib.audit import no_effect, simulation, stations
from lib.audit.answers import CALIBRATED, rates, true_crossing, wilson
from lib.audit.pipelines import RULES
from lib.audit.planted import TRIAL_SHAPES, YEARS, data_sets, station_cells
from lib.project import DATA, JOBS_VARIABLE


@pytest.fixture(scope="module")
def stored():
    return pd.read_csv(DATA / "audit" / "pipeline-runs.csv", dtype={"version": str})


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setenv(JOBS_VARIABLE, "1")


@pytest.mark.parametrize(
    ("paper", "broken"), [("heat", [0.6, 0]), ("phenology", [0.6, 0]), ("risk", [0, 0.6])]
)
def test_planted_slopes_are_those_stated(paper, broken):
    """Least squares at the known break, averaged over runs, finds 0.6 an SD on one side."""
    slopes = {"none": [], "straight": [], "broken": []}
    for data in (data for run in range(30) for data in data_sets(paper, run, seed=5)):
        X, y = data.X[data.examined], data.y[data.examined]
        y = np.polyfit(YEARS, y.T, 1)[0] if y.ndim == 2 else y
        columns = [np.ones(len(X))]
        for name, (shape, place) in data.truths.items():
            z = (X[name] - (place if shape == "broken" else X[name].mean())) / X[name].std()
            z = -z if name == "GreenPct" else z  # the paper's scale is the lack of green
            columns += [z, z**2] if shape == "curved" else [z.clip(upper=0), z.clip(lower=0)]
        fitted = np.linalg.lstsq(np.column_stack(columns), y)[0][1:].reshape(-1, 2)
        for (shape, _), pair in zip(data.truths.values(), fitted, strict=True):
            slopes.get(shape, []).append(pair)
    for shape, expected in {"none": [0, 0], "straight": [0.6, 0.6], "broken": broken}.items():
        assert np.mean(slopes[shape], axis=0) == pytest.approx(expected, abs=0.08)


def test_a_true_effect_is_in_the_predictors_own_units():
    (data,) = (data for data in data_sets("risk", 0, 0) if "broken" in dict(data.truths.values()))
    (name,) = (name for name, truth in data.truths.items() if truth.shape == "broken")
    percent = data.truths[name].location + np.array([-30, 0, 2]) * (1 if name == "BuiltPct" else -1)
    steps = np.diff(data.effects[name](percent))
    assert steps == pytest.approx([0, 2 * 0.6 / data.X[name].std(ddof=0)])


def test_true_crossings_worked_by_hand():
    x = pd.Series([-2.0, 0, 2])
    assert true_crossing(lambda x: 3 * x + 7, x + 5, reported=0) == pytest.approx(5)
    crossings = [true_crossing(np.square, x, reported) for reported in (-0.1, 9)]
    assert crossings == pytest.approx([-np.sqrt(8 / 3), np.sqrt(8 / 3)], abs=1e-4)
    assert np.isnan(true_crossing(np.zeros_like, x, reported=0))


def test_the_mapped_hazard_is_the_true_one_at_the_stations_and_idw_between():
    true, mapped = (data_sets(paper, 0, 0)[0] for paper in ("risk", "risk-stations"))
    cells = station_cells(true, 11)
    assert np.flatnonzero(np.isclose(true.y, mapped.y, rtol=1e-9)).tolist() == sorted(cells)
    other = np.setdiff1d(np.arange(20), cells)[0]
    weights = 1 / ((true.xy[cells] - true.xy[other]) ** 2).sum(axis=1)
    assert mapped.y[other] == pytest.approx(np.average(true.y[cells], weights=weights))


def test_many_stations_notice_a_break_that_few_cannot():
    runs = pd.concat(
        stations.one_run(1, run, [11, 500], [stations.AT_STATIONS]) for run in range(10)
    )
    reported = stations.summarise(runs).set_index(["stations", "truth"]).reported
    assert reported[11, "broken"] == 0 and reported[500, "broken"] >= 0.6
    assert reported[500, "straight"] <= 0.3


def test_the_stations_needed_are_the_fewest_that_notice_four_breaks_in_five():
    table = pd.DataFrame({"stations": [11, 60, 120, 250], "reported": [0, 0.79, 0.8, 1]})
    table = table.assign(truth="broken", tested=stations.AT_STATIONS)
    assert stations.stations_needed(table) == 120
    assert stations.stations_needed(table[:2]) == np.inf


@pytest.mark.parametrize("study", ["heat", "phenology", "risk"])
def test_every_claim_about_an_effect_is_tried_on_data_with_none(study):
    stored = pd.read_csv(DATA / "audit" / "no-effect.csv").query("study == @study")
    fresh = no_effect.one_run(study, 1, run=0)
    assert set(fresh.claim) == set(stored.claim) and not fresh.holds.all()


@pytest.mark.parametrize("paper", ["heat", "risk"])
def test_fresh_runs_of_the_test_find_what_was_planted(paper):
    runs = pd.concat(simulation.pipeline_run(paper, "tests", 1, run) for run in range(6))
    broken, straight = (
        runs[runs.truth.isin(kinds)] for kinds in (["broken"], ["none", "straight"])
    )
    assert broken.reported.mean() > 0.5 and straight.reported.mean() <= 0.25
    assert broken.planted.between(broken.low, broken.high).mean() > 0.6


@pytest.mark.parametrize("paper", ["phenology", "risk"])
def test_a_rules_crossing_on_a_straight_line_is_at_the_mean(paper):
    run = simulation.pipeline_run(paper, "rules", 1, run=0)
    crossing = run.query("truth == 'straight' and method == 'zero crossing'").iloc[0]
    assert crossing.reported and abs(crossing.location) < 0.5


def test_the_stored_rates_are_those_of_the_stored_runs(stored):
    table = pd.read_csv(DATA / "audit" / "pipelines.csv", dtype={"version": str})
    pd.testing.assert_frame_equal(table, rates(stored, simulation.STAMPED_KEYS), atol=1e-4)
    assert table.runs.min() >= 50 and stored.seed.nunique() == 1
    assert set(table.paper[table.method == CALIBRATED]) == set(RULES)
    assert (table.groupby(["paper", "method"]).truth.agg(set) == set(TRIAL_SHAPES)).all()


def test_rates_of_four_runs_worked_by_hand():
    runs = pd.DataFrame(
        {
            "reported": [True, True, True, False],
            "planted": 0.5,
            "location": [0.4, 0.7, -1.0, np.nan],
            "low": [0.3, 0.6, -1.0, np.nan],
            "high": [0.6, 0.8, 1.0, np.nan],
        }
    ).assign(paper="p", method="m", truth="broken", verdict="")
    row = rates(runs).iloc[0]
    assert [row.reported, row.coverage, row.coverage_se] == [0.75, 0.5, 0.25]
    assert [row.width, row.from_break, row.from_mean] == pytest.approx([0.3, 0.2, 0.7])
    assert np.isnan(row.called_break)
    assert np.isnan(rates(runs.assign(low=np.nan, high=np.nan)).coverage[0])


@pytest.mark.parametrize("count", [0, 7, 100])
def test_intervals_equal_scipys(count):
    expected = binomtest(count, 100).proportion_ci(method="wilson")
    assert wilson(count / 100, 100) == pytest.approx(tuple(expected))


def test_rerunning_one_part_keeps_the_others_and_resumes(stored, tmp_path):
    stored.to_csv(tmp_path / "pipeline-runs.csv", index=False)
    simulation.remake("tests", tmp_path, tmp_path / "kept", seed=3, runs=1, papers=["heat"])
    (first,) = (tmp_path / "kept").rglob("*.parquet")
    made = first.stat().st_mtime_ns
    simulation.remake("tests", tmp_path, tmp_path / "kept", seed=3, runs=2, papers=["heat"])
    assert first.stat().st_mtime_ns == made
    table = pd.read_csv(tmp_path / "pipelines.csv")
    rerun = (table.paper == "heat") & (table.method == CALIBRATED)
    assert table[rerun][["runs", "seed"]].values.tolist() == [[2, 3]] * 4
    assert len(table) == len(rates(stored)) and table.runs[~rerun].min() >= 50
