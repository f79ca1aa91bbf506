"""The installed package, away from the checkout."""

import os
import shutil
import subprocess
import sys
from zipfile import ZipFile

import nbformat
import pytest

from lib.run.book import downloads
from lib.run.book.downloads import write_project

WORKERS = """import inspect
from lib.parallel import parallel_map
from lib.prose import listing
homes = parallel_map(lambda _: inspect.getfile(listing), range(4))
shared = set(homes) == {inspect.getfile(listing)}
study.write("Workers share the notebook's lib: {{ shared }}")"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs the command as installed from a book's archive, on this environment's dependencies."""
    target = tmp_path_factory.mktemp("installed") / "site-packages"
    write_project(archive := target.with_name("project.zip"), solutions=True)
    options = [
        "--quiet",
        "--no-cache-dir",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        target,
    ]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, archive], check=True)
    assert (target / "lib" / "bundled" / "notebooks").is_dir()
    assert (target / "urban_thresholds.py").exists()  # or the checkout's would stand in for it

    def run(folder, *arguments):
        command = [target / "bin" / "urban-thresholds", *arguments]
        environment = os.environ | {"PYTHONPATH": f".{os.pathsep}{target}"}
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    return run


def test_builds_a_book_from_an_edited_notebook_beside_a_users_own_lib(installed, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "__init__.py").write_text("raise ImportError('the lib of the user')")
    assert installed(tmp_path, "--copy-notebooks", "mine").returncode == 0
    assert "exists already" in installed(tmp_path, "--copy-notebooks", "mine").stderr
    for path in (tmp_path / "mine").iterdir():
        if path.name.startswith("20_"):
            notebook = nbformat.read(path, 4)
            notebook.cells.append(nbformat.v4.new_code_cell(WORKERS))
            nbformat.write(notebook, path)
        else:
            path.unlink()
    (tmp_path / "small.yml").write_text("title: Small\nphenology: {simulate: {size: 0.05}}")
    result = installed(tmp_path, "small.yml", "--notebooks", "mine", "--jobs", "2")
    assert result.returncode == 0, result.stderr
    book = tmp_path / "build" / "small" / "book"
    page = book / "notebooks" / "20_phenology_data.html"
    assert "lib: True" in page.read_text(encoding="utf-8")
    assert "Theil-Sen" in (book / "manual" / "api.html").read_text(encoding="utf-8")
    write_project(tmp_path / "urban-thresholds.zip", solutions=True)
    assert code_in(book / "urban-thresholds.zip") == code_in(tmp_path / "urban-thresholds.zip")


def code_in(archive):
    with ZipFile(archive) as files:
        return {name.partition("/")[2] for name in files.namelist() if ".ipynb" not in name}


def test_the_archive_has_all_of_the_project_and_none_of_a_users_files(root, tmp_path, monkeypatch):
    ours = subprocess.check_output(["git", "ls-files", "lib", "book", "data"], cwd=root, text=True)
    write_project(archive := tmp_path / "project.zip", solutions=True)
    assert set(ours.splitlines()) <= (before := code_in(archive))
    shutil.unpack_archive(archive, tmp_path)
    for name in ("mine.yml", "data/cells.csv", "data/cases/mine.yml", "data/mine/cells.csv"):
        (path := tmp_path / "project" / name).parent.mkdir(exist_ok=True)
        path.touch()
    monkeypatch.setattr(downloads, "ROOT", tmp_path / "project")
    write_project(archive, solutions=True)
    assert code_in(archive) == before


@pytest.mark.parametrize("module", ["lib.trends", "lib.thresholds", "lib.run.cli"])
def test_importing_one_module_does_not_load_the_heavy_rest(module, root):
    heavy = {"xgboost", "shap", "geopandas", "rasterio", "matplotlib", "papermill"}
    code = f"import sys, {module}; print(*sorted({heavy} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == ""
