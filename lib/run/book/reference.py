"""The case-key reference, taken from the schema so that it cannot drift."""

import inspect
import types
import typing
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from lib.inputs.case.load import Case
from lib.inputs.case.source_settings import Source, sources_of

_PLAIN = {str: "text", int: "integer", float: "number", bool: "boolean", Path: "file", Any: "value"}


def _type_in_words(annotation: Any, models: list[type[BaseModel]]) -> str:
    origin, inner = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        return " or ".join(f"“{choice}”" for choice in inner)
    if origin is typing.Annotated:
        return _type_in_words(inner[0], models)
    words = [_type_in_words(part, models) for part in inner if part not in (type(None), ...)]
    if origin in (typing.Union, types.UnionType):
        return " or ".join(dict.fromkeys(words))
    if origin:
        return f"{'map' if origin is dict else 'list'} of {words[-1]}"
    is_block = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    if is_block and annotation not in models:
        models.append(annotation)
    return _PLAIN.get(annotation, annotation.__name__)


def _key(name: str, field: FieldInfo, models: list[type[BaseModel]]) -> tuple[str, str, str]:
    """A key's name, its type with any default, and its meaning."""
    kinds = [field.annotation, *dict.fromkeys(sources_of(field).values())]
    kind = " or ".join(_type_in_words(kind, models) for kind in kinds)
    if field.is_required() or field.default:
        kind += ", required" if field.is_required() else f", default {field.default}"
    return name, kind, " ".join((field.description or "").split())


def case_keys() -> list[tuple[str, str, str, list[tuple[str, str, str]]]]:
    """Each kind of block in a case: its name, purpose and parent, and the keys that it adds."""
    models: list[type[BaseModel]] = [Case]
    blocks = []
    for model in models:  # grows as blocks inside blocks are met
        own = inspect.get_annotations(model)
        fields = {name: field for name, field in model.model_fields.items() if name in own}
        keys = [_key(name, field, models) for name, field in fields.items() if field.description]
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
