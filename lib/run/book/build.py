"""Assemble the book's sources and compile them."""

import csv
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import jinja2
import nbformat

from lib.inputs.case.load import Case
from lib.parameters import all_parameters
from lib.project import BOOK, DATA, STUDIES
from lib.run.book import chapters, reference
from lib.store.output import emptied, files_under
from lib.store.stage import Stage


def as_text(value: object) -> str:
    """A value for a Markdown page, where it can only be text. Entities are never read as markup."""
    return re.sub(r"[^\w .,]|_", lambda found: f"&#{ord(found[0])};", " ".join(str(value).split()))


def as_prose(docstring: str) -> str:
    """Our own words for a table cell, with `code` left as code."""
    parts = docstring.split("`")
    return "`".join(
        part.replace("|", r"\|") if n % 2 else as_text(part) for n, part in enumerate(parts)
    )


def _rows(name: str) -> list[dict[str, str]]:
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _add_chapter(stage: Stage, source: Path) -> dict[str, Any]:
    """Write a notebook's page and its downloadable exhibits. Returns what other pages say of it."""
    notebook = chapters.read_notebook(stage.executed)
    nbformat.write(chapters.as_chapter(notebook), source / "notebooks" / stage.executed.name)
    record = stage.record()
    for name, path in stage.files().items():
        if path.stem in record.get("exhibits", {}) and not name.startswith("gis/"):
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
    context = {
        "case": case,
        "run": provenance,
        "titles": STUDIES,
        "pages": pages,
        "page_of": {name: p for study in pages.values() for p in study for name in p["exhibits"]},
        "parameters": all_parameters(),
        "rows": _rows,
        "reference": reference,
    }
    templates = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"text": as_text, "prose": as_prose}
    for name, path in files_under(BOOK).items():
        target = source / name.removesuffix(".jinja")
        target.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".jinja"):
            page = templates.from_string(path.read_text(encoding="utf-8")).render(context)
            target.write_text(page, encoding="utf-8")
        else:
            shutil.copyfile(path, target)

    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    options = ["--quiet", "--warningiserror", "--keep-going", "--nitpick"]
    result = subprocess.run([*command, *options, str(source)], capture_output=True, text=True)
    if result.returncode:
        raise ChildProcessError(
            f"Jupyter Book failed:\n{result.stderr.partition('Traceback')[0] or result.stderr}"
        )
    (source / "_build" / "html").rename(home / "site")
    shutil.rmtree(source)
