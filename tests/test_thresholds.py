"""The break test against planted truths, other libraries and awkward input."""

import subprocess
import sys
from dataclasses import FrozenInstanceError, astuple

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import ndimage, stats
from scipy.spatial.distance import cdist
from statsmodels.stats.multitest import multipletests

from lib.errors import InputError
from lib.inputs.simulate.fields import smooth_field
from lib.project import ROOT
from lib.thresholds import BreakTest, break_test, verdict_table
from lib.thresholds.breaks import search_p_value


def grid(side):
    return 500.0 * np.indices((side, side)).reshape(2, -1).T + [3e5, 4e6]


def study(side=15, predictors=3, seed=1, noise=0.15):
    """Smooth predictors, and a slope of 0.6 in x0 that turns flat at 0.3."""
    rng = np.random.default_rng(seed)
    fields = [smooth_field((side, side), 3, rng).ravel() for _ in range(predictors + 1)]
    X = pd.DataFrame({f"x{i}": field for i, field in enumerate(fields[1:])})
    errors = noise * (fields[0] + rng.standard_normal(side**2))
    return X, (0.6 * np.minimum(X["x0"], 0.3) - 0.4 * X["x1"] + errors).to_numpy(), grid(side)


def assert_same(found, expected):
    assert found.verdict == expected.verdict
    assert astuple(found)[:4] == pytest.approx(astuple(expected)[:4], rel=1e-4, abs=0)


def assert_finds_the_break(found, within=0.3):
    assert found.verdict == "break"
    assert found.location == pytest.approx(0.3, abs=within)


def test_a_planted_break_is_recovered():
    X, y, xy = study()
    found = break_test(X, y, "x0", xy)
    assert_finds_the_break(found)
    assert found.low < 0.3 < found.high < found.low + 0.7
    assert (found.slope_below, found.slope_above) == pytest.approx((0.6, 0), abs=0.15)
    assert found.p_value < 0.05 / 100, "must survive false-discovery control among 100 tests"
    assert break_test(X, y, "x1", xy).verdict == "no evidence"
    with pytest.raises(FrozenInstanceError):
        found.verdict = "curve"


def test_most_planted_breaks_are_called_sharp():
    studies = (study(seed=seed) for seed in range(12))
    verdicts = [break_test(X, y, "x0", xy).verdict for X, y, xy in studies]
    assert "no evidence" not in verdicts
    assert verdicts.count("break") >= 9


def test_independent_noise_gives_the_least_squares_location():
    rng = np.random.default_rng(1)
    x, xy = rng.uniform(-2, 2, 300), rng.uniform(0, 1e4, (300, 2))
    y = np.minimum(x, 0.7) + rng.normal(0, 0.2, 300)
    trials = np.linspace(0, 1.4, 141)
    errors = [sm.OLS(y, sm.add_constant(np.c_[x, np.minimum(x, at)])).fit().ssr for at in trials]
    found = break_test(pd.DataFrame({"x": x}), y, "x", xy)
    assert found.location == pytest.approx(trials[np.argmin(errors)], abs=0.04)


@pytest.mark.parametrize(
    ("shape", "verdict"),
    [
        (lambda x: 2 * x, "no evidence"),
        (lambda x: 0 * x, "no evidence"),
        (lambda x: np.minimum(x, -0.8), "break"),
        (np.square, "curve"),
        (np.tanh, "curve"),
        (np.exp, "curve"),
    ],
)
def test_a_response_without_noise(shape, verdict):
    X, _, xy = study()
    found = break_test(X, shape(X["x0"]) + X["x1"] - X["x2"], "x0", xy)
    assert found.verdict == verdict
    if verdict == "break":
        assert found.location == pytest.approx(-0.8, abs=0.005)


def test_a_bend_in_a_correlated_predictor_is_not_borrowed():
    X, _, xy = study()
    X["x1"] = 0.9 * X["x0"] + 0.4 * X["x1"]
    y = X["x0"] + np.minimum(X["x1"], 0) + np.random.default_rng(0).normal(0, 0.05, len(X))
    assert break_test(X[["x0"]], y, "x0", xy).p_value < 0.01
    assert break_test(X, y, "x0", xy).verdict == "no evidence"


def test_an_interaction_with_a_correlated_predictor_is_no_bend():
    X, _, xy = study()
    X["x1"] = 0.8 * X["x0"] + 0.6 * X["x1"]
    y = X["x0"] * (1 + 0.5 * X["x1"]) + np.random.default_rng(0).normal(0, 0.2, len(X))
    assert break_test(X[["x0"]], y, "x0", xy).p_value < 0.01
    assert break_test(X, y, "x0", xy).verdict == "no evidence"
    assert_finds_the_break(break_test(X, y + np.minimum(X["x0"], 0.3), "x0", xy))


def test_a_blurred_straight_effect_of_a_share_is_no_bend():
    rng = np.random.default_rng(0)
    verdicts = []
    for _ in range(10):
        share = smooth_field((20, 20), 2, rng).clip(0, 1)
        y = ndimage.uniform_filter(share, 3, mode="nearest") + rng.normal(0, 0.03, share.shape)
        found = break_test(pd.DataFrame({"x": share.ravel()}), y.ravel(), "x", grid(20))
        verdicts.append(found.verdict)
    assert verdicts.count("no evidence") >= 8


@pytest.mark.parametrize("end", [-1, 1])
def test_cells_piled_at_an_end_with_a_level_of_their_own_mark_no_threshold(end):
    X, _, xy = study()
    X = X.clip(-1, 1)
    y = X["x0"] + 0.7 * (X["x0"] == end) + np.random.default_rng(0).normal(0, 0.1, len(X))
    assert break_test(X, y, "x0", xy).verdict == "curve"


def test_a_few_odd_cells_at_one_end_mark_no_threshold():
    rng = np.random.default_rng(0)
    x = np.linspace(0, 1, 300)
    y = x + 30 * np.maximum(x - 0.96, 0) + rng.normal(0, 0.1, 300)
    found = break_test(pd.DataFrame({"x": x}), y, "x", rng.uniform(0, 1e4, (300, 2)))
    assert (found.verdict, found.high) == ("curve", pytest.approx(1))


def test_a_break_of_the_detectable_size_is_noticed_about_three_times_in_four():
    noticed = []
    for seed in range(60):
        X, y, xy = study(side=12, seed=seed, noise=0.4)
        X = 50 * X  # so that a slip in the units shows
        size = break_test(X, y, "x1", xy).detectable
        planted = y + size * np.minimum(X["x1"], X["x1"].median())
        noticed.append(break_test(X, planted, "x1", xy).p_value <= 0.05)
    assert np.mean(noticed) == pytest.approx(0.75, abs=0.15)


@pytest.mark.parametrize("side", [15, 30], ids=["exact", "nearest neighbours"])
def test_row_order_units_and_offsets_do_not_matter(side):
    X, y, xy = study(side)
    expected = break_test(X, y, "x0", xy)
    rows = np.random.default_rng(0).permutation(len(X))
    shuffled = X.iloc[rows, ::-1]
    assert_same(break_test(shuffled, y[rows], "x0", pd.DataFrame(xy[rows])), expected)
    found = break_test(X * [1e3, 1e-6, -5] + 7, 273 + y / 1e3, "x0", xy / 0.3048 - 1e6)
    places = [(value - 7) / 1e3 for value in (found.location, found.low, found.high)]
    # Rounding picks among a grid's equally near neighbours, so large tables agree less exactly.
    assert found.verdict == expected.verdict
    assert places == pytest.approx(astuple(expected)[1:4], abs=(expected.high - expected.low) / 20)


def test_rows_with_gaps_are_left_out():
    X, y, xy = study()
    expected = break_test(X[4:], y[4:], "x0", xy[4:])
    X, y = X.astype("Float64"), y.copy()
    X.loc[0, "x0"], X.loc[1, "x2"], y[2], xy[3] = pd.NA, np.inf, np.nan, np.nan
    xy[2] = np.nan  # with its place, a row without a response still counts as surroundings
    found = break_test(X, y, "x0", xy)
    assert_same(found, expected)
    assert found.cells == len(X) - 4


def test_empty_constant_and_copied_predictors_change_nothing():
    X, y, xy = study()
    padded = X.assign(empty=np.nan, constant=0.1, copy=2 * X["x1"], rest=100 - X["x0"])
    assert_same(break_test(padded, y, "x0", xy), break_test(X, y, "x0", xy))


def test_shares_with_a_fixed_sum_show_a_break_but_no_slopes():
    X, y, xy = study()
    found = break_test(X.assign(rest=100 - X.sum(axis=1)), y, "x0", xy)
    assert_finds_the_break(found)
    assert np.isnan([found.slope_below, found.slope_above]).all()


def test_many_predictors_and_repeated_coordinates():
    X, y, xy = study(side=20, predictors=38)
    assert_finds_the_break(break_test(X, y, "x0", xy // 1000 * 1000))


def test_copies_of_a_cell_are_not_new_evidence():
    X, y, xy = study(noise=0.4)
    once = break_test(X, y, "x0", xy, reach=0)  # rows that repeat places have no surroundings
    rows = np.repeat(np.arange(len(X)), 70)
    copied = break_test(X.iloc[rows], y[rows], "x0", xy[rows])
    assert copied.detectable == pytest.approx(once.detectable, rel=0.1)  # not √70 times smaller
    assert np.log10(copied.p_value) == pytest.approx(np.log10(once.p_value), abs=0.5)


def test_an_interpolated_surface_with_zero_heavy_shares():
    """An almost noise-free surface shows a planted break, and none of its own."""
    rng = np.random.default_rng(0)
    xy = grid(50)
    weights = cdist(xy, rng.uniform(xy.min(axis=0), xy.max(axis=0), (20, 2))) ** -2
    surface = weights @ rng.random(20) / weights.sum(axis=1)
    X = pd.DataFrame({name: smooth_field((50, 50), 3, rng).ravel().clip(0, 1) for name in "abc"})
    unplanted = verdict_table({("", name): break_test(X, surface, name, xy) for name in X})
    assert set(unplanted["verdict"]) == {"no evidence"}
    assert_finds_the_break(break_test(X, surface + 0.1 * np.minimum(X["a"], 0.3), "a", xy), 0.03)


@pytest.mark.parametrize(
    ("rows", "change", "reason"),
    [
        (0, np.asarray, "0 distinct values"),
        (22, np.asarray, "22 rows"),
        (225, np.sign, "2 distinct values"),
        (225, np.zeros_like, "1 distinct value"),
    ],
)
def test_too_few(rows, change, reason):
    X, y, xy = study()
    found = break_test(X.assign(x0=change(X["x0"]))[:rows], y[:rows], "x0", xy[:rows])
    assert found.verdict == "too few"
    assert reason in found.reason
    assert np.isnan(astuple(found)[:4]).all()


def test_mistakes_are_named():
    X, y, xy = study()
    degrees = [117.1, 39.0] + (xy - xy.min(axis=0)) / 1e5
    for arguments, message in [
        ((X, y, "X0", xy), "nearest valid choice is 'x0'"),
        ((X, y, "x0", degrees), "look like degrees"),
        ((X, y, "x0", degrees[:, ::-1]), "look like degrees"),
        ((X, y[1:], "x0", xy), "225 rows"),
        ((X, y, "x0", xy[:, 0]), "two coordinates"),
        ((X.assign(x0="Seoul"), y, "x0", xy), "'x0' must hold numbers"),
        ((X.assign(x1=X["x1"].astype(str)), y, "x0", xy), "'x1' holds numbers as text"),
        ((X.set_axis(["x0", "x0", "x1"], axis=1), y, "x0", xy), "Two predictors are called"),
    ]:
        with pytest.raises(InputError, match=message):
            break_test(*arguments)


def test_a_small_local_grid_is_not_taken_for_degrees():
    X, y, xy = study()
    local = (xy - xy.min(axis=0)) / 1000
    assert_same(break_test(X, y, "x0", local), break_test(X, y, "x0", xy))


@pytest.mark.parametrize("t", [1.0, 2.0, 3.5, 5.0])
def test_one_location_gives_students_p_value(t):
    found = search_p_value(np.array([t]), np.eye(1), np.ones(1), 30, 0)
    assert found == pytest.approx(2 * stats.t.sf(t, 30), rel=0.15)


def test_a_search_keeps_its_level():
    rng = np.random.default_rng(0)
    correlation = np.exp(-(np.subtract.outer(range(6), range(6)) ** 2) / 4)
    nulls = rng.multivariate_normal(np.zeros(6), correlation, 500)
    p = [
        search_p_value(t, correlation, np.arange(1.0, 7), 1e6, seed) for seed, t in enumerate(nulls)
    ]
    assert stats.kstest(p, "uniform").pvalue > 0.01


def test_verdict_table_controls_false_discoveries():
    p_values = [0.001, 0.012, 0.04, 0.045, 0.6]
    verdicts = ["break", "curve", "break", "curve", "no evidence"]
    results = {
        ("summer", f"x{i}"): BreakTest(p, 1.0, 0.5, 1.5, verdict)
        for i, (p, verdict) in enumerate(zip(p_values, verdicts, strict=True))
    }
    table = verdict_table({**results, ("winter", "x0"): BreakTest()}).reset_index()
    assert " ".join(table.columns[:8]) == "group feature p_value location low high verdict q_value"
    assert list(table["verdict"]) == ["break", "curve", *["no evidence"] * 3, "too few"]
    expected = [*multipletests(p_values, method="fdr_bh")[1], np.nan]
    np.testing.assert_allclose(table["q_value"], expected)
    assert table.loc[0, ["location", "low", "high"]].tolist() == [1.0, 0.5, 1.5]
    assert table.loc[1:, ["location", "low", "high"]].isna().all(axis=None)
    assert list(verdict_table(results, level=0.1)["verdict"]) == verdicts
    assert list(verdict_table({}).reset_index().columns) == list(table.columns)
    with pytest.raises(InputError, match="between 0 and 1"):
        verdict_table(results, level=5)


def test_importing_stays_light():
    code = "import sys; from lib.thresholds import examine, scenario; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not {"matplotlib", "numba", "scipy.stats", "sklearn", "statsmodels"} & set(loaded)
