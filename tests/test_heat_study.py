"""The heat notebooks from end to end: simulated, Seoul, and two cities' raw layers."""

import subprocess
import sys

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import yaml

from lib.inputs.case.layers import RasterLayer
from lib.inputs.read.rasters import read_raster
from lib.inputs.simulate.heat.effects import EFFECTS

SMALL = {"trees": 30, "learning_rate": 0.2, "other_bandwidths": [80], "panel_count": 2}


def table(out, name):
    return pd.read_csv(out / "tables" / f"heat-{name}.csv")


def page(out, number):
    return next((out / "notebooks").glob(f"{number}_*.ipynb")).read_text(encoding="utf-8")


@pytest.fixture
def run_case(run_all, tmp_path):
    def run(block, **parameters):
        case = {"title": "Test", "heat": block, "parameters": {"heat": SMALL | parameters}}
        (path := tmp_path / "case.yml").write_text(yaml.safe_dump(case, sort_keys=False))
        return run_all(path, "--study", "heat", "--quick", "--jobs", 1, "--out", tmp_path / "out")

    return run


def test_every_exhibit_is_made(quick_run, observed_run, root):
    exhibits = pd.read_csv(root / "data" / "published" / "exhibits.csv").query("study == 'heat'")
    assert len(exhibits) == 10
    for out in (quick_run, observed_run):
        for name in exhibits.iloc[:, 1]:
            made = (
                f"figures/heat-{name}.pdf" if name.startswith("fig") else f"tables/heat-{name}.csv"
            )
            assert (out / made).stat().st_size > 100
        assert list(table(out, "thresholds"))[:8] == [
            "group", "feature", "paper_rule", "p_value", "location", "low", "high", "verdict",
        ]  # fmt: skip


def test_scores_and_maps_agree_with_the_cells_predictions(quick_run):
    cells = gpd.read_file(quick_run / "gis" / "heat-predictions.gpkg")
    for row in table(quick_run, "scores").itertuples():
        scored = cells[cells.response == row.response]
        error = scored.observed - scored[row.model]
        assert row.r2 == pytest.approx(1 - error.pow(2).mean() / scored.observed.var(ddof=0))
    shap = gpd.read_file(quick_run / "gis" / "heat-shap.gpkg").set_index(["response", "cell"])
    total = shap.filter(like="shap_").sum(axis=1) + shap.base
    assert (total - cells.set_index(["response", "cell"]).gw_xgboost).abs().max() < 1e-4


def test_the_simulated_city_gives_all_predictors_and_its_planted_truth(quick_run):
    assert table(quick_run, "table-2")["median"].count() == 38
    status = gpd.read_file(quick_run / "gis" / "heat-cells.gpkg").status
    assert (status == "0 °C in every month").any()
    ranges = table(quick_run, "responses").set_index("response")
    assert ranges["min"]["winter"] < 0 < 20 < ranges["min"]["summer"]
    recovery = table(quick_run, "recovery")
    assert recovery["rank"][recovery.planted != "none"].max() <= 5
    breaks = recovery[recovery.planted == "broken"]
    assert breaks.planted_at.between(breaks.low, breaks.high).sum() >= 2
    assert (recovery.verdict[recovery.planted == "straight"] == "no evidence").mean() >= 0.75
    thresholds = table(quick_run, "thresholds")
    assert thresholds.paper_rule.notna().equals(thresholds.delta_bic > 0)


def test_the_papers_predictors_are_kept_and_planted_ones_beat_the_noise(quick_run):
    assert not {"SVF", "PD_Water"} & set(table(quick_run, "dropped-predictors").feature)
    ranks = table(quick_run, "rank-intervals").query("response == 'summer'")
    assert set(ranks.feature[ranks.above_floor]) == {"NDVI", "ET", "POPD_Elder"}
    water = table(quick_run, "water")
    assert water["Landsat, summer"].corr(water["land cover"]) > 0.8


def test_table_2_does_not_pool_the_seasons(quick_run):
    cells = table(quick_run, "predictors")
    listed = table(quick_run, "table-2").set_index("variable")
    assert set(listed.index[listed.response != "all"]) == {"NDVI", "Albedo", "ET"}
    medians = cells.groupby("response").ET.median()
    assert listed["median"]["ET"] == pytest.approx(medians[listed.response["ET"]])
    seasonal = table(quick_run, "seasonal-predictors").query("variable == 'ET'")
    assert seasonal.set_index("response")["median"].to_dict() == pytest.approx(medians.to_dict())


def test_the_abstracts_threshold_stands_beside_the_runs_own(quick_run, observed_run):
    for out, responses in [
        (quick_run, ["winter"]),
        (observed_run, ["the heat-wave day", "September"]),
    ]:
        beside = table(out, "published-thresholds")
        assert len(beside.groupby(["season", "feature"])) == 12
        sky = beside.query("feature == 'SVF'").set_index("group")
        assert list(sky.index) == responses and (sky.published_breakpoint == 0.683).all()
        own = table(out, "thresholds").query("feature == 'SVF'").set_index("group")
        np.testing.assert_allclose(sky.delta_bic, own.delta_bic[responses])
        assert "winter threshold of 0.683 (0.662 to 0.752) in SVF" in page(out, 14)
        assert "neither reproduces nor refutes the paper" in page(out, 14)


def test_seoul_has_two_responses_and_ten_predictors_and_the_local_model_loses(observed_run):
    r2 = table(observed_run, "scores").pivot(index="response", columns="model", values="r2")
    assert (len(r2), len(table(observed_run, "table-2"))) == (2, 10)
    assert (r2.gw_xgboost < r2.xgboost).all()
    assert "the city less well than one model for all of it" in page(observed_run, 12)


def madrid(shared):
    folder = shared / "samples" / "madrid-centre-layers"
    files = {path.stem: str(path) for path in folder.iterdir()}
    return {
        "boundary": files["boundary"],
        "responses": {"summer": files["lst"]},
        "dem": files["dem"],
        "canopy": files["canopy_height"],
        "ndvi": files["ndvi"],
        "albedo": files["albedo"],
        "land_cover": {"path": files["landcover_5m"], "classes": {"tree": 4, "water": 8}},
        "buildings": {"path": files["buildings"], "height": "height"},
    }


def test_madrid_runs_from_raw_layers_to_a_book(shared, run_case, tmp_path):
    green = {"path": madrid(shared)["canopy"], "label": "crown height (m)", "category": "Green"}
    own = {"shares": {"Built": 12}, "predictors": {"Crowns": green}, "keep": "Crowns"}
    result = run_case(madrid(shared) | own, cell_size=90)
    assert result.returncode == 0, result.stderr
    out = tmp_path / "out"
    assert (out / "book" / "index.html").exists()
    assert "local models" in result.stdout + result.stderr
    cells = gpd.read_file(out / "gis" / "heat-predictors.gpkg")
    np.testing.assert_allclose(cells.area, 90**2)
    assert {"SVF", "TWI", "CH", "PD_Water"} <= set(cells)
    assert not {"ET", "POPD_Elder", "PD_Shrub"} & set(cells)
    assert "POPD_Elder and POPD_Child" in page(out, 11)
    # The land cover's own building class comes from another source, OpenStreetMap.
    cover = read_raster(RasterLayer(path=madrid(shared)["land_cover"]["path"]))
    assert cells.BD.mean() == pytest.approx(100 * (cover.values == 12).mean(), abs=5)
    assert cells.Pland_Built.corr(cells.BD) > 0.8
    np.testing.assert_allclose(cells.Crowns, cells.CH)
    assert "Crowns" not in set(table(out, "dropped-predictors").feature)
    assert table(out, "table-2").set_index("variable").category["Crowns"] == "Green"
    assert table(out, "scores").r2.max() > 0.2


@pytest.mark.slow
def test_muenster_runs_from_two_rasters_and_land_cover(shared, run_case, tmp_path):
    folder = shared / "samples" / "muenster-two-seasons"
    block = {
        "responses": {name: str(folder / f"lst_{name}.tif") for name in ("spring", "summer")},
        "land_cover": {
            "path": str(folder / "landcover_10m.tif"),
            "classes": {"water": 2, "tree": 3},
        },
    }
    refused = run_case(block)
    assert refused.returncode == 2
    assert "heat.cell_size" in refused.stderr
    result = run_case(block, cell_size=750)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "out" / "book" / "index.html").exists()
    means = table(tmp_path / "out", "responses").set_index("response")["mean"]
    for name, path in block["responses"].items():
        whole = np.nanmean(read_raster(RasterLayer(path=path)).values)
        assert means[name] == pytest.approx(whole, abs=0.1)
    trees = table(tmp_path / "out", "scenarios").query("scenario == 'More trees'")
    assert len(trees) == 2 and (trees.high < 0).all()  # forests are cool


def test_a_layer_that_misses_the_boundary_is_named(shared, run_case):
    elsewhere = str(shared / "samples" / "muenster-two-seasons" / "landcover_10m.tif")
    result = run_case(madrid(shared) | {"land_cover": elsewhere}, cell_size=90)
    assert result.returncode == 2
    assert "landcover_10m.tif does not overlap the study area" in result.stderr


@pytest.mark.slow
def test_landscape_polygons_set_the_metrics_and_the_coverage(shared, root, tmp_path):
    """Run by plain papermill, as far as the predictors."""
    block = madrid(shared)
    west, south, east, north = gpd.read_file(block["boundary"]).total_bounds
    middle = west + 0.3 * (east - west), west + 0.6 * (east - west)
    halves = [
        shapely.box(west, south, middle[0], north),
        shapely.box(middle[0], south, middle[1], north),
    ]
    gpd.GeoSeries(halves, crs=4326).to_file(tmp_path / "blocks.gpkg")
    block = {key: block[key] for key in ("boundary", "responses", "land_cover", "ndvi")}
    block |= {"landscapes": "blocks.gpkg", "et": {"summer": block["ndvi"]}}
    case = {"title": "Test", "heat": block, "parameters": {"heat.cell_size": 90}}
    (tmp_path / "case.yml").write_text(yaml.safe_dump(case))
    for name in ("10_heat_data", "11_heat_variables"):
        command = [
            sys.executable,
            "-m",
            "papermill",
            root / "notebooks" / f"{name}.ipynb",
            "ran.ipynb",
        ]
        subprocess.run(
            [*command, "-p", "case", "case.yml", "-p", "out", "out"], cwd=tmp_path, check=True
        )
    cells = table(tmp_path / "out", "predictors")
    assert len(cells) * 90**2 == pytest.approx(0.6 * 3.5e6, rel=0.06)
    cover = read_raster(RasterLayer(path=block["land_cover"]["path"])).values
    water = [100 * (part == 8).mean() for part in np.array_split(cover[:, :225], 2, axis=1)]
    assert [cells.Pland_Water.min(), cells.Pland_Water.max()] == pytest.approx(
        sorted(water), abs=0.2
    )
    assert cells.ET.corr(cells.NDVI) > 0.99


@pytest.mark.slow
def test_a_table_with_awkward_names_and_columns(run_case, tmp_path):
    rng = np.random.default_rng(0)
    x, y = 500 * np.indices((16, 16)).reshape(2, -1) + [[200_000], [450_000]]
    name, values = "绿地 $<b>$", rng.uniform(0, 1, (3, 256))
    frame = pd.DataFrame({"X": x, "Y": y, name: values[0], "DEM": values[1], "gaps": values[2]})
    frame["summer"] = 30 - 8 * np.minimum(values[0], 0.5) + rng.normal(0, 0.2, 256)
    frame["night"] = rng.normal(20, 1, 256)
    frame.loc[20:, "gaps"] = frame.loc[:9, "night"] = np.nan
    frame.to_csv(tmp_path / "cells.csv", index=False)
    block = {"path": "cells.csv", "x": "X", "y": "Y", "crs": 5181}
    block |= {"responses": ["summer", "night"], "predictors": [name, "DEM", "gaps"]}
    block |= {"seasonal": {"DEM": {"summer": "DEM"}}}
    result = run_case({"table": block}, bandwidth=60, other_bandwidths=[900], panel_choice="paper")
    assert result.returncode == 0, result.stderr
    out = tmp_path / "out"
    assert "gaps (empty in 92% of cells)" in page(out, 12)
    assert "skips 900" in page(out, 12)
    assert not any("<b>" in path.read_text("utf-8") for path in out.glob("book/notebooks/1*.html"))
    thresholds = table(out, "thresholds")
    assert thresholds.feature[0] == "DEM"  # the paper's first panel, although it has no effect
    planted = thresholds.set_index(["group", "feature"]).loc["summer", name]
    assert (planted.verdict, planted.location) == ("break", pytest.approx(0.5, abs=0.03))
    assert (thresholds.verdict == "break").sum() == 1


def test_both_effects_hold_the_planted_slopes(quick_run):
    truth = {(season, effect.feature): effect for season in EFFECTS for effect in EFFECTS[season]}
    sizes = table(quick_run, "planted-sizes").set_index(["group", "feature"])
    assert set(sizes.index) == {key for key in truth if truth[key].shape != "interaction"}
    assert sizes.planted.between(sizes.low, sizes.high).mean() >= 0.75
    assert sizes.planted.between(sizes.area_low, sizes.area_high).mean() >= 0.75

    by_place = table(quick_run, "slopes-by-place").set_index(["group", "feature"]).varies
    drifting = by_place.index.isin([key for key in truth if truth[key].drift])
    assert by_place[drifting].any() and by_place[~drifting].mean() < 0.1


def test_seouls_building_cover_depends_on_what_is_held_fixed(observed_run):
    effects = table(observed_run, "effects")
    row = effects[effects.feature == "BCR"].iloc[0]
    assert row.moved_by == "NDVI" and row.free_most > row.high > row.slope > 0
    assert {"NDVI", "SVF"} <= set(row.held_fixed.split(", "))
    assert row.reach == pytest.approx(4 * 480, rel=0.01)
    assert "Held fixed, after screening: greenness" in page(observed_run, 18)
    assert "With greenness set free" in page(observed_run, 18)

    by_reach = table(observed_run, "effect-by-reach").query("feature == 'BCR'")
    assert by_reach.slope.iloc[0] == pytest.approx(row.slope) and by_reach.reach.iloc[0] == 0
    assert by_reach.slope[by_reach.reach == row.reach].item() == pytest.approx(row.area_slope)
    cells = gpd.read_file(observed_run / "gis" / "heat-cell-slopes.gpkg")
    own = cells[(cells.group == row.group) & (cells.feature == "BCR")]
    assert own.slope.mean() == pytest.approx(row.slope, rel=1e-3)


def test_the_chapters_agree_on_the_leading_predictor(observed_run):
    first = table(observed_run, "thresholds").iloc[0]
    assert first.feature == "BCR" and "is building cover. The rule" in page(observed_run, 14)
    assert f"chapter 14 it lies at {first.paper_rule:.1f}" in page(observed_run, 17)
    as_run = table(observed_run, "open-choices").query("default").set_index("quantity").value
    effect = table(observed_run, "effects").iloc[0]
    assert (as_run.slope, as_run.area_slope) == (effect.slope, effect.area_slope)


@pytest.mark.slow
def test_one_predictor_and_no_spill_over(run_case, tmp_path):
    rng = np.random.default_rng(0)
    x, y = 500 * np.indices((16, 16)).reshape(2, -1) + [[200_000], [450_000]]
    trees = rng.uniform(0, 60, 256)
    summer = 30 - 0.05 * trees + rng.normal(0, 0.2, 256)
    pd.DataFrame({"X": x, "Y": y, "trees": trees, "summer": summer}).to_csv(tmp_path / "cells.csv")
    block = {"path": "cells.csv", "x": "X", "y": "Y", "crs": 5181}
    block |= {"responses": ["summer"], "predictors": ["trees"]}
    result = run_case({"table": block}, bandwidth=60, reach=0)
    assert result.returncode == 0, result.stderr
    (row,) = table(tmp_path / "out", "effects").itertuples()
    assert row.slope == row.area_slope == pytest.approx(-0.05, rel=0.05)
    text = (tmp_path / "out/book/notebooks/18_heat_effects.html").read_text("utf-8")
    assert "within 0 m" not in text and "pull its slope" not in text
    assert not (tmp_path / "out" / "tables" / "heat-free-ranges.csv").exists()
