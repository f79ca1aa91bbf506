import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from affine import Affine

from lib.errors import InputError
from lib.geo.raster import Raster
from lib.inputs.case.layers import VectorLayer
from lib.inputs.case.phenology import City, Climate, Greenup, PanelTable
from lib.inputs.read.cities import read_cities
from lib.inputs.read.climate import annual, annual_climate, climate_samplers
from lib.inputs.read.modis import GreenupFiles
from lib.inputs.read.panel import read_panel
from lib.store.exports import write_geotiff


@pytest.fixture
def samples(shared):
    return shared / "samples" / "modis-and-terraclimate"


def row_of_pixels(path, bands, names=None):
    """A raster one pixel tall, and its pixels' centres."""
    values = np.array(bands, "int16")[:, None]
    write_geotiff(Raster(values, Affine(0.01, 0, 10, 0, -0.01, 50), "EPSG:4326"), path, None, names)
    return np.array([[10.005 + 0.01 * n, 49.995] for n in range(values.shape[2])])


def test_dates_count_from_the_product_year(tmp_path):
    points = row_of_pixels(path := tmp_path / "sos_2020.tif", [[18291, 18336, 18250, 32767]])
    days = GreenupFiles(Greenup(path=path), None, None).days(points)
    np.testing.assert_array_equal(days[2020], [30, 75, -11, np.nan])


def test_stack_gives_first_cycle_and_the_worse_grade(tmp_path):
    bands = {
        "MidGreenup_1": [18400] * 4,
        "Greenup_1": [18336] * 4,
        "Greenup_2": [18500] * 4,
        "QA_Overall_1": [0, 2, 0, 32767],
        "QA_Detailed_1": [0b111100, 1, 0b000011, 32767],
    }
    names = [f"2020_01_01_{name}" for name in bands]
    points = row_of_pixels(path := tmp_path / "stack.tif", list(bands.values()), names)
    files = GreenupFiles(Greenup(path=path), None, None)
    assert files.days(points)[2020].tolist() == [75] * 4
    assert files.grades(points)[2020].tolist() == [0, 2, 3, 3]


def test_second_cycle_and_wrong_encoding_are_refused(tmp_path):
    row_of_pixels(path := tmp_path / "MCD12Q2.061_Greenup_1_doy2020001_aid0001.tif", [[18336]])
    with pytest.raises(InputError, match="second cycle"):
        GreenupFiles(Greenup(path=path), None, None)
    points = row_of_pixels(path := tmp_path / "2020.tif", [[75]])
    with pytest.raises(InputError, match="encoding: day of year"):
        GreenupFiles(Greenup(path=path), None, None).days(points)


def test_appeears_netcdf_gives_the_documented_dates_and_grades(samples):
    files = GreenupFiles(Greenup(path=samples / "appeears/MCD12Q2.061_500m_aid0001.nc"), None, None)
    grid = files.dates.grid(gpd.GeoSeries([shapely.box(8, 48, 11, 51)], crs=4326))
    points = np.column_stack([axis.ravel() for axis in grid.centres()])
    days = files.days(points)
    assert days.median().to_dict() == {2009: 80, 2010: 82, 2011: 74}
    assert (days.min(axis=None), days.max(axis=None)) == (-46, 264)
    overall = files.quality["QA_Overall"].at(points).to_numpy()
    assert [(overall == grade).sum() for grade in (1, 2, 3)] == [96, 1, 0]
    raw = xr.open_dataset(files.dates.layer.path[0], decode_cf=False)
    stored = raw.Greenup.sel(lon=9.31, lat=49.77, method="nearest")[0, 0].item()
    assert files.days(np.array([[9.31, 49.77]]))[2009].item() == stored - 14245 + 1


def test_terraclimate_equals_xarray_and_sea_stays_missing(samples):
    paths = {
        name: samples / f"terraclimate/terraclimate_bali_{name}_1958_2024.nc"
        for name in ("tmax", "tmin", "ppt")
    }
    climate = Climate(tmax=paths["tmax"], tmin=paths["tmin"], pre=paths["ppt"])
    yearly = annual_climate(
        climate_samplers(climate, range(2001, 2024)), np.array([[115.2, -8.4], [114.5, -8.9]])
    )
    monthly = {
        name: xr.open_dataset(path)[name]
        .sel(lon=115.2, lat=-8.4, method="nearest")
        .sel(time=slice("2001", "2023"))
        .groupby("time.year")
        for name, path in paths.items()
    }
    np.testing.assert_allclose(
        yearly["tem"].loc[0], (monthly["tmax"].mean() + monthly["tmin"].mean()) / 2, atol=1e-4
    )
    np.testing.assert_allclose(yearly["pre"].loc[0], monthly["ppt"].sum(), rtol=1e-6)
    assert yearly["pre"].loc[1].isna().all()


def test_a_year_needs_twelve_months():
    columns = pd.MultiIndex.from_product([[2001, 2002], range(1, 13)], names=["year", "month"])
    totals = annual(pd.DataFrame(10.0, [0], columns[:-1]), total=True)
    np.testing.assert_array_equal(totals, [[120, np.nan]])


def test_city_points_that_miss_or_share_an_outline(tmp_path):
    gpd.GeoSeries([shapely.box(10, 50, 11, 51)], crs=4326).to_file(tmp_path / "a.gpkg")
    layer, inside = VectorLayer(path=tmp_path / "a.gpkg"), City(lon=10.5, lat=50.5)
    with pytest.raises(InputError, match="look swapped"):
        read_cities(layer, {"A": City(lon=50.5, lat=10.5)}, "")
    with pytest.raises(InputError, match="A and B share one outline"):
        read_cities(layer, {"A": inside, "B": inside}, "")


PANEL = """city,cell,lon,lat,year,sos,tem,pre
Xi'an,061,108.9,34.2,2001,80,14.5,600
Xi'an,061,108.9,34.2,2003,78,14.7,650
NA,61,117.2,39.1,2001,,12.5,500
"""


def test_panel_keeps_names_and_gaps(tmp_path):
    (path := tmp_path / "panel.csv").write_text(PANEL)
    panel = read_panel(PanelTable(path=path))
    assert panel.cells[["city", "cell"]].to_numpy().tolist() == [["NA", "61"], ["Xi'an", "061"]]
    np.testing.assert_array_equal(panel.series["sos"][[2001, 2003]], [[np.nan, np.nan], [80, 78]])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2003", "2001", "row 3 .* repeats"),
        ("lon,lat", "lat,lon", "swapped"),
        ("NA,61", "XI’AN,61", "Spell each city one way"),
        ("117.2", "", "row 4 .* no coordinates"),
        (",78,", ",-9999,", "missing: \\[-9999\\]"),
        (",78,", ",12100,", "no day of the year"),
        ("14.7", "287.8", "outside the possible -90 to 45 °C"),
        ("108.9,34.2,2003", "108.8,34.2,2003", "different coordinates"),
        (",sos,", ",soss,", "no column 'sos'.*'soss'"),
    ],
)
def test_bad_panels_name_their_cause(tmp_path, old, new, cause):
    (path := tmp_path / "panel.csv").write_text(PANEL.replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_panel(PanelTable(path=path))


def test_a_panel_in_american_units_is_asked_about_and_converted(tmp_path):
    rows = PANEL.replace(",600", ",20").replace(",650", ",25").replace(",500", ",30")
    (path := tmp_path / "panel.csv").write_text(rows)
    with pytest.raises(InputError, match="inches"):
        read_panel(PanelTable(path=path))
    series = read_panel(PanelTable(path=path, units={"pre": "in", "tem": "°F"})).series
    np.testing.assert_allclose(series["pre"][2001], [762, 508])
    np.testing.assert_allclose(series["tem"][2001], [-10.833, -9.722], atol=0.001)


@pytest.mark.parametrize("form", ["nc", "tif"])
def test_southern_springs_are_found_under_the_next_year_and_in_the_second_cycle(tmp_path, form):
    """The first pixel peaks in January, the second now and then, and the third greens in May."""
    filed = [  # years × cycles × pixels
        [["2017-09-20", "2018-09-01", "2018-05-01"], ["NaT", "NaT", "2018-10-01"]],
        [["2018-09-21", "NaT", "2019-05-02"], ["NaT", "NaT", "NaT"]],
        [["2019-09-22", "2019-09-02", "2020-05-02"], ["NaT", "2020-09-02", "NaT"]],
    ]
    dates = np.array(filed, "datetime64[D]")
    stored = np.where(np.isnat(dates), 32767, dates.astype(int)).astype("int16")
    grades = np.zeros_like(stored) + np.int16([[0, 0], [1, 1], [2, 3]])[:, :, None]
    bands = {"Greenup": stored, "QA_Overall": grades}
    lon, path = [150, 151, 152], tmp_path / f"a.{form}"
    if form == "nc":
        axes = ("lat", "time", "Num_Modes", "lon")
        layers = {name: (axes, np.stack([values] * 2)) for name, values in bands.items()}
        time = pd.to_datetime(["2018", "2019", "2020"])
        xr.Dataset(layers, {"time": time, "lat": [-33, -34], "lon": lon}).to_netcdf(path)
    else:
        names = [f"{y}_01_01_{q}_{n}" for q in bands for y in (2018, 2019, 2020) for n in (1, 2)]
        values = np.reshape(list(bands.values()), (12, 1, 3))
        grid = Affine(1, 0, 149.5, 0, -1, -32.5)
        write_geotiff(Raster(values, grid, "EPSG:4326"), path, None, names)
    files, points = GreenupFiles(Greenup(path=path), None, None), np.c_[lon, [-33] * 3]
    np.testing.assert_array_equal(
        files.days(points), [[264, 265, np.nan], [244, 245, 246], [121, 122, 123]]
    )
    np.testing.assert_array_equal(files.grades(points), [[1, 2, 3], [0, 2, 3], [0, 1, 2]])
    assert GreenupFiles(Greenup(path=path), None, None, True).days(points)[2018][0] == -102


def test_a_network_of_stations_over_a_whole_country_is_a_panel(tmp_path):
    rng = np.random.default_rng(0)
    places = {"cell": range(60), "lon": rng.uniform(-122, -71, 60), "lat": rng.uniform(30, 48, 60)}
    rows = pd.DataFrame(places).merge(pd.Series(range(2001, 2011), name="year"), how="cross")
    rows = rows.assign(city="USA", sos=(2 * rows.lat).round(), tem=50 - rows.lat, pre=800)
    rows.to_csv(path := tmp_path / "panel.csv")
    panel = read_panel(PanelTable(path=path))
    assert panel.series["sos"].shape == (60, 10) and panel.cells.is_valid.all()
    assert shapely.contains_xy(panel.cells.geometry, panel.cells.lon, panel.cells.lat).all()
    rows.loc[rows.cell == 7, ["lon", "lat"]] = 40.7, -80
    rows.to_csv(path)
    with pytest.raises(InputError, match="row 72: its longitude and latitude look swapped"):
        read_panel(PanelTable(path=path))
