"""Ordinary formats are read, impossible places are refused, and a refusal names its cause."""

import shutil
from itertools import pairwise
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely

from lib.errors import InputError, nearest_choice
from lib.geo.coordinates import transform_xy
from lib.indicators.buildings import building_form
from lib.inputs.case.effects import EffectsTable
from lib.inputs.case.heat import Buildings, CellTable, HeatInputs
from lib.inputs.case.layers import TableLayer, VectorLayer
from lib.inputs.case.load import load_case
from lib.inputs.case.phenology import PanelTable
from lib.inputs.case.risk import DailyTables
from lib.inputs.read import tables
from lib.inputs.read.footprints import read_footprints
from lib.inputs.read.panel import read_panel
from lib.inputs.read.predictor_tables import check_response_column, read_cell_table, read_city_table
from lib.inputs.read.vectors import read_polygons
from tests.chapters import defined_in

UTM = "EPSG:32650"


@pytest.fixture
def grid():
    rng = np.random.default_rng(0)
    x, y = 1000 * np.indices((8, 8)).reshape(2, -1) + [[500_500], [4_320_500]]
    values = {"BD": rng.uniform(0, 70, 64), "lst": rng.normal(27, 2, 64)}
    return pd.DataFrame({"id": range(64), "X": x, "Y": y, **values}).round(2)


def squares(grid, half=500):
    shapes = gpd.points_from_xy(grid.X, grid.Y, crs=UTM).buffer(half, cap_style="square")
    return gpd.GeoDataFrame(grid, geometry=shapes)


def read(path, **keys):
    place = {"x": "X", "y": "Y", "crs": UTM}
    return read_cell_table(CellTable(path=path, responses="lst", predictors="BD", **place | keys))


def assert_same(table, grid):
    expected = grid.sort_values(["Y", "X"], ascending=[False, True])
    np.testing.assert_allclose(table.responses.lst, expected.lst)
    np.testing.assert_allclose(table.cells[["x", "y"]], expected[["X", "Y"]], atol=0.1, rtol=0)


def save_shapes(shapes, path):
    if path.suffix == ".parquet":
        shapes.to_parquet(path, write_covering_bbox=path.stem == "indexed")
    elif path.suffix == ".zip":
        (folder := path.parent / "loose/inner").mkdir(parents=True)
        shapes.to_file(folder / "a.shp")
        shutil.make_archive(path.with_suffix(""), "zip", folder.parent)
    else:
        shapes.to_file(path, driver="LIBKML" if path.suffix in (".kml", ".kmz") else None)
    return path


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.bz2", "a.csv.xz", "a.csv.zip", "a.ods"])
def test_compressed_text_and_open_document_sheets(grid, tmp_path, name):
    if name.endswith("ods"):
        pyogrio.write_dataframe(grid, tmp_path / name)
    else:
        grid.to_csv(tmp_path / name, index=False)
    assert_same(read(tmp_path / name), grid)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:200])
    with pytest.raises(InputError, match=r"cannot be read|cut short"):
        read(tmp_path / name)


def test_the_size_limit_holds_for_what_a_file_unpacks_to(grid, tmp_path, monkeypatch):
    pd.concat([grid] * 50).to_csv(path := tmp_path / "a.csv.gz")
    monkeypatch.setattr(tables, "MAX_BYTES", 2 * path.stat().st_size)
    with pytest.raises(InputError, match="over the limit"):
        read(path)


@pytest.mark.parametrize("name", ["a.zip", "a.kml", "a.kmz", "a.parquet", "indexed.parquet"])
def test_vector_formats_serve_as_tables_and_as_footprints(grid, tmp_path, name):
    path = save_shapes(squares(grid.drop(columns="id"), 50), tmp_path / name)
    assert_same(read(path, x=None, y=None, crs=None), grid)
    footprints = read_footprints(Buildings(path=path, height="lst"), squares(grid[:1]).geometry)
    assert len(footprints) < len(grid) and grid.lst[0] in footprints.height.tolist()
    np.testing.assert_allclose(footprints.area, 100**2, rtol=1e-4)


def test_a_table_in_a_file_of_several_layers_is_named(grid, tmp_path):
    path = tmp_path / "a.gpkg"
    squares(grid.assign(lst=grid.lst - 5)).to_file(path, layer="before")
    squares(grid).to_file(path, layer="after")
    with pytest.raises(InputError, match=r"'before', 'after'.*`layer`"):
        read(path)
    assert_same(read(path, layer="after"), grid)
    assert_same(read(path, sheet="after"), grid)


def test_a_header_of_merged_cells_is_read_and_a_late_one_is_named(grid, tmp_path):
    header = [["id", "Place", None, "Form", "lst"], [None, "X", "Y", "BD", None]]
    rows = pd.DataFrame(header + grid.to_numpy().tolist())
    rows.to_excel(tmp_path / "a.xlsx", header=False, index=False)
    assert_same(read(tmp_path / "a.xlsx"), grid)
    (tmp_path / "a.csv").write_text("# note\n" * 250 + grid.to_csv())
    with pytest.raises(InputError, match="first 200 rows, the limit"):
        read(tmp_path / "a.csv")


@pytest.mark.parametrize("decimal", ".,")
@pytest.mark.parametrize("thousands", ["", "other", " ", "'", "’", "\u00a0", "\u2009", "\u202f"])
def test_numbers_in_every_spelling_read_back(tmp_path, decimal, thousands):
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=300) * 10.0 ** rng.integers(0, 11, 300)).round(2)
    marks = {",": thousands.replace("other", ",."[decimal == ","]), ".": decimal}
    cells = []
    for number in numbers:
        spelling = marks | {"-": rng.choice(["-", "−", "－"])}
        if rng.random() < 0.2:
            spelling |= {str(digit): chr(0xFF10 + digit) for digit in range(10)}
        text = format(number, rng.choice([",.2f", "+,.2f", ".2f", ".14e"]))
        cells.append(text.translate(str.maketrans(spelling)))
    (path := tmp_path / "a.csv").write_text("id;v\n" + "".join(f"a;{c}\n" for c in cells), "utf-8")
    table = tables.read_table(TableLayer(path=path), text=["id"], numbers=["v"])
    assert table.v.tolist() == numbers.tolist()


def moved(grid, crs):
    x, y = transform_xy(grid[["X", "Y"]], UTM, crs).T
    return grid.assign(X=x, Y=y)


def with_row(grid, row, label):
    return pd.concat([grid, row.to_frame().T.assign(id=label)])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.assign(X=t.Y, Y=t.X), "x and y look swapped"),
        (lambda t: t.assign(X=t.X / 1000, Y=t.Y / 1000), "kilometres"),
        (lambda t: moved(t, "EPSG:3857"), "far outside the area of WGS 84 / UTM zone 50N"),
        (lambda t: t.assign(X=t.X * (t.id != 7), Y=t.Y * (t.id != 7)), r"row 9 lies at \(0, 0\)"),
        (lambda t: t.assign(Y=t.Y.mask(t.id == 7, 432_050)), "row 9 .* far from the other rows"),
        (lambda t: with_row(t, t.mean(), "Mean"), "row 66 is a 'Mean'"),
        (lambda t: with_row(t, t.sum(), "合计"), "row 66 is a '合计'"),
        (lambda t: with_row(t, t.mean().round(2), ""), "row 66 is the mean"),
    ],
)
def test_impossible_rows_are_named(grid, tmp_path, change, cause):
    change(grid).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.csv")


def test_a_neighbouring_zone_and_a_column_of_statistics_are_fine(grid, tmp_path):
    moved(grid, "EPSG:32649").assign(statistic="mean").to_csv(tmp_path / "a.csv")
    assert len(read(tmp_path / "a.csv", crs="EPSG:32649").cells) == len(grid)


def test_longitudes_may_run_to_360(grid, tmp_path):
    degrees = moved(grid, "EPSG:4326")
    degrees.assign(X=degrees.X + 168).to_csv(tmp_path / "a.csv")  # 75° W, 32 zones away
    assert_same(read(tmp_path / "a.csv", crs="EPSG:4326"), grid)
    gpd.GeoSeries([shapely.box(285, 40, 286, 41)], crs=4326).to_file(tmp_path / "a.gpkg")
    near = gpd.GeoSeries([shapely.box(-75, 40, -74, 41)], crs=4326)
    assert read_polygons(VectorLayer(path=tmp_path / "a.gpkg"), near).geometry[0].equals(near[0])


def test_a_summer_in_fahrenheit_is_not_celsius_and_each_check_of_a_response_can_be_lifted(grid):
    def check(values, unit="°C", **keys):
        table = CellTable(path=Path("a.csv"), responses={"summer": "t"}, predictors="BD", **keys)
        check_response_column(table, pd.Series(values, name="t"), unit)

    check(grid.lst + 30)  # a desert
    check(grid.lst - 25, "K")  # a heat island's intensity
    for values, advice, keys in [
        (grid.lst + 50, r"°F.*`unbounded: \[t\]`", {"unbounded": "t"}),
        ([*grid.lst, 0, 0], r"`measured: \[0\]`", {"measured": 0}),
    ]:
        with pytest.raises(InputError, match=advice):
            check(values)
        check(values, **keys)


def test_heights_as_mappers_type_them(grid, tmp_path):
    typed = ["12", "12 m", "12,5m", "100 ft", "3;4", "tall", None, "999"]
    shapes = squares(grid[:8].assign(height=typed), 50)
    path, area = save_shapes(shapes, tmp_path / "a.gpkg"), squares(grid).geometry
    with pytest.raises(InputError, match=r"`missing: \[999\]`"):
        read_footprints(Buildings(path=path, height="height"), area)
    footprints = read_footprints(Buildings(path=path, height="height", missing=999), area)
    np.testing.assert_allclose(sorted(footprints.height.dropna()), [12, 12, 12.5, 30.48])
    assert footprints.attrs["unreadable"] == 2


def test_ground_beyond_the_building_layer_is_unknown_but_a_park_within_it_is_not(grid, tmp_path):
    west, zones = grid.X < 504_000, squares(grid).geometry
    path = save_shapes(squares(grid[west].drop(index=10), 50).to_crs(4326), tmp_path / "a.gpkg")
    footprints = read_footprints(Buildings(path=path), zones)
    within = defined_in("11_heat_variables").surveyed(footprints, zones, footprints.attrs["extent"])
    assert within.index.tolist() == grid.index[west].tolist()


def test_a_cell_that_the_building_layer_cuts_is_measured_on_its_part(grid):
    x, y = (axis.ravel() for axis in np.mgrid[500_025:501_700:50, 4_320_025:4_321_000:50])
    footprints = squares(pd.DataFrame({"X": x, "Y": y}), 5).assign(measured=False)
    zones = squares(grid.loc[[0, 8, 16]]).geometry
    within = defined_in("11_heat_variables").surveyed(
        footprints, zones, shapely.box(*footprints.total_bounds)
    )
    assert building_form(footprints, within).BD.to_dict() == pytest.approx({0: 4, 8: 4}, 0.01)


def test_heights_in_feet_are_converted_or_asked_about(grid, tmp_path):
    feet = 10 * (floors := grid.id % 30 + 1)
    shapes, area = squares(grid.assign(h=feet, roofFt=feet, n=floors), 50), squares(grid).geometry
    metric = save_shapes(shapes, tmp_path / "a.gpkg")
    in_feet = save_shapes(shapes.to_crs("+proj=utm +zone=50 +units=us-ft"), tmp_path / "b.gpkg")
    for path, keys in [(metric, {"floors": "n"}), (in_feet, {})]:
        with pytest.raises(InputError, match="`units: ft`"):
            read_footprints(Buildings(path=path, height="h", **keys), area)
    for keys in [{"height": "roofFt"}, {"height": "h", "units": "ft"}]:
        footprints = read_footprints(Buildings(path=metric, floors="n", **keys), area)
        np.testing.assert_allclose(footprints.height, 3.048 * footprints.floors)


@pytest.mark.parametrize(("lon", "lat"), [(13.4, 52.5), (-74, 40.7), (2.35, 48.85), (-43.2, -22.9)])
def test_swapped_degrees_show_where_they_leave_the_land(grid, tmp_path, lon, lat):
    grid = grid.assign(X=lon + grid.id // 8 / 100, Y=lat + grid.id % 8 / 100)
    grid.to_csv(path := tmp_path / "a.csv")
    assert len(read(path, crs=4326).cells) == 64
    with pytest.raises(InputError, match="look swapped"):
        read(path, x="Y", y="X", crs=4326)
    with pytest.raises(ValueError, match="swap them"):
        read(path, x="Latitude", y="Longitude", crs=4326)


def test_a_small_island_is_confirmed_as_remote(grid, tmp_path):
    lampedusa = grid.assign(X=12.55 + grid.id // 8 / 100, Y=35.49 + grid.id % 8 / 200)
    lampedusa.to_csv(cells := tmp_path / "a.csv")
    panel = lampedusa.assign(city="Lampedusa", year=2020, sos=60, tem=19, pre=320)
    panel.rename(columns={"X": "lon", "Y": "lat", "id": "cell"}).to_csv(years := tmp_path / "b.csv")
    grid.assign(X=grid.X + 90_000 * (grid.id == 63)).to_csv(outpost := tmp_path / "c.csv")
    for reader in [
        lambda **keys: read(cells, crs=4326, **keys),
        lambda **keys: read_panel(PanelTable(path=years, **keys)),
        lambda **keys: read(outpost, **keys),
    ]:
        with pytest.raises(InputError, match="`remote: true`"):
            reader()
        assert len(reader(remote=True).cells) == 64


def test_a_dbf_is_read_and_archives_and_other_formats_are_named(grid, tmp_path):
    inner = save_shapes(squares(grid), tmp_path / "a.zip")
    assert_same(read(tmp_path / "loose/inner/a.dbf"), grid)
    nested = shutil.make_archive(tmp_path / "nested", "zip", tmp_path, inner.name)
    for reader in (read, lambda path: read_polygons(VectorLayer(path=path))):
        with pytest.raises(InputError, match="Unpack it"):
            reader(nested)
    grid.to_feather(path := tmp_path / "a.feather")
    with pytest.raises(InputError, match="Save it as CSV"):
        read(path)


def test_an_excel_97_workbook(root):
    table = read(root / "tests/data/cells.xls")
    assert sorted(table.predictors["lst"].BD) == [1.5 * row for row in range(36)]
    assert table.responses.lst.max() == 28.75 and table.cells.x.min() == 500_500


def test_a_share_formatted_as_a_percentage_is_read_as_it_is_shown(grid, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as writer:
        grid.assign(BD=grid.BD / 100).to_excel(writer, index=False, startrow=2, startcol=1)
        for column, form in {"E": "0.0%", "F": '0.0"%"'}.items():
            for cell in writer.sheets["Sheet1"][column]:
                cell.number_format = form
    assert_same(table := read(path), grid)
    np.testing.assert_allclose(sorted(table.predictors["lst"].BD), sorted(grid.BD))


def read_named(grid, tmp_path, name, values, **keys):
    grid.assign(**{name: values}).to_csv(path := tmp_path / "a.csv")
    table = CellTable(path=path, x="X", y="Y", crs=UTM, responses="lst", predictors=name, **keys)
    return read_cell_table(table).predictors["lst"][name]


SPREAD = np.linspace(0.02, 0.98, 64)


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("NDVI", np.r_[SPREAD[1:], 1.7], "reaches 1.7 .row 65., outside the possible -1 to 1"),
        ("ndvi_summer", np.r_[0.4 + SPREAD[3:] / 3, 0, 0, 0], "holds 0.*row 63"),
        ("Albedo", np.r_[SPREAD[1:] / 3, -0.3], "outside the possible 0 to 1"),
        ("treeCoverPct", np.r_[100 * SPREAD[1:], 127], "outside the possible 0 to 100"),
        ("impervious", np.where(np.arange(64) % 2, SPREAD, 100 * SPREAD), "one scale"),
        ("BH", np.r_[40 * SPREAD[1:], -2], "reaches -2 .row 65., below the possible 0"),
    ],
)
def test_a_well_known_name_sets_a_range(grid, tmp_path, name, values, message):
    with pytest.raises(InputError, match=message):
        read_named(grid, tmp_path, name, values)
    kept = read_named(grid, tmp_path, name, values, unbounded=name)
    np.testing.assert_allclose(sorted(kept), sorted(values))


def test_other_scales_and_differences_of_well_known_predictors_pass(grid, tmp_path):
    for name, values in {
        "NDVI": (10_000 * SPREAD).round(),
        "BD": (SPREAD**4 - np.mean(SPREAD**4)) / np.std(SPREAD**4),
        "canopy_change": 40 * SPREAD - 3,
        "water_pct": 60 * SPREAD**8,
        "canopy_height": 110 * SPREAD,
        "dAlbedo": SPREAD / 10 - 0.01,
        "ground_height": 20 * SPREAD - 2,  # a polder
        "snow_cover_days": 120 * SPREAD,
        "rain_pct_of_normal": 120 * SPREAD,
        "population_increase": 500 * SPREAD - 50,
        "coverage": 120 * SPREAD,
        "BCR": 102.4 * SPREAD,  # up to 100.35
    }.items():
        np.testing.assert_allclose(sorted(read_named(grid, tmp_path, name, values)), values)


def test_one_city_in_fractions_among_percentages_is_named(tmp_path):
    cities = np.repeat(list("ABCDEFGH"), 64)
    canopy = np.tile(SPREAD, 8) * np.where(cities == "C", 0.5, 10 + np.arange(512) // 64)
    pd.DataFrame({"city": cities, "canopy": canopy, "t": canopy}).to_csv(tmp_path / "a.csv")
    table = EffectsTable(path=tmp_path / "a.csv", city="city", responses="t", predictors="canopy")
    with pytest.raises(InputError, match="a fraction in C"):
        read_city_table(table, "")


def test_a_unit_in_a_header_is_not_ignored(tmp_path):
    (path := tmp_path / "a.csv").touch()
    table = {"path": path, "responses": "LST (°F)", "predictors": "BD"}
    with pytest.raises(ValueError, match="`unit: °F`"):
        HeatInputs(table=table)
    assert HeatInputs(table=table, unit="°F").unit == "°F"
    with pytest.raises(ValueError, match="wind: knots"):
        DailyTables(path=path, columns={"wind": "gust_kt"})
    assert DailyTables(path=path, columns={"wind": "gust_kt"}, units={"wind": "knots"})


def test_only_a_close_choice_is_suggested():
    assert nearest_choice("sumer", ["summer", "winter"]) == "The nearest valid choice is 'summer'."
    assert nearest_choice("pre", ["spring", "tem"]) == "The choices are 'spring', 'tem'."
    assert nearest_choice("pre", range(1000)) == ""


@pytest.mark.parametrize("empty", ["parameters:", "parameters:\n  heat:", "downloads:"])
def test_an_empty_block_is_fine(tmp_path, empty):
    (tmp_path / "a.yml").write_text(f"title: A\nheat: {{simulate: {{}}}}\n{empty}\n")
    assert load_case(str(tmp_path / "a.yml")).overrides() == {}


def test_3d_buildings_are_read_by_the_ground_under_them(shared):
    path = shared / "samples/tempe-3d-buildings/BuildingFootprints_3d.shp"
    area = gpd.GeoSeries([shapely.box(410_682, 3_696_881, 411_456, 3_697_868)], crs=26912)
    footprints = read_footprints(Buildings(path=path, height="MedElev"), area)
    assert len(footprints) == 890 and footprints.attrs["repaired"] == 0
    assert footprints.height.median() == pytest.approx(3.2, abs=0.01)
    assert footprints.is_valid.all() and not footprints.has_z.any()
    np.testing.assert_allclose(footprints.total_bounds, area.total_bounds, atol=1, rtol=0)


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg"])
def test_a_solid_covers_its_ground_once(grid, tmp_path, name):
    """An L of 300 m², as a floor, a roof and walls."""
    x, y = 500_500, 4_320_500
    ring = np.array([[0, 0], [20, 0], [20, 10], [10, 10], [10, 20], [0, 20], [0, 0]]) + np.r_[x, y]
    faces = [shapely.force_3d(shapely.Polygon(ring), z) for z in (0, 9)]
    faces += [shapely.Polygon([(*a, 0), (*b, 0), (*b, 9), (*a, 9)]) for a, b in pairwise(ring)]
    solid = gpd.GeoDataFrame({"h": [9]}, geometry=[shapely.MultiPolygon(faces)], crs=UTM)
    solid.to_file(tmp_path / name, layer_options={"SHPT": "MULTIPATCH"} if "shp" in name else None)
    layer = Buildings(path=tmp_path / name, height="h")
    footprints = read_footprints(layer, squares(grid[:1]).geometry)
    assert footprints.area.tolist() == pytest.approx([300]) and footprints.attrs["repaired"] == 0


@pytest.mark.parametrize("crs", ["EPSG:4326", UTM])
def test_swapped_footprints_are_named_and_read_once_swapped_back(grid, tmp_path, crs):
    def swapped(shapes):
        return shapes.set_geometry(shapes.transform(lambda xy: xy[:, ::-1]))

    path, area = tmp_path / "a.gpkg", squares(grid).geometry
    swapped(squares(grid, 50).to_crs(crs)).to_file(path)
    with pytest.raises(InputError, match="x and y are swapped"):
        read_footprints(Buildings(path=path), area)
    swapped(gpd.read_file(path)).to_file(path)
    assert read_footprints(Buildings(path=path), area).area.sum() == pytest.approx(64e4)


def test_buildings_elsewhere_or_as_points_are_not_called_swapped(grid, tmp_path):
    shapes, area = squares(grid, 50), squares(grid).geometry
    for other, cause in [(shapes.translate(9e4), "nothing in the"), (shapes.centroid, "but Point")]:
        other.to_file(tmp_path / "a.gpkg")
        with pytest.raises(InputError, match=cause):
            read_footprints(Buildings(path=tmp_path / "a.gpkg"), area)
