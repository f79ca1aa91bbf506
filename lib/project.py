"""Where the project's notebooks, prose and reference data are, in a checkout or a wheel."""

import csv
import os
import sys
import tomllib
from pathlib import Path

NOTEBOOKS_VARIABLE = "URBAN_THRESHOLDS_NOTEBOOKS"
# Set in kernels that the runner starts, to the studies whose results are current.
RUNNER_VARIABLE = "URBAN_THRESHOLDS_RUNNER"
PLAIN_VARIABLE = "URBAN_THRESHOLDS_PLAIN_FIGURES"
MIRROR_VARIABLE = "URBAN_THRESHOLDS_MIRROR"
JOBS_VARIABLE = "URBAN_THRESHOLDS_JOBS"
SCHEDULER_VARIABLE = "URBAN_THRESHOLDS_SCHEDULER"

LIB = Path(__file__).parent
ROOT = LIB / "bundled" if (LIB / "bundled").is_dir() else LIB.parent
BOOK = ROOT / "book"
BRIEF = BOOK / "brief"  # the template, style and scripts of brief.html
DATA = ROOT / "data"

# In the order of the book: each study's title, and the first digit of its notebooks.
_STUDIES = {
    "heat": ("Urban heat", "1"),
    "phenology": ("Spring green-up", "2"),
    "risk": ("Climate risk", "3"),
    "effects": ("Effects across cities", "5"),
    "change": ("Change over time", "6"),
    "audit": ("Audit", "4"),
}
STUDIES = {study: title for study, (title, _) in _STUDIES.items()}
PAPER_STUDIES = ["heat", "phenology", "risk"]  # those that replicate a paper, and are audited
PLANNING = "16_heat_planning"  # no notebook builds on it, so an edited scenario reruns it alone
SCORECARD = "44"  # from this notebook on, the audit reads those studies' results


def python_command(code: str) -> list[str]:
    """Run code in this Python and with this `lib`, though the user may have a `lib` as well."""
    return [
        sys.executable,
        "-P",
        "-c",
        f"import sys; sys.path.insert(0, {str(LIB.parent)!r}); {code}",
    ]


def package_version() -> str:
    """The version of this checkout or package."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    return settings["project"]["version"]


def stored_rows(name: str) -> list[dict[str, str]]:
    """The rows of a table in the `data` folder, as text, for a page to quote."""
    return list(csv.DictReader((DATA / name).read_text(encoding="utf-8").splitlines(True)))


def repository() -> str:
    """The address of the project's code, where whoever builds the book has given it."""
    return os.environ.get("URBAN_THRESHOLDS_REPOSITORY", "").rstrip("/")


def notebook_folder() -> Path:
    """The notebooks in use: the project's own, unless the user points at edited copies."""
    return Path(os.environ.get(NOTEBOOKS_VARIABLE) or ROOT / "notebooks")


def notebooks_of(study: str) -> list[Path]:
    """A study's notebooks in running order."""
    return sorted(notebook_folder().glob(f"{_STUDIES[study][1]}[0-9]_*.ipynb"))


def foundations_of(study: str) -> list[Path]:
    """Those of a study's notebooks that the later ones build on."""
    return [path for path in notebooks_of(study) if path.stem != PLANNING]


def study_of(notebook: str) -> str:
    """The study that a notebook's number puts it in."""
    return {digit: study for study, (_, digit) in _STUDIES.items()}[notebook[0]]
