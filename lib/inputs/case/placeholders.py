"""Take the open sources out of a case's blocks, and leave blocks that can be checked offline."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lib.errors import InputError, nearest_choice
from lib.inputs.case.layers import VectorLayer
from lib.inputs.case.source_settings import (
    FIRST_MONTH,
    SETTINGS,
    Gloutci,
    Landsat,
    LandSource,
    Noaa,
    Source,
    TerraClimate,
)

# Stands for a source's files until they are fetched.
PENDING = Path("<open source>")
AREA_KEYS = {"heat": "boundary", "phenology": "outlines", "risk": "boundary"}

DEFAULTS: dict[str, dict[str, dict[str, Any]]] = {
    "heat": {
        "thermal": {"source": "gloutci"},
        "dem": {"source": "copernicus-dem"},
        "canopy": {"source": "eth-canopy"},
        "land_cover": {"source": "worldcover"},
        "landsat": {"source": "landsat"},
        "et_monthly": {"source": "terraclimate"},
        "buildings": {"source": "3d-globfp"},
        "population": {"source": "worldpop"},
    },
    "phenology": {"greenup": {"source": "mcd12q2"}, "climate": {"source": "terraclimate"}},
    "risk": {
        "baseline": {"source": "gsod", "years": [1981, 2010]},
        "recent": {"source": "isd-lite", "years": [2015, 2024]},
        "land_classes": {"source": "worldcover"},
    },
}
_FREELY_NAMED = {"responses", "seasons", "cities", "sources", "predictors", "shares"}
_READY = {"simulate", "table", "panel"}
# Keys that, when given, take the place of another.
_REPLACES = {
    "responses": "thermal",
    "ndvi": "landsat",
    "albedo": "landsat",
    "et": "et_monthly",
    "land_shares": "land_classes",
}


@dataclass(frozen=True)
class Wanted:
    """A layer's source. One that the case did not name is left out if it cannot serve."""

    settings: Source
    named: bool


class Misplaced(Exception):
    """A mistake at a key of the case, such as heat.dem."""

    def __init__(self, place: str, message: str = "") -> None:
        super().__init__(message)
        self.place = place


def laid_over(base: dict[str, Any], block: dict[str, Any]) -> dict[str, Any]:
    """A study's block with the keys that it lacks taken from another."""
    if _READY & block.keys():
        return block
    replaced = {_REPLACES.get(key) for key in block}
    return {key: value for key, value in base.items() if key not in replaced} | block


def based_on(base: dict[str, Any], content: dict[str, Any]) -> dict[str, Any]:
    """A case laid over a bundled one, layer by layer."""
    if "boundary" in content:
        raise InputError("With 'based_on', give a boundary under the study that it is meant for.")
    merged = base | content
    for key in base.keys() & content.keys():
        if isinstance(base[key], dict) and isinstance(content[key], dict):
            merged[key] = laid_over(base[key], content[key])
    return merged


def names_source(value: Any) -> bool:
    """Whether a layer's value is a source and no file."""
    circle = isinstance(value, dict) and {"lon", "lat", "radius_km"} & value.keys()
    return isinstance(value, dict) and "path" not in value and bool("source" in value or circle)


def with_boundary(study: str, block: dict[str, Any], boundary: Any) -> dict[str, Any]:
    """A block with the case's boundary, and the default source for each layer that it lacks."""
    if study == "phenology" and isinstance(boundary, dict) and "cities" not in block:
        boundary = {key: boundary[key] for key in boundary if key != "name"}  # one city
    return laid_over({AREA_KEYS[study]: boundary} | DEFAULTS[study], block)


def _settings_class(study: str, key: str, value: dict[str, Any], place: str) -> type[Source]:
    """The class that checks a layer's source."""
    name = value.get("source", "circle")
    fitting = [source for source, model in SETTINGS.items() if f"{study}.{key}" in model.layers]
    if not fitting:
        served = [*DEFAULTS[study], AREA_KEYS[study]]
        raise Misplaced(place, f"sources serve only {', '.join(sorted(served))}")
    if name not in fitting:
        hint = nearest_choice(name, fitting)
        raise Misplaced(place, f"'{name}' is no source of this layer. {hint}")
    return SETTINGS[name]


def placeholder(key: str, settings: Source) -> Any:
    """A layer of the same shape as the one that the source will give."""
    if isinstance(settings, Noaa):
        held_out = {"held_out": settings.held_out} if settings.held_out else {}
        return {"years": settings.years, "gsod": PENDING} | held_out
    if isinstance(settings, LandSource):
        empty: dict[str, Any] = {"built": [], "green": [], "water": []}
        unset = empty if key == "land_classes" else {}
        return {"path": PENDING, "classes": settings.classes or unset}
    if isinstance(settings, Gloutci | Landsat) and key == "thermal":
        return {"path": PENDING, "first_month": settings.first_month or FIRST_MONTH}
    shapes = {"population": {"child": PENDING}, "climate": {"tem": PENDING, "pre": PENDING}}
    return shapes.get(key, PENDING)


def _checked(study: str, key: str, value: Any, context: dict[str, Any], place: str) -> Any:
    model = _settings_class(study, key, value, place) if names_source(value) else VectorLayer
    try:
        return model.model_validate(value, context=context)
    except ValidationError as error:
        raise Misplaced(place) from error


def take_sources(
    content: dict[str, Any], context: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, dict[str, Wanted]]]:
    """The case with a placeholder for each source, and those sources by study and layer."""
    content, boundary = dict(content), content.get("boundary")
    wanted: dict[str, dict[str, Wanted]] = {}
    if boundary is not None:
        content["boundary"] = _checked("heat", "boundary", boundary, context, "boundary")
    if content.get("effects") is False:
        del content["effects"]
    for study in AREA_KEYS:
        given = content.get(study)
        if given is False:
            del content[study]
        given = {} if given is None and boundary is not None else given
        if not isinstance(given, dict):
            continue
        block = given if boundary is None else with_boundary(study, given, boundary)
        block = {k: v for k, v in block.items() if not (v is False and k in DEFAULTS[study])}
        for key, value in block.items():
            if key not in _FREELY_NAMED and names_source(value):
                settings = _checked(study, key, value, context, f"{study}.{key}")
                wanted.setdefault(study, {})[key] = Wanted(settings, key in given)
                block[key] = placeholder(key, settings)
        content[study] = block
    return content, wanted


def check_together(study: str, inputs: Any, wanted: dict[str, Wanted]) -> None:
    """Refuse sources that lack something from the rest of their block."""
    area = AREA_KEYS[study]
    if not getattr(inputs, area):
        raise Misplaced(study, f"open sources need the study's '{area}'")
    for key, layer in wanted.items():
        settings, place = layer.settings, f"{study}.{key}"
        if hasattr(settings, "within") and not inputs.cities:
            raise Misplaced(place, f"'{settings.source}' has no names, so list the 'cities'")
        if key == "landsat" and "pixel_m" in settings.model_fields_set:
            raise Misplaced(place, "'pixel_m' has no meaning for this layer")
        if key == "thermal" and inputs.unit != "°C":
            raise Misplaced(place, f"'{settings.source}' is in °C, so remove `unit`")
        if isinstance(settings, TerraClimate):
            unused = "years" if study == "heat" else "first_month"
            if getattr(settings, unused):
                raise Misplaced(place, f"'{unused}' has no meaning for this layer")
            if study == "phenology" and not (settings.years or "greenup" in wanted):
                raise Misplaced(
                    place,
                    "give the years of your green-up files, as in "
                    "`climate: {source: terraclimate, years: [2001, 2023]}`",
                )
        if study == "heat" and isinstance(settings, Landsat | TerraClimate):
            dated = inputs.thermal and inputs.thermal.first_month
            if not (dated or settings.first_month):
                raise Misplaced(
                    place,
                    f"give the year of your temperatures, as in `{key}: {{source: "
                    f"{settings.source}, first_month: 2021-03}}`, or write `{key}: false`",
                )
