"""Rasters as users really save them give the right value, or a message that names the cause."""

import sqlite3
from functools import partial
from pathlib import Path

import geopandas as gpd
import netCDF4
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from matplotlib import colormaps
from matplotlib.cbook import get_sample_data
from pyproj import CRS
from rasterio.enums import ColorInterp

from lib.errors import InputError
from lib.geo.coordinates import transform_xy
from lib.inputs.case.heat import HeatInputs, LandCover
from lib.inputs.case.layers import RasterLayer, RasterSeries
from lib.inputs.case.phenology import Climate
from lib.inputs.read.climate import annual_climate, climate_samplers
from lib.inputs.read.known_columns import kind_of_raster, response_kind
from lib.inputs.read.land_cover import coarseness
from lib.inputs.read.population import read_density
from lib.inputs.read.rasters import SINUSOIDAL, read_raster
from lib.inputs.read.series import Sampler
from lib.inputs.read.thermal import check_temperatures, study_area
from lib.store.fingerprints import with_sidecars

UTM, WEST, NORTH = "EPSG:32650", 500_000, 4_000_000
LAYER = RasterLayer(path=Path("a.tif"))
POINT = np.array([[10.5, 50.5]])
NOISE = np.random.default_rng(0).random((20, 20))


def tif(path, values, dtype="float32", grid=None, crs=UTM, nodata=None, tags=None, **declared):
    grid = grid or Affine(100, 0, WEST, 0, -100, NORTH)
    with rasterio.open(
        path, "w", "GTiff", *values.shape[::-1], 1, crs, grid, dtype, nodata
    ) as file:
        file.write(values.astype(dtype), 1)
        file.update_tags(**tags or {})
        for key, value in declared.items():
            setattr(file, key, [value])
    return path


def nc(path, values, times=None, time_units="months since 2020-01-01", lon=(10, 11, 12), **more):
    """`values` is broadcast to times × 3 × longitudes, and stored as it is."""
    times = np.arange(12) if times is None else times
    with netCDF4.Dataset(path, "w") as file:
        for name, axis in {"time": times, "lat": [52, 51, 50], "lon": lon}.items():
            file.createDimension(name, len(axis))
            file.createVariable(name, "f8", [name])[:] = axis
        file["time"].units = time_units
        if (bounds := more.pop("bounds", None)) is not None:
            file.createDimension("ends", 2)
            file.createVariable("time_bnds", "f8", ["time", "ends"])[:] = bounds
            file["time"].bounds = "time_bnds"
        variable = file.createVariable("v", more.pop("dtype", "f4"), ["time", "lat", "lon"])
        variable[:] = np.broadcast_to(values, variable.shape)
        variable.setncatts(more)
    return path


def values_of(path, kind=None, **keys):
    return read_raster(RasterLayer(path=path, **keys), kind=kind).values


def with_code(values, code):
    return np.where(np.arange(20) < 3, code, values)


def yearly(tmp_path, name, values, unit, **keys):
    layers = {"tem": nc(tmp_path / "t.nc", 10), "pre": nc(tmp_path / "p.nc", 50)}
    layers[name] = {"path": nc(tmp_path / "given.nc", values, units=unit), **keys}
    samplers = climate_samplers(Climate(**layers), range(2020, 2021))
    return annual_climate(samplers, POINT)[name][2020][0]


@pytest.mark.parametrize(
    ("name", "stored", "unit", "keys", "right"),
    [
        ("pre", 0.002, "m", {"units": "m/day"}, 732),
        ("pre", 0.002, "m", {"scale": 30500}, 732),
        ("pre", 0.061, "m", {}, 732),
        ("pre", 0.061, "m", {"scale": 1000}, 732),
        ("pre", 2, "mm/day", {}, 732),
        ("pre", 2 / 86400, "kg m**-2 s**-1", {}, 732),
        ("pre", 61, "mm month-1", {}, 732),
        ("pre", 2, "inches", {}, 609.6),
        ("tem", 283.15, "K", {}, 10),
        ("tem", 283.15, "K", {"offset": -273.15}, 10),
        ("tem", 2831.5, "Kelvin", {"scale": 0.1}, 10),
        ("tem", 50, "degrees Fahrenheit", {}, 10),
        ("tem", 10, "degree_Celsius", {}, 10),
        ("vpd", 12, "hPa", {}, 1.2),
    ],
)
def test_declared_climate_units_are_converted_once(tmp_path, name, stored, unit, keys, right):
    assert yearly(tmp_path, name, stored, unit, **keys) == pytest.approx(right, 1e-4)


@pytest.mark.parametrize(
    ("stored", "unit", "keys", "message"),
    [
        (0.002, "m", {}, "units: m/day"),
        (0.002, "m", {"scale": 1000}, "units: m/day"),
        (2e-5, "kg m-2 s-1", {"scale": 86400}, "does not turn that into mm"),
        (2, "mm (daily mean)", {}, "cannot be converted to mm"),
        (60, "W m-2", {}, "cannot be converted to mm"),
    ],
)
def test_rain_in_an_open_unit_is_refused(tmp_path, stored, unit, keys, message):
    with pytest.raises(InputError, match=message):
        yearly(tmp_path, "pre", stored, unit, **keys)


def test_heights_in_feet_become_metres(tmp_path):
    feet = 1000 + NOISE
    by_band, by_system = tif(tmp_path / "a.tif", feet, units="ft"), tmp_path / "b.tif"
    tif(by_system, feet, crs="EPSG:2263+6360")
    for path, keys in [(by_band, {}), (by_band, {"scale": 0.3048}), (by_system, {})]:
        assert values_of(path, "elevation", **keys) == pytest.approx(feet * 0.3048, 1e-5)


def test_kelvin_is_read_at_once_or_after_advice_that_works(tmp_path):
    celsius = 25 + 7 * NOISE
    stored = ((celsius + 273.15 - 149) / 0.00341802).round()
    tagged = tif(tmp_path / "a.tif", stored, "uint16", scales=0.00341802, offsets=149)
    assert values_of(tagged, "temperature") == pytest.approx(celsius, abs=0.01)
    with pytest.raises(InputError, match="replaces the file's own 149, so remove it"):
        values_of(tagged, "temperature", offset=-273.15)
    for unit, values in {"K": celsius + 273.15, "°F": celsius * 1.8 + 32}.items():
        with pytest.raises(InputError, match=f"`units: {unit}`"):
            values_of(bare := tif(tmp_path / "b.tif", values), "temperature")
        assert values_of(bare, "temperature", units=unit) == pytest.approx(celsius, abs=0.01)


def test_months_come_from_time_bounds_or_a_count_of_months(tmp_path):
    def periods(**time):
        (file,) = Sampler.of(RasterSeries(path=nc(tmp_path / "a.nc", 1, **time))).files
        return list(file.periods.values())

    ends = {"times": [31, 60], "bounds": [[0, 31], [31, 60]], "time_units": "days since 2020-01-01"}
    assert periods(**ends) == [(2020, 1), (2020, 2)]
    for times in (np.arange(24), np.arange(24) + 0.5):
        assert periods(times=times) == [(y, m) for y in (2020, 2021) for m in range(1, 13)]
    assert periods(times=[0, 1], time_units="years since 2001-1-1") == [(2001, 0), (2002, 0)]
    with pytest.raises(InputError, match="are no dates"):
        periods(time_units="dekads since 2020-01-01")


@pytest.mark.parametrize(
    "limits",
    [
        {"valid_range": np.int16([-32767, 32700])},
        {"valid_max": np.int16(32700)},
        {"valid_range": np.float32([0, 3270])},
        {"missing_value": np.int16([32762, 32766])},
    ],
)
def test_netcdf_masks_what_it_declares(tmp_path, limits):
    path = nc(tmp_path / "a.nc", [200, 32762, 32766], dtype="i2", scale_factor=0.1, **limits)
    read = Sampler.of(RasterSeries(path=path)).at(np.array([[10, 51], [11, 51], [12, 51]]))
    np.testing.assert_allclose(read[2020, 1], [20, np.nan, np.nan])


def test_a_projected_netcdf_in_kilometres_with_its_axes_in_another_order(tmp_path):
    axes = {"x": [500.5, 501.5, 502.5], "time": [0, 1], "y": [3998.5, 3999.5]}
    with netCDF4.Dataset(path := tmp_path / "a.nc", "w") as file:
        for name, axis in axes.items():
            file.createDimension(name, len(axis))
            file.createVariable(name, "f8", [name])[:] = axis
        file["time"].units, file["x"].units = "months since 2020-01-01", "km"
        file.createVariable("v", "f4", list(axes))[:] = np.arange(1, 13).reshape(3, 2, 2)
        file["v"].grid_mapping = "crs"
        file.createVariable("crs", "i4").setncatts(CRS(UTM).to_cf())
    lonlat = transform_xy([[500_400, 3_998_400], [502_600, 3_999_600]], UTM, "EPSG:4326")
    assert Sampler.of(RasterSeries(path=path)).at(lonlat).values.tolist() == [[1, 3], [10, 12]]
    with netCDF4.Dataset(path, "a") as file:
        file.renameVariable("y", "northing")
    with pytest.raises(InputError, match="has no 'lat' axis"):
        Sampler.of(RasterSeries(path=path))


def test_unsigned_bytes_and_geotiff_tags_are_believed(tmp_path):
    path = nc(tmp_path / "a.nc", -56, dtype="i1", _Unsigned="true", valid_range=np.int8([0, -6]))
    assert Sampler.of(RasterSeries(path=path)).at(POINT)[2020, 1][0] == 200
    tags = {"valid_range": "-32767, 32700", "scale_factor": "0.1"}
    path = tif(tmp_path / "a.tif", with_code(200 + 0 * NOISE, 32762), "int16", tags=tags)
    np.testing.assert_allclose(values_of(path), with_code(20 + 0 * NOISE, np.nan))


@pytest.mark.parametrize(
    ("kind", "real", "code", "keys"),
    [
        ("temperature", 15140 + 200 * NOISE, 0, {"scale": 0.02, "offset": -273.15}),
        ("ndvi", 5900 + 200 * NOISE, 0, {"scale": 0.0001}),
        ("ndvi", 5900 + 200 * NOISE, -9999, {"scale": 0.0001}),
        ("ndvi", 9000 * NOISE - 1000, 0, {"scale": 0.0001}),  # among real values near 0
        ("elevation", 1500 + 8 * NOISE, 0, {}),
        ("canopy", 20 * NOISE, 255, {}),
        ("canopy", 20 * NOISE, 101, {}),
        ("canopy", 40 * NOISE, 99, {}),
        ("ndvi", 9000 * NOISE - 1500, -3000, {"scale": 0.0001}),
        ("elevation", 100 + 900 * NOISE, -128, {}),
        (kind_of_raster("tree cover (%)"), 100 * NOISE, 110, {}),
        (None, 180 + 40 * NOISE, 32762, {"scale": 0.1}),
    ],
)
def test_an_untagged_code_asks_for_nodata_and_then_reads(tmp_path, kind, real, code, keys):
    path = tif(tmp_path / "a.tif", with_code(real.round(), code), "int16")
    with pytest.raises(InputError, match=f"`nodata: {code}`"):
        values_of(path, kind, **keys)
    right = with_code(real.round(), np.nan) * keys.get("scale", 1) + keys.get("offset", 0)
    np.testing.assert_allclose(values_of(path, kind, nodata=[code, -1], **keys), right, 1e-4)


def test_real_zeros_and_extremes_pass(tmp_path):
    for kind, values in [
        ("elevation", with_code(300 * NOISE, 0)),  # the sea
        ("canopy", with_code(3 + 90 * NOISE, 0).round()),
        ("temperature", (8 * NOISE - 4).round()),
        ("ndvi", (NOISE - 0.2).clip(0)),
        ("amount", with_code(np.exp(9 * NOISE), 0).round()),
    ]:
        assert values_of(tif(tmp_path / "a.tif", values), kind) == pytest.approx(values)
    cliff = tif(tmp_path / "a.tif", with_code(80 + NOISE, 0))
    assert values_of(cliff, "elevation", measured=0).min() == 0
    dark_water = tif(tmp_path / "a.tif", np.where(NOISE.min() == NOISE, -3.7, NOISE))
    assert values_of(dark_water, "ndvi").min() == pytest.approx(-1)


def test_a_block_of_zeros_in_low_ground_is_a_mask_and_a_genuine_sea_is_not(tmp_path):
    coast = get_sample_data("topobathy.npz")["topo"].clip(0)  # around Vancouver Island
    hills = get_sample_data("jacksboro_fault_dem.npz")["elevation"][:120, :120]
    lowland = (hills - hills.min()) / 20
    for real in (coast, coast / 50, (lowland - 8).clip(0), (lowland - 8).round(), hills):
        assert values_of(tif(tmp_path / "a.tif", real), "elevation") == pytest.approx(real)
    for top in range(0, 70, 10):
        for left in range(0, 100, 10):  # fjords, whose lowest land is far above the sea
            values_of(tif(tmp_path / "a.tif", coast[top : top + 20, left : left + 20]), "elevation")
    with pytest.raises(InputError, match="`nodata: 0`"):
        values_of(tif(tmp_path / "a.tif", np.where(NOISE < 0.01, 0, hills[:20, :20])), "elevation")
    for real in (lowland + 3, 3 + 8 * NOISE):
        path = tif(tmp_path / "a.tif", np.pad(real[5:, 5:], (5, 0)))
        with pytest.raises(InputError, match="`nodata: 0`"):
            values_of(path, "elevation")


def test_zeros_around_ground_that_itself_reaches_zero_are_a_mask(tmp_path):
    hills = get_sample_data("jacksboro_fault_dem.npz")["elevation"]
    outside = np.hypot(*np.indices((80, 80)) - 40) > 38
    for top, left in np.ndindex(4, 5):
        part = hills[80 * top :, 80 * left :][:80, :80]
        plain = 8 * (part - part.min()) / np.ptp(part)  # from 0 to 8 m
        clipped = tif(tmp_path / "a.tif", np.where(outside, 0, plain).round(2))
        with pytest.raises(InputError, match="`nodata: 0`"):
            values_of(clipped, "elevation")
        assert (values_of(clipped, "elevation", measured=0)[outside] == 0).all()
        polder, coast = plain - 3, (plain - 3).clip(0)
        for real in (polder.round(2), polder.round(), coast.round(2), coast.round()):
            assert values_of(tif(tmp_path / "b.tif", real), "elevation") == pytest.approx(real)


@pytest.mark.parametrize("decimals", [1, 2, 5])
def test_a_cloud_saved_as_zero_is_found_near_freezing(shared, decimals):
    with rasterio.open(shared / "samples/madrid-centre-layers/lst.tif") as file:
        real = file.read(1, masked=True).filled(np.nan)
    for shift in np.nanquantile(real, [0.02, 0.5, 0.98]):
        winter = (real - shift).round(decimals)
        check_temperatures(winter, "January", "°C", LAYER)
        winter[20:34, 20:34] = 0
        if decimals > 1:
            with pytest.raises(InputError, match="`nodata: 0`"):
                check_temperatures(winter, "January", "°C", LAYER)


def test_climate_that_is_zero_in_every_month_is_a_mask(tmp_path):
    months = np.linspace(-3, 4, 12)[:, None, None] * [1, 1, 0]
    with pytest.raises(InputError, match="`nodata: 0`"):
        yearly(tmp_path, "tem", months, "degC")
    months = months.round()  # among which 0 is common anyway
    layers = Climate(tem=nc(tmp_path / "t.nc", months), pre=nc(tmp_path / "p.nc", [50, 50, 0]))
    climate = annual_climate(climate_samplers(layers, range(2020, 2021)), np.c_[[10, 12], [51, 51]])
    np.testing.assert_array_equal(climate["pre"][2020], [600, np.nan])
    np.testing.assert_array_equal(climate["tem"][2020], [0.5, np.nan])


@pytest.mark.parametrize(
    ("name", "stored", "unit", "right"),
    [("pre", 2, "mm/day", 732), ("tem", np.linspace(5, 59, 12)[:, None, None], "°F", 0)],
)
def test_climate_in_an_undeclared_unit_is_asked_about(tmp_path, name, stored, unit, right):
    with pytest.raises(InputError, match="unit"):
        yearly(tmp_path, name, stored, "")
    assert yearly(tmp_path, name, stored, "", units=unit) == pytest.approx(right, abs=1e-3)


def test_an_unnamed_class_0_is_asked_about(tmp_path):
    path = tif(tmp_path / "a.tif", with_code(1 + 0 * NOISE, 0), "uint8")
    with pytest.raises(InputError, match=r"`nodata: 0`.*`legend"):
        read_raster(LandCover(path=path, classes={"tree": 1}))
    assert np.isnan(read_raster(LandCover(path=path, nodata=0)).values).mean() == 0.15
    tif(path, with_code(1 + 0 * NOISE, 0), "uint8", nodata=0)
    inputs = HeatInputs(responses={"summer": path}, land_cover=path, shares={"Lake": 0})
    assert (read_raster(inputs.land_cover).values == 0).mean() == 0.15


def test_a_named_class_outranks_the_nodata_tag_and_a_stray_code_is_no_class(tmp_path):
    path = tif(tmp_path / "a.tif", with_code(1 + 0 * NOISE, 0), "uint8", nodata=0)
    assert (read_raster(LandCover(path=path, classes={"water": 0})).values == 0).mean() == 0.15
    assert np.isnan(read_raster(LandCover(path=path, classes={"tree": 1})).values).mean() == 0.15
    tif(path, with_code(1 + 0 * NOISE, 255), "uint8")
    with pytest.raises(InputError, match="nodata: 255"):
        read_raster(LandCover(path=path, classes={"tree": 1}))


@pytest.mark.parametrize(("pixel", "moved"), [(463.312716528, False), (450, True)])
def test_the_modis_grid_lies_on_its_sphere_whatever_its_label(tmp_path, pixel, moved):
    x, y = transform_xy(POINT, "EPSG:4326", SINUSOIDAL)[0]
    grid = Affine(pixel, 0, x - 10.5 * pixel, 0, -pixel, y + 10.5 * pixel)
    path = tif(tmp_path / "a.tif", NOISE, grid=grid, crs="+proj=sinu +datum=WGS84 +units=m")
    read = read_raster(RasterLayer(path=path)).at(POINT, "EPSG:4326")
    assert read == pytest.approx([np.nan if moved else NOISE[10, 10]], nan_ok=True)


@pytest.mark.parametrize("points", [[-74.2, -73.8], [-1.2, 0.2, 2.2], [170.2]])
def test_longitudes_counted_to_360(tmp_path, points):
    lon = np.arange(360)
    row, grid = np.cos(np.radians(lon - 30)), Affine(1, 0, -0.5, 0, -1, 52.5)
    files = [
        nc(tmp_path / "a.nc", row, [0], lon=lon),
        tif(tmp_path / "a_2020-01.tif", np.tile(row, (3, 1)), grid=grid, crs="EPSG:4326"),
    ]
    for path in files:
        read = Sampler.of(RasterSeries(path=path)).at(np.array([[x, 51] for x in points]))
        np.testing.assert_allclose(read[2020, 1], np.cos(np.radians(np.round(points) - 30)), 1e-5)


def density(paths):
    zones = [shapely.box(WEST + x, NORTH - 1000, WEST + x + 500, NORTH) for x in (0, 1500)]
    return read_density(RasterLayer(path=paths), gpd.GeoSeries(zones, crs=UTM)).tolist()


def test_people_are_counted_once(tmp_path):
    def people(name, count, west=0, pixel=100, **more):
        grid = Affine(pixel, 0, WEST + west, 0, -pixel, NORTH)
        return tif(tmp_path / f"{name}.tif", np.full((20, 20), count), grid=grid, **more)

    women, men = people("x_f_65", 6), people("x_m_65", 4)
    for files in [
        [women, men],
        [women, men, people("x_t_65", 10)],
        [women, people("x_t_65", 10)],
        [women, men, people("everybody", 10)],
        [people("west", 10), people("east", 10, west=1000)],
        [people("west", 10), people("coarser", 40, west=1000, pixel=200)],
        [women, men, people("y_f", 6, west=1000), people("y_m", 4, west=1000)],
        [people("dense", 1000, units="people per km2")],
    ]:
        assert density(files) == pytest.approx([1000, 1000], 0.002)
    assert density([women, people("neighbours", 4, west=1000)]) == pytest.approx([600, 1000])


def test_the_limit_holds_for_tiles_far_apart(tmp_path):
    corners = [Affine(1, 0, WEST + x, 0, -1, NORTH - y) for x, y in [(0, 0), (60_000, 35_000)]]
    paths = [
        tif(tmp_path / f"{n}_2020.tif", NOISE, grid=grid)
        for n, grid in zip("ab", corners, strict=True)
    ]
    area = gpd.GeoSeries([shapely.box(WEST, NORTH - 36_000, WEST + 61_000, NORTH)], crs=UTM)
    for read in (
        partial(read_raster, RasterLayer(path=paths)),
        Sampler.of(RasterSeries(path=paths)).read,
    ):
        with pytest.raises(InputError, match="over the limit of 500,000,000"):
            read(area)


def test_the_rerun_check_follows_virtual_files_and_unmerged_edits(tmp_path):
    (tmp_path / "tiles").mkdir()
    parts = [tmp_path / name for name in ("tiles/a&b.tif", "tiles/a&b.tfw", "c.nc", "d.zip")]
    for part in parts:
        part.touch()
    for name, sources in {
        "inner": ["tiles/a&amp;b.tif", 'NETCDF:"c.nc":v', f"/vsizip/{tmp_path}/d.zip/e.tif"],
        "outer": ["inner.vrt", "outer.vrt"],
    }.items():
        parts.append(tmp_path / f"{name}.vrt")
        tags = (f'<SourceFilename relativeToVRT="1">{file}</SourceFilename>' for file in sources)
        parts[-1].write_text(f"<VRTDataset>{''.join(tags)}</VRTDataset>")
    assert with_sidecars(parts[-1]) == sorted(parts)

    editor = sqlite3.connect(path := tmp_path / "a.gpkg")
    editor.executescript("pragma journal_mode=wal; create table edits (x);")
    assert [part.name for part in with_sidecars(path)] == ["a.gpkg", "a.gpkg-wal"]
    editor.close()


def test_a_virtual_file_may_not_point_to_a_server(tmp_path):
    source = "<SourceFilename>/vsicurl/https://example.invalid/a.tif</SourceFilename>"
    (path := tmp_path / "a.vrt").write_text(f"<VRTDataset>{source}</VRTDataset>")
    with pytest.raises(InputError, match="on a server"):
        with_sidecars(path)


@pytest.mark.parametrize(("unit", "stored"), [("°F", 300), ("°F", -200), ("K", 2980)])
def test_an_undeclared_unit_is_not_taken_for_the_cases(tmp_path, unit, stored):
    with pytest.raises(InputError, match="`units: K`"):
        values_of(tif(tmp_path / "a.tif", stored + NOISE), response_kind(unit))
    with pytest.raises(InputError, match="Check its unit"):
        check_temperatures(stored + NOISE, "summer", unit, LAYER)


def test_the_tags_of_a_float_raster_are_believed(tmp_path):
    tags = {"UNIT": "feet", "valid_max": "200"}
    path = tif(tmp_path / "a.tif", with_code(80 * NOISE, 210), tags=tags)
    np.testing.assert_allclose(values_of(path, "canopy"), with_code(24.384 * NOISE, np.nan), 1e-5)
    tif(path, 25 + NOISE, tags={"valid_range": "150, 400"})  # left over from kelvin
    assert values_of(path, "temperature") == pytest.approx(25 + NOISE)


def test_a_smeared_code_and_a_raster_outside_its_system_are_refused(tmp_path):
    smeared = np.where(np.arange(20) == 3, -9999 * NOISE, with_code(25 + NOISE, -9999))
    with pytest.raises(InputError, match="resampled"):
        values_of(path := tif(tmp_path / "a.tif", smeared, nodata=-9999))
    tif(path, 25 + NOISE, grid=Affine(100, 0, 13e6, 0, -100, 4.7e6))
    with pytest.raises(InputError, match="Web Mercator"):
        study_area(HeatInputs(responses={"summer": path}, dem=path))


def test_a_response_is_read_in_the_cases_unit(tmp_path):
    path = tif(tmp_path / "a.tif", 300 + NOISE, units="K")
    assert values_of(path, response_kind("°F")) == pytest.approx(80.33 + 1.8 * NOISE, 1e-5)
    days = with_code(5 + 120 * NOISE, 0).round()
    assert (values_of(tif(path, days, units="days"), response_kind("days")) == days).all()


def test_coarse_land_cover_is_named():
    assert "pixels are 500 m wide" in coarseness(500, 90) and not coarseness(30, 90)


def test_genuine_layers_read_as_they_are_stored(shared):
    kinds = {"lst": "temperature", "dem": "elevation", "canopy": "canopy"}
    paths = [path for path in (shared / "samples").glob("*/*.tif") if "landcover" not in path.name]
    assert len(paths) >= 7
    for path in paths:
        name = path.stem.split("_")[0]
        with rasterio.open(path) as file:
            stored = file.read(1, masked=True, out_dtype="float32").filled(np.nan)
        np.testing.assert_array_equal(values_of(path, kinds.get(name, name)), stored)


@pytest.mark.parametrize(
    ("stored", "declared", "right"),
    [
        # NCEP's range is unpacked, and netCDF4 would mask every value.
        (
            [-20000, -19000, 32766],
            {"scale_factor": 0.01, "add_offset": 477.65, "valid_range": np.float32([150, 350])},
            [277.65, 287.65, np.nan],
        ),
        (
            [200, 5000, 12000],
            {"scale_factor": 1e-4, "valid_range": [-2000.0, 10000.0]},
            [0.02, 0.5, np.nan],
        ),
        ([5, -32767, 3], {}, [5, np.nan, 3]),  # never written
        ([5, -999.9, 3], {"dtype": "f4", "missing_value": -999.9}, [5, np.nan, 3]),
        ([0.5, 1.1, 3], {"dtype": "f4", "valid_range": [-0.2, 1.1]}, [0.5, 1.1, np.nan]),
    ],
)
def test_netcdf_is_masked_rightly_where_it_bends_the_conventions(tmp_path, stored, declared, right):
    path = nc(tmp_path / "a.nc", stored, **{"dtype": "i2"} | declared)
    read = Sampler.of(RasterSeries(path=path)).at(np.array([[10, 51], [11, 51], [12, 51]]))
    np.testing.assert_allclose(read[2020, 1], right, 1e-5)


def test_a_range_in_another_unit_than_the_stored_values_drops_none(tmp_path):
    months = np.linspace(280, 310, 108).reshape(12, 3, 3)
    for left_over in (np.uint16([7500, 65535]), np.float32([-60, 60])):
        path = nc(tmp_path / "a.nc", months, valid_range=left_over)
        read = Sampler.of(RasterSeries(path=path)).at(np.array([[11, 51]]))
        np.testing.assert_allclose(read.iloc[0], months[:, 1, 1], 1e-6)
    ndvi = with_code((8000 * NOISE).round(), 12000)
    for text in ("-1.0, 1.0", "{-1,1}", "-2000, 10000"):
        path = tif(tmp_path / "a.tif", ndvi, "int16", scales=1e-4, tags={"valid_range": text})
        np.testing.assert_allclose(values_of(path, "ndvi"), with_code(ndvi / 1e4, np.nan), 1e-5)


@pytest.mark.parametrize(
    ("kind", "values", "key", "answer"),
    [
        ("elevation", 1500 * NOISE - 900, "unbounded", True),  # with the sea floor
        (kind_of_raster("occupancy (%)"), 140 * NOISE, "unbounded", True),
        (None, np.where(NOISE < 0.05, -1200 * NOISE, NOISE), "unbounded", True),
        ("canopy", with_code(20 * NOISE, 140), "measured", 140),
        ("elevation", with_code(20 * NOISE, 999.9), "measured", 999.9),
        ("temperature", 62 + 10 * NOISE, "units", "°C"),  # roofs at noon
    ],
)
def test_the_key_that_a_refusal_names_lifts_it(tmp_path, kind, values, key, answer):
    path = tif(tmp_path / "a.tif", values)
    with pytest.raises(InputError, match=f"(?i)`{key}: {answer}`"):
        values_of(path, kind)
    assert values_of(path, kind, **{key: answer}) == pytest.approx(values)


def test_a_lasers_noise_on_bare_ground_passes(tmp_path):
    heights = np.where(NOISE < 0.3, -NOISE, 20 * NOISE)
    assert values_of(tif(tmp_path / "a.tif", heights), "canopy") == pytest.approx(heights)


def bands(
    path, values, dtype="uint8", mask=None, kinds=None, names=None, driver="GTiff", **options
):
    count, height, width = np.shape(values)
    grid = Affine(100, 0, WEST, 0, -100, NORTH)
    with rasterio.open(
        path, "w", driver, width, height, count, UTM, grid, dtype, **options
    ) as file:
        if kinds:
            file.colorinterp = [ColorInterp[kind] for kind in kinds]
        if names:
            file.descriptions = names
        file.write(np.asarray(values).astype(dtype))
        if mask is not None:
            file.write_mask(mask)
    return path


TREES, SHOWN = (5 + 70 * NOISE).round(), with_code(np.ones((20, 20)), 0).astype(bool)


@pytest.mark.parametrize(
    ("name", "count"), [("a.tif", 3), ("a.tif", 4), ("a.png", 4), ("a.jpg", 3)]
)
def test_a_picture_of_a_layer_is_refused(tmp_path, name, count):
    colours = np.moveaxis(255 * colormaps["Greens"](TREES / 100), -1, 0)[:count]
    driver = rasterio.drivers.driver_from_extension(name)
    path = bands(tmp_path / f"2020-03-{name}", colours, driver=driver)
    for read in (
        lambda: values_of(path, "canopy"),
        lambda: read_raster(LandCover(path=path, nodata=[0, 255], classes={"tree": 10})),
        lambda: Sampler.of(RasterSeries(path=path)),
    ):
        with pytest.raises(InputError, match="holds colours"):
            read()


def test_three_equal_bands_hold_values_unless_they_are_stretched(tmp_path):
    np.testing.assert_array_equal(values_of(bands(tmp_path / "a.tif", [TREES] * 3)), TREES)
    with pytest.raises(InputError, match="holds colours"):
        values_of(bands(tmp_path / "a.tif", [255 * TREES / TREES.max()] * 3))


def test_bytes_that_gdal_only_calls_colours_are_read_by_band(tmp_path):
    path = bands(tmp_path / "a.tif", [TREES, TREES + 1, TREES + 2, SHOWN * TREES])
    with pytest.raises(InputError, match="`band: 1`"):
        values_of(path)
    np.testing.assert_array_equal(values_of(path, band=1), TREES)
    np.testing.assert_array_equal(values_of(path, "share", band=4), SHOWN * TREES)


def test_a_palette_styles_a_geotiff_but_numbers_a_pictures_colours(tmp_path):
    for name, driver in {"a.tif": "GTiff", "a.png": "PNG"}.items():
        grid = Affine(100, 0, WEST, 0, -100, NORTH)
        with rasterio.open(tmp_path / name, "w", driver, 20, 20, 1, UTM, grid, "uint8") as file:
            file.write(TREES.astype("uint8"), 1)
            file.write_colormap(1, {value: (0, value, 0, 255) for value in range(256)})
        np.testing.assert_array_equal(read_raster(LandCover(path=tmp_path / name)).values, TREES)
    np.testing.assert_array_equal(values_of(tmp_path / "a.tif"), TREES)
    with pytest.raises(InputError, match="holds colours"):
        values_of(tmp_path / "a.png")


def test_one_of_several_bands_must_be_named(tmp_path):
    path = bands(tmp_path / "2020-03.tif", [NOISE, 25 + NOISE], "float32", names=["ndvi", "lst"])
    with pytest.raises(InputError, match=r"1 \(ndvi\) and 2 \(lst\).*`band"):
        values_of(path)
    assert values_of(path, band=2) == pytest.approx(25 + NOISE)
    with pytest.raises(InputError, match="`band`"):
        Sampler.of(RasterSeries(path=path))
    assert list(Sampler.of(RasterSeries(path=path, band=2)).files[0].periods) == [2]


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("mark", ["alpha", "mask"])
@pytest.mark.parametrize("nodata", [None, 40])
def test_every_mark_of_no_data_counts_beside_the_others(tmp_path, dtype, mark, nodata):
    marks = {"mask": SHOWN} if mark == "mask" else {"kinds": ["gray", "alpha"]}
    values = [TREES] if mark == "mask" else [TREES, 255 * SHOWN]
    path = bands(tmp_path / "a.tif", values, dtype, nodata=nodata, **marks)
    right = np.where(SHOWN & np.not_equal(TREES, nodata), TREES, np.nan)
    np.testing.assert_array_equal(values_of(path), right)
    as_class = read_raster(LandCover(path=path, classes={"tree": 40})).values
    np.testing.assert_array_equal(as_class, np.where(SHOWN, TREES, np.nan))
    with pytest.raises(InputError, match="no band 2"):
        values_of(path, band=2)


def test_each_band_keeps_its_own_code_scale_and_unit(tmp_path):
    bands(tmp_path / "a.tif", [with_code(TREES, 1), with_code(TREES, 2)], "int16")
    parts = [
        f"""<VRTRasterBand dataType="Int16" band="{band}"><NoDataValue>{band}</NoDataValue>
        <Description>2020-0{band}</Description><Scale>{band}</Scale><UnitType>{unit}</UnitType>
        <SimpleSource><SourceFilename relativeToVRT="1">a.tif</SourceFilename>
        <SourceBand>{band}</SourceBand></SimpleSource></VRTRasterBand>"""
        for band, unit in [(1, "m"), (2, "ft")]
    ]
    (path := tmp_path / "a.vrt").write_text(
        f"""<VRTDataset rasterXSize="20" rasterYSize="20"><SRS>{UTM}</SRS>
        <GeoTransform>{WEST}, 100, 0, {NORTH}, 0, -100</GeoTransform>
        {"".join(parts)}</VRTDataset>"""
    )
    for band, factor in [(1, 1), (2, 2 * 0.3048)]:
        right = with_code(factor * TREES, np.nan)
        np.testing.assert_allclose(values_of(path, "canopy", band=band), right, 1e-6)
    with pytest.raises(InputError, match="bands in ft and m"):
        Sampler.of(RasterSeries(path=path)).at(transform_xy([[WEST, NORTH]], UTM, "EPSG:4326"))


def test_a_code_in_a_tag_and_a_file_of_several_rasters(tmp_path):
    path = tif(tmp_path / "a.tif", with_code(TREES, 77.7), tags={"missing_value": "77.7"})
    np.testing.assert_array_equal(values_of(path), with_code(TREES, np.nan))
    with netCDF4.Dataset(path := nc(tmp_path / "a.nc", 1), "a") as file:
        file.createVariable("w", "f4", ["time", "lat", "lon"])
    with pytest.raises(InputError, match="several rasters: v and w"):
        values_of(path)


def test_a_few_pixels_past_an_indexs_range_are_clipped_and_more_are_refused(tmp_path):
    def overshooting(pixels):
        return tif(
            tmp_path / "a.tif", np.where(np.arange(400).reshape(20, 20) < pixels, -1.5, NOISE)
        )

    assert values_of(overshooting(3), "ndvi").min() == pytest.approx(-1)
    with pytest.raises(InputError, match=r"-1\.5"):
        values_of(overshooting(4), "ndvi")
