"""Notebooks run by hand: a typed value stands, and nothing that contradicts it remains."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass

import matplotlib
import nbformat
import pandas as pd
import pypdfium2
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lib.errors import InputError
from lib.notebook import show
from lib.notebook.records import fact
from lib.parameters import all_parameters
from lib.project import NOTEBOOKS_VARIABLE
from lib.store.output import Output, files_under

# The real notebook's name and two of its parameters, so that the released defaults apply.
BREAKPOINTS = "14_heat_breakpoints"
REPLICATES, TILE = (
    all_parameters()[f"heat.{name}"].default for name in ("replicates", "tile_size")
)
CELL = f"replicates = {REPLICATES}  # [20, 100000] in all; quick: 50\ntile_size = {TILE}"
OPENING = """from dataclasses import dataclass
import pandas as pd
from lib.notebook import open_study
from lib.notebook.records import fact
@dataclass(frozen=True)
class Used:
    used: int = fact()
study = open_study({name!r}, globals())"""
PLANNING = """import geopandas as gpd, matplotlib.pyplot as plt
used = pd.DataFrame({"used": [study.take(Used).used]})
study.table(used, "brief", "A brief")
study.figure(plt.figure(figsize=(1, 1)), "fig-9", "A figure", "Empty")
study.gis(gpd.GeoDataFrame(used, geometry=gpd.points_from_xy([0], [0]), crs=4326), "zones")"""
SCORECARD = """from lib.notebook.finished import finished_studies
study.export(finished_studies(study)["heat"].table("brief"), "scorecard", prefixed=False)"""
NOTEBOOKS = {
    "10_data": ("", 'study.export(pd.DataFrame({"cells": [9]}), "cells")'),
    BREAKPOINTS: (
        CELL,
        'study.export(pd.DataFrame({"replicates": [replicates], "tile": [tile_size]}), "used")\n'
        "study.hand_on(Used(replicates))",
    ),
    "16_planning": ("zones = 3", PLANNING),
    "40_why": ("", 'study.export(pd.DataFrame({"rate": [1]}), "why")'),
    "44_scorecard": ("", SCORECARD),
}
RUN = ["case.yml", "--notebooks", "notebooks", "--quick", "--no-book", "--out", "out"]


@pytest.fixture(scope="module")
def built(tmp_path_factory, run_all):
    """A quick run of a case that sets `tile_size`."""
    folder = tmp_path_factory.mktemp("built")
    (folder / "notebooks").mkdir()
    case = "title: Mine\nheat: {simulate: {}}\nparameters: {heat.tile_size: 900}"
    (folder / "case.yml").write_text(case)
    for name, (parameters, body) in NOTEBOOKS.items():
        settings = f'case = "../case.yml"\nout = "../out"\nquick = False\n{parameters}'
        cells = [
            new_markdown_cell(f"# {name}"),
            new_code_cell(settings, metadata={"tags": ["parameters"]}),
            new_code_cell(OPENING.format(name=name)),
            new_code_cell(f"{body}\nstudy.conclude()"),
        ]
        kernel = {"kernelspec": {"name": "python3", "display_name": "", "language": "python"}}
        notebook = new_notebook(cells=cells, metadata=kernel)
        nbformat.write(notebook, folder / "notebooks" / f"{name}.ipynb")
    result = run_all(*RUN, cwd=folder)
    assert result.returncode == 0, result.stderr
    (folder / "page.html").write_text("50 replicates")  # spares building a book
    Output(folder / "out").publish({"book/index.html": folder / "page.html"}, complete=False)
    return folder


class Reader:
    """Runs cells as JupyterLab does: in the notebooks' folder, whatever the file holds."""

    def __init__(self, folder):
        self.folder, self.out, self.page = folder, folder / "out", []

    def cells(self, name):
        cells = nbformat.read(f"{name}.ipynb", 4).cells
        return [cell.source for cell in cells if cell.cell_type == "code"]

    def run(self, name, typed=("", ""), added=None):
        parameters, *rest = self.cells(name)
        kernel = {"In": [], "__name__": "__main__"}
        for cell in [parameters.replace(*typed), added or "", *rest]:
            kernel["In"].append(cell)
            exec(cell, kernel)
        return kernel

    def save(self, old, new):
        path = self.folder / "notebooks" / f"{BREAKPOINTS}.ipynb"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    @property
    def used(self):
        return tuple(pd.read_csv(self.out / "tables" / "heat-used.csv").iloc[0])

    @property
    def files(self):
        return {name for name in files_under(self.out) if not name.startswith(".")}

    @property
    def record(self):
        return json.loads((self.out / "run.json").read_text())


@pytest.fixture
def reader(built, tmp_path, monkeypatch):
    reader = Reader(shutil.copytree(built, tmp_path / "copy"))
    monkeypatch.chdir(reader.folder / "notebooks")
    monkeypatch.setenv(NOTEBOOKS_VARIABLE, str(reader.folder / "notebooks"))
    monkeypatch.setattr(show, "html", reader.page.append)
    with matplotlib.rc_context():
        yield reader


MORE = (f"replicates = {REPLICATES}", "replicates = 5000")
WIDER = (f"tile_size = {TILE}", "tile_size = 7000")


def test_untouched_values_follow_the_case_and_the_quick_run(reader):
    reader.run(BREAKPOINTS)
    assert reader.used == (50, 900)


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    ("typed", "used", "listed"),
    [(MORE, (5000, 900), "replicates = 5000"), (WIDER, (50, 7000), "tile_size = 7000.0")],
)
def test_typed_value_beats_the_quick_run_and_the_case(reader, saved, typed, used, listed):
    if saved:
        reader.save(*typed)
    reader.run(BREAKPOINTS, typed)
    assert reader.used == used
    assert "Changed for this run" in reader.page[0] and listed in reader.page[0]


def test_the_defaults_can_be_insisted_on(reader):
    reader.run(BREAKPOINTS, added=f"# Parameters\nquick = False\ntile_size = {TILE}")
    assert reader.used == (REPLICATES, TILE)
    assert "(quick run)" in reader.page[0]  # the earlier notebooks' results still are


def test_saved_value_stands_under_papermill_and_the_runner(reader, run_all):
    reader.save(*MORE)
    command = [sys.executable, "-m", "papermill", f"{BREAKPOINTS}.ipynb", "../done.ipynb"]
    subprocess.run([*command, "-p", "tile_size", "123"], check=True, capture_output=True)
    assert reader.used == (5000, 123)
    listed = "Changed for this run: replicates = 5000"
    assert listed in (reader.folder / "done.ipynb").read_text()

    assert run_all(*RUN, cwd=reader.folder).returncode == 0
    assert reader.used == (5000, 900)
    assert listed in (reader.out / "notebooks" / f"{BREAKPOINTS}.ipynb").read_text()
    assert pd.read_csv(reader.out / "tables" / "scorecard.csv").used[0] == 5000


def test_nothing_built_on_the_old_value_remains(reader):
    stale = {
        "tables/heat-brief.csv",
        "tables/scorecard.csv",
        "figures/heat-fig-9.png",
        "figures/heat-fig-9.pdf",
        "gis/heat-zones.gpkg",
        "book/index.html",
        *(f"notebooks/{name}.ipynb" for name in (BREAKPOINTS, "16_planning", "44_scorecard")),
    }
    before = reader.files
    assert stale < before and reader.record["results"] == {"heat.used": 50}
    reader.run(BREAKPOINTS, MORE)
    assert reader.files == before - stale
    assert reader.record["parameters"] == {"heat.replicates": 5000, "heat.tile_size": 900}
    assert reader.record["results"] == {"heat.used": 5000}
    assert list(reader.record["notebooks"]) == ["10_data", BREAKPOINTS, "40_why"]
    assert reader.record["notebooks"][BREAKPOINTS] == {"by_hand": True}
    assert "heat.simulate" in reader.record["seeds"]

    reader.run("16_planning")
    reader.run("44_scorecard")
    assert pd.read_csv(reader.out / "tables" / "scorecard.csv").used[0] == 5000


def test_plain_figures_are_drawn_anew_and_still_say_simulated(reader, run_all):
    def foot():
        content = (reader.out / "figures" / "heat-fig-9.pdf").read_bytes()
        return pypdfium2.PdfDocument(content)[0].get_textpage().get_text_bounded()

    assert foot() == "Simulated data (quick run)"
    assert run_all(*RUN, "--plain-figures", cwd=reader.folder).returncode == 0
    assert foot() == "Simulated"
    kernel = reader.run("16_planning")
    assert foot() == "Simulated data (quick run)"
    exec(f"study.plain = True\n{PLANNING}", kernel)
    assert foot() == "Simulated"
    tables = [html for html in reader.page if "<table" in html]
    assert ["Table 16.1." in html for html in tables] == [True, True]  # a cell run again keeps it


def test_the_readers_own_and_edited_files_stay(reader):
    mine = ["tables/heat-brief.csv", "tables/heat-notes.csv", "book/notes.txt", "run.json"]
    for name in mine:
        (reader.out / name).write_text("mine")
    reader.run(BREAKPOINTS, MORE)
    assert [(reader.out / name).read_text() for name in mine] == ["mine"] * 4
    assert "out of date: tables/heat-brief.csv" in "".join(reader.page)


def test_a_run_on_another_case_leaves_nothing_of_the_first(reader):
    (reader.folder / "case.yml").write_text("title: Other\nheat: {simulate: {seed: 5}}")
    reader.run("10_data")
    assert reader.files == {"run.json", "tables/heat-cells.csv"}
    assert [reader.record[key] for key in ("title", "quick", "seeds")] == ["Other", False, {}]


def test_cells_rerun_out_of_order_cannot_publish_a_contradiction(reader):
    breakpoints, planning = reader.run(BREAKPOINTS), reader.run("16_planning")
    exec(reader.cells(BREAKPOINTS)[-1], breakpoints)
    assert "tables/heat-brief.csv" not in reader.files
    with pytest.raises(InputError, match="has been run again since"):
        exec(reader.cells("16_planning")[-1], planning)

    breakpoints["replicates"] = 5000
    with pytest.raises(InputError, match=r"replicates is now 5000.*run all cells"):
        exec(reader.cells(BREAKPOINTS)[-1], breakpoints)
    assert reader.used == (50, 900)


@dataclass(frozen=True, kw_only=True)
class Scores:
    folds: list[int]
    r2: float = fact()
    gap: float | None = fact(optional=True)


def test_a_record_reaches_later_notebooks_and_its_facts_the_run_record(reader):
    reader.run("10_data")["study"].hand_on(Scores(folds=[1, 2], r2=0.5))
    assert reader.record["results"] == {"heat.r2": 0.5}
    scores = reader.run(BREAKPOINTS)["study"].take(Scores)
    assert scores == Scores(folds=[1, 2], r2=0.5)
    with pytest.raises(AttributeError, match="r_2"):
        _ = scores.r_2


def test_a_wrong_or_missing_field_fails():
    with pytest.raises(TypeError, match="r_2"):
        Scores(folds=[], r2=0.5, r_2=0.5)
    with pytest.raises(TypeError, match=r"missing.*r2"):
        Scores(folds=[])


def test_taking_what_was_not_handed_on_names_the_record(reader):
    with pytest.raises(InputError, match=r"No earlier notebook handed on Scores.*heat study"):
        reader.run(BREAKPOINTS)["study"].take(Scores)
