"""Read green-up dates and their quality from MCD12Q2."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.errors import InputError
from lib.inputs.case.layers import RasterSeries
from lib.inputs.case.phenology import Greenup
from lib.inputs.read.pixel_values import UNCHECKED
from lib.inputs.read.series import Sampler, is_named, names_in

FILL = 32767


def day_of_year(days: pd.DataFrame) -> pd.DataFrame:
    """Days since 1970 as days of each column's year. 1 January is 1, and earlier days are below."""
    first_days = (np.array(days.columns) - 1970).astype("datetime64[Y]").astype("datetime64[D]")
    return days - (first_days.astype(int) - 1).astype("float32")


def _name_in_file(layer: RasterSeries, quantity: str) -> str | None:
    """What the first file calls a quantity's first cycle: Earth Engine counts from 1."""
    names = names_in(layer.path[0])
    spellings = [f"{quantity}_0", f"{quantity}_1", quantity]
    return next(
        (spelling for spelling in spellings if any(is_named(name, spelling) for name in names)),
        None,
    )


def _sampler(layer: RasterSeries, quantity: str) -> Sampler:
    for path in layer.path:
        if re.search(rf"{quantity}_1_doy\d+_aid", path.name):
            raise InputError(
                f"{path.name} holds the second cycle: AppEEARS counts from 0. Use {quantity}_0."
            )
    settled = {
        "variable": layer.variable or _name_in_file(layer, quantity),
        "nodata": [FILL, *layer.nodata],
    }
    kind = None if quantity == "Greenup" else UNCHECKED
    return Sampler.of(layer.model_copy(update=settled), yearly=True, kind=kind)


@dataclass(frozen=True)
class GreenupFiles:
    """The dates, and whichever of the two quality layers exist."""

    dates: Sampler
    quality: dict[str, Sampler]
    since_1970: bool

    @classmethod
    def of(
        cls, greenup: Greenup, overall: RasterSeries | None, detailed: RasterSeries | None
    ) -> "GreenupFiles":
        """A quality layer that is not given is looked for inside the green-up files."""
        dates, quality = _sampler(greenup, "Greenup"), {}
        for quantity, layer in {"QA_Overall": overall, "QA_Detailed": detailed}.items():
            if layer is None and _name_in_file(greenup, quantity):
                layer = greenup.model_copy(update={"variable": None, "nodata": []})
            if layer:
                quality[quantity] = _sampler(layer, quantity)
                if absent := set(dates.years) - set(quality[quantity].years):
                    raise InputError(f"{quantity} has no layer for {min(absent)}, as green-up has.")
        return cls(dates, quality, greenup.encoding == "days since 1970")

    def days(self, lonlat: np.ndarray) -> pd.DataFrame:
        """Green-up under each point as the day of the year: points × years."""
        stored = self.dates.at(lonlat).droplevel("month", axis=1)
        largest, name = stored.max(axis=None), self.dates.layer.path[0].name
        if (0 < largest < 1000) if self.since_1970 else largest >= 1000:
            other = "day of year" if self.since_1970 else "days since 1970"
            raise InputError(f"{name} has values up to {largest:g}. Add `encoding: {other}`.")
        return day_of_year(stored) if self.since_1970 else stored

    def grades(self, lonlat: np.ndarray) -> pd.DataFrame:
        """The worse of the overall and the green-up quality: 0 best, 1 good, 2 fair, 3 poor."""
        worst = pd.DataFrame(0, range(len(lonlat)), self.dates.years, dtype="float32")
        for quantity, sampler in self.quality.items():
            stored = sampler.at(lonlat).droplevel("month", axis=1).reindex(columns=worst.columns)
            grade = stored % 4 if quantity == "QA_Detailed" else stored  # its two lowest bits
            worst = np.maximum(worst, grade.fillna(3))
        return worst
