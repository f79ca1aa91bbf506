"""Cases that name sources: checking them, the dry run, the check command and freshness."""

import json
import re
from contextlib import nullcontext
from html import unescape

import geopandas as gpd
import nbformat
import pytest
import shapely
import yaml
from nbformat.v4 import new_code_cell, new_notebook

from lib.errors import InputError, SourceFailed
from lib.inputs.case.defaults import DEFAULTS
from lib.inputs.case.files import CACHE_VARIABLE, Section
from lib.inputs.case.load import load_case
from lib.inputs.prepare import prepare_inputs
from lib.inputs.sources.gather import areas_of
from lib.inputs.sources.job import SOURCES
from lib.parameters import checked_overrides
from lib.run.book.reference import case_keys
from lib.run.book.templates import render
from lib.run.cli import _dispatch, parser
from lib.run.freshness import keys, outdated
from lib.run.plan import make_plan
from tests.sources import services
from tests.sources.server import PAGE

CIRCLE = "boundary: {lon: 117.2, lat: 39.13, radius_km: 1}\n"


def _sources(case, study):
    return {key: layer.source for key, layer in case.wanted(study).items()}


def _command(*arguments):
    _dispatch(parser().parse_args(arguments))


def test_own_files_and_false_take_the_place_of_defaults(server, case_file, tmp_path):
    (tmp_path / "own.tif").touch()
    case = load_case(
        case_file(CIRCLE + "heat: {dem: own.tif, ndvi: own.tif, canopy: false}\nphenology: false")
    )
    kept = ["boundary", "thermal", "land_cover", "et_monthly", "buildings", "population"]
    assert list(case.wanted("heat")) == kept and case.heat.dem.path == [tmp_path / "own.tif"]
    assert case.phenology is None and case.heat.canopy is None
    assert _sources(case, "risk")["land_classes"] == "worldcover" and not server.log


def test_a_sources_empty_setting_is_as_if_left_out(case_file):
    layers = "thermal: {source: landsat, first_month: },"
    layers += " et_monthly: {source: terraclimate, years: }"
    heat = load_case(case_file(f"{CIRCLE}heat: {{{layers}}}")).heat
    assert heat.thermal.first_month == heat.et_monthly.first_month == "2021-03"


def test_papers_accepts_the_users_own_copy(case_file, tmp_path):
    (tmp_path / "gaode.shp").touch()
    text = "based_on: papers\nheat: {buildings: {path: gaode.shp, floors: Floor, gcj02: true}}"
    case, papers = load_case(case_file(text)), load_case("papers")
    assert _sources(case, "heat") | {"buildings": "3d-globfp"} == _sources(papers, "heat")
    assert "buildings" not in case.wanted("heat") and case.heat.buildings.gcj02
    assert (case.kind, case.overrides()) == ("papers", papers.overrides())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CIRCLE + "heat: {dem: {source: copernicus}}", "heat.dem: .* choice is 'copernicus-dem'"),
        (CIRCLE + "heat: {dem: {source: clcd}}", "'clcd' is no source of this layer"),
        (CIRCLE + "heat: {ndvi: {source: landsat}}", "heat.ndvi: sources serve only .*landsat"),
        (CIRCLE + "heat: {landsat: {source: landsat, cloud: 5}}", "choice is 'max_cloud'"),
        (CIRCLE + "heat: {thermal: case.yml}", "heat: landsat: give the year"),
        (CIRCLE + "phenology: {greenup: case.yml}", "phenology: climate: give the years"),
        (CIRCLE + "phenology: {outlines: {source: gctb}}", "list the 'cities'"),
        (CIRCLE + "risk: {recent: {source: gsod, years: [2020, 2026]}}", "1901 to 2025"),
        ("boundary: {lon: 39.1, lat: 117.2, radius_km: 5}", "boundary.lat: .* 90"),
        ("boundary: {lon: 117.2, lat: 39.1}", "boundary.radius_km: this key is required"),
        ("boundary: nowhere.gpkg", "boundary.path: no file matches"),
        ("heat: {thermal: {source: gloutci}, dem: case.yml}", "need the study's 'boundary'"),
        (CIRCLE + "heat: {unit: K}", "thermal: the source is in °C"),
        (CIRCLE + "heat: {landsat: {source: landsat, pixel_m: 90}}", "unknown key 'pixel_m'"),
        (CIRCLE + "heat: {et_monthly: {source: terraclimate, years: [1, 2]}}", "key 'years'"),
        (CIRCLE + "heat: {land_cover: {source: clcd, classes: {tree: 2, soil: 2}}}", "two classes"),
        (CIRCLE + "risk: {land_classes: {source: clcd, classes: {built: [8]}}}", "classes.green"),
        (CIRCLE + "audit: false", "unknown key 'audit'"),
        ("boundary: {lon: 500, lat: 0, radius_km: 5}", r"^case.yml: boundary.lon: [^\n]*$"),
        ("based_on: paper", "choice is 'papers'"),
        ("based_on: papers\n" + CIRCLE, "under the study"),
    ],
)
def test_a_mistake_is_named_offline(server, case_file, text, message):
    with pytest.raises(InputError, match=message):
        load_case(case_file(text))
    assert not server.log


TABLE = "effects:\n  table:\n    responses: [t]\n    predictors: [a]\n    path: "


def test_a_windows_path_is_read_or_its_cure_is_named(case_file, tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("cells", "table", "Users", "new"):
        (file := tmp_path / "data" / f"{name}.csv").touch()
        quoted = f'"data\\{name}.csv"'
        with pytest.raises(InputError, match="Write paths with /"):
            load_case(case_file(TABLE + quoted))
        for path in (quoted.replace("\\", "/"), quoted.strip('"'), quoted.replace('"', "'")):
            assert load_case(case_file(TABLE + path)).effects.table.path == file
    assert load_case(case_file(TABLE + "data\\c*.csv")).effects.table.path.name == "cells.csv"


@pytest.mark.parametrize("study", ["heat", "effects"])
@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("responses: [t], predictors: [a, A]", "'a' is listed twice"),
        ("responses: [t], predictors: [a, T]", "'T' is a response"),
        ("responses: [t], predictors: [tree], labels: {tre: x}", "labels: 'tre' .* 'tree'"),
        (f"responses: [t], predictors: {[*range(100)]}", None),
        (f"responses: [t], predictors: {[*range(101)]}", "limit of 100"),
        (f"responses: {[*range(12)]}, predictors: a", None),
        (f"responses: {[*range(13)]}, predictors: a", "at most 12"),
    ],
    ids=["twice", "response", "label", "100", "101", "12", "13"],
)
def test_both_kinds_of_table_are_checked_alike(case_file, study, keys, message):
    case = case_file(f"{study}: {{table: {{path: case.yml, {keys}}}}}")
    with pytest.raises(InputError, match=message) if message else nullcontext():
        assert load_case(case).inputs(study).table.names


def _nested_anchors(levels):
    blocks = [f"&a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(levels)]
    return f"parameters: {{x: [&a0 1, {', '.join(blocks)}]}}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("kind: " + "[" * 3000 + "]" * 3000, "nested too deeply"),
        ("kind: &a [*a]", "holds itself"),
        (_nested_anchors(4), None),
        (_nested_anchors(12), "limit of 100,000 values"),
        ("#" * 999_000, None),
        ("#" * 1_000_000, "limit of 1 MB"),
    ],
    ids=["deep", "circular", "anchors", "more anchors", "long", "longer"],
)
def test_a_case_file_is_refused_only_past_a_limit(case_file, text, cause):
    with pytest.raises(InputError, match=cause) if cause else nullcontext():
        assert load_case(case_file(text)).title == "Test"


@pytest.mark.parametrize(
    ("study", "degrees", "fits"),
    [("risk", 5.9, True), ("risk", 6.1, False), ("heat", 1.25, True), ("heat", 1.3, False)],
)
def test_an_area_is_refused_only_past_its_limit(case_file, tmp_path, study, degrees, fits):
    """At the equator, a square of 20,000 km² has sides of 1.27°."""
    square = shapely.box(0, 0, degrees, degrees)
    gpd.GeoSeries([square], crs=4326).to_file(tmp_path / "area.gpkg")
    inputs = load_case(case_file("boundary: area.gpkg")).inputs(study)
    with nullcontext() if fits else pytest.raises(InputError, match="open sources serve up to"):
        assert areas_of(study, inputs)[0].equals(square)


def test_a_country_is_refused_before_any_request(server, prepared, tmp_path):
    gpd.GeoSeries([shapely.box(0, 42, 8, 50)], crs=4326).to_file(tmp_path / "all.gpkg")
    with pytest.raises(InputError, match="spans 8°"):
        prepared("risk", "boundary: all.gpkg")
    with pytest.raises(InputError, match="smaller `boundary`"):
        prepared("heat", "boundary: {lon: 5, lat: 45, radius_km: 100}")
    assert not server.log


def test_freshness_follows_the_boundary_and_the_settings(case_file, tmp_path):
    def first_keys(east, more=""):
        gpd.GeoSeries([shapely.box(5, 45, east, 45.1)], crs=4326).to_file(tmp_path / "city.geojson")
        arguments = [case_file(f"boundary: city.geojson\n{more}"), "--out", str(tmp_path / "out")]
        plan = make_plan(parser().parse_args(arguments))
        plan.output.private.mkdir(parents=True, exist_ok=True)
        return [keys(plan, study, [])[0] for study in ("heat", "phenology", "risk")]

    before = first_keys(5.1)
    assert first_keys(5.1) == before and not set(first_keys(5.2)) & set(before)
    changed = first_keys(5.1, "heat: {landsat: {source: landsat, max_cloud: 20}}")
    assert changed[0] != before[0] and changed[1:] == before[1:]


def test_a_rerun_starts_from_the_first_notebook_if_the_cache_is_gone(server, case_file, tmp_path):
    services.ornl(server)
    services.terraclimate(server)
    case = case_file(CIRCLE + "phenology: {greenup: {source: mcd12q2, years: [2020, 2020]}}")
    plan = make_plan(parser().parse_args([case, "--out", str(tmp_path / "out")]))
    inputs = prepare_inputs(plan.case, "phenology", plan.output.private / "inputs/phenology", False)
    first = plan.stages("phenology")[0]
    first.folder.mkdir(parents=True)
    first.update(key=keys(plan, "phenology", [])[0])
    assert outdated(plan, "phenology", [])[0][0] != first
    inputs.greenup.path[0].unlink()
    assert outdated(plan, "phenology", [])[0][0] == first


def test_the_dry_run_lists_sources_without_a_request(server, prepared, case_file, capsys):
    _command("papers", "--dry-run")
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines()}
    assert len(lines) == 2 + 8 + 3 + 4 and not server.log
    assert all(words in lines["heat.thermal"] for words in ("GloUTCI-M", "3.2 GB", "CC BY 4.0"))

    services.ornl(server)
    text = CIRCLE + "phenology: {greenup: {source: mcd12q2, years: [2020, 2020]}}"
    with pytest.raises(InputError, match="TerraClimate"):
        prepared("phenology", text)
    server.log.clear()
    _command(case_file(text), "--dry-run", "--study", "phenology")
    _, greenup, climate, _ = capsys.readouterr().out.splitlines()
    assert "all, " in greenup and "about" not in greenup and "about" in climate and not server.log

    _command("observed", "--dry-run")
    assert "0 of 5 files" in capsys.readouterr().out


def test_the_check_reads_a_little_real_data_from_each_source(server, shared, capsys):
    services.heat(server, 117.2, 39.13, 0.01, "CHN")
    services.ornl(server)
    services.clcd(server, [])
    services.gctb(server, [shapely.box(0, 0, 1, 1)])
    services.noaa(server, (shared / "samples/isd-lite/isd-history-block58.csv").read_text())
    services.geoboundaries(server, gpd.GeoDataFrame(geometry=[], crs=4326))
    _command("papers", "--check-sources")
    assert capsys.readouterr().out.count("answers") == 14 and len(server.log) < 35

    # Every catalogue still answers.
    server.fail("ncss", body=b"")
    server.fail("isd-lite", body=PAGE)
    for download in ["/content", "ndownloader", "file/download", "githubusercontent"]:
        server.fail(download, times=99, status=403)
    for download in [".TIF", "subset"]:
        server.fail(download, status=500)
    with pytest.raises(ConnectionError, match="9 of 14"):
        _command("papers", "--check-sources")
    working = [line for line in capsys.readouterr().out.splitlines() if line.endswith("answers")]
    names = [line.split()[0] for line in working]
    assert sorted(names) == ["Copernicus", "ESA", "ETH", "NOAA", "WorldPop"]


@pytest.fixture
def tiny_run(server, case_file, tmp_path):
    """A run of notebooks that do nothing but fetch, for a case with green-up and risk."""
    (folder := tmp_path / "notebooks").mkdir()
    for name in ["20_phenology_data", "30_risk_data"]:
        parameters = new_code_cell('case = ""\nout = ""\nquick = False')
        parameters.metadata.tags = ["parameters"]
        code = f"from lib.notebook import open_study\nstudy = open_study({name!r}, globals())\n"
        fetch = new_code_cell(code + "study.inputs\nstudy.conclude('Fetched.')")
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = new_notebook(cells=[parameters, fetch], metadata={"kernelspec": kernel})
        nbformat.write(notebook, folder / f"{name}.ipynb")
    services.ornl(server)
    services.terraclimate(server)
    services.tiles(server, [services.around(117.2, 39.13, 0.01)])
    services.noaa(server, services.history_of([(584770, 99999, 117, 39, 20150101, 20200101)]))
    case = case_file(
        CIRCLE + "heat: false\nphenology: {greenup: {source: mcd12q2, years: [2020, 2020]}}\n"
        "risk: {baseline: {source: gsod, years: [2015, 2015]}}"
    )
    return [case, "--notebooks", folder, "--no-book", "--out", tmp_path / "out"]


def test_a_failing_source_stops_only_its_own_study(server, tiny_run, run_all, root, tmp_path):
    def run():
        result = run_all(*tiny_run)
        assert "Results:" in result.stdout, result.stderr
        return result, json.loads((tmp_path / "out/run.json").read_text())

    server.fail("_vpd_", status=403)  # which the check before the run does not read
    server.fail("isd-lite", times=99, status=403)
    result, record = run()
    assert result.returncode == 2 and "The phenology study stopped. TerraClimate" in result.stderr
    assert list(record["studies"]) == ["risk"] and list(record["unreachable"]) == ["risk.recent"]
    front = render(root / "book/index.md.jinja", case=load_case(tiny_run[0]), run=record, pages={})
    for cause in [record["failed"]["phenology"], "NOAA ISD-Lite, for risk.recent"]:
        assert cause in unescape(front)

    server.faults.clear()
    result, record = run()
    assert result.returncode == 0 and not record["failed"] and not record["unreachable"]
    assert list(record["studies"]) == ["phenology", "risk"] and "30_risk_data" in result.stdout


def test_a_needed_source_is_checked_before_any_download(server, case_file, tmp_path):
    services.heat(server, 117.2, 39.13, 0.01, "CHN")
    server.fail("ndownloader", times=99, status=401)
    case = case_file(CIRCLE + "heat: {buildings: {source: 3d-globfp}}")
    with pytest.raises(InputError, match=r"heat study stopped. 3D-GloBFP.*401.*`buildings: false`"):
        _command(case, "--study", "heat", "--out", str(tmp_path / "out"))
    assert [request.sent <= 512 for request in server.asked("/content")] == [True]


def _workflow(root, name):
    return yaml.safe_load((root / f".github/workflows/{name}.yml").read_text(encoding="utf-8"))


def test_the_weekly_run_names_every_default_source(root):
    steps = _workflow(root, "sources")["jobs"]["sources"]["steps"]
    files = re.findall(r"\.github/\S+\.yml", " ".join(step.get("run", "") for step in steps))
    named = set()
    for case in (load_case(str(root / file)) for file in files):
        assert checked_overrides(case.overrides())
        for study in DEFAULTS:
            sources = _sources(case, study).items()
            named |= {(key, name) for key, name in sources if not case.is_default(study, key)}
    defaults = {(key, block[key]["source"]) for block in DEFAULTS.values() for key in block}
    assert named >= defaults | {("thermal", "landsat")}


def test_the_weekly_run_fails_on_an_empty_optional_layer(server, root, tmp_path):
    services.heat(server, 6.13, 49.61, 0.02, "LUX", months=[7])
    services.globfp(server, {})
    case = load_case(str(root / ".github/small-city.yml"))
    with pytest.raises(SourceFailed, match=r"3D-GloBFP.*no building"):
        prepare_inputs(case, "heat", tmp_path / "inputs", True)
    assert len(server.asked("MONTH")) == 1


def test_the_published_books_case_keeps_its_rows_and_caches_its_downloads(root):
    assert not load_case("observed").share_data
    build = _workflow(root, "book")["jobs"]["build"]
    (cache,) = [step["with"] for step in build["steps"] if "actions/cache" in step.get("uses", "")]
    assert cache["path"] == build["env"][CACHE_VARIABLE] and "cases/observed.yml" in cache["key"]


def test_the_tutorial_states_the_dry_runs_sizes(root, case_file, capsys):
    text = (root / "book/manual/own-city.md").read_text(encoding="utf-8")
    for heat in ["heat: {thermal: {source: landsat}}", ""]:
        _command(
            case_file("boundary: {lon: 11.58, lat: 48.14, radius_km: 10}\n" + heat), "--dry-run"
        )
        assert re.search(r"roughly (\S+ \w+)", capsys.readouterr().out)[1] in text


@pytest.mark.parametrize("page", ["own-city", "sources"])
def test_the_manuals_cases_are_valid(root, tmp_path, page):
    text = (root / f"book/manual/{page}.md").read_text(encoding="utf-8")
    for name in re.findall(r"[\w-]+\.(?:geojson|json|gpkg|shp|csv)", text):
        (tmp_path / name).touch()
    short = [f"title: A\n{line}" for line in re.findall(r"`(boundary: .*?)`", text)]
    cases = re.findall(r"```yaml\n(.*?)```", text, re.DOTALL) + short
    assert cases
    for case in cases:
        (tmp_path / "case.yml").write_text(case, encoding="utf-8")
        loaded = load_case(str(tmp_path / "case.yml"))
        assert loaded.wanted("heat")
        checked_overrides(loaded.overrides())


def test_the_manual_covers_every_source_and_key(root):
    manual = (root / "book/manual/sources.md").read_text(encoding="utf-8")
    reference = case_keys()
    assert len(SOURCES) == 17
    for name, about in SOURCES.items():
        assert f"`{name}`" in manual and about.licence in manual
        assert any(f"`source: {name}`" in purpose for _, purpose, _, _ in reference)
    listed = {key for *_, keys in reference for key, _, _ in keys}
    blocks = [Section]
    for block in blocks:
        blocks += block.__subclasses__()
        assert block.model_fields.keys() <= listed
