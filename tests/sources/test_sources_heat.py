"""Each source of the heat study, read back by the study's own readers."""

import json
import re
import threading
from datetime import UTC, datetime, timedelta

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely

from lib.errors import InputError
from lib.geo.raster import blank_raster
from lib.indicators import spectral
from lib.inputs.case.defaults import DEFAULTS
from lib.inputs.case.load import load_case
from lib.inputs.fetch.web import Web
from lib.inputs.read.footprints import read_footprints
from lib.inputs.read.landsat import list_scenes, read_composite
from lib.inputs.read.population import read_density
from lib.inputs.read.rasters import read_raster
from lib.inputs.read.thermal import read_months, study_area
from lib.inputs.sources import landsat
from lib.inputs.sources.gather import gather
from lib.inputs.sources.surface_temperature import OFFSET, SCALE, scene_on
from lib.store.exports import write_geotiff
from tests.sources import services, world
from tests.sources.server import PAGE

TIANJIN, SANTIAGO = (117.2, 39.13), (-71.0, -33.0)


@pytest.fixture
def heat(server, prepared):
    """The heat block with one season and the named layers, around a point."""

    def fetch(at, *layers, **settings):
        services.gloutci(server, [services.around(*at, 0.05)])
        lines = {key: "false" for key in DEFAULTS["heat"] if key not in (*layers, "thermal")}
        lines |= {"seasons": "{summer: [7]}"} | settings
        block = "".join(f"  {key}: {value}\n" for key, value in lines.items())
        return prepared(
            "heat", f"boundary: {{lon: {at[0]}, lat: {at[1]}, radius_km: 1}}\nheat:\n{block}"
        )

    return fetch


def _in_degrees(raster):
    x, y = raster.centres()
    points = gpd.GeoSeries.from_xy(x.ravel(), y.ravel(), crs=raster.crs).to_crs(4326)
    return points.x.to_numpy().reshape(x.shape), points.y.to_numpy().reshape(x.shape)


@pytest.mark.parametrize("at", [TIANJIN, SANTIAGO])
def test_rasters_come_back_in_place_and_in_their_units(server, heat, at):
    services.tiles(server, [services.around(*at, 0.02)])
    services.terraclimate(server)
    inputs = heat(at, "dem", "canopy", "land_cover", "et_monthly")
    area = study_area(inputs)
    assert area.area[0] == pytest.approx(np.pi * 1e6, rel=0.005) and inputs.quantity == "UTCI"

    months, thermal = read_months(inputs.thermal, area)
    assert months == [(2021, 7)]
    assert thermal.values[0] == pytest.approx(world.utci(*thermal.centres(), 7), abs=0.006)
    dem = read_raster(inputs.dem, area)
    assert dem.values == pytest.approx(world.elevation(*dem.centres()), abs=1e-3)
    cover = read_raster(inputs.land_cover, area)
    assert (cover.values == world.cover(*cover.centres(), 50, 40, 20, 10, 60, 80)).all()
    assert inputs.land_cover.classes["water"] == [80]
    assert np.nanmax(read_raster(inputs.canopy, area).values) < 30  # 255 is no height
    _, et = read_months(inputs.et_monthly, area)
    assert et.values[0] == pytest.approx(world.climate("aet", *et.centres(), 2021, 7), abs=0.01)
    assert len(server.asked("/content")) == 1  # only the month that the season needs


@pytest.mark.parametrize(
    ("at", "one_degree", "three_degrees"),
    [
        ((-70.66, -33.45), "S34_00_W071_00", "S36W072"),  # Santiago
        ((-78.5, -0.5), "S01_00_W079_00", "S03W081"),  # near Quito
        ((145.5, -37.5), "S38_00_E145_00", "S39E144"),  # near Melbourne
    ],
)
def test_tiles_are_named_after_their_south_west_corner(server, heat, at, one_degree, three_degrees):
    services.tiles(server, [services.around(*at, 0.02)])
    inputs = heat(at, "dem", "canopy", "land_cover")
    paths = [*inputs.dem.path, *inputs.canopy.path, *inputs.land_cover.path]
    assert [path.name for path in paths] == [
        f"Copernicus_DSM_COG_10_{one_degree}_DEM.tif",
        f"ETH_GlobalCanopyHeight_10m_2020_{three_degrees}_Map.tif",
        f"ESA_WorldCover_10m_2021_v200_{three_degrees}_Map.tif",
    ]


def test_only_the_window_is_sent_and_a_second_run_asks_for_nothing(server, heat, prepared):
    services.tiles(server, [services.around(117.5, 39.5, 0.25)])
    first = heat((117.5, 39.5), "dem")
    requests, manifest = server.asked("Copernicus"), prepared.manifest
    assert sum(request.sent for request in requests) < 0.35 * len(server.reply_to(requests[0]).body)
    server.log.clear()
    assert heat((117.5, 39.5), "dem") == first and prepared.manifest == manifest
    assert not server.log


@pytest.mark.parametrize(
    "fault",
    [{"stop_after": 200}, {"status": 429}, {"status": 503}, {"body": PAGE, "ranges": False}],
)
@pytest.mark.parametrize("after", [1, 2])
def test_a_window_is_right_after_a_fault_in_the_middle(server, heat, fault, after):
    services.tiles(server, [services.around(*TIANJIN, 0.12)])
    server.fail("Copernicus", after=after, **fault)
    inputs = heat(TIANJIN, "dem")
    dem = read_raster(inputs.dem)
    assert dem.values == pytest.approx(world.elevation(*dem.centres()), abs=1e-3)
    assert len(server.asked("Copernicus")) > after + 1


def test_a_missing_elevation_tile_is_zero_at_sea_but_not_on_land(server, heat):
    for at, beyond in [((123.0, 30.5), 0), ((117.0, 35.5), np.nan)]:
        services.tiles(server, [(at[0] - 0.05, at[1] - 0.05, at[0], at[1] + 0.05)])
        dem = read_raster(
            heat(at, "dem").dem, gpd.GeoSeries([shapely.Point(at).buffer(0.01)], crs=4326)
        )
        west, east = dem.at([(at[0] - 0.005, at[1]), (at[0] - 0.00005, at[1])], "EPSG:4326")
        assert west > 20 and east == pytest.approx(beyond, nan_ok=True)


def test_landsat_pages_are_followed_and_the_right_scenes_signed(server, heat, prepared):
    services.landsat(server, services.around(*SANTIAGO, 0.04))
    inputs = heat(SANTIAGO, "landsat", seasons="{autumn: [3], summer: [2]}")
    scenes = list_scenes(inputs.landsat)
    assert sorted(scene.name.split("_")[3] for scene in scenes) == ["20210305", "20220205"]
    assert len(server.asked("search")) == 5 and len(server.asked("token")) == 1
    composite = read_composite(scenes, study_area(inputs))
    green = world.green(*_in_degrees(composite))
    ndvi = spectral.ndvi(dict(zip(spectral.BANDS, composite.values, strict=True)))
    assert ndvi == pytest.approx((0.55 * green - 0.1) / (0.3 + 0.25 * green), abs=1e-3)
    assert "SECRET" not in str([prepared.manifest, prepared.told])


@pytest.mark.parametrize(("minutes_left", "tokens"), [(12, 1), (8, 2)])
def test_a_token_is_renewed_before_it_ends(server, minutes_left, tokens):
    end = datetime.now(UTC) + timedelta(minutes=minutes_left)
    server.serve(".*/token/.*", {"msft:expiry": f"{end:%FT%TZ}", "token": services.TOKEN})
    sign = landsat._Signer(Web())
    assert sign("https://a.org/b.TIF") == sign("https://a.org/b.TIF") and len(server.log) == tokens


def test_genuine_stac_replies_are_read_through_their_pages(server, shared):
    page = json.loads((shared / "samples/stac/landsat-c2-l2-items.json").read_text())
    links = json.loads((shared / "samples/stac/paging-naip-1.json").read_text())["links"]
    first = {"features": page["features"][:6], "links": links}
    second = {"features": page["features"][6:], "links": []}
    server.serve(f"{services.STAC}/search", lambda ask: second if "token" in ask.body else first)
    scenes = landsat._search(Web(), {"collections": [landsat.COLLECTION]})
    assert [scene["id"] for scene in scenes] == [item["id"] for item in page["features"]]
    assert all(scene["files"].keys() >= set(landsat.ASSETS["landsat"]) for scene in scenes)
    assert [("lwir11" in scene["files"]) for scene in scenes] == ["L2SP" in s["id"] for s in scenes]
    band = page["features"][4]["assets"]["lwir11"]["raster:bands"][0]
    assert (band["scale"], band["offset"] - 273.15) == (SCALE, OFFSET)


def test_surface_temperature_shows_no_trace_of_a_cloud(server, heat, prepared):
    services.landsat(server, services.around(*TIANJIN, 0.05), months=[3, 6, 7, 8, 10])
    services.terraclimate(server)
    thermal = "{source: landsat, pixel_m: 300}"
    inputs = heat(TIANJIN, "landsat", "et_monthly", thermal=thermal, seasons="{}")
    # Winter has no scene, and spring's has no temperature.
    assert list(inputs.responses) == ["summer", "autumn"] and not inputs.thermal
    assert inputs.quantity == "Surface temperature" and not server.asked("zenodo")
    assert "In winter and spring" in " ".join(prepared.manifest["stand_ins"])
    summer = read_raster(inputs.responses["summer"], study_area(inputs))
    fine = blank_raster(summer.bounds, 30, summer.crs)
    planted = world.surface_temperature(*_in_degrees(fine), 7)  # the mean of June to August
    expected = planted.reshape(summer.shape[0], 10, -1, 10).mean(axis=(1, 3))
    # A plain mean would be 1.5 °C too warm where June is under cloud.
    assert summer.values == pytest.approx(expected, abs=0.2)
    with pytest.raises(InputError, match="In spring, the scenes show less than half"):
        heat(TIANJIN, "landsat", thermal=thermal, seasons="{summer: [7], spring: [3]}")


@pytest.mark.parametrize("east_of", [0.005, 0.0015])
def test_a_gap_in_the_emissivity_is_named_and_the_rest_kept(server, heat, prepared, east_of):
    gap = lambda lon, lat: lon > TIANJIN[0] + east_of  # noqa: E731
    services.landsat(server, services.around(*TIANJIN, 0.05), months=[7], gap=gap)
    inputs = heat(TIANJIN, "landsat", thermal="{source: landsat, pixel_m: 90}")
    note = " ".join(prepared.manifest["stand_ins"])
    summer = read_raster(inputs.responses["summer"], study_area(inputs))
    lon, _ = _in_degrees(summer)
    assert np.isnan(summer.values[lon > TIANJIN[0] + east_of]).all()
    assert np.isfinite(summer.values[lon < TIANJIN[0] + east_of - 0.001]).all()
    # The segment of a circle of 1 km beyond a chord.
    angle = np.arccos(east_of * 111.2 * np.cos(np.radians(TIANJIN[1])))
    stated = float(re.search(r"on any date for ([\d.]+)% of the area.*emissivity", note)[1])
    assert stated == pytest.approx(100 * (angle - np.sin(2 * angle) / 2) / np.pi, abs=4)


def test_a_city_in_an_emissivity_gap_is_not_told_to_wait_for_clear_skies(server, heat):
    gap = lambda lon, lat: lon > TIANJIN[0] - 0.002  # noqa: E731
    services.landsat(server, services.around(*TIANJIN, 0.05), months=[7], gap=gap)
    with pytest.raises(InputError, match=r"emissivity there. Use `source: gloutci`"):
        heat(TIANJIN, "landsat", thermal="{source: landsat, pixel_m: 90}")
    assert heat(TIANJIN, "landsat", thermal="{source: gloutci}").thermal


@pytest.mark.parametrize(("hidden", "counts"), [(1, True), (3, False)])
@pytest.mark.parametrize("cause", ["cloud", "gap"])
def test_a_square_counts_from_four_fifths_and_cloud_is_no_gap(tmp_path, hidden, counts, cause):
    flags, stored = np.full((2, 10, 10), [[[21824]], [[44000]]], "uint16")
    stored[:hidden] = 0
    flags[:hidden] = 22280 if cause == "cloud" else 21824
    pixels = blank_raster((0, 0, 300, 300), 30, "EPSG:32650")
    for name, values in {"qa.tif": flags, "st.tif": stored}.items():
        write_geotiff(pixels.holding(values), tmp_path / name)
    square = blank_raster(pixels.bounds, 300, pixels.crs)
    celsius, lost = scene_on(square, tmp_path / "qa.tif", tmp_path / "st.tif")
    assert celsius.item() == pytest.approx(26.24 if counts else np.nan, abs=0.01, nan_ok=True)
    assert lost.item() == (cause == "gap" and not counts)


def test_a_window_without_one_value_is_an_empty_layer(server, heat, prepared):
    # The tiles exist, but hold nothing near the city.
    services.tiles(server, [services.around(118.5, 40.5, 0.02)])
    services.terraclimate(server)
    assert heat(TIANJIN, "et_monthly", "land_cover").land_cover is None
    assert "It has no value for this place" in " ".join(prepared.manifest["stand_ins"])
    with pytest.raises(InputError, match=r"WorldCover.*no value"):
        heat(TIANJIN, "et_monthly", land_cover="{source: worldcover}")


def test_months_come_four_at_a_time(server, heat, prepared):
    together, under_way, counts = threading.Barrier(4, timeout=20), set(), []
    reply_to = server.reply_to

    def throttled(request):
        if "/content" in request.path:
            under_way.add(request.path)
            counts.append(len(under_way))
            together.wait()
            under_way.remove(request.path)
        return reply_to(request)

    server.reply_to = throttled
    services.terraclimate(server)
    inputs = heat(TIANJIN, "et_monthly", seasons="{warm: [3, 4, 5, 6, 7, 8, 9, 10]}")
    assert [int(path.stem[-2:]) for path in inputs.thermal.path] == list(range(3, 11))
    assert max(counts) == 4
    assert sum("MONTH" in file["url"] for file in prepared.manifest["files"]) == 8


def test_layers_reach_as_far_as_wide_cells_do(server, heat, tmp_path):
    services.tiles(server, [services.around(*TIANJIN, 0.02)])
    heat(TIANJIN, "dem")
    inputs, _ = gather(load_case(str(tmp_path / "case.yml")), "heat", print, cell_m=5000)
    with rasterio.open(inputs.dem.path[0]) as dem:
        assert (dem.bounds.top - TIANJIN[1]) * 111.2 > 1 + 5 * 2**0.5


def test_kosovo_has_worldpops_code(server, heat):
    services.worldpop(server, {"XKX": (20, 42, 22, 43)})
    assert len(heat((21.16, 42.66), "population").population.child.path) == 4


def test_figshares_second_route_is_taken_after_a_403(server, heat):
    services.globfp(server, {(115, 35, 120, 40): world.buildings(*services.around(*TIANJIN, 0.01))})
    server.fail("ndownloader", times=99, status=403)
    assert heat(TIANJIN, "buildings").buildings and server.asked("v2/file/download/10")


def test_an_unreachable_default_is_left_out_and_tried_again(server, heat, prepared):
    services.tiles(server, [services.around(*TIANJIN, 0.02)])
    server.fail("libdrive", times=12, status=500)
    with pytest.raises(InputError, match="status 500"):
        heat(TIANJIN, "dem", canopy="{source: eth-canopy}")
    assert heat(TIANJIN, "dem", "canopy").canopy is None
    assert "status 500" in prepared.manifest["unreachable"]["canopy"]
    assert heat(TIANJIN, "dem", "canopy").canopy and not prepared.manifest["unreachable"]


@pytest.mark.parametrize("fault", [{"status": 404}, {"body": PAGE}])
def test_a_damaged_landsat_scene_gives_way_to_the_next(server, heat, prepared, fault):
    services.landsat(server, services.around(*TIANJIN, 0.04))
    server.fail("20210705_20220901_02_T1_SR_B4", times=99, **fault)
    for _ in range(2):
        server.log.clear()
        inputs = heat(TIANJIN, landsat="{source: landsat, scenes: 1, max_cloud: 100}")
        assert [scene.name.split("_")[3] for scene in list_scenes(inputs.landsat)] == ["20210721"]
        assert "LC08_L2SP_122033_20210705_02_T1" in " ".join(prepared.manifest["stand_ins"])
    assert not server.log


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"status": 404}, "Every scene"), ({"body": PAGE, "ranges": False}, "a login page")],
)
def test_a_landsat_outage_is_not_taken_for_damaged_scenes(server, heat, fault, message):
    services.landsat(server, services.around(*TIANJIN, 0.04))
    server.fail(".TIF", **fault)
    with pytest.raises(InputError, match=message):
        heat(TIANJIN, "landsat")
    assert heat(TIANJIN, "landsat").landsat


def test_a_refused_token_stays_out_of_the_message(server, heat):
    services.landsat(server, services.around(*TIANJIN, 0.04))
    server.fail(".TIF", status=403)
    with pytest.raises(
        InputError, match=r"Landsat, for heat.landsat: .*\.TIF answered with .* 403"
    ):
        heat(TIANJIN, "landsat")


def test_worldpop_adds_the_right_ages_in_both_countries_of_a_border_town(server, heat):
    services.worldpop(
        server, {"DEU": (7.5, 47, 8, 48), "FRA": (7, 47, 7.5, 48), "ITA": (9, 45, 10, 46)}
    )
    inputs = heat((7.5, 47.5), "population")
    pixel = shapely.box(7.5 - 1 / 120, 47.5, 7.5 + 1 / 120, 47.5 + 1 / 120)  # one in each
    zone = gpd.GeoSeries([pixel], crs=4326).to_crs(3035)
    lon, lat = 7.5 + np.array([-1, 1]) / 240, 47.5 + 1 / 240
    for group, ages, seed in [("child", [0, 1, 5, 10], 12), ("elderly", range(65, 95, 5), 13)]:
        people = sum(100 - age for age in ages) * (1.5 + world.wave(lon, lat, 6, seed)).sum()
        density = read_density(getattr(inputs.population, group), zone)
        assert density[0] * zone.area[0] / 1e6 == pytest.approx(people, rel=1e-3)
    assert not server.asked("ITA")


def test_genuine_buildings_on_two_tiles_come_back_once_each(server, heat, prepared, shared):
    madrid = gpd.read_file(shared / "samples/madrid-centre-layers/buildings.gpkg").to_crs(4326)
    madrid = madrid[["geometry"]].assign(Height=np.arange(len(madrid)) % 40 + 3.0)[:400]
    lon, lat = np.round(shapely.box(*madrid.total_bounds).centroid.coords[0], 3)
    halves = [(-5, 40, lon, 45), (lon, 40, 0, 45)]
    tiles = {half: madrid[madrid.intersects(shapely.box(*half))] for half in halves}
    assert sum(map(len, tiles.values())) > len(madrid)
    services.globfp(server, tiles)
    inputs = heat((lon, lat), "buildings")
    footprints = read_footprints(inputs.buildings, study_area(inputs).buffer(3000))
    assert sorted(footprints.height) == sorted(madrid.Height)
    assert "SECRET" not in str(prepared.manifest)


def test_a_default_without_data_is_left_out_but_a_named_source_is_an_error(server, heat, prepared):
    services.globfp(server, {})
    services.tiles(server, [services.around(*TIANJIN, 0.02)])
    services.terraclimate(server)
    assert heat(SANTIAGO, "buildings", "canopy", "et_monthly").buildings is None
    assert sum(note.startswith("Left out") for note in prepared.manifest["stand_ins"]) == 2
    server.log.clear()
    assert heat(SANTIAGO, "buildings", "canopy", "et_monthly").canopy is None and not server.log
    with pytest.raises(InputError, match=r"3D-GloBFP.*no building"):
        heat(TIANJIN, buildings="{source: 3d-globfp}")


def test_a_service_that_has_moved_is_not_taken_for_an_empty_place(server, heat):
    with pytest.raises(InputError, match=r"ETH canopy height.* status 404.*`canopy: false`"):
        heat(SANTIAGO, "et_monthly", canopy="{source: eth-canopy}")
    with pytest.raises(InputError, match=r"status 404\.$"):  # the only predictor cannot be left out
        heat(SANTIAGO, "canopy")
    services.tiles(server, [services.around(*SANTIAGO, 0.02)])
    assert heat(SANTIAGO, "canopy").canopy


def test_a_country_whose_file_lies_elsewhere_is_passed_over_each_time(server, heat):
    services.worldpop(server, {"DEU": (7, 47, 8, 48), "ITA": (9, 45, 10, 46)})
    for _ in range(2):
        inputs = heat((7.5, 47.5), population="{source: worldpop, countries: [DEU, ITA]}")
        assert len(inputs.population.child.path) == 4


@pytest.mark.parametrize(
    ("first_month", "seasons", "cause"),
    [
        ("2022-06", "{}", "2022-10"),
        ("2021-01", "{}", "cut a season in two"),
        ("2019-03", "{summer: [7]}", "no file GloUTCI-M_YEAR_2019_MONTH_07.zip"),
    ],
)
def test_months_that_cannot_serve_are_refused_before_a_download(
    server, heat, first_month, seasons, cause
):
    with pytest.raises(InputError, match=cause):
        heat(
            TIANJIN,
            "dem",
            thermal=f"{{source: gloutci, first_month: {first_month}}}",
            seasons=seasons,
        )
    assert not server.asked("/content")


def test_a_damaged_cache_file_is_made_again(server, heat):
    services.tiles(server, [services.around(*TIANJIN, 0.02)])
    path = heat(TIANJIN, "dem").dem.path[0]
    right = path.read_bytes()
    path.write_bytes(right[:1000])
    with rasterio.open(heat(TIANJIN, "dem").dem.path[0]):
        assert path.read_bytes() == right
