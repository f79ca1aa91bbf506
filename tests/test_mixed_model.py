"""Both effects, local slopes and scenarios against planted truths, and every switch on a size."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import ndimage, stats

from lib.audit.planting import square_grid
from lib.audit.real_places import Trial, marks
from lib.errors import InputError
from lib.inputs.simulate.fields import smooth_field
from lib.parallel import JOBS_VARIABLE
from lib.thresholds import (
    MixedModel,
    cells,
    effect_curve,
    examine,
    reml,
    scenario,
    scenarios,
    whitening,
)

SIDE = 22
XY = 100.0 * np.indices((SIDE, SIDE)).reshape(2, -1).T + [3e5, 4e6]
RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]]) / 8


def holds(estimate, value):
    return estimate.low <= value <= estimate.high


def around(x):
    """The mean of the eight neighbours that exist."""
    total, weight = (
        ndimage.convolve(np.reshape(v, (SIDE, SIDE)), RING, mode="constant") for v in (x, 0 * x + 1)
    )
    return (total / weight).ravel()


def town(seed=0, noise=0.15):
    rng = np.random.default_rng(seed)
    patchy = [smooth_field((SIDE, SIDE), 2, rng).ravel() + rng.normal(size=SIDE**2) for _ in "ab"]
    X = pd.DataFrame({"canopy": 30 + 8 * patchy[0], "paved": 50 + 8 * (patchy[1] - patchy[0] / 2)})
    return X, 30 + noise * (smooth_field((SIDE, SIDE), 5, rng).ravel() + rng.normal(size=SIDE**2))


def plain(count=400, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"canopy": rng.uniform(0, 60, count), "paved": rng.uniform(10, 90, count)})
    y = 31 - 0.05 * X.canopy + 0.03 * X.paved + rng.normal(0, 0.5, count)
    return X, y, rng.uniform(0, 15_000, (count, 2)) + np.array([3e5, 4.6e6])


def test_a_cell_alone_and_an_area_have_their_own_slopes():
    held = []
    for X, rest in map(town, range(10)):
        y = rest - 0.02 * X.canopy - 0.04 * around(X.canopy) + 0.03 * around(X.paved)
        report = examine(X, y, XY)
        canopy, paved = report.curves.values()
        slopes = [canopy.slope, canopy.area_slope, paved.slope, paved.area_slope]
        held += map(holds, slopes, [-0.02, -0.06, 0, 0.03])
        assert canopy.area_slope.high < canopy.slope.low
    assert np.mean(held) >= 0.85
    assert (canopy.reach, canopy.held_fixed) == (pytest.approx(400), ("paved",))
    assert report.table.area_slope[0] == canopy.area_slope.value
    assert "within 400 m" in report.methods
    declared = effect_curve(X, y, "canopy", XY, reach=0)
    assert declared.area_slope == declared.slope
    assert effect_curve(X, y, "canopy", None).area_slope is None


def test_a_scenario_counts_cells_near_the_change_and_its_sources_add_up():
    X, rest = town()

    def planted(X):
        return -0.02 * X.canopy - 0.04 * around(X.canopy) + 0.03 * X.paved

    park = (np.abs(XY - XY.mean(axis=0)) < 300).all(axis=1)
    new = X.assign(canopy=X.canopy + 8 * park, paved=X.paved - 5 * park)
    y = (rest + planted(X)).mask(X.index == np.flatnonzero(park)[0])  # under a cloud
    plan, true = scenario(X, y, XY, new), planted(new) - planted(X)
    near = ~park & (true != 0)
    inside = true.between(plan.cells.low, plan.cells.high)
    assert inside[park].mean() > 0.9 and (plan.cells.change[near] < 0).all()
    far = (np.abs(XY - XY.mean(axis=0)) > 700).any(axis=1)
    assert (plan.cells.change[far] == 0).all() and plan.cells.supported[far].all()
    people = np.random.default_rng(0).lognormal(size=len(X))
    for weights in (None, park, near, people):
        assert holds(plan.mean(weights), np.average(true, weights=weights))
    sources = plan.by_source(people).change
    assert sources.sum() == pytest.approx(plan.mean(people).value * people.sum())
    assert (sources[~park] == 0).all()


@pytest.mark.parametrize("reach", [None, 0])
def test_a_scenario_worked_out_in_districts_equals_the_whole(reach, monkeypatch):
    X, rest = town()
    model = MixedModel(X, rest - 0.02 * X.canopy - 0.04 * around(X.canopy), XY, reach=reach)
    plan, tables = {"canopy": X.canopy.clip(lower=30), "paved": X.paved - 1}, []
    for rows in (1000, 70):
        monkeypatch.setattr(scenarios, "CHUNK", rows)
        outcome = scenarios.Scenario(model, plan)
        tables.append(outcome.cells.join(outcome.by_source(X.paved).add_prefix("given_")))
    pd.testing.assert_frame_equal(*tables, rtol=1e-9)


def test_a_free_predictor_moves_with_the_plan_and_is_named_when_it_matters():
    X, rest = town()
    X["ndvi"] = 0.01 * X.canopy + np.random.default_rng(1).normal(0, 0.05, len(X))
    y = rest - 0.01 * X.canopy - 3 * X.ndvi
    more = {"canopy": X.canopy + 5}
    assert holds(scenario(X, y, XY, more).mean(), -0.05)
    assert holds(scenario(X, y, XY, more, free="ndvi").mean(), -0.2)
    freed = examine(X, y, XY, features="canopy").set_free.loc["canopy"]
    assert freed.moved_by == "ndvi" and freed.free_least == pytest.approx(-0.04, abs=0.004)
    assert freed.free_most == pytest.approx(-0.01, abs=0.004)


def test_a_scenarios_mistakes_are_named():
    X, y, xy = plain()
    for arguments, message in [
        ({"changed": {"Canopy": 3}}, "nearest valid choice is 'canopy'"),
        ({"changed": {"canopy": X.canopy.where(X.paved > 50)}}, "repeat the old one"),
        ({"changed": X.canopy}, "columns of X"),
        ({"changed": {"canopy": X.canopy.mask(X.index == 0, -9999)}}, "code for no data"),
        ({"changed": {"canopy": 3}, "free": ["canopy"]}, "both changed and free"),
        ({"changed": {"canopy": 3}, "reach": -1}, "0 or more"),
    ]:
        with pytest.raises(InputError, match=message):
            scenario(X, y, xy, **arguments)
    beyond = scenario(X, y, xy, {"canopy": X.canopy + 30}).cells
    assert not beyond.supported[X.canopy > 31].any() and beyond.supported[X.canopy < 15].all()


def test_local_slopes_follow_a_planted_gradient_and_average_to_the_slope():
    X, rest = town()
    true = -0.04 + 0.03 * (XY[:, 0] - XY[:, 0].mean()) / 1000
    curve = effect_curve(X, rest + true * (X.canopy - 30), "canopy", XY)
    local = curve.local.table
    assert curve.local.p_value < 0.001 and np.corrcoef(local.slope, true)[0, 1] > 0.9
    assert ((local.low < true) & (true < local.high)).mean() > 0.9
    assert local.slope.mean() == pytest.approx(curve.slope.value)


def test_one_slope_everywhere_is_seldom_said_to_vary():
    towns = map(town, range(20))
    p = [effect_curve(X, y - 0.04 * X.canopy, "canopy", XY).local.p_value for X, y in towns]
    assert sum(value <= 0.05 for value in p) <= 3


@pytest.mark.parametrize(("wards", "rows"), [(30, 600), (31, 600), (60, 601), (2000, 6000)])
def test_any_number_of_levels_is_held_fixed(wards, rows):
    rng = np.random.default_rng(0)
    ward, level = np.arange(rows) % wards, rng.normal(0, 1, wards)
    canopy = 30 + 8 * level[ward] + rng.normal(0, 2, rows)
    y = 30 + level[ward] - 0.05 * canopy + rng.normal(0, 0.4, rows)
    xy = 2000 * (np.column_stack(np.divmod(ward, int(wards**0.5))) + rng.random((rows, 2)))
    X = pd.DataFrame({"canopy": canopy, "ward": pd.Categorical(ward)})
    within = pd.DataFrame({"x": canopy, "y": y}).groupby(ward).transform(lambda v: v - v.mean())
    expected = sm.OLS(within.y, within.x).fit().params.x
    for places in (xy, None):
        slope = effect_curve(X, y, "canopy", places).slope
        assert slope.value == pytest.approx(expected, abs=0.01) and slope.high < 0


@pytest.mark.parametrize("rows", [4000, 4001, 9000])
def test_the_sample_of_a_long_table_ignores_the_response(rows, monkeypatch):
    monkeypatch.setattr(cells, "MAX_FITTED", 4000)
    X, y, _ = plain(rows)
    ends = X.canopy.quantile([0.05, 0.95]).to_numpy()
    hot = stats.norm.cdf(-0.05 * ends[:, None] + 0.03 * X.paved.to_numpy(), scale=0.5).mean(axis=1)
    for response, true in [(y.round(), -0.05), (1.0 * (y > 31), np.diff(hot)[0] / np.ptp(ends))]:
        report = examine(X, response, features="canopy")
        assert report.table.slope[0] == pytest.approx(true, rel=0.06)
        assert ("of which a random 4,000 were fitted" in report.methods) == (rows > 4000)
    assert examine(X, y.round(), features="canopy").table.verdict[0] == "no evidence"


def test_nearest_neighbours_give_the_exact_fit(monkeypatch):
    X, rest = town(noise=0.4)
    y = rest - 0.02 * X.canopy - 0.04 * around(X.canopy)
    exact = effect_curve(X, y, "canopy", XY)
    monkeypatch.setattr(whitening, "EXACT_UP_TO", 200)
    near = effect_curve(X, y, "canopy", XY)
    for first, second in [(exact.slope, near.slope), (exact.area_slope, near.area_slope)]:
        assert first != second
        assert second == pytest.approx(first, abs=(first.high - first.low) / 5)


@pytest.mark.parametrize("count", [60, 61])
def test_few_or_many_clusters_give_the_variances_of_a_mixed_model(count):
    rng = np.random.default_rng(0)
    X, group = pd.DataFrame({"x": rng.normal(size=500)}), np.arange(500) % count
    y = X.x + rng.normal(0, 0.8, count)[group] + rng.normal(0, 0.5, 500)
    fit = MixedModel(X, y, None, group).regression
    found = fit.unit**2 * np.array([fit.covariance.variances[0], fit.variances["cluster", "0"]])
    mixed = sm.MixedLM(y, sm.add_constant(X), group).fit(reml=True)
    assert found == pytest.approx([mixed.scale, mixed.cov_re.iloc[0, 0]], rel=0.1)


def test_a_fit_that_does_not_converge_gives_no_number(monkeypatch):
    monkeypatch.setattr(reml, "MOST_STEPS", 1)
    curve = effect_curve(*plain()[:2], "canopy", None)
    assert np.isnan(curve.slope.value) and "converge" in curve.test.reason


def test_a_large_product_of_broad_fields_leaves_their_slopes_known():
    slopes = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({f"x{k}": rng.normal(size=SIDE**2) for k in range(16)})
        X["height"] = stats.zscore(smooth_field((SIDE, SIDE), 6, rng).ravel())
        X["x0"] = stats.zscore(smooth_field((SIDE, SIDE), 6, rng).ravel() + 0.3 * X.x0)
        y = 0.4 * X.height - 0.5 * X.x0 + 0.6 * X.height * X.x0 + rng.normal(0, 0.1, SIDE**2)
        slopes.append(effect_curve(X, y, "height", XY, measured="all").slope)
    assert all(holds(slope, 0.4) for slope in slopes)
    # With one variance for all products, the intervals are wider than the slope itself.
    assert np.mean([slope.high - slope.low for slope in slopes]) < 0.4


def test_ten_fold_slips_make_no_bend():
    found = []
    for seed in range(15):
        X, y, xy = plain(seed=seed)
        X.loc[:3, "canopy"] *= 10
        curve = effect_curve(X, y, "canopy", xy, measured="all")
        found.append([curve.test.verdict == "no evidence", holds(curve.slope, -0.05)])
    assert np.sum(found, axis=0).min() >= 13


@pytest.mark.parametrize("decimals", [0, 2, 4, 15])
def test_rounded_shares_of_a_whole_have_no_slopes(decimals):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(100 * rng.dirichlet([2, 2, 2], 400), columns=["tree", "built", "grass"])
    X["height"] = rng.uniform(0, 30, 400)
    y = 30 - 0.05 * X.tree + 0.1 * X.height + rng.normal(0, 0.3, 400)
    table = examine(X.round(decimals), y).table
    assert table.slope[:3].isna().all() and table.reason[:3].str.contains("determine").all()
    assert table.slope[3] == pytest.approx(0.1, abs=0.01)
    dropped = examine(X.round(decimals).drop(columns="grass"), y).table
    assert dropped.slope[0] == pytest.approx(-0.05, abs=0.005)


def test_the_response_is_noticed_among_the_predictors_in_any_form():
    X, y, xy = plain()
    for copy in (y, (1.8 * y + 32).round(1)):
        for response in (y, y.to_frame(), y.to_numpy()):
            with pytest.raises(InputError, match="also a column of X, as 't'"):
                effect_curve(X.assign(t=copy), response, "canopy", xy)


def test_every_public_function_stops_at_a_code_and_its_advice_works():
    X, y, xy = plain()
    coded = X.assign(canopy=X.canopy.mask(X.index < 4, -9999))
    for call in (
        lambda X, y, **more: examine(X, y, xy, **more),
        lambda X, y, **more: examine(X, y, cities=X.index % 2, **more),
        lambda X, y, **more: effect_curve(X, y, "paved", xy, **more),
        lambda X, y, **more: scenario(X, y, xy, {"paved": 50}, **more),
    ):
        for table, response in [(coded, y), (X, y.mask(y.index < 4, -9999))]:
            with pytest.raises(InputError, match=r"-9999.*measured=\[-9999\]"):
                call(table, response)
    assert effect_curve(coded, y, "paved", xy, measured=[-9999]).test.cells == 400
    assert holds(effect_curve(coded.replace(-9999, np.nan), y, "canopy", xy).slope, -0.05)


def test_the_advice_on_degrees_works():
    X, y, xy = plain()
    places = gpd.GeoSeries.from_xy(*xy.T, crs=32633).to_crs(4326)
    with pytest.raises(InputError, match=r"GeoSeries.from_xy\(lon, lat, crs=4326\)"):
        effect_curve(X, y, "canopy", places.get_coordinates())
    for form in (places, gpd.points_from_xy(places.x, places.y, crs=4326)):
        assert holds(effect_curve(X, y, "canopy", form).slope, -0.05)


def test_years_that_cities_share_are_one_piece_of_evidence_each(monkeypatch):
    monkeypatch.setenv(JOBS_VARIABLE, "1")
    city, year, _ = np.indices((8, 12, 4)).reshape(3, -1)
    held, widths = [], []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        warmth = rng.normal(size=12)[year] + rng.normal(0, 0.2, (8, 12))[city, year]
        y = -3 * warmth + rng.normal(0, 2, 12)[year] + rng.normal(0, 1, len(year))
        table = examine(pd.DataFrame({"warmth": warmth}), y, cities=city, clusters=year).table
        held.append(holds(table.iloc[-1], -3))
        widths.append((table.high - table.low).pipe(lambda w: w.iloc[-1] / w.iloc[:-1].mean()))
    assert sum(held) >= 17 and np.median(widths) > 0.75


@pytest.fixture(scope="module")
def real_cities(shared):
    small = pd.read_csv(shared / "samples" / "madrid-centre-layers" / "cells.csv")
    blocks = [small[axis].rank(method="dense").sub(1) // 3 for axis in ("x_3857", "y_3857")]
    madrid = small.groupby(blocks).mean(numeric_only=True).reset_index(drop=True)
    points = gpd.GeoSeries.from_xy(madrid.x_3857, madrid.y_3857, crs=3857).to_crs(32630)
    seoul = gpd.read_file(next((shared / "mirror" / "LiliLIN0324").rglob("*.shp")))
    return {
        "Seoul": (seoul[["BCR", "NDVI", "SVF", "EV"]], seoul.ext_2016, seoul.centroid),
        "Madrid": (madrid[["canopy_height_mean", "impervious_fraction"]], madrid.LST_mean, points),
    }


@pytest.mark.parametrize("city", ["Seoul", "Madrid"])
def test_turning_or_reprojecting_a_real_map_or_shuffling_it_moves_no_answer(real_cities, city):
    X, y, places = real_cities[city]
    first, rows = effect_curve(X, y, X.columns[0], places), X.sample(frac=1, random_state=0).index
    turned = [places.rotate(angle, origin=places.union_all().centroid) for angle in (1, 45)]
    forms = [
        (X, form) for form in (*turned, places.to_crs(4326), places.get_coordinates()[["y", "x"]])
    ]
    for table, form in [*forms, (X.loc[rows], places.loc[rows])]:
        curve = effect_curve(table, y.loc[table.index], X.columns[0], form)
        for found, expected in [(curve.slope, first.slope), (curve.area_slope, first.area_slope)]:
            assert found == pytest.approx(expected, abs=(expected.high - expected.low) / 10)


def test_intervals_hold_on_seouls_predictors(real_cities):
    X, _, places = real_cities["Seoul"]
    xy, rng = places.get_coordinates().to_numpy(), np.random.default_rng(0)
    runs = []
    for trial in [Trial(spill=0.5), Trial(drift=0.3)] * 15:
        rows = np.linalg.norm(xy - rng.choice(xy), axis=1).argsort()[:250]
        runs.append(marks(X.iloc[rows].reset_index(drop=True), xy[rows], trial, rng))
    assert (
        pd.DataFrame(runs)[["slope", "area_slope", "cell", "district", "city"]].mean().min() > 0.85
    )


def test_within_places_a_lasting_cause_is_held_fixed():
    rng = np.random.default_rng(0)
    place, year = np.indices((SIDE**2, 4)).reshape(2, -1)
    damp = smooth_field((SIDE, SIDE), 4, rng).ravel()[place]
    weather = np.column_stack([smooth_field((SIDE, SIDE), 6, rng).ravel() for _ in range(4)])
    canopy = 30 + 8 * damp + rng.normal(0, 3, len(place))
    y = -0.04 * canopy - damp + 0.3 * weather.ravel() + rng.normal(0, 0.2, len(place))
    X = pd.DataFrame({"canopy": canopy, "place": pd.Categorical(place)})
    curve = effect_curve(X, y, "canopy", XY[place], clusters=year)
    assert holds(curve.slope, -0.04) and holds(curve.area_slope, -0.04) and curve.slope.high < 0
    assert effect_curve(X, y, "canopy", XY[place]).area_slope is None


def test_slips_hardly_flatten_the_area_effect():
    found = []
    for X, rest in map(town, range(8)):
        y = rest - 0.05 * X.canopy - 0.1 * around(X.canopy)
        X.loc[X.index[7::100], "canopy"] *= 10
        found.append(effect_curve(X, y, "canopy", XY, measured="all").area_slope.value)
    assert np.mean(found) == pytest.approx(-0.15, rel=0.07)


def test_setting_a_predictor_free_keeps_the_same_rows():
    X, _, xy = plain()
    east = X.index >= 200
    y = np.where(east, -0.15, -0.05) * X.canopy + np.random.default_rng(1).normal(0, 0.3, 400)
    freed = examine(X.assign(paved=X.paved.mask(east)), y, xy, features="canopy").set_free
    assert freed.free_least.iloc[0] == pytest.approx(-0.05, abs=0.01)


def test_a_category_within_another_changes_nothing():
    X, y, _ = plain()
    X["ward"] = pd.Categorical(X.index // 4)
    nested = X.assign(borough=pd.Categorical(X.index // 8))
    assert effect_curve(nested, y, "canopy", None).slope == effect_curve(X, y, "canopy", None).slope


@pytest.mark.parametrize(("revisited", "timed"), [(24, False), (26, True)])
def test_years_count_as_times_once_most_rows_share_their_place(revisited, timed):
    place = np.r_[np.arange(100), np.tile(np.arange(revisited), 2)]
    year = np.r_[np.zeros(100), np.repeat([1, 2], revisited)]
    X, y, _ = plain(len(place))
    curve = effect_curve(X, y, "canopy", XY[place], year)
    assert curve.fitted.timed == timed and holds(curve.slope, -0.05)
    if timed:
        with pytest.raises(InputError, match="as `clusters`"):
            effect_curve(X, y, "canopy", XY[place], reach=300)


@pytest.mark.parametrize("nonzero", [19, 21, 26, 40])
def test_a_mostly_zero_predictors_slope_spans_data(nonzero):
    X, y, _ = plain()
    water = X.canopy.where(X.index < nonzero, 0)
    slope = effect_curve(
        X.assign(water=water).drop(columns="canopy"), y + 0.05 * (X.canopy - water), "water", None
    ).slope
    assert holds(slope, -0.05) and slope.high < 0


def test_a_clear_break_is_found_where_varying_slopes_make_most_of_the_noise():
    """The independent noise is then tiny and ill known, which must not cost the test freedom."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(SIDE**2, 4))).add_prefix("x")
    drift = smooth_field((SIDE, SIDE), 3, rng).ravel()
    y = X.x0.clip(upper=0) + drift * X.x1 + rng.normal(0, 0.01, len(X))
    assert effect_curve(X, y, "x0", XY).test.p_value < 1e-6


def test_many_predictors_on_few_cells_leave_the_intervals_true():
    rng, held, bent = np.random.default_rng(0), [], []
    for _ in range(12):
        fields = [smooth_field((15, 15), 2, rng).ravel() + rng.normal(size=225) for _ in range(28)]
        X = pd.DataFrame(np.transpose(fields)).add_prefix("x")
        y = (
            X.iloc[:, :8].sum(axis=1)
            + smooth_field((15, 15), 3, rng).ravel()
            + rng.normal(size=225)
        )
        table = examine(X, y, square_grid(15, 500), features=list(X)[:8]).table
        held += list((table.low < 1) & (table.high > 1))
        bent += list(table.p_value <= 0.05)
    assert np.mean(held) >= 0.9 and np.mean(bent) <= 0.1


@pytest.mark.parametrize("response", ["yes or no", "skewed", "heavy tails", "exact"])
def test_reml_climbs_far_from_its_first_guess(response):
    """A step that is cut short for one variance alone can lead downhill, and look like the top."""
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = town(seed)[0].apply(stats.zscore)
        y = 0.5 * X.canopy + rng.normal(0, 0.3, len(X))
        y = {
            "yes or no": 1.0 * (y > 1),
            "skewed": np.exp(2 * y),
            "heavy tails": y + rng.standard_cauchy(len(X)),
            "exact": X.canopy.clip(upper=0) + X.canopy * X.paved,
        }[response]
        noise = MixedModel(X, y, XY, measured="all").regression.covariance
        if response == "exact":
            assert noise.variances[0] == pytest.approx(reml.LEAST_NOISE)
        else:
            assert np.abs(noise.trend).max() > 0.1


@pytest.mark.parametrize("rows", [400, 3000])
def test_a_floor_of_zeros_does_not_take_all_the_weight(rows):
    X, _, xy = plain(rows)
    hot_days = np.random.default_rng(1).poisson(0.08 * (X.paved - 50).clip(lower=0))
    curve = effect_curve(X, hot_days, "paved", xy)
    assert holds(curve.change(50, 85), 2.8) and curve.slope.low > 0
    assert curve.test.verdict != "no evidence"


def test_seouls_water_is_mostly_zero_and_falls_with_the_distance_from_it(shared):
    seoul = gpd.read_file(next((shared / "mirror" / "LiliLIN0324").rglob("*.shp")))
    assert effect_curve(seoul[["Dist_W", "EV"]], seoul.WR, "Dist_W", seoul.centroid).slope.high < 0


@pytest.mark.parametrize(("count", "levels"), [(2, 30), (4, 20)])
def test_crossed_categories_all_count_against_the_rows(count, levels):
    X, y, _ = plain(60)
    for seed in range(count):
        X[f"c{seed}"] = pd.Categorical(np.random.default_rng(seed).permutation(X.index % levels))
    assert "60 rows" in effect_curve(X, y, "canopy", None).test.reason


def test_a_reach_in_kilometres_is_noticed():
    with pytest.raises(InputError, match="in metres"):
        effect_curve(*town(), "canopy", XY, reach=0.4)


def test_the_order_of_a_plans_columns_is_no_part_of_it():
    X, rest = town()
    y, new = rest + 0.002 * X.canopy * X.paved, X + 2
    assert scenario(X, y, XY, new).mean() == pytest.approx(
        scenario(X, y, XY, new.iloc[:, ::-1]).mean()
    )


def test_the_methods_name_no_step_that_two_values_cannot_have():
    X, y, xy = plain()
    words = examine(1.0 * (X[["canopy"]] > 30), y, xy).methods
    assert "straight line" in words and "knots" not in words and "joined lines" not in words
