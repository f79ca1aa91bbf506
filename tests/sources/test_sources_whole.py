"""Whole runs from the command line, against the stand-ins."""

import json
from html import unescape

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from tests.sources import services, world

# The areas are small, and these tests are about the data's way in, so the models are small too.
SMALL = [
    *("--quick", "--jobs=2", "--study=heat", "--study=phenology", "--study=risk"),
    *("-p", "heat.bandwidth", 40, "-p", "heat.other_bandwidths", 30, "-p", "heat.trees", 20),
    *("-p", "heat.min_child_weight", 0.5),
    *("-p", "heat.tested_count", 1, "-p", "heat.svf_pixel", 10),
]


def _files_with(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text in path.read_bytes()]


def test_a_boundary_alone_builds_the_book_with_one_source_down(
    server, case_file, run_all, tmp_path
):
    lon, lat = -71.0, -33.0  # south and west, on the corner of four tiles
    box = shapely.box(lon - 0.045, lat - 0.04, lon + 0.045, lat + 0.04)
    gpd.GeoSeries([box], crs=4326).to_file(tmp_path / "city.geojson")
    services.heat(server, lon, lat, 0.09, "CHL", months=[1, 4, 7, 10])
    services.ornl(server)
    spots = [(-0.03, 0.02), (0.04, 0.03), (0.0, -0.06), (-0.08, -0.02)]
    stations = [
        (855000 + 10 * n, 99999, lon + east, lat + north, 19900101, 20220101)
        for n, (east, north) in enumerate(spots)
    ]
    services.noaa(server, services.history_of(stations))
    server.fail("libdrive", times=99, status=403)
    server.fail("subset", after=1, status=429, headers={"Retry-After": 1})
    server.fail("MONTH_07", stop_after=300)

    case, out = case_file("boundary: city.geojson"), tmp_path / "out"
    command = [case, "--out", out, *SMALL]
    result = run_all(*command)
    assert result.returncode == 0, result.stderr
    assert "thermal: GloUTCI-M" in result.stdout and "status 429; waiting 1 s" in result.stdout

    cells = gpd.read_file(out / "gis" / "heat-predictors.gpkg").query("response == 'summer'")
    assert cells.crs.is_projected
    centres = cells.centroid.to_crs(4326)
    assert np.corrcoef(cells.DEM, world.elevation(centres.x, centres.y))[0, 1] > 0.95
    assert np.corrcoef(cells.NDVI, world.green(centres.x, centres.y))[0, 1] > 0.6
    assert cells[["ET", "BH", "SVF", "Pland_Tree", "POPD_Child"]].notna().any().all()
    assert "CH" not in cells
    panel = pd.read_parquet(out / "tables" / "phenology-panel.parquet")
    planted = world.greenup_day(panel.lon, panel.lat, 2012).mean()
    assert panel.sos.mean() == pytest.approx(planted, abs=1) and planted > 250
    assert len(pd.read_csv(out / "tables" / "risk-stations.csv")) == 8

    run = json.loads((out / "run.json").read_text())
    fetched = [file for study in run["inputs"].values() for file in study if "url" in file]
    assert len({file["source"] for file in fetched}) == 11
    for file in fetched:
        assert file["url"].startswith("https://") and len(file["sha256"]) == 64
        assert file["version"] and file["licence"] and file["credit"]
    assert not _files_with(out, b"SECRET") and not _files_with(tmp_path / "cache", b"SECRET")

    def page(name):
        return unescape((out / "book" / f"{name}.html").read_text())

    assert fetched[0]["url"] in page("run") and fetched[0]["sha256"] in page("run")
    assert "ETH canopy height, for heat.canopy" in page("index") and "status 403" in page("index")
    assert "Gaode buildings are proprietary" in page("deviations")
    assert "radius_km" in page("manual/case-keys") and "max_cloud" in page("manual/case-keys")
    assert "in the cache" not in page("notebooks/10_heat_data")

    asked = len(server.log)
    assert "heat: up to date" in run_all(*command).stdout
    assert [request.path.split("/")[0] for request in server.log[asked:]] == ["libdrive.ethz.ch"]
    lines = run_all(case, "--dry-run").stdout.splitlines()
    assert [line.split()[0] for line in lines if "about" in line] == ["heat.canopy"]


def test_papers_runs_on_a_reduced_extent(server, case_file, run_all, shared, tmp_path):
    services.heat(server, 117.2, 39.13, 0.1, "CHN", months=[7])
    services.ornl(server)
    cities = {"Tianjin": (117.2, 39.13), "Haikou": (110.33, 20.03)}
    services.gctb(server, [shapely.Point(at).buffer(0.04) for at in cities.values()])
    districts = gpd.read_file(shared / "samples/ningbo/ningbo_districts.geojson")
    services.geoboundaries(server, districts[["geometry"]].assign(shapeName=districts["name"]))
    services.clcd(server, [districts.geometry[3].buffer(0.03).bounds])
    history = (shared / "samples/isd-lite/isd-history-block58.csv").read_text()
    services.noaa(server, history)

    case = case_file("""
based_on: papers
heat:
  boundary: {lon: 117.20, lat: 39.13, radius_km: 4.5}
  seasons: {summer: [6, 7, 8]}
phenology:
  greenup: {source: mcd12q2, years: [2012, 2023]}
  cities:
    Tianjin: {lon: 117.20, lat: 39.13, zone: Warm temperate}
    Haikou: {lon: 110.33, lat: 20.03, zone: Marginal tropical}
risk:
  boundary: {source: geoboundaries, country: CHN, points: [[121.63, 29.99]]}
  baseline: {source: gsod, years: [2006, 2007], count: 6}
  recent:
    source: isd-lite
    years: [2015, 2016]
    stations: [584720, 584770, 585560, 585690, 586660]
""")
    result = run_all(case, "--no-book", "--out", out := tmp_path / "out", *SMALL)
    assert result.returncode == 0, result.stderr

    run = json.loads((out / "run.json").read_text())
    assert run["studies"] == dict.fromkeys(["heat", "phenology", "risk"], "papers")
    assert run["results"]["heat.area_km2"] == pytest.approx(np.pi * 4.5**2, rel=0.005)
    assert run["results"]["phenology.cities"] == 2
    assert run["results"]["risk.stations"] == {"baseline": 6, "recent": 5}
    stand_ins = " ".join(note for notes in run["stand_ins"].values() for note in notes)
    for closed in ["Gaode", "climate normals", "Global Urban Boundary", "ASTER", "EcoVision"]:
        assert closed in stand_ins
    for study in run["studies"]:
        assert (out / "tables" / f"{study}-thresholds.csv").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "quantity"), [("small-city", "UTCI"), ("small-city-landsat", "Surface temperature")]
)
def test_the_weekly_heat_studies_finish(server, run_all, root, tmp_path, case, quantity):
    services.heat(server, 6.13, 49.61, 0.13, "LUX", months=[7])
    options = ["--study=heat", "--quick", "--no-book", "--jobs=1", "--out", tmp_path / "out"]
    result = run_all(root / f".github/{case}.yml", *options)
    assert result.returncode == 0, result.stderr
    assert quantity in (tmp_path / "out/notebooks/10_heat_data.ipynb").read_text(encoding="utf-8")
