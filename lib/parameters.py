"""A notebook's parameters, read from its `parameters` cell.

Each line is a literal and a comment. The default gives the type. The comment may open with the
allowed range or choices, and may close with the value to use in a quick run:

    replicates = 1000  # [20, 100000] bootstrap replicates; quick: 100
    grid = "regular"  # {regular, native} the analysis cells
    panels: list[str] = []  # an empty list needs its type written out

A reader may type another value into the cell and save the notebook. What tells it from a default
is `data/defaults.json`, a copy of the cells as released. `python -m lib.run.book.stored`
remakes it.
"""

import ast
import json
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from lib.errors import InputError, nearest_choice
from lib.project import DATA, STUDIES, notebooks_of, study_of

RUN_SETTINGS = ("case", "out", "quick")
DEFAULTS = DATA / "defaults.json"
# Names that case files of earlier releases may hold.
RENAMED = {
    "phenology.threshold_fdr": "phenology.false_discovery_rate",
    "effects.fdr": "effects.false_discovery_rate",
}

_COMMENT = re.compile(
    r"\s*#\s*(?P<allowed>[\[({][^\])}]*[\])}])?(?P<help>.*?)(; quick: (?P<quick>.*))?"
)
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Parameter:
    """One line of a parameters cell. `kind` is the type of a value, or of a list's items."""

    name: str
    default: Any
    written: Any  # what the cell says: the default, unless a reader has saved another value
    quick: Any
    kind: type
    allowed: str
    help: str

    def checked(self, value: Any, label: str) -> Any:
        """The value in the parameter's type, or a message about what is allowed."""
        if not isinstance(self.default, list):
            return self._checked_item(value, label)
        items = value if isinstance(value, list | tuple) else [value]
        if self.default and not items:
            raise InputError(f"{label} needs at least one value, such as {self.default}.")
        return [self._checked_item(item, label) for item in items]

    def _checked_item(self, value: Any, label: str) -> Any:
        number = type(value) in (int, float) and math.isfinite(value)
        if number and (self.kind in (float, str) or (self.kind is int and value == int(value))):
            value = self.kind(value)
        elif self.kind is bool and str(value).lower() in ("true", "false"):
            value = str(value).lower() == "true"  # papermill hands over "false" as text
        elif not (self.kind is str and isinstance(value, str)):
            raise InputError(
                f"{label} must be {_KINDS[self.kind]}, not {value!r}. Default: {self.default}."
            )
        limits = [part.strip() for part in self.allowed[1:-1].split(",")]
        if self.allowed.startswith("{"):
            if str(value) not in limits:
                hint = nearest_choice(value, limits)
                raise InputError(f"{label} must be one of {self.allowed}, not {value!r}. {hint}")
        elif self.allowed:
            low, high = map(float, limits)
            above = value > low if self.allowed.startswith("(") else value >= low
            below = value < high if self.allowed.endswith(")") else value <= high
            if not (above and below):
                raise InputError(f"{label} must lie in {self.allowed}, not {value!r}.")
        return value


def cells_of(notebook: Path) -> list[dict[str, Any]]:
    """A notebook's cells, each with its source as one string."""
    cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    return [cell | {"source": "".join(cell["source"])} for cell in cells]


def released_defaults(notebook: str) -> dict[str, Any]:
    """A notebook's defaults as released, whatever a reader has typed into its cell since."""
    return json.loads(DEFAULTS.read_text(encoding="utf-8")).get(notebook, {})


def parameters_of(notebook: Path) -> dict[str, Parameter]:
    """A notebook's method parameters. One that was not released has the cell's value as default."""
    tagged = [
        cell for cell in cells_of(notebook) if "parameters" in cell["metadata"].get("tags", [])
    ]
    if len(tagged) != 1:
        raise InputError(f"{notebook.name} must have exactly one cell tagged 'parameters'.")
    source, defaults = tagged[0]["source"], released_defaults(notebook.stem)
    try:
        lines = [_parameter(line, source.splitlines(), defaults) for line in ast.parse(source).body]
    except (SyntaxError, ValueError, KeyError):
        raise InputError(f"{notebook.name}: each parameter must be `name = literal`.") from None
    return {parameter.name: parameter for parameter in lines if parameter.name not in RUN_SETTINGS}


def _parameter(line: ast.stmt, source: list[str], defaults: Mapping[str, Any]) -> Parameter:
    if not isinstance(line, ast.Assign | ast.AnnAssign) or line.value is None:
        raise ValueError
    name = ast.unparse(line.target if isinstance(line, ast.AnnAssign) else line.targets[0])
    written = ast.literal_eval(line.value)
    default = defaults.get(name, written)
    if isinstance(line, ast.AnnAssign):
        item = ast.unparse(line.annotation).removeprefix("list[").rstrip("]")
        kind: type = {kind.__name__: kind for kind in _KINDS}[item]
    else:
        example = written if default == [] else default
        kind = type(example[0] if isinstance(example, list) and example else example)
    if kind not in _KINDS:
        raise ValueError
    rest = source[(line.end_lineno or line.lineno) - 1].encode()[line.end_col_offset :].decode()
    match = _COMMENT.fullmatch(rest)
    comment = match.groupdict("") if match else {}
    quick = ast.literal_eval(comment["quick"]) if comment.get("quick") else default
    allowed, meaning = comment.get("allowed", ""), comment.get("help", "").strip()
    return Parameter(name, default, written, quick, kind, allowed, meaning)


def all_parameters() -> dict[str, Parameter]:
    """Every method parameter, as STUDY.PARAMETER."""
    return {
        f"{study}.{name}": parameter
        for study in STUDIES
        for notebook in notebooks_of(study)
        for name, parameter in parameters_of(notebook).items()
    }


def known_name(label: str, known: Collection[str]) -> str:
    """A parameter's present name, or a message with the nearest one."""
    name = label if label in known else RENAMED.get(label, label)
    if name not in known:
        raise InputError(f"There is no parameter '{label}'. {nearest_choice(label, known)}")
    return name


def checked_overrides(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Values by STUDY.PARAMETER, each checked against its parameter."""
    known = all_parameters()
    values = {known_name(label, known): value for label, value in overrides.items()}
    return {label: known[label].checked(value, label) for label, value in values.items()}


def values_for(notebook: Path, overrides: Mapping[str, Any], quick: bool) -> dict[str, Any]:
    """What a run gives each parameter: an override, or else the quick value or the default."""
    study = study_of(notebook.stem)
    return {
        name: overrides.get(f"{study}.{name}", parameter.quick if quick else parameter.default)
        for name, parameter in parameters_of(notebook).items()
    }


def saved_values() -> dict[str, Any]:
    """The values that a reader has typed into the notebooks and saved, by STUDY.PARAMETER."""
    return {
        label: parameter.checked(parameter.written, label)
        for label, parameter in all_parameters().items()
        if parameter.written != parameter.default
    }


def defaults_of(study: str) -> SimpleNamespace:
    """The default of each of a study's parameters, as its notebooks' parameters cells give it."""
    cells = map(parameters_of, notebooks_of(study))
    return SimpleNamespace(**{name: it.written for cell in cells for name, it in cell.items()})
