"""Results in words: text with slots, and the filters that put a run's values into them."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import jinja2
import numpy as np

ALL_CITIES = "All cities"  # names a result that is pooled over cities
# The break test's verdicts that come without a place.
SHAPES_IN_WORDS = {
    "curve": "a bend at no single point",
    "no evidence": "no bend shown",
    "too few": "too few data to test",
}
MODEL_NAMES = {
    "gw_xgboost": "GW-XGBoost",
    "xgboost": "XGBoost",
    "xgboost_xy": "XGBoost with coordinates",
    "random_forest": "random forest",
    "logistic": "logistic regression",
}
RANGE_HEADERS = {  # for a table of `checks.value_ranges`
    "input": "Input",
    "minimum": "Lowest",
    "maximum": "Highest",
    "commonest": "Commonest",
    "share": "Its share (%)",
    "values": "Values",
}
_UNIT = re.compile(r"\s*(?<!log)(?<!ln)\(([^()]*)\)$")  # log(income) names no unit
_POINTS = {"%": 1, "fraction": 100, "share": 100, "proportion": 100, "0–1": 100, "0-1": 100}
_PARAGRAPH = "\N{PARAGRAPH SEPARATOR}"


def listing(items: Iterable[object], none: str = "none", most: int = 12) -> str:
    """'A, B and C', with semicolons between names that hold commas themselves."""
    names = [str(item) for item in items]
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    between = "; " if any(", " in name for name in names) else ", "
    return " and ".join(filter(None, [between.join(names[:-1]), *names[-1:]])) or none


def counted(count: int, singular: str, plural: str = "") -> str:
    """'1 city' or '1,204 cities'."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def glossed(codes: Iterable[str], meanings: Mapping[str, str]) -> str:
    """'BH: Mean building height (m). NDVI: Greenness.' Codes with no meaning are passed over."""
    known = {code: meanings[code] for code in codes if meanings[code]}
    return " ".join(f"{code}: {text.rstrip('.')}." for code, text in known.items())


def capitalised(label: str) -> str:
    """A phrase with a capital, for an axis. Names such as 'pH' or 'tree_pct' stay as they are."""
    first, space, _ = label.partition(" ")
    return label[0].upper() + label[1:] if space and first.isalpha() and first.islower() else label


def in_sentence(label: str) -> str:
    """A phrase without its capital, for the middle of a sentence. 'UTCI' stays as it is."""
    return label[0].lower() + label[1:] if label[1:2].islower() else label


def number(value: float, decimals: int | None = None, sign: str = "") -> str:
    """Three significant figures, or so many decimals. `sign="+"` marks a gain too.

    >>> number(-0.04123), number(1071.4), number(0.00002), number(0.5, 2, "+"), number(-0.001, 1)
    ('−0.0412', '1,071', '0.00002', '+0.50', '0.0')
    """
    if not math.isfinite(value):
        return {math.inf: "∞", -math.inf: "−∞"}.get(value, "–")
    if decimals is None:
        decimals = max(0, 2 - math.floor(math.log10(abs(value) or 1)))
        text = number(value, decimals, sign)
        return text.rstrip("0").rstrip(".") if decimals else text
    sign = sign if round(value, decimals) else ""
    return f"{value:{sign}z,.{decimals}f}".replace("-", "−")


def signed(value: float, decimals: int | None = None) -> str:
    """A `number` that is a change, and so shows its sign."""
    return number(value, decimals, "+")


def percent(share: float, decimals: int = 0) -> str:
    """A share of 1. Only none is 0%, and only all is 100%.

    >>> percent(0.347), percent(0.002), percent(0.999), percent(1)
    ('35%', 'under 1%', 'over 99%', '100%')
    """
    least = 10.0**-decimals
    if 0 < 100 * share <= least / 2:
        return f"under {least:g}%"
    if 0 < 100 * (1 - share) <= least / 2:
        return f"over {100 - least:g}%"
    return f"{number(100 * share, decimals)}%"


def p_value(p: float) -> str:
    """'p = 0.032' or 'p < 0.001'."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.{3 if p < 0.1 else 2}f}"


def round_step(start: float, end: float) -> float:
    """A step of 1, 2 or 5 times a power of ten, from a ninth to a third of a range.

    >>> round_step(0, 48), round_step(0.1, 0.7)
    (10.0, 0.1)
    """
    most = (end - start) / 3.5
    power = 10.0 ** math.floor(math.log10(most))
    return float(f"{max(size * power for size in (1, 2, 5) if size * power <= most * 1.001):g}")


def decimals_for(width: float) -> int:
    """The decimals that give two digits of an interval's width.

    >>> decimals_for(0.046), decimals_for(37)
    (3, 0)
    """
    return max(0, 1 - math.floor(math.log10(width))) if 0 < width < math.inf else 1


def _end(end: float, decimals: int) -> str:
    """An end of an interval. Its side of zero decides a finding, so it is never rounded to zero."""
    if end and math.isfinite(end) and not round(end, decimals):
        decimals = -math.floor(math.log10(abs(end)))
    return number(end, decimals)


def _three_numbers(result: Any, times: float) -> tuple[float, float, float]:
    """The value and ends of an `Estimate`, of a row with a slope or a change, or of a triple."""
    if hasattr(result, "low"):
        name = next(name for name in ("value", "slope", "change") if hasattr(result, name))
        result = getattr(result, name), result.low, result.high
    value, *ends = (times * part for part in result)
    return value, min(ends), max(ends)


def estimate(result: Any, unit: str = "", times: float = 1, spelt_out: bool = False) -> str:
    """A result for a step of `times` units, with as many decimals as its interval can bear.

    `spelt_out` says what the interval is, for a sentence that must stand alone.

    >>> estimate((-0.0043, -0.0086, 0.00003), "°C", times=10)
    '−0.043 °C (−0.086 to 0.0003)'
    """
    value, low, high = _three_numbers(result, times)
    if math.isnan(value):
        return "no estimate"
    decimals = decimals_for(max(high - low, abs(value) / 1000))
    ends = f"{_end(low, decimals)} to {_end(high, decimals)}"
    bracket = f"(95% interval {ends})" if spelt_out else f"({ends})"
    lead = with_unit(signed(value, decimals), unit)
    return lead if math.isnan(low) else f"{lead} {bracket}"


def difference(
    result: Any, unit: str = "", less: str = "lower", more: str = "higher", times: float = 1
) -> str:
    """An `estimate` with its direction in words, in place of signs.

    >>> difference((-0.42, -0.55, -0.3), "°C", "cooler", "warmer")
    '0.42 °C cooler (0.30 to 0.55)'
    >>> difference((-1.2, -3.1, 0.7), "days", "earlier", "later")
    '1.2 days earlier (3.1 earlier to 0.7 later)'
    >>> difference((0.02, -3.3, 3.4), "days", "earlier", "later")
    '0.0 days earlier or later (3.3 earlier to 3.4 later)'
    """
    value, low, high = _three_numbers(result, times)
    if math.isnan(value):
        return "no estimate"
    decimals = decimals_for(max(high - low, abs(value) / 1000))
    if low < 0 < high:
        ends = f"{_end(-low, decimals)} {less} to {_end(high, decimals)} {more}"
    else:
        ends = " to ".join(_end(end, decimals) for end in sorted([abs(low), abs(high)]))
    way = less if value < 0 else more
    if low <= 0 <= high and not round(value, decimals):
        way = f"{less} or {more}"
    return f"{with_unit(number(abs(value), decimals), unit)} {way} ({ends})"


def interval(ends: Any, unit: str = "") -> str:
    """A pair of ends, or anything with a `low` and a `high`.

    >>> interval((31.26, 44.91), "%"), interval((-0.086, 0.0003), "°C")
    ('31 to 45%', '−0.086 to 0.0003 °C')
    """
    low, high = (ends.low, ends.high) if hasattr(ends, "low") else ends
    decimals = decimals_for(high - low)
    return with_unit(f"{_end(low, decimals)} to {_end(high, decimals)}", unit)


def with_unit(value: float | str, unit: str) -> str:
    """A value with its unit.

    >>> with_unit(12.5, "m"), with_unit(30, "%"), with_unit(0.35, "fraction")
    ('12.5 m', '30%', '0.35')
    """
    text = value if isinstance(value, str) else number(value)
    unit = "" if _POINTS.get(unit) == 100 else unit
    return f"{text}{'' if unit in ('', '%', '°') else ' '}{unit}"


def split_unit(label: str) -> tuple[str, str]:
    """What a label names, and the unit in brackets at its end.

    >>> split_unit("Elevation (m)"), split_unit("log(income)")
    (('Elevation', 'm'), ('log(income)', ''))
    """
    match = _UNIT.search(label)
    return (label[: match.start()], match[1]) if match else (label, "")


def slope_unit(unit: str, meaning: str) -> str:
    """'°C per m', for a response in `unit` and a meaning that ends in '(m)'."""
    _, per = split_unit(meaning)
    if per.startswith("per "):
        per = f"(1 {per})"
    return f"{unit} per {'point' if per == '%' else per or 'unit'}".strip()


def named(label: str) -> str:
    """A label for the middle of a sentence: 'Tree canopy (%)' becomes 'tree canopy'."""
    return in_sentence(split_unit(label)[0])


def step_of(size: float, label: str) -> str:
    """A step of a predictor, in the unit that ends its label. Shares move by points.

    >>> step_of(10, "Tree canopy (%)"), step_of(-0.1, "water (fraction)")
    ('10 more points of tree canopy', '10 fewer points of water')
    >>> step_of(20, "Elevation (m)"), step_of(-0.1, "NDVI")
    ('a rise of 20 m in elevation', 'a fall of 0.1 in NDVI')
    """
    amount = step_size(abs(size), label)
    if split_unit(label)[1] in _POINTS:
        return f"{amount.replace(' ', ' more ' if size > 0 else ' fewer ')} of {named(label)}"
    return f"a {'rise' if size > 0 else 'fall'} of {amount} in {named(label)}"


def step_size(size: float, label: str) -> str:
    """Such a step without its predictor: '10 points', '20 m'."""
    if (unit := split_unit(label)[1]) not in _POINTS:
        return with_unit(size, unit)
    points = number(size * _POINTS[unit])
    return f"{points} {'point' if points == '1' else 'points'}"


def verdict(test: Any, unit: str = "") -> str:
    """A verdict of the break test. A whole test, or its row, also gives a threshold's place.

    >>> verdict("no evidence"), verdict("jump")
    ('no bend shown', 'a jump')
    """
    code = test if isinstance(test, str) else test.verdict
    place = "" if isinstance(test, str) else f" at {with_unit(test.location, unit)}"
    return SHAPES_IN_WORDS.get(code, f"a {code}{place}")


def _slot(value: Any) -> str:
    """What a slot prints. It is one line, so that a user's text cannot start a paragraph."""
    return (
        number(float(value))
        if isinstance(value, float | np.floating)
        else " ".join(str(value).split())
    )


TEMPLATES = jinja2.Environment(undefined=jinja2.StrictUndefined, finalize=_slot)
TEMPLATES.globals.update(len=len, zip=zip)
TEMPLATES.filters.update(
    {
        function.__name__: function
        for function in (
            *(number, signed, percent, p_value, with_unit, counted, listing, glossed),
            *(estimate, difference, interval, step_of, verdict, named, capitalised, in_sentence),
        )
    }
)


def fill(text: str, values: Mapping[str, Any]) -> list[str]:
    """The paragraphs of a Jinja text, with its slots filled. Empty ones are dropped.

    Only a blank line of the text itself starts a paragraph, so tags may have lines of their own.

    >>> fill("{{ n | counted('cell') }} in {{ place }}.", {"n": 1200, "place": "{{ Ulm }}"})
    ['1,200 cells in {{ Ulm }}.']
    """
    marked = re.sub(r"\n[ \t]*(?=\n)", f"\n{_PARAGRAPH}", text)
    parts = TEMPLATES.from_string(marked).render(values).split(_PARAGRAPH)
    lines = (" ".join(part.split()) for part in parts)
    return [re.sub(r" (?=[,.;:]( |$))", "", line) for line in lines if line]
