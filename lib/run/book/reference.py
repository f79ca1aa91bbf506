"""Reference pages' content, taken from the code so that it cannot drift."""

import ast
import types
import typing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from lib.inputs.case.load import Case
from lib.inputs.case.source_settings import SETTINGS
from lib.project import LIB

_PLAIN = {
    str: "text",
    int: "whole number",
    float: "number",
    bool: "true or false",
    Path: "file",
    Any: "value",
}


@dataclass(frozen=True)
class Entry:
    """One row of a reference table."""

    name: str
    kind: str
    help: str
    default: str = ""


def _type_in_words(annotation: Any, found: list[type[BaseModel]]) -> str:
    origin, inner = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        return " or ".join(f"“{choice}”" for choice in inner)
    if origin is typing.Annotated:
        return _type_in_words(inner[0], found)
    words = [_type_in_words(part, found) for part in inner if part not in (type(None), ...)]
    if origin in (typing.Union, types.UnionType):
        return " or ".join(dict.fromkeys(words))
    if origin is dict:
        return f"names, each with: {words[1]}"
    if origin:
        return f"list of: {words[0]}"
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        found += [annotation] * (annotation not in found)
    return _PLAIN.get(annotation, annotation.__name__)


def case_keys() -> list[tuple[str, str, list[Entry]]]:
    """Each kind of block in a case file: its name, its purpose and its keys."""
    models: list[type[BaseModel]] = [Case]
    blocks = []
    for model in models:  # grows as blocks inside blocks are met
        keys = [
            Entry(
                name,
                _type_in_words(field.annotation, models),
                " ".join((field.description or "").split()),
                "required" if field.is_required() else str(field.default or ""),
            )
            for name, field in model.model_fields.items()
        ]
        blocks.append((model.__name__, " ".join((model.__doc__ or "").split()), keys))
        if model is models[-1]:  # a source can stand in for a layer, so no key leads to it
            models += [one for one in dict.fromkeys(SETTINGS.values()) if one not in models]
    return blocks


def api() -> list[tuple[str, str, list[Entry]]]:
    """Each module that notebooks may call: its name, its purpose and its public names."""
    modules = []
    for path in sorted(LIB.rglob("*.py")):
        parts = path.relative_to(LIB).with_suffix("").parts
        if parts[0] in ("bundled", "case", "fetch", "report", "run", "sources", "store"):
            continue
        tree = ast.parse(path.read_text(encoding="utf-8"))
        entries = _public(tree.body)
        if entries:
            name = ".".join(["lib", *parts]).removesuffix(".__init__")
            modules.append((name, (ast.get_docstring(tree) or "").split("\n")[0], entries))
    return modules


def _public(body: list[ast.stmt], owner: str = "") -> list[Entry]:
    entries = []
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
            about = " ".join((ast.get_docstring(node) or "").split())
            if isinstance(node, ast.ClassDef):
                entries += [Entry(node.name, "", about), *_public(node.body, f"{node.name}.")]
            else:
                arguments = ast.unparse(node.args).removeprefix("self").lstrip(", ")
                entries.append(Entry(owner + node.name, f"({arguments})", about))
    return entries
