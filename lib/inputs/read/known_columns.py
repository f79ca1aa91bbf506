"""What a name or a unit says of the values: NDVI keeps to ±1, and °C to what a city can reach."""

import re

import numpy as np
import pandas as pd

from lib.checks import QUANTITIES, Quantity
from lib.inputs.case.heat import CELSIUS
from lib.inputs.read.units import conversion

TEMPERATURE_UNITS = (CELSIUS, "°F", "K")
HOTTEST_CITY = 65  # °C; a response that is mostly above this is in °F

_SHARE = r"%|pct|percent|percentage|share|frac|fraction"
# Words that make another quantity of a well-known one: a difference, a level, a rate or a code.
_DERIVED = (
    r"^d|δ|delta|change\w*|chg|(?<!normali[sz]ed )diff\w*|anom\w*|trend|growth|gain|loss|net|minus"
    r"|(in|de)crease|residuals?|cente?red|log|ln|sum|z|slope|dist\w*|elev\w*|asl|ground|temp\w*"
    r"|volume|days|per(?! cent)|of (normal|median|mean|average)|class|code|type|^land cover$"
)
_FRACTION = Quantity(-0.001, 1.005, zero_gap=np.inf)
# Patterns for whole words. The first that fits decides, and None sets no limit.
_RANGES = {
    _DERIVED: None,
    r"ndvi|ndbi|m?ndwi|ndmi": QUANTITIES["ndvi"],
    r"albedo|svf|sky view": _FRACTION,
    f"{_SHARE}|pland|bd|bcr|isa|fvc|tcc": QUANTITIES["share"],
    r"height|bh|far|floors|area|m2|ha|popd?|population|density": QUANTITIES["amount"],
    r"cover|\w+ coverage|canopy|imperv\w*": QUANTITIES["share"],
}


def range_of(name: str) -> Quantity | None:
    """The values that a column of this name can hold, if the name is a well-known one.

    >>> range_of("treeCoverPct").unit, range_of("NDVI_change"), range_of("dNDVI")
    ('%', None, None)
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower().strip()
    fitting = (key for key in _RANGES if re.search(rf"(?<![a-z])({key})(?![a-z])", words))
    return _RANGES.get(next(fitting, ""))


def kind_of_raster(name: str) -> Quantity | None:
    """The limits of a further raster whose name says that it is a share.

    >>> kind_of_raster("trees cover (%)").unit, kind_of_raster("canopy (m)")
    ('%', None)
    """
    return range_of(name) if re.search(_SHARE, name.lower()) else None


def on_two_scales(values: pd.Series) -> bool:
    """Whether some values are fractions and others percentages: a crowd that ends at 1."""
    distinct = values.drop_duplicates()
    below, above = distinct.between(0.2, 1).sum(), distinct.between(1.001, 5).sum()
    return bool(below >= 10 + 4 * above and distinct.max() > 5)


def response_kind(unit: str) -> Quantity:
    """The possible values of a response. A raster in another unit of its kind is converted."""
    if not (to := conversion(CELSIUS, unit) if unit in TEMPERATURE_UNITS else None):
        return QUANTITIES["response"]
    celsius = QUANTITIES["temperature"]
    low, high = (float(end * to[0] + to[1]) for end in (celsius.low, celsius.high))
    # Differences, such as a heat island's intensity, are given in kelvin too.
    return celsius._replace(low=min(low, celsius.low), high=high, unit=unit)
