"""The what-if steps against planted truths, and the files that notebooks 14 and 16 write."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from lib.audit.scenarios import FEATURE, simulate
from lib.errors import InputError
from lib.indicators.levers import is_lever
from lib.indicators.regridding import regridded
from lib.models.adjustment import held_fixed
from lib.prose import round_step
from lib.thresholds import effect_curve
from lib.thresholds.what_if import among_peers, checked_steps, first_apart, summed_change, what_if

SETTINGS = ["smooth fields", "correlated predictors", "skewed predictors", "zero-heavy predictors"]
SHAPES = ["straight", "broken", "curved"]


def table(out, name):
    return pd.read_csv(out / "tables" / f"heat-{name}.csv")


def covered(run):
    """Notebook 16's steps on one planted city: whether each kind of interval holds the truth."""
    rng = np.random.default_rng([16, run])
    data = simulate(SETTINGS[run % 4], SHAPES[run % 3], rng)
    X = held_fixed(data.X, FEATURE, 0.8, 10)
    curve = effect_curve(X, data.y, FEATURE, data.xy)
    step = np.copysign(round_step(*curve.span), -curve.slope.value)
    cells = what_if(curve, X, FEATURE, step).query("supported")
    x, effect = X[FEATURE][cells.index], data.effects[FEATURE]
    true = pd.Series(effect(x + step) - effect(x), x.index)
    residents = pd.Series(rng.lognormal(6, 1, len(X)))
    west = x.index[data.xy[x.index, 0] <= np.quantile(data.xy[x.index, 0], 0.25)]
    whole, district = summed_change(curve, x, step), summed_change(curve, x[west], step, residents)
    return {
        "cell": true.between(cells.low, cells.high).mean(),
        "whole area": whole["low"] <= true.mean() <= whole["high"],
        "district": district["sum_low"] <= true[west] @ residents[west] <= district["sum_high"],
        "sign is sure": whole["high"] < 0,
    }


@pytest.mark.parametrize("runs, least", [(12, 0.8), pytest.param(200, 0.9, marks=pytest.mark.slow)])
def test_intervals_cover_planted_changes(runs, least):
    rates = pd.DataFrame(map(covered, range(runs))).mean()
    print(rates)
    assert rates.drop("sign is sure").min() >= least
    assert rates["sign is sure"] > 0.5  # or wide intervals would pass


def test_a_value_beyond_the_data_has_no_number_and_a_new_combination_is_unsupported():
    rng = np.random.default_rng(0)
    water = np.r_[rng.uniform(0, 10, 300), rng.uniform(90, 100, 100)]
    X = pd.DataFrame({"water": water, "trees": rng.uniform(0, 60, 400) * (water < 50)})
    y = -0.05 * X.trees - 0.02 * water + rng.normal(0, 0.2, 400)
    X.loc[0, "trees"] = np.nan
    cells = what_if(effect_curve(X, y, "trees", None), X, "trees", 10)
    beyond, lake = ~(X.trees + 10 <= X.trees.max()), water > 50
    assert cells.change[beyond].isna().all() and cells.change[lake].notna().all()
    assert not cells.supported[beyond | lake].any()
    assert cells.supported[~lake & (X.trees < 40)].all()
    assert cells.change[cells.supported].mean() == pytest.approx(-0.5, abs=0.05)
    assert among_peers(X[["trees"]], "trees", 10).equals(~beyond)


@pytest.mark.parametrize(
    "levers, steps, message",
    [
        (["tree"], [], "nearest valid choice is 'trees'"),
        (["trees"], [5, 5], "needs one step"),
        (["trees"], [0], "other than 0"),
        (["trees", "water"], [5, -11], "-11 is more than the whole range of water, 10"),
    ],
)
def test_a_lever_or_step_that_cannot_be_taken_is_refused(levers, steps, message):
    X = pd.DataFrame({"trees": [0, 60], "water": [0, 10]})
    assert checked_steps(X, ["water"], [-10]).to_dict() == {"water": -10}
    with pytest.raises(InputError, match=message):
        checked_steps(X, levers, steps)


def test_a_twin_is_not_credited_with_the_effect_of_the_one_that_was_dropped():
    rng = np.random.default_rng(0)
    common, first, second, noise = rng.normal(size=(4, 400))
    X = pd.DataFrame({"a": common + 0.35 * first, "b": common + 0.35 * second})
    y = X.b + 0.3 * noise
    for name, true in {"a": 0, "b": 1}.items():
        slope = effect_curve(held_fixed(X, name, 0.8, 10), y, name, None).slope
        assert slope.value == pytest.approx(true, abs=0.15)


def test_one_of_the_shares_that_add_up_is_set_free():
    shares = np.random.default_rng(0).dirichlet([1, 1, 1, 1], 300)
    X = pd.DataFrame(shares, columns=["trees", "built", "crops", "water"])
    for name in X:
        held = held_fixed(X, name, 0.8, 10)
        assert (held.shape[1], held.columns[-1]) == (3, name)


def test_levers_are_told_by_users_own_names(root):
    levers = [
        "canopy",
        "pct_tree",
        "TreeCover",
        "ndvi_jja",
        "impervious2019",
        "BCR",
        "bldg_height",
        "绿地率",
        "built_up",
    ]
    others = [
        "elevation",
        "Dist_M",
        "dist_park",
        "pop_density",
        "tree_age",
        "x7",
        "PD_Water",
        "距绿地距离",
        "street",
    ]
    assert [name for name in levers + others if is_lever(name)] == levers
    known = pd.read_csv(root / "data/reference/heat-variables.csv", index_col=0).meaning
    chosen = {name for name, meaning in known.items() if is_lever(name, meaning)}
    assert {"CH", "Pland_Tree", "NDVI", "Albedo", "BD", "BH", "SVF"} <= chosen
    assert not chosen & {"DEM", "Slope", "Aspect", "TWI", "TPI", "SPI", "POPD_Elder", "LSI_Tree"}


@pytest.mark.parametrize("times, shift, count", [(2, 0, 9), (2, 1, 12), (1, 0.5, 45)])
def test_another_grid_averages_a_plane_to_its_centres(times, shift, count):
    x, y = np.indices((6, 6)).reshape(2, -1) * [[100], [200]]
    cells = gpd.GeoSeries(shapely.box(x, y, x + 100, y + 200), crs=32650)
    means, centres = regridded(pd.DataFrame({"x": x + 50, "y": y + 100}), cells, times, shift)
    assert len(means) == count
    inner = ((centres > 0) & (centres < [600, 1200])).all(axis=1)
    np.testing.assert_allclose(means[inner], centres[inner])


def test_a_place_next_to_a_better_one_is_passed_over():
    xy = np.array([[0, 0], [1, 0], [2, 0], [9, 9], [20, 20]])
    assert first_apart(xy, 1.5, 3) == [0, 2, 3]


def test_the_planted_sizes_are_recovered(quick_run):
    sizes = table(quick_run, "planted-sizes")
    assert len(sizes) == 12 and sizes.covered.sum() >= 10
    assert (sizes.slope / sizes.planted).median() == pytest.approx(1, abs=0.15)
    examined = table(quick_run, "effects").query("group == 'winter'").feature
    assert {"SVF", "PD_Water"} <= set(examined)


def test_the_simulated_brief_picks_the_planted_levers(quick_run):
    cells = table(quick_run, "what-if")
    assert list(cells) == [
        "response",
        "feature",
        "step",
        "cell",
        "change",
        "low",
        "high",
        "supported",
    ]
    assert set(cells.feature) == {"NDVI", "ET"} and (cells.step > 0).all()
    assert cells.groupby(["response", "feature"]).supported.any().sum() == 8
    totals = table(quick_run, "what-if-totals").set_index(["district", "feature", "response"])
    parts = totals.drop("Whole area", level="district").groupby(["feature", "response"]).sum()
    whole = totals.loc["Whole area"].sort_index()
    np.testing.assert_allclose(parts[["cells", "sum"]], whole[["cells", "sum"]], rtol=1e-6)


def test_seoul_gets_slopes_and_places_whose_files_are_linked_from_the_book(observed_run):
    effects = table(observed_run, "effects").query("verdict != 'too few'")
    assert effects[["slope", "low", "high"]].notna().all(axis=None)
    places = gpd.read_file(observed_run / "gis" / "heat-places.gpkg").to_crs(4326)
    assert list(places["rank"]) == list(range(1, 21)) and (places.high < 0).all()
    assert shapely.contains_xy(places.geometry, places.longitude, places.latitude).all()
    assert not {"EV", "Dist_M"} & set(table(observed_run, "what-if").feature)
    page = (observed_run / "book/notebooks/16_heat_planning.html").read_text(encoding="utf-8")
    for name in ("gis/heat-places.observed.gpkg", "tables/heat-places.observed.csv"):
        assert f'href="../{name}"' in page and (observed_run / "book" / name).exists()
    assert page.index("What if: A ") < page.index(">what_if_predictors<")
