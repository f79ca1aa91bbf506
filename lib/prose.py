"""Pieces of sentences built from a run's values."""

import math
from collections.abc import Iterable, Mapping

ALL_CITIES = "All cities"  # names a result that is pooled over cities
# The break test's verdicts that come without a place.
SHAPES_IN_WORDS = {
    "curve": "a bend at no single point",
    "no evidence": "no evidence of a bend",
    "too few": "too few data to test",
}
MODEL_NAMES = {
    "gw_xgboost": "GW-XGBoost",
    "xgboost": "XGBoost",
    "xgboost_xy": "XGBoost with coordinates",
    "random_forest": "random forest",
    "logistic": "logistic regression",
}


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


def with_minus(value: float, style: str) -> str:
    """A formatted number, with a true minus sign in place of the hyphen.

    >>> with_minus(-0.126, "+.2f")
    '−0.13'
    """
    return format(value, style).replace("-", "−")


def capitalised(label: str) -> str:
    """A phrase with a capital, for an axis. Names such as 'pH' or 'tree_pct' stay as they are."""
    first, space, _ = label.partition(" ")
    return label[0].upper() + label[1:] if space and first.isalpha() and first.islower() else label


def in_sentence(label: str) -> str:
    """A phrase without its capital, for the middle of a sentence. 'UTCI' stays as it is."""
    return label[0].lower() + label[1:] if label[1:2].islower() else label


def significant_digits(value: float, zeros: bool = False) -> str:
    """Three significant figures, with no exponent for a large number: '0.0412' or '1,071'.

    `zeros` keeps those at the end, for numbers that stand side by side.

    >>> significant_digits(2.2), significant_digits(2.2, zeros=True)
    ('2.2', '2.20')
    """
    small = "#.3g" if zeros else ".3g"
    return with_minus(value, ",.0f" if abs(value) >= 100 else small).rstrip(".")


def interval_in_words(low: float, high: float) -> str:
    """'0.031 to 0.052', or a dash where there is no interval."""
    return "–" if math.isnan(low) else f"{significant_digits(low)} to {significant_digits(high)}"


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


def estimate_in_words(
    value: float, low: float, high: float, unit: str = "", *, spelt_out: bool = False
) -> str:
    """A signed value and its interval, with as many decimals as the interval can bear.

    `spelt_out` says what the interval is, for a sentence that must stand alone.

    >>> estimate_in_words(0.913, 0.68, 1.14, "°C"), estimate_in_words(-12.3, -31, 6.4)
    ('+0.91 °C (0.68 to 1.14)', '−12 (−31 to 6)')
    """
    if math.isnan(value):
        return "no estimate"
    decimals = decimals_for(max(high - low, abs(value) / 1000))
    lead = with_minus(value, f"+z,.{decimals}f")
    ends = " to ".join(with_minus(end, f"z,.{decimals}f") for end in (low, high))
    interval = f"(95% interval {ends})" if spelt_out else f"({ends})"
    return " ".join(filter(None, [lead, unit, interval]))


def untested(verdicts: Iterable[str]) -> str:
    """A sentence to append, so that "could not test" is never read as "found nothing"."""
    count = sum(verdict == "too few" for verdict in verdicts)
    return f" For {count} of them the data are too few to test." if count else ""
