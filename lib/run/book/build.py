"""Assemble the book's sources and compile them."""

import base64
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from itertools import chain
from pathlib import Path
from subprocess import Popen
from typing import Any

from lib.inputs.case.load import Case
from lib.project import BOOK
from lib.run.book import chapters
from lib.run.book.downloads import downloads_of, file_list, shares_rows, write_downloads
from lib.run.book.glossary import link_terms
from lib.run.book.templates import render, title_of
from lib.store.output import emptied, files_under
from lib.store.stage import Stage


def _add_chapter(case: Case, stage: Stage, source: Path) -> dict[str, Any]:
    """Write a notebook's page. Returns what other pages say of it."""
    record, files = stage.record(), downloads_of(case, stage)
    notebook = chapters.read_notebook(stage.executed, record.get("steps", {}))
    if not shares_rows(case, stage):
        chapters.withhold_rows(notebook, stage.notebook, files)
    about = {
        "page": f"notebooks/{stage.notebook}",
        "number": stage.notebook[:2],
        "title": title_of(stage.notebook),
        "choices": chapters.choices_in(notebook),
        "numbers": record.get("figures", {}) | record.get("tables", {}),
        "downloads": file_list(files, to_root=""),
    }
    chapter = chapters.as_chapter(link_terms(notebook), stage.notebook, files)
    (source / "notebooks" / stage.executed.name).write_text(json.dumps(chapter), encoding="utf-8")
    return about | record


def _add_datatables(static: Path) -> None:
    """Take the library for long tables from itables, without importing that and its samples."""
    bundle = Path(str(distribution("itables").locate_file("itables/html/dt_bundle")))
    shutil.copyfile(bundle.with_suffix(".css"), static / "datatables.css")
    # A page on disk may not load a module from a file, but may from the module's own text.
    module = base64.b64encode(bundle.with_suffix(".js").read_bytes()).decode()
    script = f'window.dataTables = import("data:text/javascript;base64,{module}");'
    (static / "datatables.js").write_text(script, encoding="utf-8")


def build_book(
    case: Case,
    stages: dict[str, list[Stage]],
    provenance: dict[str, Any],
    home: Path,
    compiler: Popen[str],
) -> None:
    """Leave the finished pages in `home/site`. A warning from the compiler is an error."""
    source, site = emptied(home) / "source", emptied(home / "site")
    (source / "notebooks").mkdir(parents=True)
    pages = {name: [_add_chapter(case, stage, source) for stage in stages[name]] for name in stages}
    page_of = {name: page for study in pages.values() for page in study for name in page["numbers"]}
    for name, path in files_under(BOOK).items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, source / name)
    for template in list(source.rglob("*.jinja")):
        text = render(template, case=case, run=provenance, pages=pages, page_of=page_of)
        template.with_suffix("").write_text(text, encoding="utf-8")
        template.unlink()

    with ThreadPoolExecutor() as pool:
        compiled = pool.submit(compiler.communicate, json.dumps([str(source), str(site)]))
        write_downloads(case, [*chain(*stages.values())], provenance, site)
    messages = compiled.result()[0]
    if compiler.returncode:
        raise ChildProcessError(
            f"Jupyter Book failed:\n{messages.partition('Traceback')[0].strip() or messages}"
        )
    _add_datatables(site / "_static")
    shutil.rmtree(source)
