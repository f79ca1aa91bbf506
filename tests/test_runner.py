"""The runner's promises, tried on tiny notebooks so that each run takes seconds."""

import hashlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys

import matplotlib
import nbformat
import numpy as np
import pandas as pd
import papermill
import psutil
import pypdfium2
import pytest
import rasterio
from affine import Affine
from jupyter_client.connect import LocalPortCache
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lib.errors import InputError
from lib.geo.raster import Raster
from lib.project import NOTEBOOKS_VARIABLE
from lib.run import sweep
from lib.run.cli import parser
from lib.run.kernels import kernel_settings
from lib.run.plan import make_plan
from lib.run.provenance import describe
from lib.store.exports import write_gis
from lib.store.output import Output, files_under

OPENING = """from lib.notebook import open_study
from lib.notebook.records import Record
class Total(Record): ...
study = open_study({name!r}, globals())"""
FIRST = """study.hand_on(Total(total=factor * len(study.inputs.panel.path.read_text())))
import pandas
pandas.left_by_the_first_notebook = True
study.conclude("Done.")"""
SECOND = """import os, time, pathlib, pandas as pd
if mode == "fail":
    1 / 0
if mode == "exit":
    raise SystemExit(0)
if mode == "die":
    os.kill(os.getpid(), 9)
assert not hasattr(pd, "left_by_the_first_notebook")
if mode == "wait" and pathlib.Path("hold").exists():
    study.announce("waiting")
    time.sleep(120)
total = study.take(Total).total + extra
study.export(pd.DataFrame({"total": [total]}), "result")
study.hand_on(Total(total=total))
study.conclude(headline=study.place)"""
SAVE = "pathlib.Path('panel.csv').write_text('abcde')"
PARAMETERS = {
    "20_first": ("factor = 2  # [1, 9]", FIRST),
    "21_second": ('extra = 0\nmode = "run"', SECOND),
}


class Project:
    def __init__(self, folder, root):
        self.folder, self.root, self.out = folder, root, folder / "out {1}"
        (folder / "notebooks").mkdir()
        (folder / "panel.csv").write_text("abc")
        (folder / "case.yml").write_text("title: Mine\nphenology: {panel: panel.csv}")
        for name, (parameters, body) in PARAMETERS.items():
            settings = f'case = ""\nout = ""\nquick = False\n{parameters}'
            cells = [
                new_markdown_cell(f"# {name}"),
                new_code_cell(settings, metadata={"tags": ["parameters"]}),
                new_code_cell(OPENING.format(name=name)),
                new_code_cell(body),
            ]
            kernel = {"kernelspec": {"name": "python3", "display_name": "", "language": "python"}}
            nbformat.write(
                new_notebook(cells=cells, metadata=kernel), folder / "notebooks" / f"{name}.ipynb"
            )

    def papermill(self, name, *more):
        settings = ["-p", "case", self.folder / "case.yml", "-p", "out", self.out, *more]
        command = [sys.executable, "-m", "papermill", f"{name}.ipynb", "../done.ipynb", *settings]
        return subprocess.run(
            command, cwd=self.folder / "notebooks", capture_output=True, text=True
        )

    def start(self, *arguments):
        command = [
            sys.executable,
            self.root / "run_all.py",
            "case.yml",
            "--no-book",
            "--out",
            self.out,
        ]
        return subprocess.Popen(
            [*command, "--notebooks", "notebooks", *arguments],
            cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            # Tests started as a background job would pass on its deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )  # fmt: skip

    def run(self, *arguments, status=0):
        process = self.start(*arguments)
        output = process.communicate()[0]
        assert process.returncode == status, output
        return output

    def executed(self, *arguments):
        output = self.run(*arguments)
        return [name for name in PARAMETERS if f"{name} ..." in output]

    @property
    def total(self):
        return pd.read_csv(self.out / "tables" / "phenology-result.csv").total[0]

    def published(self):
        files = files_under(self.out)
        return {
            name: path.read_bytes()
            for name, path in files.items()
            if not name.startswith((".", "by-hand"))
        }


@pytest.fixture
def project(tmp_path, root):
    return Project(tmp_path, root)


def test_rerun_repeats_what_changed_and_what_follows(project):
    both, last, more = list(PARAMETERS), ["21_second"], ["-p", "phenology.extra", "1"]
    assert (project.executed(), project.total) == (both, 6)
    assert project.executed() == []
    assert (project.executed(*more), project.total) == (last, 7)

    panel = project.folder / "panel.csv"
    times = panel.stat()
    panel.write_text("a\r\n")  # same size and time, other content
    os.utime(panel, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert (project.executed(*more), project.total) == (both, 5)

    notebook = project.folder / "notebooks" / "21_second.ipynb"
    notebook.write_text(notebook.read_text().replace("+ extra", "- extra"))
    assert (project.executed(*more), project.total) == (last, 3)
    record = json.loads((project.out / "run.json").read_text())
    assert record["parameters"]["phenology.extra"] == 1
    assert record["inputs"]["phenology"][0]["file"] == "panel.csv"


def test_failures_interrupts_and_rivals_leave_the_last_results(project):
    project.run()
    good = project.published()
    message = project.run("-p", "phenology.mode", "fail", status=1)
    assert "21_second.ipynb failed" in message and "ZeroDivisionError" in message
    assert "ended before" in project.run("-p", "phenology.mode", "exit", status=1)
    assert "Python was killed" in project.run("-p", "phenology.mode", "die", status=1)

    (project.folder / "hold").touch()
    waiting = ["-p", "phenology.mode", "wait", "-p", "phenology.extra", "10"]
    for stop, status in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        process = project.start(*waiting)
        assert any("waiting" in line for line in process.stdout)
        assert "Another run" in project.run(status=2)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(stop)
        assert process.wait(60) == status
        left = psutil.wait_procs(family, timeout=20)[1]
        assert family and all(child.status() == psutil.STATUS_ZOMBIE for child in left)
        assert project.published() == good
    (project.folder / "hold").unlink()
    assert (project.executed(*waiting), project.total) == (["21_second"], 16)


def test_kernels_start_where_they_cannot_be_copied(project, monkeypatch):
    (deep := project.folder / ("long" * 30)).mkdir()
    monkeypatch.setenv("TMPDIR", str(deep))
    assert (project.executed(), project.total) == (list(PARAMETERS), 6)


def test_a_kernel_starts_though_the_ports_that_were_free_are_taken(tmp_path, monkeypatch):
    notebook = tmp_path / "one.ipynb"
    cell = new_code_cell("import os; os.environ['GIVEN']")
    nbformat.write(new_notebook(cells=[cell]), notebook)
    with socket.create_server(("127.0.0.1", 0)) as other_program:
        taken = other_program.getsockname()[1]
        monkeypatch.setattr(LocalPortCache, "find_available_port", lambda *_: taken)
        settings = kernel_settings({"GIVEN": "$HOME"})
        done = papermill.execute_notebook(notebook, None, language="python", **settings)
    assert done.cells[0].outputs[0].data["text/plain"] == "'$HOME'"


def test_default_value_on_the_command_line_beats_the_case(project):
    case = project.folder / "case.yml"
    case.write_text(case.read_text() + "\nparameters: {phenology: {factor: 3, extra: 100}}")
    project.run("-p", "phenology.extra", "0")
    assert project.total == 9

    case.write_text("title: Mine\nphenology: {panel: 'out {1}/tables/phenology-result.csv'}")
    assert "would replace it" in project.run(status=2)
    assert project.total == 9


def test_two_cases_of_one_name_do_not_share_the_default_folder(project, run_all):
    (other := project.folder / "other").mkdir()
    (other / "case.yml").write_text("title: Other\nphenology: {panel: ../panel.csv}")
    options = ["--no-book", "--notebooks", "notebooks"]
    assert run_all("case.yml", *options, cwd=project.folder).returncode == 0
    assert "holds the results of" in run_all("other/case.yml", *options, cwd=project.folder).stderr


def test_a_file_saved_during_a_run_never_gets_the_old_results(project):
    notebook = project.folder / "notebooks" / "21_second.ipynb"
    notebook.write_text(notebook.read_text().replace("time.sleep(120)", SAVE))
    project.run()
    good = project.published()
    (project.folder / "hold").touch()
    message = project.run("-p", "phenology.mode", "wait", status=2)
    assert "panel.csv changed while the study ran" in message and project.published() == good

    assert (project.executed(), project.total) == (list(PARAMETERS), 10)
    record = json.loads((project.out / "run.json").read_text())
    assert record["inputs"]["phenology"][0]["sha256"] == hashlib.sha256(b"abcde").hexdigest()


def test_a_file_saved_after_its_study_keeps_the_checksum_that_was_read(project, monkeypatch):
    project.run()
    (project.folder / "panel.csv").write_text("abcde")
    monkeypatch.setenv(NOTEBOOKS_VARIABLE, str(project.folder / "notebooks"))
    arguments = [str(project.folder / "case.yml"), "--out", str(project.out)]
    record = describe(make_plan(parser().parse_args(arguments)), ["phenology"], {})
    assert record["inputs"]["phenology"][0]["sha256"] == hashlib.sha256(b"abc").hexdigest()


@pytest.mark.parametrize(
    "name", ["tables/phenology-result.csv", "notebooks/21_second.ipynb", "figures", "run.json"]
)
def test_a_name_clash_is_found_before_any_notebook_runs(project, name):
    (path := project.out / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    message = project.run(status=2)
    assert f"{path} is in the way" in message and "..." not in message
    assert project.published() == {name: b"mine"}


def test_an_edited_result_is_found_first_and_a_new_clash_at_its_own_notebook(project):
    (tables := project.out / "tables").mkdir(parents=True)
    (tables / "phenology-result.xlsx").write_text("mine")
    project.run()
    (tables / "phenology-result.csv").write_text("edited")
    message = project.run("-p", "phenology.factor", "3", status=2)
    assert "phenology-result.csv is in the way" in message and "..." not in message

    (tables / "phenology-result.csv").rename(tables / "phenology-new.csv")
    notebook = project.folder / "notebooks" / "20_first.ipynb"
    new = "study.export(pandas.DataFrame(), 'new'); study.conclude"
    notebook.write_text(notebook.read_text().replace("study.conclude", new))
    message = project.run(status=2)
    assert "phenology-new.csv is in the way" in message and "21_second" not in message


def test_sweep_ends_in_a_table_and_a_figure(project):
    output = project.run("--sweep", "phenology.extra", "1", "5")
    folder = project.out / "sweeps" / "phenology.extra"
    assert pd.read_csv(folder / "comparison.csv").to_numpy().tolist() == [[1, 7], [5, 11]]
    assert (folder / "comparison.png").read_bytes().startswith(b"\x89PNG")
    assert output.count("20_first ...") == 1


@pytest.mark.parametrize("results", [16, 17])
def test_a_sweep_draws_its_first_sixteen_results(tmp_path, results):
    table = pd.DataFrame({f"result{n}": [0, n] for n in range(results)})
    with matplotlib.rc_context():
        sweep._draw(table, tmp_path, "Simulated data")
    text = pypdfium2.PdfDocument(tmp_path / "comparison.pdf")[0].get_textpage().get_text_bounded()
    assert re.findall(r"result\d+", text) == list(table.columns[:16])


@pytest.mark.parametrize(("side", "block"), [(512, 512), (513, 256)])
def test_a_geotiff_holds_the_same_values_in_strips_and_in_tiles(tmp_path, side, block):
    values = np.arange(side * side, dtype="float32").reshape(side, side)
    path = write_gis(Raster(values, Affine(30, 0, 0, 0, -30, 0), "EPSG:32633"), tmp_path / "map")
    with rasterio.open(path) as file:
        assert file.block_shapes[0][1] == block and (file.read(1) == values).all()


def test_plain_papermill_applies_the_case_and_names_what_to_run_first(project):
    case = project.folder / "case.yml"
    case.write_text(case.read_text() + "\nparameters: {phenology: {factor: 3, extra: 100}}")
    papermill = project.papermill
    assert "Run 20_first.ipynb first" in papermill("21_second").stderr
    assert papermill("20_first").returncode == 0
    assert "nearest valid choice is 'extra'" in papermill("21_second", "-p", "xtra", "1").stderr
    assert papermill("21_second", "-p", "extra", "0").returncode == 0
    assert project.total == 9


@pytest.mark.parametrize("release", ["a5dae84", "4896fe7"])
def test_a_folder_of_an_earlier_release_is_taken_over(project, root, release):
    shutil.unpack_archive(root / "tests" / "data" / f"output-{release}.zip", project.out)
    (project.out / "tables" / "notes.txt").write_text("mine")
    (project.out / "tables" / "phenology-edited.csv").write_text("edited")
    before = project.published()
    assert (project.total, "tables/phenology-dropped.csv" in before) == (60, True)

    assert "written by another version" in project.papermill("21_second").stderr
    assert project.papermill("20_first").returncode == 0
    assert project.published() == before

    assert (project.executed(), project.total) == (list(PARAMETERS), 6)
    after = project.published()
    assert after.pop("tables/notes.txt") == b"mine"
    assert after.pop("tables/phenology-edited.csv") == b"edited"
    notebooks = {f"notebooks/{name}.ipynb" for name in PARAMETERS}
    assert after.keys() == {"run.json", "tables/phenology-result.csv", *notebooks}
    assert all(after[name] != before[name] for name in after)


@pytest.fixture
def output(tmp_path):
    output = Output(tmp_path / "out")
    for name in ("one", "two"):
        (tmp_path / name).write_text(name)
    with output.locked():
        output.publish({"book/a": tmp_path / "one", "book/b": tmp_path / "one"}, complete=True)
        yield output


def contents(output):
    return {name: path.read_text() for name, path in files_under(output.root / "book").items()}


def test_only_our_own_files_are_replaced_or_removed(output, tmp_path):
    (output.root / "book" / "mine").write_text("mine")
    with pytest.raises(InputError, match="mine is in the way"):
        output.publish({"book/mine": tmp_path / "two"}, complete=True)
    output.publish({"book/a": tmp_path / "two"}, complete=True)
    assert contents(output) == {"a": "two", "mine": "mine"}

    (output.root / "book" / "a").write_text("edited")
    with pytest.raises(InputError, match="edited since"):
        output.publish({"book/a": tmp_path / "one"}, complete=True)
    assert output.publish({}, complete=True) == ["book/a"]
    assert contents(output) == {"a": "edited", "mine": "mine"}


def test_running_out_of_space_leaves_the_old_results(output, tmp_path):
    resource = pytest.importorskip("resource")
    (tmp_path / "large").write_text("x" * 100_000)
    files = {"book/a": tmp_path / "two", "book/b": tmp_path / "large"}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            output.publish(files, complete=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(output) == {"a": "one", "b": "one"}
    output.publish(files, complete=True)
    assert contents(output)["a"] == "two"
