"""Reading rasters, and summarising them over zones."""

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine

from lib.errors import InputError
from lib.geo.coordinates import gcj02_to_wgs84, utm_crs
from lib.geo.grids import centres, square_cells
from lib.geo.raster import Raster
from lib.geo.zonal import zonal_mean, zonal_sum
from lib.inputs.case.layers import RasterLayer, RasterSeries, VectorLayer
from lib.inputs.read.rasters import read_raster
from lib.inputs.read.series import Sampler, period_in
from lib.inputs.read.thermal import check_temperatures, read_months
from lib.inputs.read.vectors import read_polygons
from lib.store.exports import write_geotiff

CRS, WEST, NORTH = "EPSG:32650", 500_000, 4_000_000


def save(path, values, dtype="float32", nodata=None, west=0, crs=CRS, names=None):
    grid = Affine(1, 0, WEST + west, 0, -1, NORTH)
    write_geotiff(Raster(np.array(values, dtype), grid, crs), path, nodata, names)
    return path


def zone(left, top, right, bottom):
    return gpd.GeoSeries(
        [shapely.box(WEST + left, NORTH - bottom, WEST + right, NORTH - top)], crs=CRS
    )


def test_own_nodata_survives_a_declared_one(tmp_path):
    path = save(tmp_path / "a.tif", [[10, 20], [30, -99999]], nodata=-99999)
    assert zonal_sum(read_raster(RasterLayer(path=path, nodata=0)), zone(0, 0, 2, 2)) == [60]


def test_masks_then_scales_once(tmp_path):
    path = save(tmp_path / "a.tif", [[2000, 3000], [4000, -32768]], "int16", -32768)
    with rasterio.open(path, "r+") as file:
        file.scales = [0.01]
    for layer in (RasterLayer(path=path), RasterLayer(path=path, scale=0.01)):
        mean, covered = zonal_mean(read_raster(layer), zone(0, 0, 2, 2))
        assert (mean[0], covered[0]) == pytest.approx((30, 0.75))


def test_zones_outside_the_raster_and_smaller_than_a_pixel(tmp_path):
    raster = read_raster(RasterLayer(path=save(tmp_path / "a.tif", [[10, 10], [10, 10]], "uint8")))
    assert np.ravel(zonal_mean(raster, zone(0, 0, 4, 2))).tolist() == [10, 0.5]
    assert np.ravel(zonal_mean(raster, zone(0.1, 0.1, 0.4, 0.4))) == pytest.approx([10, 1])
    assert np.isnan(zonal_mean(raster, zone(5, 5, 6, 6))[0]).all()


def test_undeclared_fill_is_refused_but_a_real_value_is_not(tmp_path):
    with pytest.raises(InputError, match="nodata: -9999"):
        read_raster(RasterLayer(path=save(tmp_path / "a.tif", [[1, -9999]])))
    hundredths = save(tmp_path / "b.tif", [[-999, -950, -900, 200]], "int16")
    assert read_raster(RasterLayer(path=hundredths, scale=0.01)).values[0, 0] == pytest.approx(
        -9.99
    )


def test_tiles_are_joined_and_only_the_window_is_read(tmp_path):
    tiles = [
        save(tmp_path / f"{n}.tif", np.arange(400).reshape(20, 20) + 1000 * n, west=20 * n)
        for n in (0, 1)
    ]
    raster = read_raster(RasterLayer(path=tiles), zone(18.2, 3.2, 21.8, 4.8))
    assert raster.shape == (4, 6)
    assert raster.at([[WEST + 19.5, NORTH - 3.5], [WEST + 20.5, NORTH - 3.5]], CRS).tolist() == [
        79,
        1060,
    ]


def test_missing_crs_and_missed_area_name_the_cause(tmp_path):
    path = save(tmp_path / "a.tif", [[1, 2]], crs=None)
    with pytest.raises(InputError, match=r"a\.tif has no coordinate system"):
        read_raster(RasterLayer(path=path))
    with pytest.raises(InputError, match="does not overlap"):
        read_raster(RasterLayer(path=path, crs=CRS), zone(50, 50, 60, 60))


@pytest.mark.parametrize(
    ("name", "period"),
    [
        ("SOS-2015——2", (2015, 0)),
        ("SOS_2008_2", (2008, 0)),
        ("PRISM_tmean_stable_4kmM3_2008_bil", (2008, 0)),
        ("MCD12Q2.061_Greenup_0_doy2020001_aid0001", (2020, 0)),
        ("MCD12Q2.A2020001.h27v05.061.2022118123456", (2020, 0)),
        ("GloUTCI-M_YEAR_2022_MONTH_08", (2022, 8)),
        ("utci_202112", (2021, 12)),
        ("stack_2001_2023", None),
    ],
)
def test_dates_in_names(name, period):
    assert period_in(name) == period


def test_undated_stack_needs_its_start(tmp_path):
    path, area = save(tmp_path / "from_2001.tif", np.ones((3, 2, 2))), zone(0, 0, 2, 2)
    with pytest.raises(InputError, match="`start`"):
        Sampler.of(RasterSeries(path=path)).read(area)
    assert Sampler.of(RasterSeries(path=path, start="2001-11")).read(area)[0] == [
        (2001, 11),
        (2001, 12),
        (2002, 1),
    ]


def test_one_month_of_several_years_stays_monthly_for_heat(tmp_path):
    paths = [save(tmp_path / f"lst_{year}-07.tif", [[30]]) for year in (2019, 2020)]
    assert read_months(RasterSeries(path=paths), zone(0, 0, 1, 1))[0] == [(2019, 7), (2020, 7)]


def test_masks_and_kelvin_are_not_temperatures(tmp_path):
    layer = RasterLayer(path=tmp_path / "a.tif")
    check_temperatures(np.array([0, -1.5, 8, np.nan]), "winter", "°C", layer)
    with pytest.raises(InputError, match="nodata: 0"):
        check_temperatures(np.array([0, 31, 35, np.nan]), "summer", "°C", layer)
    for code in (301, -99, 999.9):
        with pytest.raises(InputError, match=f"`nodata: {code}`"):
            check_temperatures(np.array([code, 31]), "summer", "°C", layer)


def test_two_files_that_disagree_on_one_date_are_refused(tmp_path):
    paths = [save(tmp_path / f"{name}_2001.tif", [[value]]) for name, value in [("a", 1), ("b", 2)]]
    with pytest.raises(InputError, match="different values for one place and date"):
        Sampler.of(RasterSeries(path=paths)).read(zone(0, 0, 1, 1))


def test_cells_by_centre_or_overlap():
    area = zone(0, 0, 1200, 1000)
    assert sorted(centres(square_cells(area, 500))[:, 0] - WEST) == [250, 250, 750, 750]
    assert len(square_cells(area, 500, "overlap")) == 6
    with pytest.raises(InputError, match="over the limit"):
        square_cells(area, 0.5)


def test_invalid_polygon_is_repaired_and_counted(tmp_path):
    bow_tie = shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
    gpd.GeoSeries([bow_tie], crs=4326).to_file(tmp_path / "a.gpkg")
    polygons = read_polygons(VectorLayer(path=tmp_path / "a.gpkg"))
    assert (polygons.attrs["repaired"], polygons.geometry[0].area) == (1, 2)


def test_swapped_degrees_are_refused(tmp_path):
    gpd.GeoSeries([shapely.box(39, 117, 40, 118)], crs=4326).to_file(tmp_path / "a.gpkg")
    with pytest.raises(InputError, match="swapped"):
        read_polygons(VectorLayer(path=tmp_path / "a.gpkg"))


def test_gcj02_and_utm_match_known_points():
    shifted = np.array([[116.4102444992, 39.9164042815], [5, 52]])
    np.testing.assert_allclose(
        gcj02_to_wgs84(shifted), [[116.404, 39.915], [5, 52]], atol=1e-8, rtol=0
    )
    assert [utm_crs(117.2, 39.1).to_epsg(), utm_crs(-58.4, -34.6).to_epsg()] == [32650, 32721]
