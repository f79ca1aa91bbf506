"""Read green-up dates and their quality from MCD12Q2."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from lib.errors import InputError
from lib.inputs.case.layers import RasterSeries
from lib.inputs.case.phenology import Greenup
from lib.inputs.read import netcdf
from lib.inputs.read.pixel_values import UNCHECKED
from lib.inputs.read.series import Sampler, is_named, names_in

FILL = 32767
Quality = RasterSeries | None


def _day_zero(years: pd.Index) -> np.ndarray:
    """The day before each year, in days since 1970."""
    first_days = (np.array(years) - 1970).astype("datetime64[Y]").astype("datetime64[D]")
    return (first_days.astype(int) - 1).astype("float32")


def southern_springs(cycles: np.ndarray, first_year: int) -> np.ndarray:
    """Each year's first green-up from July on, with its quality, as bands × years × pixels.

    `cycles` is bands × cycles × years × pixels, with the dates first and one year to spare. The
    product files a cycle under the year of its peak, which in the south is often the next one.
    """
    springs = []
    for step in range(cycles.shape[2] - 1):
        near = cycles[:, :, step : step + 2].reshape(len(cycles), -1, *cycles.shape[3:])
        start, end = (
            np.datetime64(f"{first_year + step}-{d}").astype(int) for d in ("07-01", "12-31")
        )
        dates = np.where((near[0] >= start) & (near[0] <= end), near[0], FILL)
        chosen = np.take_along_axis(near, dates.argmin(axis=0)[None, None], axis=1)[:, 0]
        springs.append(np.where(dates.min(axis=0) == FILL, FILL, chosen))
    return np.stack(springs, axis=1)


def _name_in_file(layer: RasterSeries, quantity: str) -> str | None:
    """What the first file calls a quantity's first cycle: Earth Engine counts from 1."""
    names = " ".join(names_in(layer.path[0]))
    spellings = [f"{quantity}_0", f"{quantity}_1", quantity]
    return next((spelling for spelling in spellings if is_named(names, spelling)), None)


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


def _second_cycle(first: Sampler) -> Sampler:
    """The same quantity's next cycle where the same files hold it, or else the first again."""
    layer, names = first.layer, names_in(first.layer.path[0])
    following = re.sub(r"(?<=_)[01]$", lambda cycle: str(int(cycle[0]) + 1), layer.variable or "")
    if layer.band > 1:
        return first
    if following != (layer.variable or "") and is_named(" ".join(names), following):
        return Sampler.of(layer.model_copy(update={"variable": following}), True, first.kind)
    if netcdf.is_netcdf(layer.path[0]) or names == ["", ""]:
        with suppress(InputError):  # it has no second band
            return Sampler.of(layer.model_copy(update={"band": 2}), True, first.kind)
    return first


class GreenupFiles:
    """The dates, and whichever of the two quality layers exist."""

    def __init__(
        self, greenup: Greenup, overall: Quality, detailed: Quality, as_filed: bool = False
    ) -> None:
        """A quality layer that is not given is looked for inside the green-up files.

        With `as_filed`, southern springs stay under the product's year.
        """
        self.dates, self.as_filed = _sampler(greenup, "Greenup"), as_filed
        self.since_1970 = greenup.encoding == "days since 1970"
        self.quality: dict[str, Sampler] = {}
        for quantity, layer in {"QA_Overall": overall, "QA_Detailed": detailed}.items():
            if layer is None and _name_in_file(greenup, quantity):
                layer = greenup.model_copy(update={"variable": None, "nodata": []})
            if layer:
                self.quality[quantity] = _sampler(layer, quantity)
                if absent := set(self.dates.years) - set(self.quality[quantity].years):
                    raise InputError(f"{quantity} has no layer for {min(absent)}, as green-up has.")

    def days(self, lonlat: np.ndarray) -> pd.DataFrame:
        """Green-up under each point as the day of the year: points × years. 1 January is 1."""
        dates = self._by_spring(self.dates, lonlat)
        return dates - _day_zero(dates.columns)

    def grades(self, lonlat: np.ndarray) -> pd.DataFrame:
        """The worse of the overall and the green-up quality: 0 best, 1 good, 2 fair, 3 poor."""
        worst = pd.DataFrame(0, range(len(lonlat)), self.dates.years, dtype="float32")
        for quantity, sampler in self.quality.items():
            stored = self._by_spring(sampler, lonlat)
            grade = stored % 4 if quantity == "QA_Detailed" else stored  # its two lowest bits
            worst = np.maximum(worst, grade.reindex(columns=worst.columns).fillna(3))
        return worst

    def _read(self, sampler: Sampler, lonlat: np.ndarray) -> pd.DataFrame:
        """One cycle's quality as it is stored, or its dates as days since 1970."""
        stored = sampler.at(lonlat).droplevel("month", axis=1)
        if sampler.kind == UNCHECKED:
            return stored
        largest, name = stored.max(axis=None), sampler.layer.path[0].name
        if (0 < largest < 1000) if self.since_1970 else largest >= 1000:
            other = "day of year" if self.since_1970 else "days since 1970"
            raise InputError(f"{name} has values up to {largest:g}. Add `encoding: {other}`.")
        return stored if self.since_1970 else stored + _day_zero(stored.columns)

    def _by_spring(self, sampler: Sampler, lonlat: np.ndarray) -> pd.DataFrame:
        """Dates, or their quality, with each southern spring under the year that it began in.

        A southern pixel that mostly greens before July, as with winter rain, stays as it is filed.
        """
        filed = self._read(sampler, lonlat)
        if self.as_filed or (lonlat[:, 1] >= 0).all():
            return filed
        dates, values = (
            [self._read(cycle, lonlat) for cycle in (first, _second_cycle(first))]
            for first in (self.dates, sampler)
        )
        years = range(self.dates.years[0], self.dates.years[-1] + 2)
        cycles = [[cycle.reindex(columns=years).T for cycle in band] for band in (dates, values)]
        springs = southern_springs(np.array(cycles, "float32"), years[0])[1].T
        refiled = pd.DataFrame(springs, columns=years[:-1]).replace(FILL, np.nan)
        days = dates[0] - _day_zero(dates[0].columns)
        from_july = ((days < 1) | (days > 181)).sum(axis=1) > days.count(axis=1) / 2
        return filed.mask(from_july & (lonlat[:, 1] < 0), refiled.reindex_like(filed), axis=0)
