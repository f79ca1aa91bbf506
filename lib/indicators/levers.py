"""What a predictor's name and label say: whether a city can change it, and in which unit."""

import re

from lib.prose import in_sentence, split_unit

# Patterns for whole words. A predictor is a lever if it has one of the first, and none of the rest.
_CHANGEABLE = (
    r"trees?|canopy|forests?|wood\w*|shrubs?|grass\w*|green\w*|veg\w*|parks?|ndvi|evi|lai|fvc|tcc?"
    r"|et|evapotranspiration|irrigat\w*|albedo|roofs?|shade|svf|sky|water|ponds?|wetlands?|bare"
    r"|buildings?|built\w*|bldg|bd|bh|bcr|far|ndbi|imperv\w*|isa|seal\w*|pave\w*|asphalt|roads?"
    r"|\w*(绿|树|林|植被|水体|建筑|不透水)\w*"
)
_GIVEN = (
    r"dem|elev\w*|altitude|slope|aspect|terrain|mountains?|dist\w*|proximity|near\w*|latitude"
    r"|longitude|pop\w*|residents|income|age|year|temp\w*|rain\w*|precip\w*|vapou?r|depth|soil type"
    # Nobody builds a pattern index: it follows from what is built.
    r"|pd|lsi|ai|patch\w*|shape|aggregation|variation|std|sd|\w*(距|高程|海拔|人口)\w*"
)


def is_lever(name: str, meaning: str = "") -> bool:
    """Whether a predictor is known to be something that a city can change.

    >>> is_lever("treeCover2020"), is_lever("WR", "water cover (%)"), is_lever("Dist_Water")
    (True, True, False)
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", f"{name} {meaning}").lower()
    changeable, given = (re.search(rf"\b({words})\b", spaced) for words in (_CHANGEABLE, _GIVEN))
    return bool(changeable) and not given


def slope_unit(unit: str, meaning: str) -> str:
    """'°C per m', for a response in `unit` and a meaning that ends in '(m)'."""
    _, per = split_unit(meaning)
    if per.startswith("per "):
        per = f"(1 {per})"
    return f"{unit} per {'point' if per == '%' else per or 'unit'}"


def step_in_words(step: float, name: str, meaning: str) -> str:
    """A change of a predictor, to open a sentence.

    >>> step_in_words(10, "BCR", "Building cover (%)"), step_in_words(-0.1, "NDVI", "")
    ('A rise of 10 points in BCR (building cover)', 'A fall of 0.1 in NDVI')
    """
    what = in_sentence(split_unit(meaning)[0])
    size = size_in_words(step, meaning).replace("percentage ", "")  # it must fit a map's key
    return f"A {'rise' if step > 0 else 'fall'} of {size} in {name}{f' ({what})' if what else ''}"


def size_in_words(step: float, meaning: str) -> str:
    """The size of a step in a predictor's unit.

    >>> size_in_words(10, "tree canopy (%)"), size_in_words(-20, "Elevation (m)")
    ('10 percentage points', '20 m')
    """
    _, unit = split_unit(meaning)
    if unit == "%":
        unit = "percentage point" if abs(step) == 1 else "percentage points"
    return f"{abs(step):,g} {unit}".strip()
