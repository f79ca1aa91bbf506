"""What a name or a unit says of the values: NDVI keeps to ±1, and °C to what a city can reach."""

import re

import numpy as np
import pandas as pd

from lib.checks import QUANTITIES, Quantity
from lib.errors import InputError
from lib.inputs.case.heat import CELSIUS
from lib.inputs.case.layers import PredictorTable
from lib.inputs.read.tables import check_column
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


def check_response_column(
    table: PredictorTable, values: pd.Series, unit: str, scale: float = 1
) -> None:
    """Hold a response, times `scale`, to its unit."""
    other = "If it is in another unit, such as K, °F or days, name that as `unit`."
    check_column(table, values, response_kind(unit), scale=scale, if_impossible=other)
    too_hot = unit == CELSIUS and scale * values.median() > HOTTEST_CITY
    if too_hot and values.name not in table.unbounded:
        raise InputError(
            f"{table.path.name}, column '{values.name}' is mostly over {HOTTEST_CITY} °C, hotter "
            f"than any city. {other} If it is right, add `unbounded: [{values.name}]` to the table."
        )


def check_predictor_column(
    table: PredictorTable, values: pd.Series, cities: pd.Series | None = None
) -> None:
    """Hold a predictor to what its name or its label implies, and to one scale."""
    name = str(values.name)
    limits = range_of(f"{name} {table.labels.get(name, '')}") or Quantity()
    # A column that is mostly out of range is on another scale, such as NDVI × 10,000.
    possible = values.dropna().drop_duplicates().between(limits.low, limits.high)
    rescaled = possible.mean() < 0.75 or abs(values.mean()) < values.std() / 20
    if name in table.unbounded:
        check_column(table, values, Quantity(zero_gap=np.inf))
        return
    check_column(table, values, None if rescaled else limits)
    if limits.high == np.inf:
        return
    fractions = "some rows" if on_two_scales(values) else ""
    if cities is not None:
        by_city = values.groupby(cities).agg(["nunique", "median", "max"])
        small = by_city.query("nunique >= 10 and median > 0.1 and max <= 1").index
        if len(small) and by_city["median"].drop(small).min() > 2:
            fractions = small[0]
    if fractions:
        raise InputError(
            f"{table.path.name}, column '{name}' is a fraction in {fractions}, but reaches "
            f"{values.max():g} in row {values.idxmax()}. Give all rows on one scale or, if the "
            f"column is right as it is, add `unbounded: [{name}]` to the table."
        )
