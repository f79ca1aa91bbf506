"""Notebooks run by hand: a typed value stands, and a whole run stays as it is."""

import shutil
import subprocess
import sys

import matplotlib
import nbformat
import pandas as pd
import pypdfium2
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lib.errors import InputError
from lib.notebook import show
from lib.notebook.records import Record
from lib.parameters import all_parameters
from lib.project import NOTEBOOKS_VARIABLE
from lib.store.output import Output, files_under

# The real notebook's name and two of its parameters, so that the released defaults apply.
BREAKPOINTS = "14_heat_breakpoints"
REPLICATES, TILE = (
    all_parameters()[f"heat.{name}"].default for name in ("replicates", "tile_size")
)
CELL = f"replicates = {REPLICATES}  # [20, 100000] in all; quick: 50\ntile_size = {TILE}"
OPENING = """import pandas as pd
from lib.notebook import open_study
from lib.notebook.records import Record
class Used(Record): ...
study = open_study({name!r}, globals())"""
PLANNING = """import geopandas as gpd, matplotlib.pyplot as plt
used = pd.DataFrame({"used": [study.take(Used).used]})
study.table(used, "brief", "A brief")
study.figure(plt.figure(figsize=(1, 1)), "fig-9", "A figure", "Empty")
study.gis(gpd.GeoDataFrame(used, geometry=gpd.points_from_xy([0], [0]), crs=4326), "zones")"""
SCORECARD = """from lib.notebook.finished import finished_studies
for heat in finished_studies(study).values():
    study.export(heat.table("brief"), "scorecard", prefixed=False)"""
NOTEBOOKS = {
    "10_data": ("", 'study.export(pd.DataFrame({"cells": [9]}), "cells")'),
    BREAKPOINTS: (
        CELL,
        'study.export(pd.DataFrame({"replicates": [replicates], "tile": [tile_size]}), "used")\n'
        "study.hand_on(Used(used=replicates))",
    ),
    "16_planning": ("zones = 3", PLANNING),
    "50_rows": ("", "study.hand_on(Used(used=pd.read_csv(study.inputs.table.path).t.sum()))"),
    "51_sum": ("", 'study.export(pd.DataFrame({"sum": [study.take(Used).used]}), "sum")'),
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
    table = "{path: cells.csv, responses: t, predictors: tree}"
    (folder / "case.yml").write_text(f"{case}\neffects: {{table: {table}}}")
    (folder / "cells.csv").write_text("t,tree\n1,5\n2,6\n")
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

    def table(self, name, folder="by-hand"):
        return tuple(pd.read_csv(self.out / folder / "tables" / f"{name}.csv").iloc[0])

    @property
    def used(self):
        return self.table("heat-used")

    @property
    def whole_run(self):
        """Every byte of the run, its working files included."""
        files = files_under(self.out).items()
        return {name: path.read_bytes() for name, path in files if not name.startswith("by-hand/")}


@pytest.fixture
def reader(built, monkeypatch):
    """Each test has the run as it was built, and in its place, which its records name."""
    kept = shutil.copytree(built, built.with_name(f"{built.name}-kept"))
    reader = Reader(built)
    monkeypatch.chdir(reader.folder / "notebooks")
    monkeypatch.setenv(NOTEBOOKS_VARIABLE, str(reader.folder / "notebooks"))
    monkeypatch.setattr(
        show, "display", lambda data, **_: reader.page.append(data.get("text/html", ""))
    )
    with matplotlib.rc_context():
        yield reader
    shutil.rmtree(built)
    kept.rename(built)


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
    assert reader.table("heat-used", ".") == (5000, 900)
    assert listed in (reader.out / "notebooks" / f"{BREAKPOINTS}.ipynb").read_text()
    assert pd.read_csv(reader.out / "tables" / "scorecard.csv").used[0] == 5000


def test_an_experiment_reads_the_whole_run_and_leaves_it_as_it_was(reader):
    before = reader.whole_run
    reader.run(BREAKPOINTS, MORE)
    assert f"Results go to {reader.folder}" in reader.page[0] and "by-hand" in reader.page[0]
    assert "Read from the whole run: 10." in reader.page[0]
    reader.page.clear()
    reader.run("16_planning")
    assert "Read from your runs by hand: 14." in reader.page[0]
    reader.run("44_scorecard")
    assert reader.table("scorecard") == (5000,) and reader.table("scorecard", ".") == (50,)
    assert reader.whole_run == before


def test_a_notebook_never_builds_on_a_mixture_of_runs(reader, run_all):
    reader.run("10_data")
    with pytest.raises(InputError, match=r"Run 14_heat.* first.*your run of 10_data.*delete"):
        reader.run("16_planning")
    reader.run("44_scorecard")
    assert not (reader.out / "by-hand" / "tables" / "scorecard.csv").exists()

    result = run_all(*RUN, "-p", "heat.replicates", "70", "--plain-figures", cwd=reader.folder)
    assert result.returncode == 0, result.stderr
    reader.run("16_planning")  # the whole run is the later one now
    assert reader.table("heat-brief") == (70,) and reader.table("heat-cells") == (9,)


def test_the_scorecard_leaves_out_a_study_whose_parameters_have_changed(reader, run_all):
    result = run_all(*RUN, "--study", "audit", "-p", "heat.replicates", "70", cwd=reader.folder)
    assert "heat: earlier results no longer match" in result.stdout, result.stderr
    assert "44_scorecard ..." in result.stdout and "40_why" not in result.stdout
    assert not (reader.out / "tables" / "scorecard.csv").exists()


def test_a_misspelt_column_and_another_case_of_the_same_name_destroy_nothing(reader):
    before, case = reader.whole_run, reader.folder / "case.yml"
    (reader.folder / "other").mkdir()
    (reader.folder / "other" / "cells.csv").write_text("T,tree\n7,5\n")
    shutil.copy(case, reader.folder / "other")
    other = ("../case.yml", "../other/case.yml")
    with pytest.raises(AttributeError, match="'t'"):
        reader.run("50_rows", other)
    with pytest.raises(InputError, match=r"Run 50_rows.ipynb first"):
        reader.run("51_sum", other)
    reader.run("51_sum")
    assert reader.table("effects-sum") == (3,) and reader.whole_run == before


def test_results_of_a_file_that_has_been_edited_since_are_not_used(reader):
    opened = reader.run("51_sum")
    (reader.folder / "cells.csv").write_text("t,tree\n1,5\n8,6\n")
    with pytest.raises(InputError, match=r"Run 50_rows.ipynb first.*cells.csv changed since"):
        reader.run("51_sum")
    with pytest.raises(InputError, match=r"cells.csv changed while the study ran"):
        opened["study"].conclude()
    reader.run("50_rows")
    reader.run("51_sum")
    assert reader.table("effects-sum") == (9,) and reader.table("effects-sum", ".") == (3,)


def test_a_folder_without_a_whole_run_takes_the_results_itself_until_it_gets_one(reader, run_all):
    shutil.rmtree(reader.out)
    reader.run("50_rows")
    opened = reader.run("51_sum")
    assert reader.table("effects-sum", ".") == (3,)
    assert run_all(*RUN, "--study", "heat", cwd=reader.folder).returncode == 0
    with pytest.raises(InputError, match="Run all its cells again"):
        exec(reader.cells("51_sum")[-1], opened)


def test_plain_figures_are_drawn_anew_and_still_say_simulated(reader, run_all):
    def foot(folder="by-hand"):
        content = (reader.out / folder / "figures" / "heat-fig-9.pdf").read_bytes()
        return pypdfium2.PdfDocument(content)[0].get_textpage().get_text_bounded()

    assert foot(".") == "Simulated data (quick run)"
    assert run_all(*RUN, "--plain-figures", cwd=reader.folder).returncode == 0
    assert foot(".") == "Simulated"
    kernel = reader.run("16_planning")
    assert foot() == "Simulated data (quick run)"
    exec(f"study.plain = True\n{PLANNING}", kernel)
    assert foot() == "Simulated"
    tables = [html for html in reader.page if "<table" in html]
    assert ["Table 16.1." in html for html in tables] == [True, True]  # a cell run again keeps it


def test_cells_rerun_out_of_order_cannot_publish_a_contradiction(reader):
    breakpoints, planning = reader.run(BREAKPOINTS), reader.run("16_planning")
    exec(reader.cells(BREAKPOINTS)[-1], breakpoints)
    with pytest.raises(InputError, match="has been run again since"):
        exec(reader.cells("16_planning")[-1], planning)

    breakpoints["replicates"] = 5000
    with pytest.raises(InputError, match=r"replicates is now 5000.*run all cells"):
        exec(reader.cells(BREAKPOINTS)[-1], breakpoints)
    assert reader.used == (50, 900)


class Scores(Record):
    folds: list[int]


def test_a_record_reaches_later_notebooks_and_its_facts_the_run_record(reader):
    study = reader.run("10_data")["study"]
    study.hand_on(Scores(folds=[1, 2], r2=0.5, gap=None, skill=float("inf")))
    assert study.stage.record()["facts"] == {"r2": 0.5, "skill": None}
    scores = reader.run(BREAKPOINTS)["study"].take(Scores)
    assert scores == Scores(folds=[1, 2], r2=0.5, gap=None, skill=float("inf"))
    with pytest.raises(AttributeError, match="r_2"):
        _ = scores.r_2


def test_a_wrong_or_missing_field_fails():
    for given in ({"fold": []}, {}):
        with pytest.raises(TypeError, match="missing folds"):
            Scores(r2=0.5, **given)


def test_taking_what_was_not_handed_on_names_the_record(reader):
    with pytest.raises(InputError, match=r"No earlier notebook handed on Scores.*heat study"):
        reader.run(BREAKPOINTS)["study"].take(Scores)
