"""Where the project's notebooks, prose and reference data are, in a checkout or a wheel."""

import os
import sys
import tomllib
from importlib import metadata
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
DATA = ROOT / "data"

# In the order of the book.
STUDIES = {
    "heat": "Urban heat",
    "phenology": "Spring green-up",
    "risk": "Climate risk",
    "effects": "Effects across cities",
    "audit": "Audit",
}
PAPER_STUDIES = ["heat", "phenology", "risk"]  # those that replicate a paper, and are audited
_FIRST_DIGIT = {"heat": "1", "phenology": "2", "risk": "3", "audit": "4", "effects": "5"}


def python_command(code: str) -> list[str]:
    """Run code in this Python and with this `lib`, though the user may have a `lib` as well."""
    return [
        sys.executable,
        "-P",
        "-c",
        f"import sys; sys.path.insert(0, {str(LIB.parent)!r}); {code}",
    ]


def package_version() -> str:
    """The version of this checkout, or else of the installed package."""
    if (project := ROOT / "pyproject.toml").is_file():
        return tomllib.loads(project.read_text(encoding="utf-8"))["project"]["version"]
    return metadata.version("urban-thresholds")


def notebook_folder() -> Path:
    """The notebooks in use: the project's own, unless the user points at edited copies."""
    return Path(os.environ.get(NOTEBOOKS_VARIABLE) or ROOT / "notebooks")


def notebooks_of(study: str) -> list[Path]:
    """A study's notebooks in running order."""
    return sorted(notebook_folder().glob(f"{_FIRST_DIGIT[study]}[0-9]_*.ipynb"))


def study_of(notebook: str) -> str:
    """The study that a notebook's number puts it in."""
    return {digit: study for study, digit in _FIRST_DIGIT.items()}[notebook[0]]
