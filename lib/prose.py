"""Pieces of sentences built from a run's values."""

import math
from collections.abc import Iterable, Mapping

MODEL_NAMES = {
    "gw_xgboost": "GW-XGBoost",
    "xgboost": "XGBoost",
    "xgboost_xy": "XGBoost with coordinates",
    "random_forest": "random forest",
    "logistic": "logistic regression",
}


def listing(items: Iterable[object], none: str = "none", most: int = 12) -> str:
    """'A, B and C'."""
    names = [str(item) for item in items]
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]])) or none


def counted(count: int, singular: str, plural: str = "") -> str:
    """'1 city' or '1,204 cities'."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def glossed(codes: Iterable[str], meanings: Mapping[str, str]) -> str:
    """'BH: Mean building height (m). NDVI: Greenness.' Codes with no meaning are passed over."""
    known = {code: meanings[code] for code in codes if meanings[code]}
    return " ".join(f"{code}: {text.rstrip('.')}." for code, text in known.items())


def significant_digits(value: float) -> str:
    """Three significant figures, with no exponent for a large number: '0.0412' or '1,071'."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def interval_in_words(low: float, high: float) -> str:
    """'0.031 to 0.052', or a dash where there is no interval."""
    return "–" if math.isnan(low) else f"{significant_digits(low)} to {significant_digits(high)}"


def untested(verdicts: Iterable[str]) -> str:
    """A sentence to append, so that "could not test" is never read as "found nothing"."""
    count = sum(verdict == "too few" for verdict in verdicts)
    return f" For {count} of them the data are too few to test." if count else ""
