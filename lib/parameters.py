"""A notebook's parameters, read from its `parameters` cell.

Each line is a literal and a comment. The default gives the type. The comment may open with the
allowed range or choices, and may close with the value to use in a quick run:

    replicates = 1000  # [20, 100000] bootstrap replicates; quick: 100
    grid = "regular"  # {regular, native} the analysis cells
    panels: list[str] = []  # an empty list needs its type written out
"""

import ast
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from lib.errors import InputError, nearest_choice
from lib.project import STUDIES, notebooks_of

RUN_SETTINGS = ("case", "out", "quick")

_COMMENT = re.compile(
    r"\s*#\s*(?P<allowed>[\[({][^\])}]*[\])}])?(?P<help>.*?)(; quick: (?P<quick>.*))?"
)
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Parameter:
    """One line of a parameters cell. `kind` is the type of a value, or of a list's items."""

    name: str
    default: Any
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
            excluded = {low} if self.allowed[0] == "(" else set()
            excluded |= {high} if self.allowed[-1] == ")" else set()
            if not low <= value <= high or value in excluded:
                raise InputError(f"{label} must lie in {self.allowed}, not {value!r}.")
        return value


def cells_of(notebook: Path) -> list[dict[str, Any]]:
    """A notebook's cells, each with its source as one string."""
    cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    return [cell | {"source": "".join(cell["source"])} for cell in cells]


def parameters_of(notebook: Path) -> dict[str, Parameter]:
    """A notebook's method parameters, by name."""
    tagged = [
        cell for cell in cells_of(notebook) if "parameters" in cell["metadata"].get("tags", [])
    ]
    if len(tagged) != 1:
        raise InputError(f"{notebook.name} must have exactly one cell tagged 'parameters'.")
    try:
        source = tagged[0]["source"]
        found = [_parameter(line, source.splitlines()) for line in ast.parse(source).body]
    except (SyntaxError, ValueError, KeyError):
        raise InputError(f"{notebook.name}: each parameter must be `name = literal`.") from None
    return {parameter.name: parameter for parameter in found if parameter.name not in RUN_SETTINGS}


def _parameter(line: ast.stmt, source: list[str]) -> Parameter:
    if not isinstance(line, ast.Assign | ast.AnnAssign) or line.value is None:
        raise ValueError
    default = ast.literal_eval(line.value)
    if isinstance(line, ast.AnnAssign):
        name = ast.unparse(line.target)
        item = ast.unparse(line.annotation).removeprefix("list[").rstrip("]")
        kind: type = {kind.__name__: kind for kind in _KINDS}[item]
    else:
        name = ast.unparse(line.targets[0])
        kind = type(default[0] if isinstance(default, list) and default else default)
    if kind not in _KINDS:
        raise ValueError
    rest = source[(line.end_lineno or line.lineno) - 1].encode()[line.end_col_offset :].decode()
    comment = match.groupdict("") if (match := _COMMENT.fullmatch(rest)) else {}
    quick = ast.literal_eval(comment["quick"]) if comment.get("quick") else default
    return Parameter(
        name, default, quick, kind, comment.get("allowed", ""), comment.get("help", "").strip()
    )


def all_parameters() -> dict[str, Parameter]:
    """Every method parameter, as STUDY.PARAMETER."""
    return {
        f"{study}.{name}": parameter
        for study in STUDIES
        for notebook in notebooks_of(study)
        for name, parameter in parameters_of(notebook).items()
    }


def parameter_called(label: str, known: Mapping[str, Parameter]) -> Parameter:
    """Look a parameter up, or offer the nearest name."""
    if label not in known:
        raise InputError(f"There is no parameter '{label}'. {nearest_choice(label, known)}")
    return known[label]


def checked_overrides(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Values by STUDY.PARAMETER, each checked against its parameter."""
    known = all_parameters()
    return {
        label: parameter_called(label, known).checked(value, label)
        for label, value in overrides.items()
    }


def changed_values(
    notebook: Path, study: str, overrides: Mapping[str, Any], quick: bool
) -> dict[str, Any]:
    """The values that replace a notebook's defaults: overrides first, then quick values."""
    parameters = parameters_of(notebook)
    values = {
        name: overrides.get(f"{study}.{name}", parameter.quick if quick else parameter.default)
        for name, parameter in parameters.items()
    }
    return {name: value for name, value in values.items() if value != parameters[name].default}


def defaults_of(study: str) -> SimpleNamespace:
    """The default of each of a study's parameters, as its notebooks' parameters cells give it."""
    cells = [parameters_of(notebook) for notebook in notebooks_of(study)]
    return SimpleNamespace(**{name: one.default for cell in cells for name, one in cell.items()})
