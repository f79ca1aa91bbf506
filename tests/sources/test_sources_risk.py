"""Boundaries, stations and land cover, read back by the study's own readers."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

from lib.errors import InputError
from lib.inputs.case.load import load_case
from lib.inputs.read.rasters import read_raster
from lib.inputs.read.stations import read_network
from lib.inputs.read.vectors import read_polygons
from tests.chapters import defined_in
from tests.sources import services, world

chapter = defined_in("30_risk_data")
NINGBO = (121.55, 29.87)


@pytest.fixture
def history(shared):
    return (shared / "samples/isd-lite/isd-history-block58.csv").read_text()


@pytest.fixture
def risk(prepared, tmp_path):
    """The risk block, with local files for each layer that is not named."""
    (tmp_path / "own.csv").touch()

    def fetch(at=NINGBO, **layers):
        local = {
            "boundary": f"{{lon: {at[0]}, lat: {at[1]}, radius_km: 2}}",
            "baseline": "{years: [1981, 2010], normals: own.csv}",
            "land_classes": "{path: own.csv, classes: clcd}",
        }
        return prepared(
            "risk", "risk:\n" + "".join(f"  {k}: {v}\n" for k, v in (local | layers).items())
        )

    return fetch


def test_the_nearest_stations_with_enough_years_are_found(server, risk, history):
    # By distance: Ningbo, Lishe (from 2004 only), Dinghai, Shengxian, Shipu.
    services.noaa(server, history, gaps=lambda station, year: station == "584770" and year > 1995)
    records = risk(baseline="{source: gsod, years: [1995, 1998], count: 3}").baseline
    assert list(records.stations) == ["585620", "585560", "585690"]
    network = read_network(records)
    assert network.stations.loc["585690"].tolist()[-3:] == ["Shipu", 121.95, 29.2]
    assert len(network.days) == 3 * (1461 - 14)  # 1995 has two short months

    server.log.clear()
    assert risk(baseline="{source: gsod, years: [1995, 1998], count: 3}").baseline == records
    assert not server.log  # not even for the files that are absent


@pytest.mark.parametrize(("last_file", "taken"), [(1996, "584770"), (1995, "585560")])
def test_a_station_is_taken_from_half_of_the_years(server, risk, history, last_file, taken):
    services.noaa(server, history, lambda station, year: station == "584770" and year > last_file)
    records = risk(baseline="{source: gsod, years: [1995, 1998], count: 2}").baseline
    assert list(records.stations) == ["585620", taken]


def test_the_genuine_mixes_of_flags_and_gaps_give_an_average_year(server, risk):
    ids = {"whole": "584770", "silent when dry": "688110", "no gauge": "582390"}
    rows = [(station, 99999, *NINGBO, 20000101, 20250101) for station in ids.values()]
    services.noaa(server, services.history_of(rows))
    days = read_network(risk(baseline="{source: gsod, years: [2021, 2023]}").baseline).days
    means = chapter.period_means(chapter.monthly_indicators(days, chapter.Limits(), 0.8), 2)
    assert means.HotDays35.notna().all()
    assert means.DrySpell[list(ids.values())].notna().tolist() == [True, True, False]


def test_stations_inside_a_large_area_are_spread_out(server, risk):
    spots = [(0, 0), (0.01, 0), (0, 0.01), (0.5, 0), (-0.5, 0)]
    rows = [
        (100000 + n, 99999, 10 + x, 50 + y, 19900101, 20200101) for n, (x, y) in enumerate(spots)
    ]
    services.noaa(server, services.history_of(rows))
    inputs = risk(
        boundary="{lon: 10, lat: 50, radius_km: 50}",
        baseline="{source: gsod, years: [2000, 2000], count: 3}",
    )
    assert set(inputs.baseline.stations) == {"100000", "100003", "100004"}


def test_genuine_hourly_files_of_a_station_with_two_ids(server, risk, shared):
    rows = [
        (725300, 99999, -87.9, 41.98, 19730101, 20160201),
        (725300, 94846, -87.93, 41.96, 19461001, 20250824),
    ]
    services.noaa(server, services.history_of(rows))
    genuine = {
        year: shared / f"samples/isd-lite/725300-{year}.gz" for year in ("2016", "2017", "2018")
    }
    server.serve(
        r"noaa-isd-pds.s3.amazonaws.com/isd-lite/data/(\d+)/725300-94846-\1.gz",
        lambda _, year: genuine[year].read_bytes() if year in genuine else None,
    )
    server.fail("2017.gz", body=genuine["2017"].read_bytes()[:9000])
    records = risk((-87.63, 41.88), recent="{source: isd-lite, years: [2016, 2019]}").recent
    assert [p.read_bytes() for p in records.isd_lite] == [p.read_bytes() for p in genuine.values()]
    assert read_network(records).days.tmax.max() == 36.1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("stations: [58477]", "no '58477'"),
        ("stations: [582390]", "582390 has no file"),
        ("max_km: 1", "No station within 1 km"),
    ],
)
def test_stations_that_cannot_serve_are_named(server, risk, history, settings, message):
    services.noaa(server, history)
    with pytest.raises(InputError, match=f"NOAA GSOD, for risk.baseline: .*{message}"):
        risk(baseline=f"{{source: gsod, years: [1990, 1991], {settings}}}")


def test_clcd_is_read_by_window_in_its_own_projection(server, risk):
    services.clcd(server, [services.around(*NINGBO, 0.05)])
    layer = risk(land_classes="{source: clcd}").land_classes
    cover = read_raster(layer)
    west, south, east, north = cover.bounds
    assert west < 1572884 < east < west + 15_000 and south < 3288461 < north
    points = gpd.GeoSeries.from_xy(*(a.ravel() for a in cover.centres()), crs=cover.crs).to_crs(
        4326
    )
    planted, mapped = (
        world.cover(points.x, points.y, 8, 1, 3, 2, 7, 5),
        np.isfinite(cover.values.ravel()),
    )
    assert (cover.values.ravel() == planted)[mapped].all() and mapped.mean() > 0.9
    assert layer.classes.built == [8]
    for abroad in [(2.35, 48.85), (126.98, 37.57)]:
        with pytest.raises(InputError, match="only China"):
            risk(abroad, land_classes="{source: clcd}")


@pytest.mark.parametrize(
    ("settings", "record"),
    [("year: 2023", 12779975), ("year: 2024", 18180184), ("year: 2023, record: 5", 5)],
)
def test_clcds_record_follows_the_year(server, risk, settings, record):
    with pytest.raises(InputError, match=f"records/{record} answered with status 404"):
        risk(land_classes=f"{{source: clcd, {settings}}}")


@pytest.fixture
def districts(server, shared):
    genuine = gpd.read_file(shared / "samples/ningbo/ningbo_districts.geojson")
    others = gpd.GeoSeries([shapely.box(119, 29, 120, 30), shapely.box(110, 29, 111, 30)], crs=4326)
    shapes, names = [*genuine.geometry, *others], [*genuine["name"], "Xihu", "Xihu"]
    services.geoboundaries(
        server, gpd.GeoDataFrame({"shapeName": names}, geometry=shapes, crs=4326)
    )
    return genuine


def test_the_points_of_papers_give_ningbos_ten_districts(risk, prepared, districts):
    settings = load_case("papers").wanted("risk")["boundary"]
    units = read_polygons(risk(boundary=settings.model_dump_json()).boundary)
    assert list(units["name"]) == list(districts["name"])
    assert {file["licence"] for file in prepared.manifest["files"]} == {"PDDL"}
    assert "Tianditu" in prepared.manifest["stand_ins"][0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("names: xihu", "2 units are called"),
        ("names: Xihuu", "nearest valid choice is 'Xihu'"),
        ("points: [[125, 30]]", "No unit holds"),
        ("names: 慈溪市, area_km2: 9800", "expects 9,800"),
        ("names: x, level: 4", "no CHN/ADM4"),
    ],
)
def test_units_that_are_not_the_ones_meant_are_refused(risk, districts, settings, message):
    with pytest.raises(InputError, match=message):
        risk(boundary=f"{{source: geoboundaries, country: chn, {settings}}}")


def test_a_centre_in_gcj02_is_corrected(risk):
    shifted = "{lon: 116.4102444992, lat: 39.9164042815, radius_km: 1, gcj02: true}"
    centre = read_polygons(risk(boundary=shifted).boundary).union_all().centroid
    assert centre.coords[0] == pytest.approx((116.404, 39.915), abs=1e-5)
