"""Outlines, green-up and climate, read back by the study's own readers."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr

from lib.errors import InputError
from lib.inputs.case.load import load_case
from lib.inputs.read.cities import read_cities
from lib.inputs.read.climate import annual_climate, climate_samplers
from lib.inputs.read.modis import GreenupFiles, southern_springs
from tests.sources import services, world
from tests.sources.server import PAGE


@pytest.fixture(autouse=True)
def made_up(server):
    services.ornl(server)
    services.terraclimate(server)


def _case(lon, lat, first, last, radius=3):
    return (
        f"boundary: {{lon: {lon}, lat: {lat}, radius_km: {radius}}}\n"
        f"phenology: {{greenup: {{source: mcd12q2, years: [{first}, {last}]}}}}"
    )


def _pixels(inputs):
    """The green-up files, and the centres of their pixels in the outlines."""
    files = GreenupFiles(inputs.greenup, inputs.qa_overall, inputs.qa_detailed)
    outlines = read_cities(inputs.outlines, inputs.cities, "")
    grid = files.dates.grid(outlines)
    points = gpd.GeoSeries.from_xy(*(a.ravel() for a in grid.centres()), crs=grid.crs).to_crs(4326)
    return files, points[points.within(outlines.union_all())].get_coordinates().to_numpy()


def test_genuine_dates_and_quality_survive_the_subset_service(server, prepared, shared):
    path = shared / "samples/modis-and-terraclimate/appeears/MCD12Q2.061_500m_aid0001.nc"
    genuine = xr.load_dataset(path, decode_cf=False)

    def nearest(band, cycle, year, lon, lat):
        at = {"lon": xr.DataArray(lon), "lat": xr.DataArray(lat)}
        return genuine[band][year - 2009, :, :, cycle - 1].sel(at, method="nearest").values

    services.ornl(server, nearest)
    files, lonlat = _pixels(prepared("phenology", _case(9.5, 49.5, 2009, 2011, 8)))
    stored = nearest("Greenup", 1, 2010, *lonlat.T)
    days = np.where(stored == 32767, np.nan, stored - 14610 + 1.0)  # 1 January 2010 is 14610
    assert files.days(lonlat)[2010].to_numpy() == pytest.approx(days, nan_ok=True)
    assert len(set(stored)) > 20
    quality = nearest("QA_Detailed", 1, 2010, *lonlat.T)
    assert (files.grades(lonlat)[2010] >= quality % 4).all() and (quality % 4 == 0).any()


@pytest.mark.parametrize("at", [(126.63, 45.75), (151.2, -33.87)])
def test_twelve_years_cover_a_city_that_the_projection_shears(server, prepared, at):
    inputs = prepared("phenology", _case(*at, 2001, 2012))
    files, lonlat = _pixels(inputs)
    days = files.days(lonlat)
    assert len(days) == pytest.approx(np.pi * 3**2 / 0.4633**2, rel=0.1)
    for year in range(2001, 2013):
        assert (days[year] == world.greenup_day(*lonlat.T, year)).mean() > 0.98
    climate = annual_climate(climate_samplers(inputs.climate, range(2001, 2013)), lonlat)
    assert list(climate["pre"]) == list(days) and set(climate) == {"tem", "pre", "vpd"}


def test_a_wide_city_is_asked_for_in_parts(server, prepared):
    files, lonlat = _pixels(prepared("phenology", _case(116.4, 39.9, 2005, 2005, 35)))
    assert len(files.dates.layer.path) > 1 and files.days(lonlat).notna().all(axis=None)


def test_a_southern_spring_is_filed_under_its_own_year():
    def day(text):
        return np.datetime64(text).astype(int)

    dates = np.full((2, 3, 3), 32767)  # cycles, years from 2010, pixels
    dates[0, :, 0] = [day("2010-09-01"), day("2011-09-02"), day("2012-09-03")]
    dates[0, :, 1] = [day("2009-10-01"), day("2010-10-02"), day("2011-10-03")]  # peaks in January
    dates[:, 0, 2] = [day("2010-03-01"), day("2010-08-15")]  # autumn comes first
    springs, quality = southern_springs(np.stack([dates, dates % 4]), 2010)
    assert springs.tolist() == [
        [day("2010-09-01"), day("2010-10-02"), day("2010-08-15")],
        [day("2011-09-02"), day("2011-10-03"), 32767],
    ]
    assert (quality == np.where(springs == 32767, 32767, springs % 4)).all()


def test_genuine_climate_keeps_its_values_and_its_version(server, prepared, shared):
    folder = shared / "samples/modis-and-terraclimate/terraclimate"
    genuine = {v: folder / f"terraclimate_bali_{v}_1958_2024.nc" for v in ("tmax", "tmin", "ppt")}
    services.terraclimate(server, genuine, version="v1.0")
    inputs = prepared("phenology", _case(115.22, -8.65, 2020, 2021))
    yearly = annual_climate(
        climate_samplers(inputs.climate, range(2020, 2022)), np.array([[115.22, -8.65]])
    )
    with xr.open_dataset(genuine["ppt"]) as data:
        rain = data.ppt.sel(lon=115.22, lat=-8.65, method="nearest").sel(time="2021").sum()
    assert yearly["pre"][2021][0] == pytest.approx(float(rain), rel=1e-5)
    assert {
        file["version"] for file in prepared.manifest["files"] if file["layer"] == "climate"
    } == {"v1.0"}

    services.terraclimate(server, genuine, version="v1.1")
    with pytest.raises(InputError, match=r"versions v1.0 and v1.1"):
        prepared("phenology", _case(115.22, -8.65, 2019, 2021))


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("ncss", b"", "TerraClimate, for phenology.climate: .* answered with nothing"),
        ("subset", PAGE, "MCD12Q2, for phenology.greenup: .* answered with a web page"),
        ("subset", b'{"rows": 1}', "MCD12Q2, .* not laid out as documented"),
    ],
)
def test_a_bad_reply_names_its_source_and_is_not_kept(server, prepared, path, body, message):
    server.fail(path, body=body)
    with pytest.raises(InputError, match=message):
        prepared("phenology", _case(10, 50, 2020, 2021))
    assert prepared("phenology", _case(10, 50, 2020, 2021)).climate


def test_a_netcdf_that_lost_its_tail_is_fetched_again(server, prepared):
    [(pattern, subset)] = [route for route in server.routes if "agg_" in route[0].pattern]

    def first_short(request, variable):
        reply = subset(request, variable)
        reply.body = reply.body[:-400] if len(server.asked("ncss")) == 1 else reply.body
        return reply

    server.serve(pattern.pattern, first_short)
    prepared("phenology", _case(10, 50, 2020, 2021))
    assert len(server.asked("_tmax_")) == 2


def test_years_past_a_product_are_refused(prepared):
    with pytest.raises(InputError, match=r"MCD12Q2.* no 2026"):
        prepared("phenology", _case(10, 50, 2024, 2026))
    longer = (
        _case(10, 50, 2024, 2025)[:-1] + ", climate: {source: terraclimate, years: [2024, 2026]}}"
    )
    with pytest.raises(InputError, match=r"TerraClimate.* no 'tmax' for 2026-01"):
        prepared("phenology", longer)


def _outlines(prepared, source, cities):
    listed = ", ".join(f"{name}: {{lon: {x}, lat: {y}}}" for name, (x, y) in cities.items())
    inputs = prepared(
        "phenology",
        f"phenology:\n  outlines: {source}\n  cities: {{{listed}}}\n"
        "  greenup: {source: mcd12q2, years: [2020, 2020]}\n  climate: {source: terraclimate}",
    )
    files, lonlat = _pixels(inputs)  # neighbours' files overlap, and must still join
    climate = annual_climate(climate_samplers(inputs.climate, range(2020, 2021)), lonlat)
    assert files.days(lonlat).notna().all(axis=None) and climate["tem"].notna().all(axis=None)
    return read_cities(inputs.outlines, inputs.cities, "").set_index("city").geometry


def test_merged_neighbours_are_split_halfway_or_by_the_users_units(server, prepared, tmp_path):
    merged, village = shapely.box(10, 50, 10.4, 50.05), shapely.box(10, 50.1, 10.02, 50.12)
    services.gctb(server, [merged, village])
    cities = {"A": (10.05, 50.02), "B": (10.25, 50.06)}  # B's point is just outside
    shapes = _outlines(prepared, "{source: gctb}", {"A": (10.05, 50.06), "B": cities["B"]})
    assert shapes["A"].bounds == pytest.approx((10, 50, 10.15, 50.05), abs=1e-3)
    assert shapes["B"].bounds == pytest.approx((10.15, 50, 10.4, 50.05), abs=1e-3)

    units = [shapely.box(9, 49, 10.1, 51), shapely.box(10.1, 49, 11, 51)]
    gpd.GeoSeries(units, crs=4326).to_file(tmp_path / "units.gpkg")
    gpd.GeoSeries([merged, village], crs=4326).to_file(tmp_path / "gub.gpkg")
    for source in ("gctb", "own-outlines, polygons: gub.gpkg"):
        shapes = _outlines(prepared, f"{{source: {source}, within: units.gpkg}}", cities)
        assert shapes["A"].area == pytest.approx(0.1 * 0.05 + village.area)


@pytest.mark.parametrize(
    ("ending", "others"),
    [
        ("2000_2022", ["Towns_2000_2022", "Cities_1985_1995", "Code"]),
        ("2011-2022", ["Towns_2011-2022", "Cities_2000-2010"]),
        ("2018", ["Towns_2018", "Cities_2019", "GCTB_2000_2022"]),
        ("all", ["Towns_all"]),
    ],
)
def test_only_the_gctb_archive_with_the_years_cities_is_fetched(server, prepared, ending, others):
    services.gctb(server, [city := shapely.box(10, 50, 10.05, 50.05)], ending, others)
    assert _outlines(prepared, "{source: gctb}", {"A": (10.02, 50.02)})["A"].equals(city)
    assert len(server.asked("/content")) == 1


def test_a_citys_point_may_lie_up_to_5_km_from_its_polygon(server, prepared):
    services.gctb(server, [city := shapely.box(10, 50, 10.05, 50.05)])
    assert _outlines(prepared, "{source: gctb}", {"A": (10.02, 50 - 4.8 / 111.2)})["A"].equals(city)
    with pytest.raises(InputError, match="No urban polygon lies at A"):
        _outlines(prepared, "{source: gctb}", {"A": (10.02, 50 - 5.2 / 111.2)})


def test_a_gctb_record_in_another_form_is_refused_with_its_files(server, prepared):
    services.zenodo(server, 16418717, {"GCTB.rar": bytes})
    with pytest.raises(InputError, match=r"Cities_2018 is not among .* GCTB.rar.*own-outlines"):
        _outlines(prepared, "{source: gctb}", {"A": (10, 50)})


def test_natural_earth_gives_the_genuine_polygon_at_a_point(server, prepared, shared):
    urban = gpd.read_file(next((shared / "mirror").rglob("ne_50m_urban_areas.json")))
    services.natural_earth(server, "urban_areas", urban)
    point = (-93.99, 30.0)
    shapes = _outlines(prepared, "{source: natural-earth, radius_km: 100}", {"Beaumont": point})
    expected = urban.geometry[urban.contains(shapely.Point(point))].iloc[0]
    assert shapes["Beaumont"].symmetric_difference(expected).area < 1e-9
    with pytest.raises(InputError, match="No urban polygon lies at Gulf"):
        _outlines(prepared, "{source: natural-earth}", {"Gulf": (-92, 27)})


def test_papers_lists_the_capitals(root):
    codes = {"zone_code": str}
    capitals = pd.read_csv(root / "data/reference/capitals.csv", index_col="city", dtype=codes)
    listed = {name: dict(city) for name, city in load_case("papers").phenology.cities.items()}
    assert listed == capitals.to_dict("index") and len(listed) == 31
