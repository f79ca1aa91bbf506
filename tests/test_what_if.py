"""Scenarios from the case file to the tables and the brief, against a planted truth."""

import json
import os
import re
import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pypdfium2
import pytest
import shapely
import yaml
from playwright.sync_api import expect, sync_playwright
from scipy.spatial.distance import pdist

from lib.errors import InputError
from lib.inputs import Proposal, laid_out
from lib.inputs.case.load import load_case
from lib.models.screening import held_fixed
from lib.thresholds import effect_curve, why_unsupported
from tests.chapters import defined_in

SIDE, WEST, SOUTH, CRS = 200, 391_000, 5_812_000, 32633
TREES, PAVED = -0.05, 0.02  # the planted °C a point
ODD = '<img src=x onerror="alert(1)"></script>'
PLANS = {
    "Swap": {"add": {"Trees": 10, "Paved": -10}, "cost": "price"},
    "Park": {"add": {"Trees": 10}, "where": "park.geojson"},
    "Budget": {"add": {"Trees": 10}, "cost": 1000, "budget": 82_000},
    ODD: {"at_least": {"Trees": 30}, "districts": ["Whole area"]},
}


def table(out, name):
    return pd.read_csv(out / "tables" / f"heat-{name}.csv")


def box(west, south, east, north):
    """In cells from the city's corner."""
    return shapely.box(*(SIDE * np.array([west, south, east, north]) + [WEST, SOUTH] * 2))


def lay(X, labels=None, follows=None, **keys):
    """A scenario on a row of cells."""
    X = pd.DataFrame(X, dtype=float)
    cells = gpd.GeoDataFrame(geometry=[box(n, 0, n + 1, 1) for n in X.index], crs=CRS)
    cells = cells.assign(district=["West", *["East"] * (len(X) - 1)], residents=X.index)
    variables = pd.DataFrame({"meaning": dict.fromkeys(X, "") | (labels or {})})
    if follows is not None:
        variables["follows"] = follows
    return laid_out("Mine", Proposal(**keys), X, cells, variables)


GROUND = {"Trees": [0, 10, 60, 95], "Paved": [90, 85, 4, 0]}
PERCENT = {"Trees": "trees (%)", "Paved": "paving (%)"}
ALL = ["West", "East"]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"add": {"Trees": 10}}, {"Trees": [10, 15, 70, 100]}),
        ({"add": {"Trees": 10}, "free": ["Paved"]}, {"Trees": [10, 20, 70, 100]}),
        (
            {"add": {"Trees": 10, "Paved": -10}},
            {"Trees": [10, 20, 64, 95], "Paved": [80, 75, 0, 0]},
        ),
        (
            {"at_least": {"Trees": 60}, "at_most": {"Paved": 5}},
            {"Trees": [60, 60, 60, 95], "Paved": [5, 5, 4, 0]},
        ),
    ],
)
@pytest.mark.parametrize("unit, whole", [("%", 1), ("fraction", 100)])
def test_shares_stay_possible(keys, expected, unit, whole):
    def scaled(block):
        return {name: np.divide(value, whole) for name, value in block.items()}

    keys = {key: value if key == "free" else scaled(value) for key, value in keys.items()}
    layout = lay(scaled(GROUND), {n: f"{n} ({unit})" for n in GROUND}, districts=ALL, **keys)
    pd.testing.assert_frame_equal(layout.new, pd.DataFrame(scaled(expected)))


def test_of_shares_that_fill_the_ground_the_largest_gives_way():
    X = {"a": [10, 20, 50, 30], "b": [80, 70, 4, 65], "c": [10, 10, 46, 5], "z": [3, 9, 1, 4]}
    layout = lay(X, add={"a": 10}, districts=ALL)
    assert list(layout.new.a) == [20, 30, 54, 40] and list(layout.cells.partly) == [0, 0, 1, 0]
    assert (layout.unfitted, layout.beside) == (("b",), ["c"])
    assert layout.traded.to_dict() == {"a": 8.5, "b": -8.5}
    assert lay(X, add={"a": 10}, free=["c"]).unfitted == ("c",)
    assert lay(X, add={"z": 1}).unfitted == ()


def test_a_polygon_changes_a_cell_by_the_share_that_it_covers(tmp_path):
    park = gpd.GeoSeries([box(0.75, 0, 2, 1), box(1, 0, 1.5, 1)], crs=CRS)  # which overlap
    park.to_crs(4326).to_file(path := tmp_path / "park.geojson")
    layout = lay({"NDVI": [0.1, 0.2, 0.1, 0.9]}, at_least={"NDVI": 0.5}, where=path, cost=10)
    np.testing.assert_allclose(layout.new.NDVI, [0.2, 0.5, 0.1, 0.9])
    np.testing.assert_allclose(layout.cells[["hectares", "cost"]].T, [[1, 4, 0, 0], [10, 40, 0, 0]])


def test_a_plan_without_a_place_covers_the_inhabited_cells():
    assert list(lay({"x": [0, 1, 2, 9]}, add={"x": 1}).cells.hectares) == [0, 4, 4, 4]


def test_what_is_measured_from_trees_moves_with_them_unless_the_case_says_otherwise(root):
    follows = pd.read_csv(root / "data/reference/heat-variables.csv", index_col=0).follows.fillna(
        ""
    )
    names = ["Pland_Tree", "Pland_Water", "NDVI", "LSI_Tree", "CH", "DEM", "BD", "SVF"]
    X = dict(zip(names, np.random.default_rng(0).uniform(0, 30, (8, 30)), strict=True))
    assert lay(X, None, follows, add={"Pland_Tree": 5}).free == ["NDVI", "LSI_Tree", "CH"]
    assert lay(X, None, follows, add={"Pland_Tree": 5}, free=[]).free == []
    assert lay(X, add={"Pland_Tree": 5}).free == []  # a table's columns are not ours to know


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"add": {"Tree": 5}}, "nearest valid choice is 'Trees'"),
        ({"add": {"Trees": 5}, "free": ["NDVI"]}, "free: 'NDVI' is no predictor"),
        ({"add": {"Trees": 5}, "districts": ["Eats"]}, "nearest valid choice is 'East'"),
        ({"add": {"Trees": 96}}, "more than the whole range of Trees, 95"),
        ({"at_least": {"Trees": 120}}, "no cell meets its limit on Trees"),
        ({"at_least": {"Trees": 60, "Paved": 60}}, "add up to more than the ground"),
        ({"at_most": {"Trees": 99}}, "changes no cell"),
        ({"add": {"Trees": 5}, "cost": 100, "budget": 399}, "The cheapest costs 400"),
        ({"add": {"Trees": 5}, "cost": "price"}, "cost: 'price' is no predictor"),
        ({"add": {"Trees": 5}, "where": box(50, 50, 60, 60)}, "nothing in the study area"),
        (
            {"add": {"Trees": 5}, "where": box(2, 0, 3, 1), "districts": ["West"]},
            "covers no cell of its districts",
        ),
    ],
)
def test_a_plan_that_cannot_be_carried_out_is_refused(keys, message, tmp_path):
    if "where" in keys:
        gpd.GeoSeries([keys["where"]], crs=CRS).to_file(path := tmp_path / "park.gpkg")
        keys = keys | {"where": path}
    with pytest.raises(InputError, match=f"The scenario 'Mine': .*{message}"):
        lay(GROUND, PERCENT, **keys)


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ("{at_least: {NDVI: 0.5}, at_most: {NDVI: 0.2}}", "at least 0.5 and at most 0.2"),
        ("{add: {NDVI: 0.1}, free: NDVI}", "both changed and free"),
        ("{add: {NDVI: 0.1}, budget: 5}", "needs the 'cost'"),
        ("{add: {NDVI: 0.1}, cost: -5}", "above 0"),
        ("{add: {NDVI: 0}}", "a step other than 0"),
    ],
)
def test_a_plan_that_contradicts_itself_is_refused_with_the_case(plan, message, tmp_path):
    case = f"title: T\nbased_on: simulated\nheat:\n  scenarios:\n    Mine: {plan}"
    (tmp_path / "case.yml").write_text(case)
    with pytest.raises(InputError, match=f"heat.scenarios.Mine: .*{message}"):
        load_case(str(tmp_path / "case.yml"))


def test_a_case_with_its_own_layers_inherits_no_scenarios(tmp_path):
    (tmp_path / "case.yml").write_text("title: T\nbased_on: papers\nheat: {land_cover: false}")
    assert load_case("papers").heat.scenarios
    assert not load_case(str(tmp_path / "case.yml")).heat.scenarios


def test_a_value_beyond_the_data_and_a_new_combination_are_unsupported():
    rng = np.random.default_rng(0)
    water = np.r_[rng.uniform(0, 10, 300), rng.uniform(90, 100, 100)]
    X = pd.DataFrame({"water": water, "trees": rng.uniform(0, 60, 400) * (water < 50)})
    X.loc[0, "trees"] = np.nan
    why = why_unsupported(X, X[["trees"]] + 10)
    assert why[0] == "data are missing"
    assert set(why[X.trees + 10 > X.trees.max()]) == {"no cell has such a value today"}
    assert set(why[water > 50]) == {"no similar cell has such a value today"}
    assert set(why[(water < 50) & (X.trees < 40)]) == {""}


@pytest.mark.parametrize("times, shift, count", [(2, 0, 9), (2, 1, 12), (1, 0.5, 45)])
def test_another_grid_averages_a_plane_to_its_centres(times, shift, count):
    regridded = defined_in("16_heat_planning").regridded
    x, y = np.indices((6, 6)).reshape(2, -1) * [[100], [200]]
    cells = gpd.GeoSeries(shapely.box(x, y, x + 100, y + 200), crs=32650)
    means, centres = regridded(pd.DataFrame({"x": x + 50, "y": y + 100}), cells, times, shift)
    assert len(means) == count
    inner = ((centres > 0) & (centres < [600, 1200])).all(axis=1)
    np.testing.assert_allclose(means[inner], centres[inner])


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


def test_the_planted_sizes_are_recovered(quick_run):
    sizes = table(quick_run, "planted-sizes")
    assert len(sizes) == 12 and sizes.area_covered.sum() >= 10
    assert sizes.covered.sum() >= 10
    assert (sizes.slope / sizes.planted).median() == pytest.approx(1, abs=0.15)
    examined = table(quick_run, "effects").query("group == 'winter'").feature
    assert {"SVF", "PD_Water"} <= set(examined)


@pytest.fixture(scope="module")
def city(run_all, tmp_path_factory):
    """A table with straight effects, whose trees cool most in the east, and its run."""
    folder, rng = tmp_path_factory.mktemp("city"), np.random.default_rng(0)
    column, row = np.indices((20, 20)).reshape(2, -1)
    cells = pd.DataFrame({"X": WEST + SIDE * (column + 0.5), "Y": SOUTH + SIDE * (row + 0.5)})
    cells["Trees"], cells["Paved"] = rng.uniform(0, 50, (2, 400))
    cells["slope"] = TREES * (1 + (column - 9.5) / 15)
    noise = rng.normal(0, 0.15, 400)
    cells["lst"] = 35 + cells.slope * (cells.Trees - 25) + PAVED * cells.Paved + noise
    cells["people"] = rng.lognormal(5, 1, 400).round() * (row > 0)
    cells["old"], cells["price"] = cells.people * (column > 14) / 2, 100 + column
    cells["ward"] = np.where(column < 5, "Whole area", [f"Ward {n}" for n in row])
    cells.to_csv(folder / "cells.csv", index=False)
    gpd.GeoSeries([box(10, 10, 12.5, 12)], crs=CRS).to_file(folder / "park.geojson")
    block = {"path": "cells.csv", "x": "X", "y": "Y", "crs": CRS, "responses": {"summer": "lst"}}
    block |= {"predictors": list(PERCENT), "labels": PERCENT, "population": "people"}
    block |= {"district": "ward", "vulnerable": {"Older people": "old"}}

    def run(scenarios, out="out", **parameters):
        heat = {"table": block, "scenarios": scenarios, "cautions": "Prices are from 2020."}
        small = {"trees": 10, "other_bandwidths": [80], "panel_count": 2, "what_if_count": 1}
        case = {"title": "Planted", "heat": heat, "parameters": {"heat": small | parameters}}
        (folder / "case.yml").write_text(yaml.safe_dump(case, sort_keys=False))
        options = ["--study", "heat", "--quick", "--no-book", "--jobs", 1, "--out", out]
        return run_all("case.yml", *options, cwd=folder)

    refused = run({"Typo": {"add": {"Trees": 5}, "districts": "Ward 77"}})
    assert refused.returncode == 2 and "no cell lies in a district 'Ward 77'" in refused.stderr
    assert "12_heat_model" not in refused.stdout
    result = run(PLANS)
    assert result.returncode == 0, result.stderr
    shutil.copytree(folder / "out", folder / "first")
    placed = gpd.read_file(folder / "out/gis/heat-cells.gpkg").set_index("cell")
    return cells.iloc[placed.row - placed.row.min()].set_axis(placed.index), folder / "first", run


def test_cells_districts_and_residents_get_the_planted_change(city):
    cells, out, _ = city
    by_cell = table(out, "scenario-cells").query("scenario == 'Swap'").set_index("cell")
    step = cells.Paved.clip(upper=10) * by_cell.treated
    true = step * (cells.slope - PAVED)
    assert true.between(by_cell.low, by_cell.high).mean() > 0.9
    totals = table(out, "scenarios").query("scenario == 'Swap'").fillna({"district": ""})
    totals = totals.set_index("district")
    assert (totals.cells[""], totals.cells["Whole area"]) == (400, 100)
    for name, part in {"": cells, "Whole area": cells[cells.ward == "Whole area"]}.items():
        row, done = totals.loc[name], part[by_cell.treated[part.index]]
        assert row.change == pytest.approx(true[part.index].mean(), abs=0.05)
        each = np.average(true[part.index], weights=part.people)
        assert row.per_resident == pytest.approx(each, abs=0.05)
        assert row.present_per_resident == pytest.approx(np.average(part.lst, weights=part.people))
        assert row.treated + row.unsupported == (part.people > 0).sum()
        expected = [part.lst.mean(), part.people.sum(), done.people.sum(), 4 * done.price.sum()]
        assert list(row[["present", "residents", "reached", "cost"]]) == pytest.approx(expected)
    assert totals["rank"]["Whole area"] > 15  # the west, where trees do least
    assert totals.unsupported[""] > 0 and "no cell has such a value today" in totals.why[""]
    older = table(out, "scenario-groups").set_index("scenario").loc["Swap"]
    assert older.change == pytest.approx(np.average(true, weights=cells.old), abs=0.07)


def test_a_budget_buys_nearly_the_best_cells(city):
    cells, out, _ = city
    by_cell = table(out, "scenario-cells").query("scenario == 'Budget'").set_index("cell")
    assert (by_cell.treated.sum(), by_cell.cost.sum()) == (20, pytest.approx(80_000))
    gain = (cells.slope * cells.people)[by_cell.supported]
    assert gain[by_cell.treated].sum() / gain.nsmallest(20).sum() >= 0.95
    places = table(out, "places").query("scenario == 'Budget'")
    assert set(places.cell) == set(by_cell.index[by_cell.treated])


def test_a_park_accounts_for_each_of_its_cells(city):
    park = table(city[1], "scenarios").query("scenario == 'Park' and district.isna()").iloc[0]
    assert park.treated + park.unsupported == 6 and 0 < park.hectares <= 20


def test_an_edit_reruns_one_notebook_and_a_lever_may_take_three_steps(city):
    _, first, run = city
    out = first.with_name("out")
    result = run({}, what_if_predictors=["Trees"] * 3, what_if_steps=[2, 5, 10])
    assert re.findall(r"(\w+) \.\.\.", result.stdout) == ["16_heat_planning"], result.stderr
    cells = table(out, "what-if")
    assert ", ".join(cells) == "response, feature, step, cell, change, low, high, supported"
    means = cells.groupby("step").change.median()
    assert list(means.index) == [2, 5, 10]
    np.testing.assert_allclose(means / means.index, TREES, rtol=0.2)

    result = run({})
    assert "scenarios: {My plan" in result.stdout and not (out / "tables/heat-places.csv").exists()
    page = (out / "brief.html").read_text("utf-8")
    assert "10 more points of trees" in page and "10 more points of paving" in page
    lines = re.search(r"<pre>(.*)</pre>", page, re.DOTALL)[1]
    assert run(yaml.safe_load(lines)["scenarios"]).returncode == 0
    assert set(table(out, "scenarios").scenario) == {"My plan"}


def test_a_plan_that_treats_no_cell_says_why(city):
    cells, first, run = city
    out, greenest = first.with_name("out"), cells.loc[cells.Trees.idxmax()]
    yard = shapely.Point(greenest.X, greenest.Y).buffer(SIDE / 3)
    gpd.GeoSeries([yard], crs=CRS).to_file(first.with_name("yard.gpkg"))
    unheard_of = {"add": {"Trees": 10}, "where": "yard.gpkg"}
    result = run({"Yard": unheard_of, "Paving": {"add": {"Paved": 5}, "cost": 1, "budget": 100}})
    assert result.returncode == 0, result.stderr
    page = (out / "brief.html").read_text("utf-8").partition("<script")[0]
    assert "cannot speak for any cell" in page and "is expected to gain" in page
    assert not re.search(r"\bnan\b", page) and not table(out, "scenarios").treated.any()


ONLINE = re.compile("^https?://")


@pytest.fixture
def visit():
    """Open a brief from disk, offline. It may log no error, and ask for nothing unforeseen."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        tab, faults = browser.new_context(offline=True).new_page(), []
        tab.on("pageerror", lambda error: faults.append(str(error)))
        tab.on("dialog", lambda dialog: faults.append(dialog.message))
        tab.route(ONLINE, lambda route: (faults.append(route.request.url), route.abort()))

        def opened(path, width=1280):
            tab.set_viewport_size({"width": width, "height": 850})
            tab.goto(path.as_uri())
            return tab

        yield opened
    assert not faults


@pytest.mark.parametrize("width", [1280, 360])
def test_the_brief_switches_plans_and_tells_a_cells_change(city, visit, width):
    _, out, _ = city
    tab = visit(out / "brief.html", width)
    whole = table(out, "scenarios").query("district.isna()").set_index("scenario")
    said = re.search(r"([\d.]+) °C cooler", tab.locator(".answer:visible").inner_text())[1]
    assert float(said) == pytest.approx(-whole.per_resident["Swap"], abs=0.005)
    text = tab.locator("body").inner_text()
    for words in ("associations", "surfaces, not of the air", "Prices are from", "Older people"):
        assert words in text
    assert tab.evaluate("document.documentElement.scrollWidth") <= width

    tab.get_by_label(ODD).check()
    expect(tab.locator("h2:visible")).to_have_text(ODD)
    tab.get_by_label("Budget").check()
    expect(tab.locator("#map .place")).to_have_count(20)
    best = table(out, "places").query("scenario == 'Budget'").iloc[0]
    tab.locator("#map .place").first.click(force=True)
    popup = tab.locator(".leaflet-popup-content")
    expect(popup).to_contain_text(best.district)
    shown = re.search(r"([\d.]+) °C cooler", popup.inner_text())[1]
    assert float(shown) == pytest.approx(-best.change, abs=0.006)
    link = tab.locator(".places:visible a").first.get_attribute("href")
    assert f"mlat={best.latitude}&mlon={best.longitude}" in link


def test_a_plan_prints_on_two_pages(city, visit, quick_run, observed_run):
    for out in (city[1], quick_run, observed_run):
        for paper in ("A4", "Letter"):
            assert len(pypdfium2.PdfDocument(visit(out / "brief.html").pdf(format=paper))) == 2


# Whether any pixel of a street tile is painted.
INK = """() => [...document.querySelectorAll("canvas.leaflet-tile")].some(tile =>
    tile.getContext("2d").getImageData(0, 0, tile.width, tile.height).data.some(value => value))"""


def test_streets_are_drawn_and_credited_only_once_they_are_switched_on(city, visit, tmp_path):
    """A road of our own, cut into vector tiles by GDAL, stands in for the provider's."""
    cells, out, _ = city
    road = gpd.GeoSeries([shapely.LineString(cells[["X", "Y"]].iloc[[0, -1]])], crs=CRS)
    road.to_frame("geometry").to_file(
        tmp_path / "tiles", driver="MVT", layer="transportation", MAXZOOM=14, COMPRESS="NO"
    )

    def answer(route):
        tile = tmp_path / route.request.url.split("/", 3)[-1]
        listing = json.dumps({"tiles": ["https://tiles.test/tiles/{z}/{x}/{y}.pbf"], "maxzoom": 14})
        empty = b"" if tile.suffix == ".pbf" else listing
        route.fulfill(body=tile.read_bytes() if tile.is_file() else empty)

    tab = visit(out / "brief.html")
    assert not tab.evaluate(INK)
    tab.route(ONLINE, answer)
    tab.get_by_label("Streets").check()
    tab.wait_for_function(INK)
    expect(tab.locator(".leaflet-control-attribution")).to_contain_text("OpenStreetMap")
    tab.get_by_label("Streets").uncheck()
    expect(tab.locator("canvas.leaflet-tile")).to_have_count(0)


def test_streets_that_do_not_load_say_so(city, visit):
    tab = visit(city[1] / "brief.html")
    tab.route(ONLINE, lambda route: route.abort())
    tab.get_by_label("Streets").click()
    expect(tab.locator("#hint")).to_have_text("The streets could not be loaded.")
    expect(tab.get_by_label("Streets")).not_to_be_checked()


def test_the_brief_holds_no_cells_inputs(city):
    cells, out, _ = city
    page = (out / "brief.html").read_text("utf-8").partition("<script>")[0]
    numbers = pd.Series(re.findall(r"\d+\.\d\d+", page)).astype(float)
    assert len(numbers) > 400 and not numbers.between(cells.lst.min(), cells.lst.max()).any()


def test_the_bundled_cases_have_plans_and_only_the_simulated_book_holds_its_brief(
    quick_run, observed_run
):
    greener = table(quick_run, "scenarios").query("district.isna()").iloc[0]
    assert (greener.response, greener.change < 0) == ("summer", True)  # as planted
    assert (quick_run / "book/brief.simulated.html").exists()
    seoul = table(observed_run, "scenarios").drop_duplicates("district").set_index("district")
    assert seoul.present["Dongdaemun-gu"] == pytest.approx(43.9, abs=0.15)
    assert not list((observed_run / "book").glob("brief*"))
    page = (observed_run / "book/notebooks/16_heat_planning.html").read_text(encoding="utf-8")
    assert "<code>gis/heat-places.gpkg</code>" in page and "<code>brief.html</code>" in page
    assert page.index("The plan “") < page.index(">what_if_predictors<")


@pytest.mark.parametrize("width", [1280, 390])
def test_no_numbered_place_covers_another_or_a_districts_name(observed_run, visit, width):
    tab = visit(observed_run / "brief.html", width)
    boxes = "all => all.map(one => one.getBoundingClientRect().toJSON()).filter(box => box.width)"
    for plan in tab.locator("nav input").all():
        plan.check()
        names, places = (
            [shapely.box(*map(it.get, ["left", "top", "right", "bottom"])) for it in found]
            for found in (
                tab.locator(kind).evaluate_all(boxes) for kind in (".name span", ".place")
            )
        )
        assert len(names) >= 8 and places
        assert not any(name.overlaps(place) for name in names for place in places)
        numbered = tab.locator(".place:not(.crowded)").evaluate_all(boxes)
        assert (pdist([(box["x"], box["y"]) for box in numbered]) >= 15).all()
