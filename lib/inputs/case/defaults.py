"""What a case need not say: the layers of the case that it is based on, and the default sources."""

from typing import Any

from lib.errors import InputError
from lib.inputs.case.heat import HeatInputs
from lib.inputs.case.risk import RiskInputs
from lib.project import STUDIES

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
_READY = {"simulate", "table", "panel"}
_REPLACES = HeatInputs.replaces | RiskInputs.replaces


def laid_over(base: dict[str, Any], block: dict[str, Any]) -> dict[str, Any]:
    """A study's block with the keys that it lacks taken from another."""
    if _READY & block.keys():
        return block
    # Scenarios name predictors and districts, which other layers may not give.
    replaced = {other for key in block for other in _REPLACES.get(key, [])} | {"scenarios"}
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


def with_defaults(content: dict[str, Any]) -> dict[str, Any]:
    """A case whose studies have its boundary and the default sources, less all that is `false`."""
    filled, boundary = dict(content), content.get("boundary")
    for study, area_key in AREA_KEYS.items():
        block = {} if content.get(study) is None and boundary is not None else content.get(study)
        if not isinstance(block, dict):
            continue
        if boundary is not None:
            area = boundary
            if study == "phenology" and isinstance(area, dict) and "cities" not in block:
                area = {key: area[key] for key in area if key != "name"}  # one city
            block = laid_over({area_key: area} | DEFAULTS[study], block)
        left_out = [key for key in DEFAULTS[study] if block.get(key) is False]
        filled[study] = {key: block[key] for key in block if key not in left_out}
    unwanted = [study for study in STUDIES if study != "audit" and content.get(study) is False]
    return {key: filled[key] for key in filled if key not in unwanted}
