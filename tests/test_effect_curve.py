"""The effect curve against statsmodels, planted truths, real cells and awkward input."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from lib.audit.calibration import marks_of_curve
from lib.audit.scenarios import simulate
from lib.errors import InputError
from lib.thresholds import effect_curve, effects_table


def rows(count=400, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.uniform(0, 50, count), "z": rng.normal(size=count)})
    return X, X["z"] + rng.normal(0, 0.3, count), rng


def holds(estimate, value):
    return estimate.low <= value <= estimate.high


def test_a_yes_or_no_predictor_gets_the_interval_of_least_squares():
    X, rest, _ = rows()
    X["x"] = X["x"] > 25
    y = rest + 0.4 * X["x"]
    ols = sm.OLS(y, sm.add_constant(X.astype(float))).fit()
    curve = effect_curve(X, y, "x", None)
    assert curve.slope == pytest.approx((ols.params["x"], *ols.conf_int().loc["x"]), abs=0.01)
    assert curve.test.verdict == "too few" and curve.table.notna().all(axis=None)


def test_a_clustered_predictor_gets_the_interval_of_a_mixed_model():
    X, rest, rng = rows(800)
    school = np.arange(800) % 40
    X["x"] = school % 2
    y = rest + X["x"] + rng.normal(0, 0.5, 40)[school]
    mixed = sm.MixedLM(y, sm.add_constant(X), school).fit()
    slope = effect_curve(X, y, "x", None, clusters=school).slope
    assert slope.value == pytest.approx(mixed.params["x"], abs=0.02)
    assert slope.high - slope.low == pytest.approx(np.ptp(mixed.conf_int().loc["x"]), rel=0.15)
    alone = effect_curve(X, y, "x", None).slope
    assert alone.high - alone.low < (slope.high - slope.low) / 2


def test_the_curve_is_in_the_datas_units_and_averages_zero():
    X, rest, _ = rows()
    y = 300 + 10 * rest + 20 * np.tanh(X["x"] / 20)
    curve = effect_curve(X, y, "x", None)
    table, (start, end) = curve.table, X["x"].quantile([0.05, 0.95])
    assert table["x"].iloc[[0, -1]].tolist() == pytest.approx([start, end])
    truth = 20 * (np.tanh(table["x"] / 20) - np.tanh(X["x"] / 20).mean())
    assert truth.between(table["low"], table["high"]).all()
    assert curve.mean_change(X["x"], start).value == pytest.approx(table["effect"][0])
    assert curve.slope.value * (end - start) == pytest.approx(curve.change(start, end).value)
    assert holds(curve.change(10, 30), 20 * (np.tanh(1.5) - np.tanh(0.5)))
    assert curve.change(30, 10).high == pytest.approx(-curve.change(10, 30).low)
    assert curve.change([10, 20], 30).value[1] == pytest.approx(curve.change(20, 30).value)
    rise = 0.2 * np.tanh(start / 20) + 0.8 * np.tanh(end / 20)
    assert holds(curve.levels_off, 20 * np.arctanh(rise))
    with pytest.raises(InputError, match="say nothing of 80"):
        curve.change(10, 80)


@pytest.mark.parametrize("effect", [np.zeros_like, lambda x: np.sin(x / 16)], ids=["flat", "hump"])
def test_a_curve_that_goes_nowhere_does_not_level_off(effect):
    X, rest, _ = rows()
    assert effect_curve(X, rest + effect(X["x"]), "x", None).levels_off is None


@pytest.mark.parametrize("slope", [0, -0.04])
def test_jumps_of_two_noise_sds_are_called_jumps_and_the_band_holds_both_levels(slope):
    def effect(x):
        return slope * x + 0.6 * (x > 31)

    marks = []
    for seed in range(20):
        X, rest, _ = rows(seed=seed)
        curve = effect_curve(X, rest + effect(X["x"]), "x", None)
        if curve.test.verdict == "jump":
            assert curve.test.jump == pytest.approx(0.6, abs=0.25)
            band = marks_of_curve(curve, effect, X["x"].to_numpy())["band"]
            marks.append([holds(curve.test, 31), band, holds(curve.change(30.99, 31.01), 0.6)])
    assert len(marks) >= 16 and np.mean(marks, axis=0).min() >= 0.85


@pytest.mark.parametrize(
    "effect",
    [np.sqrt, np.log1p, lambda x: 5 / (1 + np.exp((20 - x) / 3)), lambda x: 9 * x / (x + 8)],
    ids=["root", "logarithm", "logistic", "Michaelis-Menten"],
)
def test_a_clear_smooth_bend_is_no_break(effect):
    X, rest, _ = rows(1500)
    curve = effect_curve(X, rest + effect(X["x"]), "x", None)
    assert curve.test.verdict == "curve"
    assert marks_of_curve(curve, effect, X["x"].to_numpy())["band"]


def test_one_value_a_year_is_only_as_much_evidence_as_there_are_years():
    verdicts = []
    for seed in range(20):
        data = simulate("stations over years", "none", np.random.default_rng(seed))
        verdicts.append(effect_curve(data.X, data.y, "x1", data.xy).test.verdict)
    assert verdicts.count("no evidence") >= 17


def test_an_index_in_another_order_is_aligned_or_refused():
    X, y, rng = rows()
    xy = pd.DataFrame(rng.uniform(0, 1e4, (400, 2)), columns=["east", "north"])
    year = pd.Series(np.arange(400) % 9)
    expected = effect_curve(X, y, "z", xy, year).slope
    shuffled = [part.sample(frac=1, random_state=n) for n, part in enumerate((y, xy, year))]
    assert effect_curve(X, shuffled[0], "z", *shuffled[1:]).slope == pytest.approx(expected)
    for table, response in [(X.sort_values("x"), y), (X, y.set_axis(y.index + 1))]:
        with pytest.raises(InputError, match="pandas index"):
            effect_curve(table, response, "z", None)


def test_shares_that_exclude_each_other_keep_their_slope():
    X, rest, _ = rows()
    water = np.r_[np.full(3, 5.0), np.zeros(297), np.full(100, 100.0)]
    X = X.assign(x=X["x"] * (water < 100), water=water)
    slope = effect_curve(X, rest - 0.05 * X["x"] - 0.02 * water, "x", None).slope
    assert holds(slope, -0.05) and slope.high < -0.025  # no cell shows the slope on open water


def test_without_a_curve_every_number_is_nan_and_the_table_says_why():
    X, y, _ = rows()
    curves = {
        ("few", "x"): effect_curve(X[:12], y[:12], "x", None),
        ("sum", "x"): effect_curve(X.assign(rest=100 - X["x"] - X["z"]), y, "x", None),
    }
    table = effects_table(curves, "°C")
    assert table[["slope", "low", "high"]].isna().all(axis=None)
    assert "12 rows" in table["reason"].iloc[0] and "determine" in table["reason"].iloc[1]
    assert all(curve.table.empty and curve.levels_off is None for curve in curves.values())


@pytest.fixture(scope="module")
def seoul(shared):
    cells = gpd.read_file(next((shared / "mirror" / "LiliLIN0324").rglob("*.shp")))
    return cells, cells[["EV", "Dist_M", "WR", "Dist_W", "Dist_P", "NDVI", "SVF", "BCR", "BHV"]]


@pytest.mark.parametrize("feature", ["BCR", "NDVI", "WR", "SVF"])
def test_dropping_a_hundredth_of_seoul_hardly_moves_a_curve(seoul, feature):
    cells, X = seoul
    whole = effect_curve(X, cells["nor_2016"], feature, cells.geometry).table
    for seed in range(2):
        kept = X.sample(frac=0.99, random_state=seed)
        less = effect_curve(kept, cells["nor_2016"], feature, cells.geometry).table
        moved = np.interp(whole["x"], less["x"], less["effect"]) - whole["effect"]
        assert moved.abs().max() < (whole["high"] - whole["low"]).mean() / 4


def test_the_seed_does_not_move_a_curve(seoul):
    cells, X = seoul
    y = cells["ext_2016"]
    first, second = (effect_curve(X, y, "NDVI", cells.geometry, seed=seed) for seed in (0, 1))
    assert first.table.equals(second.table) and first.test.verdict == second.test.verdict
