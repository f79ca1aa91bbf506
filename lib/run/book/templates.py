"""Fill the book's `.jinja` pages."""

import re
from pathlib import Path
from typing import Any

import jinja2
import yaml

from lib.parameters import all_parameters, cells_of
from lib.project import (
    PAPER_STUDIES,
    ROOT,
    STUDIES,
    notebook_folder,
    notebooks_of,
    package_version,
    repository,
    stored_rows,
)
from lib.prose import verdict
from lib.run.book.reference import case_keys


def as_text(value: object) -> str:
    """A value for a Markdown page, where it can only be text. Entities are never read as markup."""
    return re.sub(r"[^\w .,]|_", lambda match: f"&#{ord(match[0])};", " ".join(str(value).split()))


def as_prose(words: str) -> str:
    """Our own words for a table cell, readable as they stand, with `code` left as code."""
    parts = words.split("`")
    parts[::2] = [re.sub(r"[\\*_<>\[\]$&~]", r"\\\g<0>", part) for part in parts[::2]]
    return "`".join(parts).replace("|", r"\|")


def title_of(notebook: str) -> str:
    """The top heading of the notebook of that name."""
    sources = (cell["source"] for cell in cells_of(notebook_folder() / f"{notebook}.ipynb"))
    return next(source for source in sources if source.startswith("# ")).split("\n")[0][2:]


def render(template: Path, **context: Any) -> str:
    """A page. Besides `context`, it can use what is the same in every run."""
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"text": as_text, "prose": as_prose}
    page = environment.from_string(template.read_text(encoding="utf-8"))
    return page.render(
        titles=STUDIES,
        papers=PAPER_STUDIES,
        parameters=all_parameters,
        rows=stored_rows,
        verdict=verdict,
        case_keys=case_keys,
        notebooks={path.stem[:2]: path.stem for study in STUDIES for path in notebooks_of(study)},
        title_of=title_of,
        version=package_version(),
        citation=yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8")),
        repository=repository() if context["run"] else "",
        **context,
    )
