import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine

from lib.errors import InputError
from lib.geo.districts import district_of
from lib.geo.raster import Raster
from lib.inputs.case.risk import LandClasses, LandShares
from lib.inputs.read import land_cover
from lib.inputs.read.land_cover import read_land_cover
from lib.store.exports import write_geotiff
from tests.chapters import defined_in

chapter = defined_in("32_risk_land_use")
CRS = "+proj=laea +lon_0=121 +lat_0=30 +datum=WGS84 +units=m"


def area(*bounds):
    return gpd.GeoDataFrame(geometry=[shapely.box(*bounds)], crs=CRS)


def written(path, values, size=30, nodata=None):
    write_geotiff(Raster(values, Affine(size, 0, 0, 0, -size, 3000), CRS), path, nodata)
    return path


@pytest.fixture
def stripes(tmp_path):
    """From west to east: built to 600 m, forest to 1,500, water to 2,400, then no data."""
    codes = np.tile(np.repeat(np.uint8([8, 2, 5, 0]), [20, 30, 30, 20]), (100, 1))
    return written(tmp_path / "cover.tif", codes, nodata=0)


@pytest.mark.parametrize("window", [1200, 20])
def test_exact_areas_in_whole_coastal_and_partial_cells(stripes, monkeypatch, window):
    monkeypatch.setattr(land_cover, "WINDOW_PIXELS", window)
    cells = chapter.clipped_cells(area(200, 0, 5000, 1000), 1000)
    areas = read_land_cover(LandClasses(path=stripes, classes="clcd"), cells.geometry).areas
    expected = [[0.4, 0.4, 0, 0], [0, 0.5, 0.5, 0], [0, 0, 0.4, 0], [0] * 4, [0] * 4]
    assert areas.to_numpy() / 1e6 == pytest.approx(np.array(expected), abs=1e-6)
    assert cells["x"].tolist() == [500, 1500, 2500, 3500, 4500]


def test_a_raster_in_degrees_gives_square_metres(tmp_path):
    grid = Affine(0.0003, 0, 120.99, 0, -0.0003, 30.02)
    write_geotiff(Raster(np.full((100, 100), 8, "uint8"), grid, "EPSG:4326"), tmp_path / "a.tif")
    source = LandClasses(path=tmp_path / "a.tif", classes="clcd")
    areas = read_land_cover(source, area(0, 0, 1000, 1000).geometry).areas
    assert areas["built"].tolist() == pytest.approx([1e6])


def test_an_unknown_class_matters_only_inside_the_area(stripes):
    source = LandClasses(path=stripes, classes={"built": [8], "green": [2], "water": []})
    assert read_land_cover(source, area(0, 0, 1490, 990).geometry).areas["water"].sum() == 0
    with pytest.raises(InputError, match=r"cover\.tif holds the unknown land class 5\."):
        read_land_cover(source, area(0, 0, 2000, 1000).geometry)


def test_a_raster_elsewhere_is_refused(stripes):
    with pytest.raises(InputError, match="does not overlap"):
        read_land_cover(LandClasses(path=stripes, classes="clcd"), area(9e4, 0, 1e5, 1e3).geometry)


def test_a_raster_of_national_size_is_read_by_window(tmp_path):
    """As large as CLCD, which is 22 GB when read whole. Only one block is stored."""
    grid = Affine(30, 0, -2_400_000, 0, -30, 2_100_000)
    with rasterio.open(
        tmp_path / "big.tif", "w", "GTiff", 161_378, 135_079, 1, CRS, grid, "uint8", 0,
        tiled=True, blockxsize=512, blockysize=512, sparse_ok=True, bigtiff="yes",
    ) as target:  # fmt: skip
        target.write(
            np.full((100, 100), 2, "uint8"), 1, window=((69_900, 70_000), (80_000, 80_100))
        )
    cells = chapter.clipped_cells(area(0, 0, 5000, 5000), 1000)
    cover = read_land_cover(LandClasses(path=tmp_path / "big.tif", classes="clcd"), cells.geometry)
    assert cover.areas.sum().tolist() == pytest.approx([0, 9e6, 0, 0])


def test_share_rasters_add_up_and_leave_the_unmapped_out(tmp_path):
    def share(value, size=100):
        return written(tmp_path / f"{value}.tif", np.full((30, 30), value, "float32"), size)

    block = {"built": [share(10), share(5)], "green": share(20), "water": share(0), "full": 100}
    cell = area(0, 1000, 1000, 2000).geometry

    def read(**more):
        return (read_land_cover(LandShares(**block | more), cell).areas.iloc[0] / 1e4).tolist()

    assert read() == pytest.approx([15, 20, 0, 65])
    assert read(other=share(25)) == pytest.approx([15, 20, 0, 25])
    with pytest.raises(InputError, match="add up to 35 in a pixel, over `full: 1`"):
        read(full=1)
    with pytest.raises(InputError, match=r"7\.tif is not on the same grid"):
        read(water=share(7, size=200))


def test_cells_fill_the_outline_and_know_their_district():
    shapes = [shapely.Polygon([(0, 0), (3300, 0), (0, 2700)]), shapely.box(4000, 0, 5000, 1000)]
    districts = gpd.GeoDataFrame(geometry=shapes, index=["West", "East"], crs=CRS)
    cells = chapter.clipped_cells(districts, 1000)
    areas = cells.area.groupby(district_of(cells, districts)).sum()
    assert areas.to_dict() == pytest.approx({"West": 3300 * 2700 / 2, "East": 1e6})
