"""The one table of units, and conversions between those of one kind."""

import calendar
import re
from collections.abc import Sequence

import numpy as np

from lib.indicators.seasons import Period

# Each unit as (factor, shift) to the first of its kind, under the spellings that files use.
_TEMPERATURES = {
    "c|celsius|centigrade": (1, 0),
    "k|kelvin": (1, -273.15),
    "f|fahrenheit": (5 / 9, -160 / 9),
}
_LENGTHS = {
    "m|met(er|re)|gpm|米": (1, 0),
    "km|kilomet(er|re)": (1000, 0),
    "dm|decimet(er|re)": (0.1, 0),
    "cm|centimet(er|re)": (0.01, 0),
    "mm|mill?imet(er|re)|kg/?m-?2|l/?m-?2": (0.001, 0),  # a kilogram of water on a square metre
    "(international|intl?)?(ft|foot|feet)|'": (0.3048, 0),
    "us(survey)?-?(ft|foot|feet)|(ft|foot|feet)us": (1200 / 3937, 0),
    "in|inch|inche": (0.0254, 0),
}
_PRESSURES = {
    "pa|pascal": (1, 0),
    "hpa|hectopascal|mb|mbar|millibar": (100, 0),
    "kpa|kilopascal": (1000, 0),
}
_SPEEDS = {
    "m/s|ms-1": (1, 0),
    "km/?h|kph": (1 / 3.6, 0),
    "knot|kt|kn": (1852 / 3600, 0),
    "mph": (0.44704, 0),
}
_SHARES = {"%|percent": (1, 0), "fraction": (100, 0)}
_KINDS = (_TEMPERATURES, _LENGTHS, _PRESSURES, _SPEEDS, _SHARES)
_DAYS = {"s|sec|second": 1 / 86400, "h|hr|hour": 1 / 24, "d|day": 1}
_MONTHS = {"mo|mon|month": 1, "a|y|yr|year|annum": 12}
_AREAS = {"km-?2|sqkm|squarekilomet(er|re)": 1e6, "ha|hectare": 1e4, "m-?2": 1}
_FILLERS = (
    r"degrees?|deg|°|º|(above|a\.?m?\.?s\.?l|msl).*|(of)?water(equivalent)?|[\s_.*^]"
    r"|\((?!.*(da[yi]|hour|sec|[x×*]10)).*\)"  # a remark, unless it names a rate or a factor
)


def _plain(unit: str) -> str:
    text = re.sub(r"[\s_]per[\s_]", "/", unit.lower().replace("℃", "c").replace("℉", "f"))
    return re.sub(_FILLERS, "", re.sub(r"[\s_]", "", text).replace("²", "2").replace("⁻", "-"))


def _look_up(table: dict, unit: str) -> tuple | None:
    return next((table[key] for key in table if re.fullmatch(f"({key})s?", _plain(unit))), None)


def is_stated(unit: str) -> bool:
    """Whether a file's `units` says anything."""
    return _plain(unit) not in ("", "1", "-", "none", "unknown", "unitless", "n/a", "na")


def is_convertible(unit: str) -> bool:
    """Whether a raster that declares another unit must be converted into this one."""
    return any(_look_up(kind, unit) for kind in (_TEMPERATURES, _LENGTHS, _PRESSURES))


def _days_in(year: int, month: int) -> int:
    return calendar.monthrange(year, month)[1] if month else 365 + calendar.isleap(year)


def conversion(
    unit: str, wanted: str, periods: Sequence[Period] = ()
) -> tuple[float | np.ndarray, float] | None:
    """The factor and shift from one unit to another, or None if they are not of one kind.

    A rate becomes the total of each period, so its factor is periods × 1 × 1.

    >>> conversion("Kelvin", "°C")
    (1.0, -273.15)
    >>> conversion("m day-1", "mm", [(2020, 2)])[0].item()
    29000.0
    """
    for kind in _KINDS:
        if (source := _look_up(kind, unit)) and (target := _look_up(kind, wanted)):
            return source[0] / target[0], (source[1] - target[1]) / target[0]
    spans = {key: [_days_in(*period) / days for period in periods] for key, days in _DAYS.items()}
    for key, months in _MONTHS.items():
        spans[key] = [(1 if month else 12) / months for _, month in periods]
    for key, counts in spans.items():
        rate = re.fullmatch(rf"(.+?)(/({key})|({key})-1)", _plain(unit))
        if counts and rate and _look_up(_LENGTHS, rate[1]) and (to := conversion(rate[1], wanted)):
            return to[0] * np.reshape(counts, (-1, 1, 1)), 0
    return None


def unit_in(header: str, *units: str) -> str | None:
    """Which of some units a header ends in.

    >>> unit_in("LST (°F)", "F", "K"), unit_in("roofFt", "ft"), unit_in("rain", "in")
    ('F', 'ft', None)
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).replace("℉", "°F").strip(")] ")
    endings = [words[gap.end() :] for gap in re.finditer(r"[\W_]", words)]
    return next(
        (unit for unit in units for end in endings if conversion(end, unit) == (1, 0)), None
    )


def density_area(unit: str) -> float | None:
    """The square metres that a density is counted in, or None for a count.

    >>> density_area("people per km²"), density_area("people per pixel")
    (1000000.0, None)
    """
    return next(
        (size for key, size in _AREAS.items() if re.search(f"({key})(-1)?$", _plain(unit))), None
    )
