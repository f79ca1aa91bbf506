"""Predictors from raw layers, against other programs' results and analytic surfaces."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine

from lib.errors import InputError
from lib.geo.coordinates import metric_crs
from lib.geo.raster import Raster, in_metres, pixel_size
from lib.indicators import spectral
from lib.indicators.buildings import building_form, with_storeys
from lib.indicators.landscape import (
    area_weighted,
    merge_classes,
)
from lib.indicators.seasons import always_zero, default_seasons, seasonal_means, twelve_months
from lib.indicators.sky_view import sky_view, zonal_sky_view
from lib.inputs.case.heat import Buildings
from lib.inputs.case.layers import RasterLayer
from lib.inputs.read.footprints import read_footprints
from lib.inputs.read.landsat import FILES, list_scenes, read_composite
from lib.inputs.read.population import read_density
from lib.store.exports import write_geotiff
from tests.chapters import defined_in

UTM, WEST, NORTH = "EPSG:32650", 510_000, 4_330_020
chapter = defined_in("11_heat_variables")


def raster(values, pixel=30.0):
    return Raster(np.asarray(values), Affine(pixel, 0, WEST, 0, -pixel, NORTH), UTM)


def boxes(*bounds):
    """Rectangles in metres east and south of the test rasters' corner."""
    shapes = [shapely.box(WEST + w, NORTH - s, WEST + e, NORTH - n) for w, n, e, s in bounds]
    return gpd.GeoSeries(shapes, crs=UTM)


def surface(function, side=41):
    x, y = raster(np.zeros((side, side))).centres()
    return raster(function(x - x.mean(), y - y.mean()))


def read(path):
    with rasterio.open(path) as source:
        return source.read(1).astype(float), source.transform.a


def least_perimeter(pixels):
    return 2 * np.ceil(2 * np.sqrt(pixels))


@pytest.mark.parametrize("name", ["landscape", "augusta_nlcd"])
def test_landscape_metrics_match_fragstats(shared, name):
    folder = shared / "answers" / "fragstats"
    cover, pixel = read(folder / f"{name}.tif")
    classes = pd.read_csv(folder / f"{name}_class.csv").set_index("TYPE")
    codes = {label: int(label.removeprefix("cls_")) for label in classes.index}
    metrics, whole = (
        chapter.landscape_metrics(cover, pixel, codes),
        pd.read_csv(folder / f"{name}_land.csv"),
    )

    def as_fragstats(lsi, pixels):  # it divides by the least whole-pixel perimeter
        return lsi * 4 * np.sqrt(pixels) / least_perimeter(pixels)

    for metric in ("AI", "Cohesion", "LPI", "SHDI", "Split"):
        assert metrics[metric] == pytest.approx(whole[metric.upper()][0], abs=1e-4), metric
    assert as_fragstats(metrics["LSI"], cover.size) == pytest.approx(whole["LSI"][0], abs=1e-4)
    for label, row in classes.iterrows():
        for metric in ("PD", "AI", "Pland"):
            assert metrics[f"{metric}_{label}"] == pytest.approx(row[metric.upper()], abs=1e-4)
        pixels = (cover == codes[label]).sum()
        assert as_fragstats(metrics[f"LSI_{label}"], pixels) == pytest.approx(row["LSI"], abs=1e-4)


def test_small_landscapes_by_hand():
    patch = np.zeros((5, 5))
    patch[1, 1:4] = patch[2, 1:3] = 1
    metrics = chapter.landscape_metrics(patch, 10, {"zero": 0, "one": 1, "absent": 7})
    assert metrics["LSI_one"] == pytest.approx(1.118, abs=1e-3)
    assert (metrics["Pland_zero"], metrics["Pland_absent"], metrics["PD_absent"]) == (80, 0, 0)
    assert np.isnan([metrics["AI_absent"], metrics["LSI_absent"]]).all()
    assert chapter.landscape_metrics(np.ones((4, 4)), 10, {})["SHDI"] == 0
    assert chapter.landscape_metrics(np.array([[1.0, 2], [2, 1]]), 500, {"a": 1})["PD_a"] == 1


def test_zones_cut_patches_and_undefined_values_carry_no_weight():
    cover, codes = merge_classes(
        raster(np.tile([5.0, 6, 6, 1, 1, 1, 1, 1], (4, 1)), 100), {"Tree": [5, 6], "Soil": [9]}
    )
    assert codes == {"Tree": 5}
    blocks = boxes((0, 0, 400, 400), (400, 0, 800, 400), (5000, 0, 6000, 400))
    parts = chapter.pixels_in(cover, blocks)
    metrics = pd.DataFrame([chapter.landscape_metrics(part, 100, codes) for part in parts])
    np.testing.assert_allclose(metrics["Pland_Tree"], [75, 0, np.nan])
    cell = area_weighted(metrics, blocks, boxes((300, 0, 700, 400))).iloc[0]
    assert (cell["Pland_Tree"], cell["AI_Tree"]) == pytest.approx((75 / 4, 100))
    with pytest.raises(InputError, match="whole class codes"):
        merge_classes(raster([[0.5, 1]]), {})


@pytest.mark.parametrize(
    ("east", "north", "faces"), [(0.1, 0, 270), (0, 0.1, 180), (-0.3, -0.3, 45), (0, -1, 0)]
)
def test_a_plane_has_its_slope_and_aspect_and_no_relief(east, north, faces):
    plane, inner = surface(lambda x, y: east * x + north * y), np.s_[1:-1, 1:-1]
    expected = np.degrees(np.arctan(np.hypot(east, north)))
    np.testing.assert_allclose(chapter.slope_of(plane)[inner], expected)
    np.testing.assert_allclose(chapter.aspect_of(plane)[inner], faces, atol=1e-9)
    np.testing.assert_allclose(chapter.position_index(plane)[inner], 0, atol=1e-9)


def test_a_dome_stands_above_its_neighbours():
    """The eight neighbours lie a mean squared distance of 1.5 pixels² away."""
    dome = surface(lambda x, y: -(x**2 + y**2) / 1e4)
    np.testing.assert_allclose(chapter.position_index(dome)[1:-1, 1:-1], 1.5 * 30**2 / 1e4)


def test_a_hillside_drains_the_ground_above_it():
    hill = surface(lambda x, y: 500 + 0.1 * y)
    area, degrees = chapter.catchment(hill), chapter.slope_of(hill)
    above = 30 * np.arange(2, 31)
    np.testing.assert_allclose(area[1:30, 20], above)
    np.testing.assert_allclose(chapter.wetness_index(area, degrees)[20, 20], np.log(6300))
    np.testing.assert_allclose(chapter.stream_power(area, degrees)[20, 20], 63)


def test_flat_ground_has_a_finite_wetness_and_no_aspect():
    flat = surface(lambda x, y: 0 * x + 3)
    assert np.isfinite(chapter.wetness_index(chapter.catchment(flat), chapter.slope_of(flat))[5, 5])
    assert np.isnan(chapter.aspect_of(flat)).all()


def test_directions_average_around_the_circle():
    mean = chapter.circular_mean(raster([[350.0, 30, 210]]), boxes((0, 0, 60, 30), (30, 0, 90, 30)))
    np.testing.assert_allclose(mean, [10, np.nan])


def test_slopes_are_measured_in_ground_metres_from_any_system():
    """At 60° N a Web Mercator unit is half a metre."""
    rise = np.tile(np.arange(80, dtype=float), (80, 1))
    dem = Raster(rise, Affine(20, 0, 1_000_000, 0, -20, 8_400_500), "EPSG:3857")
    crs = metric_crs(dem.bounds, dem.crs)
    assert crs.to_epsg() == 32632
    assert pixel_size(dem) == pytest.approx(10, rel=0.01)
    slope = np.nanmedian(chapter.slope_of(in_metres(dem, crs, "bilinear")))
    assert slope == pytest.approx(np.degrees(np.arctan(0.1)), rel=0.01)
    assert metric_crs([190e3, 440e3, 210e3, 460e3], "EPSG:5181").to_epsg() == 5181
    assert metric_crs([980e3, 190e3, 990e3, 200e3], "EPSG:2263").to_epsg() == 32618  # feet


def test_sky_view_matches_umep(shared):
    """UMEP cuts the sky into 153 patches, so pixels can agree only to about 0.02."""
    folder = shared / "answers" / "sky-view"
    (dsm, pixel), (expected, _) = read(folder / "dsm.tif"), read(folder / "svf_buildings.tif")
    points = np.indices(dsm.shape)[:, ::4, ::4].reshape(2, -1).T.copy()
    factors, expected = sky_view(dsm.astype("float32"), pixel, points, 200.0), expected[*points.T]
    assert np.abs(factors - expected).mean() < 0.02
    assert np.corrcoef(factors, expected)[0, 1] > 0.99


def test_sky_view_of_a_street_canyon_and_of_open_ground():
    """The floor of a long canyon as deep as it is wide sees √2 − 1 of the sky."""
    walls = boxes((0, 0, 100, 1000), (120, 0, 220, 1000)).to_frame("geometry").assign(height=20.0)
    zones = boxes((60, 480, 160, 520), (9000, 0, 9100, 100), (10, 10, 90, 90))
    np.testing.assert_allclose(zonal_sky_view(walls, zones), [2**0.5 - 1, 1, np.nan], atol=0.02)


def test_building_form_counts_ground_once_and_unknown_heights_not_at_all(tmp_path):
    shapes = boxes(
        (0, 0, 20, 20), (0, 0, 20, 20), (10, 0, 30, 20), (90, 0, 110, 20), (0, 50, 10, 60)
    )
    frame = gpd.GeoDataFrame({"H": ["30", "30", "6", "12", "0"]}, geometry=shapes)
    frame.to_crs(3857).to_file(path := tmp_path / "buildings.gpkg")
    zones = boxes((0, 0, 100, 100), (500, 0, 600, 100))
    footprints = read_footprints(Buildings(path=path, height="h"), zones)
    form = building_form(with_storeys(chapter.without_overlaps(footprints)), zones)
    floor_area = 400 * 10 + 200 * 2 + 200 * 4 + 100 * 4  # the last takes the median's four floors
    np.testing.assert_allclose(form.iloc[0], [(30 + 6 + 12 / 2) / 2.5, 9, floor_area / 1e4], 1e-5)
    np.testing.assert_allclose(form.iloc[1], [np.nan, 0, 0])
    bare = with_storeys(chapter.without_overlaps(read_footprints(Buildings(path=path), zones)))
    assert list(building_form(bare, zones)) == ["BD"]
    with pytest.raises(InputError, match="in the"):
        read_footprints(Buildings(path=path), boxes((50_000, 0, 51_000, 100)))


def test_people_are_conserved_across_grids_and_files(tmp_path):
    people = np.zeros((60, 60), "float32")
    people[20:40, 20:40] = np.random.default_rng(0).uniform(0, 50, (20, 20))
    people[30, 30] = -99999
    grid = Raster(people, Affine(1 / 1200, 0, 117.11, 0, -1 / 1200, 39.12), "EPSG:4326")
    for sex in "fm":
        write_geotiff(grid, tmp_path / f"{sex}.tif", nodata=-99999)
    corners = [(x, y) for x in range(0, 3500, 700) for y in range(700, 4900, 700)]
    zones = boxes(*[(x, y, x + 700, y + 700) for x, y in corners], (9000, 0, 9700, 700))
    density = read_density(RasterLayer(path=sorted(tmp_path.iterdir())), zones)
    assert density.sum() * 0.49 == pytest.approx(2 * people.clip(0).sum(), rel=1e-5)
    assert np.isnan(density.iloc[-1])


def test_landsat_is_scaled_and_masked_before_the_composite(tmp_path):
    clear, cloud, shadow = 21824, 22280, 21824 + 16
    scenes = {"0705": (10000, [clear, clear, cloud]), "0806": (30000, [cloud, shadow, cloud])}
    for day, (red, quality) in scenes.items():
        bands = dict.fromkeys(FILES.values(), [20000] * 3) | {
            "SR_B4": [red] * 3,
            "QA_PIXEL": quality,
        }
        for band, values in bands.items():
            path = tmp_path / f"LC08_L2SP_122033_2021{day}_20211201_02_T1_{band}.TIF"
            write_geotiff(raster(np.array([values], "uint16")), path)
    listed = list_scenes(sorted(tmp_path.iterdir()))
    assert [scene.month for scene in listed] == [7, 8]
    composite = read_composite(listed, boxes((0, 0, 90, 30)))
    bands = dict(zip(spectral.BANDS, composite.values[:, 0], strict=True))
    np.testing.assert_allclose(spectral.ndvi(bands), [0.647, 0.647, np.nan], atol=1e-3)
    assert spectral.albedo(dict.fromkeys(spectral.BANDS, 0.2)) == pytest.approx(0.2014)
    with pytest.raises(InputError, match="lacks its QA_PIXEL"):
        list_scenes(sorted(tmp_path.glob("*SR*")))


def test_the_composite_equals_numpys_median():
    scenes = np.random.default_rng(0).normal(size=(5, 200))
    scenes[1:][scenes[1:] > 0.3] = np.nan
    np.testing.assert_allclose(spectral.median_composite(scenes), np.nanmedian(scenes, axis=0))


def test_winter_crosses_the_year_and_real_zeros_stay():
    months = [(2021, 1), (2021, 2), *twelve_months("2021-03")]
    monthly = np.zeros((14, 3))
    monthly[:, 0], monthly[-1, 1] = np.arange(14), -3
    means = seasonal_means(monthly, months, default_seasons(39))
    assert (means["winter"].tolist(), means["summer"][0]) == ([12, -1, 0], 6)
    assert always_zero(monthly).tolist() == [False, False, True]
    assert default_seasons(-34)["summer"] == [12, 1, 2]
    with pytest.raises(InputError, match="no complete winter: 2022-01, 2022-02"):
        seasonal_means(monthly[:12], months[:12], default_seasons(39))


def test_a_class_share_counts_only_mapped_ground():
    cover = raster(np.array([[50, 50, 40, 10], [50, np.nan, 40, 40]], "float32"))
    zones = boxes((0, 0, 60, 60), (60, 0, 120, 60))
    shares = chapter.class_shares(cover, zones, {"Built": [50], "Crops": [40], "Green": [10, 40]})
    np.testing.assert_allclose(shares, [[100, 0, 0], [0, 75, 100]])


def test_water_is_told_from_leaves_and_pavement():
    # Clear water, turbid water, leaves, pavement and a gap.
    red, nir = np.array([[0.03, 0.12, 0.04, 0.14, np.nan], [0.02, 0.08, 0.4, 0.18, np.nan]])
    np.testing.assert_array_equal(chapter.is_water({"red": red, "nir": nir}), [1, 1, 0, 0, np.nan])
