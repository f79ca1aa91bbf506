"""Assemble the book's sources and compile them."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

import nbformat

from lib.inputs.case.load import Case
from lib.project import BOOK, python_command
from lib.run.book import chapters
from lib.run.book.glossary import link_terms
from lib.run.book.templates import render
from lib.store.output import emptied, files_under
from lib.store.stage import Stage


def _add_chapter(stage: Stage, source: Path) -> dict[str, Any]:
    """Write a notebook's page and its downloadable exhibits. Returns what other pages say of it."""
    notebook = chapters.read_notebook(stage.executed)
    nbformat.write(
        link_terms(chapters.as_chapter(notebook)), source / "notebooks" / stage.executed.name
    )
    record = stage.record()
    for name, path in stage.files().items():
        if not name.startswith("notebooks/"):
            (source / "extra" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, source / "extra" / name)
    about = {"title": chapters.title_of(notebook), "choices": chapters.choices_in(notebook)}
    place = {"page": f"notebooks/{stage.notebook}", "number": stage.notebook[:2]}
    return place | {"exhibits": {}} | about | record


def build_book(
    case: Case, stages: dict[str, list[Stage]], provenance: dict[str, Any], home: Path
) -> None:
    """Leave the finished pages in `home/site`. A warning from the compiler is an error."""
    source = emptied(home) / "source"
    (source / "notebooks").mkdir(parents=True)
    (source / "extra").mkdir()
    pages = {name: [_add_chapter(stage, source) for stage in stages[name]] for name in stages}
    page_of = {
        name: page for study in pages.values() for page in study for name in page["exhibits"]
    }
    for name, path in files_under(BOOK).items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, source / name)
    for template in list(source.rglob("*.jinja")):
        text = render(template, case=case, run=provenance, pages=pages, page_of=page_of)
        template.with_suffix("").write_text(text, encoding="utf-8")
        template.unlink()

    command = [*python_command("from jupyter_book.cli.main import main; main()"), "build"]
    options = ["--quiet", "--warningiserror", "--keep-going", "--nitpick"]
    result = subprocess.run([*command, *options, str(source)], capture_output=True, text=True)
    if result.returncode:
        raise ChildProcessError(
            f"Jupyter Book failed:\n{result.stderr.partition('Traceback')[0] or result.stderr}"
        )
    (source / "_build" / "html").rename(home / "site")
    shutil.rmtree(source)
