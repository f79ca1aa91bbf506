"""The case-key reference, taken from the schema so that it cannot drift."""

import types
import typing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from lib.inputs.case.load import Case
from lib.inputs.case.source_settings import SETTINGS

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


def _type_in_words(annotation: Any, models: list[type[BaseModel]]) -> str:
    origin, inner = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        return " or ".join(f"“{choice}”" for choice in inner)
    if origin is typing.Annotated:
        return _type_in_words(inner[0], models)
    words = [_type_in_words(part, models) for part in inner if part not in (type(None), ...)]
    if origin in (typing.Union, types.UnionType):
        return " or ".join(dict.fromkeys(words))
    if origin is dict:
        return f"names, each with: {words[1]}"
    if origin:
        return f"list of: {words[0]}"
    is_block = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    if is_block and annotation not in models:
        models.append(annotation)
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
            models += [
                source for source in dict.fromkeys(SETTINGS.values()) if source not in models
            ]
    return blocks
