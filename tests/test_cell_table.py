"""A ready table of cells: how it is read, and which responses and predictors it yields."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from lib.errors import InputError
from lib.geo.coordinates import transform_xy
from lib.inputs.analysis_cells import check_one_city, check_response, main_district
from lib.inputs.case.heat import CellTable, HeatInputs
from lib.inputs.read.predictor_tables import check_response_column, read_cell_table
from lib.models.banded import Design, global_xgboost, local_xgboost
from lib.models.folds import band_folds, regression_scores
from lib.models.screening import screen
from tests.chapters import defined_in

BLOCK = {
    "x": "X", "y": "Y", "crs": "EPSG:5181", "responses": {"summer": "jja", "winter": "djf"},
    "predictors": {"Form": ["BD"], "Environment": ["NDVI"]},
}  # fmt: skip


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    x, y = 500 * np.indices((8, 8)).reshape(2, -1) + [[200_000], [450_000]]
    values = rng.normal(20, 5, (64, 5)).round(2)
    return pd.DataFrame(values, columns=["jja", "djf", "BD", "NDVI", "green_djf"]).assign(X=x, Y=y)


@pytest.fixture
def read(tmp_path):
    def read(frame, **changes):
        frame.to_csv(path := tmp_path / "cells.csv", index=False)
        return read_cell_table(CellTable(path=path, **BLOCK | changes))

    return read


def test_row_order_does_not_matter(frame, read):
    clean, shuffled = read(frame), read(frame.sample(frac=1, random_state=1))
    assert clean.responses.equals(shuffled.responses)
    assert clean.predictors["winter"].equals(shuffled.predictors["winter"])
    assert clean.responses["summer"].tolist() == frame["jja"][clean.cells["row"] - 2].tolist()
    np.testing.assert_allclose(clean.cells.area, 500**2)


def test_a_predictor_may_differ_by_response_or_exist_for_one(frame, read):
    predictors = read(
        frame, seasonal={"NDVI": {"summer": "NDVI", "winter": "green_djf"}}
    ).predictors
    assert sorted(predictors["winter"]["NDVI"]) == sorted(frame["green_djf"])
    assert sorted(predictors["summer"]["NDVI"]) == sorted(frame["NDVI"])
    assert list(read(frame, seasonal={"NDVI": {"summer": "NDVI"}}).predictors["winter"]) == ["BD"]


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_distances_are_ground_metres_in_any_system(frame, read, crs):
    frame[["X", "Y"]] = transform_xy(frame[["X", "Y"]], "EPSG:5181", crs)
    cells = read(frame, crs=crs).cells.sort_values("row")
    assert np.hypot(*cells[["x", "y"]].diff().iloc[1]) == pytest.approx(500, abs=0.5)


def test_polygons_need_no_coordinate_columns(frame, tmp_path):
    squares = gpd.points_from_xy(frame["X"], frame["Y"], crs=5181).buffer(200, cap_style="square")
    gpd.GeoDataFrame(frame, geometry=squares).to_file(path := tmp_path / "cells.gpkg")
    cells, responses, _ = read_cell_table(CellTable(path=path, responses="jja", predictors=["BD"]))
    np.testing.assert_allclose(cells.area, 400**2)
    assert (
        responses["jja"].tolist()
        == frame.set_index(["X", "Y"])["jja"][
            list(zip(cells["x"], cells["y"], strict=True))
        ].tolist()
    )


@pytest.mark.parametrize(
    ("spoil", "changes", "message"),
    [
        (lambda f: f.assign(X=127 + f.X / 1e6, Y=37 + f.Y / 1e6), {}, "look like degrees"),
        (lambda f: f, {"crs": "EPSG:4326"}, "must be degrees"),
        (lambda f: f.assign(X=37 + f.Y / 1e6, Y=127 + f.X / 1e6), {"crs": "EPSG:4326"}, "swapped"),
        (lambda f: f, {"crs": None}, "needs `crs`"),
        (lambda f: f, {"x": None, "y": None}, "name its `x` and `y`"),
        (lambda f: pd.concat([f, f[:1]]), {}, "row 66 repeats the place"),
        (lambda f: f.assign(X=f.X.where(f.index > 0)), {}, "row 2 has no coordinates"),
        (lambda f: f.assign(BD=f.BD.where(f.index > 0, -9999)), {}, "-9999"),
        (lambda f: f[:29], {}, "29 cells"),
    ],
)
def test_mistakes_are_named(frame, read, spoil, changes, message):
    with pytest.raises(InputError, match=message):
        read(spoil(frame), **changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"predictors": ["BD", "JJA"]}, "is a response"),
        ({"predictors": {"a": ["BD"], "b": ["bd"]}}, "listed twice"),
        ({"seasonal": {"NDVI": {"sumer": "a"}}}, "nearest valid choice is 'summer'"),
    ],
)
def test_a_contradictory_block_is_refused(frame, read, changes, message):
    with pytest.raises(ValidationError, match=message):
        read(frame, **changes)


def test_layers_need_a_response_and_a_predictor(tmp_path):
    path = tmp_path / "any.tif"
    with pytest.raises(ValidationError, match="at least one of dem"):
        HeatInputs(responses={"day": path})
    with pytest.raises(ValidationError, match="give the months of 'day'"):
        HeatInputs(responses={"day": path}, landsat=path)
    assert list(HeatInputs(responses={"day": path}, ndvi=path).ndvi) == ["*"]


def test_empty_and_constant_columns_are_named(frame):
    X = frame[["BD"]].assign(half=frame.NDVI[:32], sparse=frame.NDVI[:16], flat=2.0)
    reasons = defined_in("12_heat_model").unusable(X, 0.5)
    assert reasons == {
        "sparse": "empty in 75% of cells",
        "flat": "the same in every cell",
    }
    with pytest.raises(InputError, match="'summer' is constant, 31 in every cell"):
        check_response("summer", pd.Series(31.0, X.index), 2, {})
    with pytest.raises(InputError, match=r"keeps 9 cells .* 55 with no value"):
        check_response("summer", frame.jja[:9], 2, {"no value": 55})


def test_seoul_gives_the_independently_computed_scores(shared):
    """The local model loses here."""
    path = next((shared / "mirror" / "LiliLIN0324").rglob("*.shp"))
    names = ["BCR", "BHV", "NDVI", "EV", "WR", "Dist_W"]
    table = read_cell_table(CellTable(path=path, responses="ext_2016", predictors=names))
    X, y = table.predictors["ext_2016"], table.responses["ext_2016"].to_numpy()
    folds = band_folds(xy := table.cells[["x", "y"]].to_numpy())
    design = Design(X, y, xy, folds, [screen(X.iloc[fold.train]) for fold in folds])
    settings = {"n_estimators": 120, "max_depth": 2, "learning_rate": 0.05}
    settings |= {"min_child_weight": 3, "reg_lambda": 5}
    models = global_xgboost(design, settings), local_xgboost(design, settings, shap=False)
    r2 = [regression_scores(y, model.predicted)["r2"] for model in models]
    assert r2 == pytest.approx([0.839, 0.732], abs=0.02)


def test_districts_and_residents_follow_their_cells(frame, read):
    frame = frame.assign(gu=np.where(frame.X < 202_000, "01", "02"), people=frame.Y - 450_000)
    cells = read(frame, district="gu", population="people").cells
    assert cells.district.tolist() == np.where(cells.x < 202_000, "01", "02").tolist()
    np.testing.assert_allclose(cells.residents, cells.y - 450_000)
    halves = cells.dissolve("district").translate(100).to_crs(4326).rename("geometry")
    named = gpd.GeoDataFrame({"name": halves.index}, geometry=halves.values)
    assert main_district(cells.geometry, named).tolist() == cells.district.tolist()


@pytest.mark.parametrize("other", [(129.0, 35.1), (127.6, 37.5), (12.5, 41.9)])
def test_two_cities_are_not_one(frame, read, other):
    check_one_city(frame[["X", "Y"]].to_numpy(), 25_000)
    lonlat = transform_xy(frame[["X", "Y"]], "EPSG:5181", "EPSG:4326")
    lonlat[40:] += other - lonlat[40]
    cells = read(frame.assign(X=lonlat[:, 0], Y=lonlat[:, 1]), crs="EPSG:4326").cells
    with pytest.raises(InputError, match=r"2 groups .* 40 and 24 cells.*`effects:`"):
        check_one_city(cells[["x", "y"]].to_numpy(), 25_000)


def test_only_temperatures_get_a_temperatures_checks():
    counts = pd.Series([0, 0, 12, 140.0, 150], name="hot")
    table = CellTable(path=Path("a.csv"), responses="hot", predictors="BD")
    check_response_column(table, counts, "days")
    check_response_column(table, counts[2:], "°F")
    with pytest.raises(InputError, match="name that as `unit`"):
        check_response_column(table, counts[2:], "°C")
    with pytest.raises(InputError, match="holds 0"):
        check_response_column(table, counts[:3], "°F")


def test_protected_twins_stay_and_displace_nothing(frame):
    X = frame[["BD", "NDVI"]].assign(copy=frame.BD, double=2 * frame.BD, flat=1.0)
    unaltered = screen(X).kept
    assert len(unaltered) == 2
    assert screen(X, keep=list(X)).kept == ["BD", "NDVI", "copy", "double"]
    for twin in ("BD", "copy", "double"):
        assert set(screen(X, keep=[twin]).kept) == {*unaltered, twin}
