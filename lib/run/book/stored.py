"""Generated files that are kept in the repository: `python -m lib.run.book.stored` remakes them.

The pages are there for those who read the manual before any book is built.
"""

import json
from pathlib import Path

from lib.parameters import DEFAULTS, parameters_of
from lib.project import BOOK, STUDIES, notebooks_of
from lib.run.book.templates import render

COMMAND = "python bootstrap.py -m lib.run.book.stored"
PAGES = [
    BOOK / f"{name}.md"
    for name in ("manual/parameters", "manual/case-keys", "observed", "course", "bibliography")
]


def defaults_text() -> str:
    """The values in the notebooks' parameters cells, as JSON."""
    defaults = {
        path.stem: {name: line.written for name, line in parameters_of(path).items()}
        for study in STUDIES
        for path in notebooks_of(study)
    }
    return json.dumps(defaults, indent=1, ensure_ascii=False) + "\n"


def page_text(page: Path) -> str:
    """A page as it reads outside any run."""
    template = page.with_name(f"{page.name}.jinja")
    text = render(template, run=None).strip()
    return f"<!-- Made from {template.name} by `{COMMAND}`. Do not edit. -->\n\n{text}\n"


if __name__ == "__main__":
    DEFAULTS.write_text(defaults_text(), encoding="utf-8")  # first, as the pages show the defaults
    for page in PAGES:
        page.write_text(page_text(page), encoding="utf-8")
