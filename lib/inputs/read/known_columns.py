"""Hold a table's columns to what their names say: NDVI to ±1, and a share to 0 to 100%."""

import re

import numpy as np
import pandas as pd

from lib.errors import InputError
from lib.inputs.case.heat import PredictorTable
from lib.inputs.read.missing import QUANTITIES, Quantity, outside, written
from lib.inputs.read.zero_masks import zeros_stand_out

_SHARE = r"%|pct|percent|percentage|share|frac|fraction"
# Words that make another quantity of a well-known one: a difference, a level, a rate or a code.
_DERIVED = (
    r"^d|δ|delta|change\w*|chg|(?<!normali[sz]ed )diff\w*|anom\w*|trend|growth|gain|loss|net|minus"
    r"|(in|de)crease|residuals?|cente?red|log|ln|sum|z|slope|dist\w*|elev\w*|asl|ground|temp\w*"
    r"|volume|days|per(?! cent)|of (normal|median|mean|average)|class|code|type|^land cover$"
)
_FRACTION = Quantity(-0.001, 1.005)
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


def _problem(values: pd.Series, limits: Quantity, cities: pd.Series | None) -> str:
    distinct = values.drop_duplicates()
    possible = distinct.between(limits.low, limits.high)
    bounded, standardised = limits.high < np.inf, abs(values.mean()) < values.std() / 20
    if bounded and on_two_scales(values):
        return (
            f"has fractions of 1, and in row {values.idxmax()} has {values.max():g}. Give all rows "
            "on one scale."
        )
    if bounded and cities is not None:
        by_city = values.groupby(cities).agg(["nunique", "median", "max"])
        fractions = by_city.query("nunique >= 10 and median > 0.1 and max <= 1")
        if len(fractions) and by_city["median"].drop(fractions.index).min() > 2:
            return f"is a fraction in {fractions.index[0]}, unlike other cities. Give one scale."
    # A column that is mostly out of range is on another scale, such as NDVI × 10,000.
    if possible.mean() < 0.75 or standardised:
        return ""
    if not possible.all():
        row, value = possible.idxmin(), distinct[possible.idxmin()]
        return (
            f"is {value:g} in row {row}, {outside(limits)}. If that means no data, add "
            f"`missing: [{written(value, values.dtype)}]`."
        )
    if limits.near_zero < np.inf and zeros_stand_out(values.to_numpy()):
        return f"is exactly 0 in row {values.eq(0).idxmax()}, like a mask. Leave such cells empty."
    return ""


def refuse_impossible(
    columns: pd.DataFrame, table: PredictorTable, cities: pd.Series | None = None
) -> None:
    """Stop at a predictor with values that its name, or its label, rules out."""
    for name in columns.columns.difference(table.unbounded):
        values = columns[name][np.isfinite(columns[name]) & ~columns[name].isin(table.measured)]
        limits = range_of(f"{name} {table.labels.get(name, '')}")
        if limits and len(values) and (problem := _problem(values, limits, cities)):
            raise InputError(
                f"{table.path.name}, column '{name}' {problem} If the column is right as it is, "
                f"add `unbounded: [{name}]` to the table in the case."
            )
