"""The table of the effects study, and its notebooks on planted and real data."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import statsmodels.formula.api as smf

from lib.errors import InputError
from lib.inputs.case.effects import EffectsTable
from lib.inputs.case.load import load_case
from lib.inputs.read.predictor_tables import read_city_table
from lib.run.plan import studies_in


@pytest.fixture
def read(tmp_path):
    def read(text="", **keys):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        block = {"path": "t.csv", "responses": "t", "predictors": "tree"} | keys
        table = EffectsTable.model_validate(block, context={"folder": tmp_path})
        return read_city_table(table, "Here")

    return read


def test_shapes_join_by_id_despite_zeros_parts_and_knots(read, tmp_path):
    knot = shapely.Polygon([(4, 0), (6, 2), (6, 0), (4, 2)])
    for name, ids, shapes in [
        ("a", ["061", "062"], [shapely.box(0, 0, 1, 1), knot]),
        ("b", ["061"], [shapely.box(1, 0, 2, 1)]),
    ]:
        gpd.GeoDataFrame({"ID": ids}, geometry=shapes, crs=4326).to_file(tmp_path / f"{name}.gpkg")
    join = {"id": "id", "shapes": {"path": "*.gpkg"}}
    table = read("id,t,tree\n62.0,1.8,5\n61,3.6,6\n7,9,7\n", divide_by=1.8, **join)
    assert table.places.x.tolist()[:2] == pytest.approx([5, 1]) and table.places.iloc[2] is None
    assert table.responses.t.tolist() == pytest.approx([1, 2, 5])
    assert list(table.repairs.values()) == [1, 1, 2]
    for ids, message in [("6.1E+01", "rounded"), ("99", "no id")]:
        with pytest.raises(InputError, match=message):
            read(f"id,t,tree\n{ids},1,5\n", **join)


@pytest.mark.parametrize("name", ["own.gpkg", "own.parquet"])
def test_a_files_own_shapes_give_the_places(read, tmp_path, name):
    shapes = [shapely.box(10, 50, 12, 52), None]
    frame = gpd.GeoDataFrame({"t": [1, 2], "tree": [3, 4]}, geometry=shapes, crs=4326)
    (frame.to_parquet if "parquet" in name else frame.to_file)(tmp_path / name)
    assert read(path=name).places.tolist() == [shapely.Point(11, 51), None]


def test_rows_need_no_place_and_no_city(read):
    table = read("t,tree\n1,2\n")
    assert table.places is None and table.cities.tolist() == ["Here"]


def test_two_spellings_of_a_city_are_refused_until_merged(read):
    text = "c,t,tree\nRome,1,2\nROME,2,3\n"
    with pytest.raises(InputError, match="both 'Rome' and 'ROME'"):
        read(text, city="c")
    assert set(read(text, city="c", city_names={"ROME": "Rome"}).cities) == {"Rome"}


def test_the_study_needs_no_audit_and_other_cases_need_no_effects(tmp_path):
    (case := tmp_path / "case.yml").write_text("title: T\neffects: {simulate: {seed: 1}}")
    assert studies_in(load_case(str(case))) == ["effects"]
    assert studies_in(load_case("papers")) == ["heat", "phenology", "risk", "audit"]


def run_on(run_all, folder, rows, **keys):
    rows.to_csv(folder / "t.csv", index=False)
    table = {"path": "t.csv", "responses": "t", "predictors": "tree"} | keys
    case = {"title": "Mine", "effects": {"table": table}}
    (folder / "case.yml").write_text(json.dumps(case))
    result = run_all(folder / "case.yml", "--no-book", "--jobs", 1, "--out", folder / "out")
    assert result.returncode == 0, result.stderr
    return lambda name: pd.read_csv(folder / "out" / "tables" / f"effects-{name}.csv")


def test_many_levels_shared_years_and_short_or_small_cities(run_all, tmp_path):
    """Zones confound the slope, and each year moves it alike in every city."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"city": np.repeat(list("ABCDEF"), [400] * 5 + [12])})
    rows["zone"], rows["year"] = rng.integers(40, size=len(rows)), rng.integers(8, size=len(rows))
    rows["tree"] = (rows.zone + rng.uniform(0, 25, len(rows))) / np.where(rows.city == "E", 10, 1)
    slope = -0.05 + 0.02 * np.linspace(-1.5, 1.5, 8)[rows.year]
    rows["t"] = 20 + 0.2 * rows.zone + slope * (rows.tree - 30) + rng.normal(0, 0.3, len(rows))
    table = run_on(run_all, tmp_path, rows, city="city", categories="zone", clusters="year")

    mean = table("effects").iloc[0]
    assert mean.low < -0.05 < mean.high < 0 and mean.held_fixed == "zone"
    assert mean.high - mean.low > 2 * 1.96 * 0.02 / np.sqrt(8)  # eight years, not forty
    assert table("set-free").slope.item() > 0
    dummies = smf.ols("t ~ tree + C(zone)", rows[rows.city == "A"]).fit()
    ours = table("least-squares").iloc[0][["ols_low", "ols_high"]]
    assert ours.tolist() == pytest.approx(dummies.conf_int().loc["tree"].tolist())
    steps = table("city-steps").set_index("city").slope
    assert steps.index[steps.isna()].tolist() == ["E", "F"]
    assert steps["A"] == pytest.approx(10 * table("cities").slope[0])
    assert table("stretches").rows.sum() == 2000  # without the city that is too small to fit


def test_one_predictor_in_one_area_without_places(run_all, tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"tree": rng.uniform(0, 60, 200)})
    rows["t"] = 30 - 0.05 * rows.tree + rng.normal(0, 0.3, 200)
    mean = run_on(run_all, tmp_path, rows)("effects").iloc[0]
    assert mean.low < -0.05 < mean.high and np.isnan(mean.area_slope)


def test_planted_effects_are_recovered(quick_run):
    effects = pd.read_csv(quick_run / "tables" / "effects-effects.csv", index_col="feature")
    assert effects.low.impervious < 0.015 < effects.high.impervious
    assert effects.area_low.impervious < 0.015 < effects.area_high.impervious
    assert effects.verdict.tolist() == ["break", "no evidence"]
    shared = pd.read_csv(quick_run / "tables" / "effects-common-thresholds.csv").iloc[0]
    assert shared.low < 25 < shared.high


def test_us_tracts_agree_with_a_separate_spatial_regression(observed_run):
    """That gave -0.18 °C (-0.23 to -0.13) for 10 points in the evening, and no bend."""
    cities = pd.read_csv(observed_run / "tables" / "effects-cities.csv")
    evening = cities.query("response == 'evening air temperature' and feature == 'tree_canopy_pct'")
    pooled = evening.iloc[-1]
    assert (pooled.city, pooled.cells, len(evening)) == ("All cities", 3648, 22)
    assert -0.023 < pooled.low < -0.013 and pooled.high < 0
    assert pooled.area_low < -0.018 < pooled.area_high < 0
    assert set(evening.verdict) == {"no evidence"}
    ordinary = pd.read_csv(observed_run / "tables" / "effects-least-squares.csv")
    assert set(ordinary.city[ordinary.opposed]) == {
        "Atlanta, GA",
        "Milwaukee, WI",
        "San Francisco, CA",
    }
