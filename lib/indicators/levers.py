"""A predictor's slope and step, in the unit that its label names."""

from lib.prose import in_sentence, split_unit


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
