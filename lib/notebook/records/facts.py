"""The fields of a record that also go to `run.json`, to sweeps and to the scorecard."""

import json
from dataclasses import field, fields
from typing import Any


def fact(*, optional: bool = False) -> Any:
    """A field of plain numbers or words. An `optional` one is left out where it is None."""
    about = {"fact": True}
    return field(default=None, metadata=about) if optional else field(metadata=about)


def fact_names(kind: Any) -> list[str]:
    """The facts that a kind of record declares."""
    return [entry.name for entry in fields(kind) if entry.metadata.get("fact")]


def facts_of(record: Any) -> dict[str, Any]:
    """A record's facts as JSON holds them, with None for NaN."""
    values = {name: getattr(record, name) for name in fact_names(record)}
    optional = [entry.name for entry in fields(record) if entry.default is None]
    given = {
        name: value for name, value in values.items() if value is not None or name not in optional
    }
    plain = json.dumps(given, default=lambda value: value.tolist())
    return json.loads(plain, parse_constant=lambda _: None)
