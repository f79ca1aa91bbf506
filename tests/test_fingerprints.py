"""A change to the code reruns what depends on it."""

import shutil
from pathlib import Path

import grimp
import pytest

from lib.inputs.case.load import load_case
from lib.inputs.prepare import settings_digest
from lib.project import LIB
from lib.store import fingerprints


@pytest.fixture
def lib(tmp_path, monkeypatch):
    """A copy of `lib` to edit."""
    copy = shutil.copytree(LIB, tmp_path / "lib", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprints, "LIB", copy)
    fingerprints._imported_files.cache_clear()
    yield copy
    fingerprints._imported_files.cache_clear()


def edit(path):
    path.write_text(path.read_text(encoding="utf-8") + "\n# edited\n", encoding="utf-8")


@pytest.mark.parametrize(
    "code",
    [
        "import lib.geo.grids",
        "import os, lib.geo.grids as grids",
        "from lib.geo import raster, grids",
        "%time x\nfrom lib.geo.grids import *",
        "def f():\n    from lib.geo import (\n        raster,  # (first)\n        grids,\n    )",
    ],
)
def test_code_digest_follows_each_form_of_import_and_nothing_else(lib, code):
    before = fingerprints.code_digest(code)
    edit(lib / "trends.py")
    assert fingerprints.code_digest(code) == before
    edit(lib / "geo" / "grids.py")
    assert fingerprints.code_digest(code) != before


def test_every_import_that_import_linter_sees_is_followed():
    graph = grimp.build_graph("lib", cache_dir=None)
    assert len(graph.modules) > 100
    for module in graph.modules:
        files = fingerprints.files_reached(f"import {module}")
        names = [".".join(file.relative_to(LIB.parent).with_suffix("").parts) for file in files]
        reached = {name.removesuffix(".__init__") for name in names}
        assert {module, *graph.find_upstream_modules(module)} <= reached, module


def test_the_figure_style_counts_as_code(lib):
    before = fingerprints.code_digest("from lib.notebook import open_study")
    edit(lib / "draw" / "book.mplstyle")
    assert fingerprints.code_digest("from lib.notebook import open_study") != before


@pytest.mark.parametrize(
    ("case", "study", "file"),
    [
        ("simulated", "heat", "inputs/simulate/heat/city.py"),
        ("simulated", "phenology", "inputs/simulate/phenology.py"),
        ("simulated", "risk", "inputs/simulate/risk/region.py"),
        ("papers", "heat", "inputs/sources/landsat.py"),
    ],
)
def test_modules_imported_by_name_count_and_must_exist(lib, case, study, file):
    case = load_case(case)
    before = settings_digest(case, study)
    edit(lib / file)
    assert settings_digest(case, study) != before
    shutil.rmtree(lib.joinpath(*Path(file).parts[:2]))
    with pytest.raises(ModuleNotFoundError):
        settings_digest(case, study)


def test_side_cars_count_as_part_of_a_file(tmp_path):
    for name in ("a.shp", "a.dbf", "a.prj", "a.png", "ab.dbf"):
        (tmp_path / name).touch()
    files = fingerprints.with_sidecars(tmp_path / "a.shp")
    assert [path.name for path in files] == ["a.dbf", "a.prj", "a.shp"]
