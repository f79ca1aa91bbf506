"""The case-key reference, taken from the schema so that it cannot drift."""

import inspect
import types
import typing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from lib.inputs.case.load import Case
from lib.inputs.case.source_settings import Source, sources_of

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


def _entry(name: str, field: FieldInfo, models: list[type[BaseModel]]) -> Entry:
    kinds = [field.annotation, *dict.fromkeys(sources_of(field).values())]
    return Entry(
        name,
        " or ".join(_type_in_words(kind, models) for kind in kinds),
        " ".join((field.description or "").split()),
        "required" if field.is_required() else str(field.default or ""),
    )


def case_keys() -> list[tuple[str, str, str, list[Entry]]]:
    """Each kind of block in a case: its name, purpose and parent, and the keys that it adds."""
    models: list[type[BaseModel]] = [Case]
    blocks = []
    for model in models:  # grows as blocks inside blocks are met
        own = inspect.get_annotations(model)
        fields = {name: field for name, field in model.model_fields.items() if name in own}
        keys = [_entry(name, field, models) for name, field in fields.items() if field.description]
        purpose = " ".join((model.__doc__ or "").split())
        if issubclass(model, Source) and model.called():
            purpose += " Write " + " or ".join(f"`source: {name}`" for name in model.called()) + "."
        ancestors = [
            parent
            for parent in model.__mro__[1:]
            if inspect.get_annotations(parent).keys() & model.model_fields.keys()
        ]
        parent_name = _type_in_words(ancestors[0], models) if ancestors else ""
        blocks.append((model.__name__, purpose, parent_name, keys))
    return blocks
