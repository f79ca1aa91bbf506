"""The commands that the pages print, as a reader would paste them."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from lib.parameters import cells_of
from lib.project import BOOK, DATA, ROOT
from lib.run.book.downloads import write_project
from lib.run.cli import parser
from lib.run.plan import make_plan, typed_value

START = "python bootstrap.py "


def commands_in(text):
    lines = re.findall(
        r"(?m)(?:^|`)((?:python3?|papermill|jupyter|urban-thresholds) [-\w][^`\n]*)", text
    )
    return [shlex.join(shlex.split(line, comments=True)) for line in lines]


def printed():
    texts = [
        page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *BOOK.rglob("*.md*")]
    ]
    cells = [cell for path in ROOT.glob("notebooks/*.ipynb") for cell in cells_of(path)]
    texts += [cell["source"] for cell in cells if cell["cell_type"] == "markdown"]
    commands = {command for text in texts for command in commands_in(text)}
    return sorted(commands - {START.strip()})


@pytest.mark.parametrize("command", printed())
def test_a_command_needs_no_activated_environment_and_is_understood(command):
    assert command.startswith(START)
    program, *arguments = shlex.split(command.removeprefix(START))
    if program == "-m":
        module, *arguments = arguments
        source = find_spec(module).loader.get_source(module)
        if module.startswith(("lib.", "benchmarks.")):  # most of these take an hour
            assert all(f'"{word}"' in source for word in arguments if word.startswith("--"))
        return
    assert program == "run_all.py"
    request = parser().parse_args(arguments)
    if not (DATA / "cases" / f"{request.case}.yml").exists():  # the reader's own
        request.case = "simulated"
    assert make_plan(request).studies
    label, *values = request.sweep or [""]
    assert len({typed_value(label, value) for value in values}) == len(values)


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    """Runs a command in the students' copy, under a path that Windows' code page cannot spell."""
    home = tmp_path_factory.mktemp("class") / "天津 São Paulo"
    home.mkdir()
    write_project(home / "copy.zip", solutions=False)
    shutil.unpack_archive(home / "copy.zip", home)
    environment = os.environ | {"PYTHONPATH": str(home / "copy"), "PYTHONIOENCODING": "cp1252"}

    def run(command, *more):
        words = [sys.executable, *shlex.split(command.removeprefix(START)), *more]
        result = subprocess.run(words, cwd=home / "copy", env=environment, capture_output=True)
        assert result.returncode == 0, result.stderr.decode("cp1252")
        return home / "copy" / "build"

    return run


COURSE = commands_in((BOOK / "course.md").read_text(encoding="utf-8"))
OFFLINE = [command for command in COURSE if "build/class" in command and "observed" not in command]


def test_the_students_notebooks_build_the_book_and_run_by_hand(student):
    build = student(next(command for command in COURSE if "run_all.py" in command))
    assert "Your answer" in (build / "simulated/book/notebooks/40_audit_why.html").read_text(
        "utf-8"
    )
    manual = commands_in((BOOK / "manual" / "running.md").read_text(encoding="utf-8"))
    student(next(command for command in manual if "papermill" in command))
    assert (build / "simulated" / "by-hand").is_dir()
    shutil.copytree(build / "simulated", build / "class")  # so that the course reruns less


@pytest.mark.parametrize("command", OFFLINE)
def test_a_command_of_the_course_runs(student, command):
    assert any(student(command, "--no-book").glob("class/**/*.csv"))
