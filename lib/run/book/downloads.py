"""What a reader can take home: results named with their kind of data, and the notebooks.

A book may be published, so of real data it takes only pictures and summaries, unless the case says
`share_data`. Any other file stays in the output folder, whatever the notebook that saved it does.
"""

import json
import re
import shutil
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from lib.inputs.case.load import Case
from lib.project import STUDIES, notebooks_of
from lib.store.stage import Stage

_TABLES_README = """\
The tables of one run of Urban Thresholds. The manual explains their columns, and run.json has the
parameters, the inputs and their credits. Each table holds this kind of data:

"""
_NOTEBOOKS_README = """\
Install Urban Thresholds as its README says. Then, in this folder, open the notebooks with

    jupyter lab notebooks

and run a study's notebooks in order, or run them all and build the book with

    urban-thresholds --notebooks notebooks --quick
"""


@dataclass(frozen=True)
class Download:
    """A file that a notebook saved. `name` is its name in the output folder."""

    name: str
    path: Path
    label: str  # its kind of data, in words
    number: str  # such as "Table 14.2", if its page shows it
    shared: bool  # whether the book holds it

    @property
    def is_figure(self) -> bool:
        """A figure names its kind of data along its foot. Other files do so in their names."""
        return self.name.startswith("figures/")

    @property
    def address(self) -> str:
        """Its place in the book, such as `tables/heat-scores.simulated.csv`."""
        if self.is_figure:
            return self.name
        kind = re.split(r" data|[:(]", self.label)[0].strip().lower().replace(" ", "-")
        return f"{self.name.removesuffix(self.path.suffix)}.{kind}{self.path.suffix}"

    def link(self, to_root: str) -> str:
        """A link from a page. `to_root` leads from there to the book's top folder."""
        if not self.shared:
            return f"<code>{escape(self.name)}</code> (in the output folder only)"
        name = escape(Path(self.address).name)
        return f'<a href="{to_root}{escape(self.address)}" download>{name}</a>'


def shares_rows(case: Case, stage: Stage) -> bool:
    """Whether a notebook's single rows may go into the book."""
    return case.share_data or stage.record()["label"].startswith("Simulated")


def downloads_of(case: Case, stage: Stage) -> list[Download]:
    """Every result of a notebook. The executed notebook is none: it has this machine's paths."""
    record, everything = stage.record(), shares_rows(case, stage)
    return [
        Download(
            name,
            path,
            record.get("labels", {}).get(path.stem, record["label"]),
            record.get("tables", {}).get(path.stem, ""),
            everything
            or path.suffix == ".png"
            or record.get("summaries", {}).get(path.name, False),
        )
        for name, path in stage.files().items()
        if path != stage.executed
    ]


def file_list(files: list[Download], to_root: str) -> str:
    """Tables and GIS files as an HTML list, with their sizes."""
    items = []
    for file in sorted(files, key=lambda file: not file.name.startswith("tables/")):
        if not file.is_figure:
            size = file.path.stat().st_size
            in_words = f"{size / 1e6:.1f} MB" if size > 1e6 else f"{max(1, size // 1000)} kB"
            about = f"{file.number}, {in_words}" if file.number else in_words
            items.append(f"<li>{file.link(to_root)} <small>{about}</small></li>")
    return f'<ul class="files">{" ".join(items)}</ul>' if items else ""


def fresh_notebook(path: Path, solutions: bool = True) -> str:
    """A notebook ready to run elsewhere, without the outputs and paths of an edited copy."""
    notebook = json.loads(path.read_text(encoding="utf-8"))
    cells = []
    for cell in notebook["cells"]:
        tags, source = cell["metadata"].get("tags", []), "".join(cell["source"])
        if "injected-parameters" in tags:
            continue
        if "parameters" in tags:
            source = re.sub(r"(?m)^case = .*[/\\].*", 'case = "simulated"', source)
            source = re.sub(r"(?m)^out = .*", 'out = ""', source)
        if "solution" in tags and not solutions:
            tags, source = [], "# Your answer"
        if cell["cell_type"] == "code":
            cell |= {"outputs": [], "execution_count": None}
        cells.append(cell | {"source": source, "metadata": {"tags": tags}})
    notebook["metadata"].pop("papermill", None)
    return json.dumps(notebook | {"cells": cells}, indent=1, ensure_ascii=False)


def write_downloads(case: Case, stages: list[Stage], run: dict[str, Any], site: Path) -> None:
    """Put the results, the notebooks and the archives of both into the book's folder."""
    files = [file for stage in stages for file in downloads_of(case, stage) if file.shared]
    if not all(shares_rows(case, stage) for stage in stages):
        run = run | {"results": {}}  # a notebook may record anything there
    for file in files:
        (site / file.address).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file.path, site / file.address)

    tables = [file for file in files if file.name.startswith("tables/")]
    with ZipFile(site / "tables.zip", "w", ZIP_DEFLATED, compresslevel=1) as archive:
        kinds = "".join(f"{Path(table.address).name}: {table.label}\n" for table in tables)
        archive.writestr("README.txt", _TABLES_README + kinds)
        archive.writestr("run.json", json.dumps(run, indent=1, ensure_ascii=False))
        for table in tables:
            archive.write(table.path, table.address)

    notebooks = [path for study in STUDIES for path in notebooks_of(study)]
    (site / "notebooks").mkdir(exist_ok=True)
    for path in notebooks:
        (site / "notebooks" / path.name).write_text(fresh_notebook(path), encoding="utf-8")
    for name, solutions in (("notebooks", True), ("student-notebooks", False)):
        with ZipFile(site / f"{name}.zip", "w", ZIP_DEFLATED) as archive:
            archive.writestr("README.txt", _NOTEBOOKS_README)
            for path in notebooks:
                archive.writestr(f"notebooks/{path.name}", fresh_notebook(path, solutions))
