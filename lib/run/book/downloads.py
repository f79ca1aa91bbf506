"""What a reader can take home: results named with their kind of data, and the notebooks.

A book may be published, so of real data it takes only pictures and summaries, unless the case says
`share_data`. Any other file stays in the output folder, whatever the notebook that saved it does.
"""

import base64
import json
import re
import shutil
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
from pyarrow.parquet import read_metadata

from lib.inputs.case.load import Case
from lib.project import LIB, ROOT, STUDIES, notebook_folder, notebooks_of
from lib.store.exports import write_csv
from lib.store.stage import Stage

_TABLES_README = """\
The tables of one run of Urban Thresholds. The manual explains their columns, and run.json has the
parameters, the inputs and their credits. Each table holds this kind of data:

"""
# Listed closely, because a checkout may hold its user's own data too.
_PROJECT = """
CITATION.cff LICENSE README.md bootstrap.py environment.yml pyproject.toml requirements.lock
run_all.py book/**/*.md book/**/*.jinja book/_*.yml book/_*/* book/observed/*
book/brief/* data/defaults.json data/audit/* data/published/* data/reference/*
data/cases/simulated.yml data/cases/observed.yml data/cases/papers.yml
""".split()  # noqa: SIM905
_SPREADSHEET_ROWS = 2**20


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

    @property
    def csv(self) -> str:
        """The place of its copy for a spreadsheet, if it is a table that needs and fits one."""
        twin = self.path.parents[1] / "tables" / f"{self.path.stem}.csv"
        if self.path.suffix not in (".gpkg", ".parquet") or twin.exists():
            return ""
        if (
            self.path.suffix == ".parquet"
            and read_metadata(self.path).num_rows >= _SPREADSHEET_ROWS
        ):
            return ""
        return f"tables/{Path(self.address).stem}.csv"

    def link(self, to_root: str) -> str:
        """A link from a page. `to_root` leads from there to the book's top folder."""
        if not self.shared:
            return f"<code>{escape(self.name)}</code> (in the output folder only)"
        name = escape(Path(self.address).name)
        link = f'<a href="{to_root}{escape(self.address)}" download>{name}</a>'
        copy = f' (<a class="copy" href="{to_root}{escape(self.csv)}" download>CSV</a>)'
        return link + copy if self.csv else link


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


def notebook_link(name: str) -> str:
    """The link holds the notebook, since a browser would only display a file from disk."""
    content = base64.b64encode(fresh_notebook(notebook_folder() / f"{name}.ipynb").encode())
    address = f"data:application/x-ipynb+json;base64,{content.decode()}"
    return f'<a href="{address}" download="{name}.ipynb">this notebook</a>'


def _as_table(path: Path) -> pd.DataFrame:
    """A Parquet file, or a GIS layer with a point in place of each shape."""
    if path.suffix == ".parquet":
        return pd.read_parquet(path)
    import geopandas as gpd

    layer = gpd.read_file(path)
    points = layer.representative_point().to_crs(4326)
    return pd.DataFrame(layer.drop(columns="geometry")).assign(
        longitude=points.x, latitude=points.y
    )


def write_project(target: Path, solutions: bool) -> None:
    """An archive that runs like a checkout, and that pip can install."""
    code = [path for kind in ("py", "pyi", "mplstyle") for path in LIB.rglob(f"*.{kind}")]
    code.append(LIB.with_name("urban_thresholds.py"))
    files = {path: LIB.parent for path in code if not path.is_relative_to(LIB / "bundled")}
    files |= {path: ROOT for pattern in _PROJECT for path in ROOT.glob(pattern) if path.is_file()}
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for path, home in sorted(files.items()):
            archive.write(path, target.stem / path.relative_to(home))
        for path in (path for study in STUDIES for path in notebooks_of(study)):
            archive.writestr(
                f"{target.stem}/notebooks/{path.name}", fresh_notebook(path, solutions)
            )


def write_downloads(case: Case, stages: list[Stage], run: dict[str, Any], site: Path) -> None:
    """Put the results and the project into the book's folder."""
    files = [file for stage in stages for file in downloads_of(case, stage) if file.shared]
    if not all(shares_rows(case, stage) for stage in stages):
        run = run | {"results": {}}  # a notebook may record anything there
    (site / "tables").mkdir()
    for file in files:
        (site / file.address).parent.mkdir(exist_ok=True)
        shutil.copyfile(file.path, site / file.address)
        if file.csv:
            write_csv(_as_table(file.path), site / file.csv)

    tables = {file.csv or file.address: file.label for file in files}
    tables = {name: label for name, label in tables.items() if name.startswith("tables/")}
    with ZipFile(site / "tables.zip", "w", ZIP_DEFLATED, compresslevel=1) as archive:
        kinds = "".join(f"{Path(name).name}: {label}\n" for name, label in tables.items())
        archive.writestr("README.txt", _TABLES_README + kinds)
        archive.writestr("run.json", json.dumps(run, indent=1, ensure_ascii=False))
        for name in tables:
            archive.write(site / name, name)
    write_project(site / "urban-thresholds.zip", solutions=True)
    write_project(site / "urban-thresholds-students.zip", solutions=False)
