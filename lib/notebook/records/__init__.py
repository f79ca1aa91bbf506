"""What each notebook hands on: one frozen dataclass a notebook, in a module for each study.

A field made with `fact()` also goes to `run.json`, to sweeps and to the scorecard.
"""

import json
from dataclasses import field, fields
from typing import Any


def fact(*, optional: bool = False) -> Any:
    """A field of plain numbers or words. An `optional` one is left out where it is None."""
    about = {"fact": True}
    return field(default=None, metadata=about) if optional else field(metadata=about)


def fact_names(kind: Any) -> list[str]:
    """The facts that a kind of record declares."""
    return [one.name for one in fields(kind) if one.metadata.get("fact")]


def facts_of(record: Any) -> dict[str, Any]:
    """A record's facts as JSON holds them, with None for NaN."""
    values = {name: getattr(record, name) for name in fact_names(record)}
    absent = [one.name for one in fields(record) if one.default is None]
    given = {k: v for k, v in values.items() if v is not None or k not in absent}
    plain = json.dumps(given, default=lambda value: value.tolist())
    return json.loads(plain, parse_constant=lambda _: None)
