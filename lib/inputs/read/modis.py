"""Read green-up dates and their quality from MCD12Q2."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.errors import InputError
from lib.inputs.case.layers import RasterSeries
from lib.inputs.case.phenology import Greenup
from lib.inputs.read import netcdf
from lib.inputs.read.pixel_values import UNCHECKED
from lib.inputs.read.series import Sampler, is_named, names_in

FILL = 32767


def _day_zero(years: pd.Index) -> np.ndarray:
    """The day before each year, in days since 1970."""
    first_days = (np.array(years) - 1970).astype("datetime64[Y]").astype("datetime64[D]")
    return (first_days.astype(int) - 1).astype("float32")


def day_of_year(days: pd.DataFrame) -> pd.DataFrame:
    """Days since 1970 as days of each column's year. 1 January is 1, and earlier days are below."""
    return days - _day_zero(days.columns)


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


def _second_cycle(first: Sampler) -> Sampler | None:
    """The same quantity's next cycle, where the same files hold it."""
    layer, path = first.layer, first.layer.path[0]
    names = names_in(path)
    following = re.sub(r"(?<=_)[01]$", lambda cycle: str(int(cycle[0]) + 1), layer.variable or "")
    change: dict[str, str | int]
    if following != (layer.variable or ""):
        held, change = any(is_named(name, following) for name in names), {"variable": following}
    elif netcdf.is_netcdf(path):
        held, change = netcdf.has_second_band(path, layer.variable), {"band": 2}
    else:
        held, change = len(names) == 2 and not (any(names) or layer.start), {"band": 2}
    if not held or layer.band > 1:
        return None
    return Sampler.of(layer.model_copy(update=change), yearly=True, kind=first.kind)


@dataclass(frozen=True)
class GreenupFiles:
    """The dates, and whichever of the two quality layers exist."""

    dates: Sampler
    quality: dict[str, Sampler]
    since_1970: bool
    as_filed: bool

    @classmethod
    def of(
        cls,
        greenup: Greenup,
        overall: RasterSeries | None,
        detailed: RasterSeries | None,
        as_filed: bool = False,
    ) -> "GreenupFiles":
        """A quality layer that is not given is looked for inside the green-up files.

        With `as_filed`, southern springs stay under the product's year.
        """
        dates, quality = _sampler(greenup, "Greenup"), {}
        for quantity, layer in {"QA_Overall": overall, "QA_Detailed": detailed}.items():
            if layer is None and _name_in_file(greenup, quantity):
                layer = greenup.model_copy(update={"variable": None, "nodata": []})
            if layer:
                quality[quantity] = _sampler(layer, quantity)
                if absent := set(dates.years) - set(quality[quantity].years):
                    raise InputError(f"{quantity} has no layer for {min(absent)}, as green-up has.")
        return cls(dates, quality, greenup.encoding == "days since 1970", as_filed)

    def days(self, lonlat: np.ndarray) -> pd.DataFrame:
        """Green-up under each point as the day of the year: points × years."""
        return day_of_year(self._by_spring(lonlat, self._dates(self.dates, lonlat), None))

    def grades(self, lonlat: np.ndarray) -> pd.DataFrame:
        """The worse of the overall and the green-up quality: 0 best, 1 good, 2 fair, 3 poor."""
        worst = pd.DataFrame(0, range(len(lonlat)), self.dates.years, dtype="float32")
        for quantity, sampler in self.quality.items():
            stored = self._by_spring(lonlat, _yearly(sampler, lonlat), sampler)
            grade = stored % 4 if quantity == "QA_Detailed" else stored  # its two lowest bits
            worst = np.maximum(worst, grade.reindex(columns=worst.columns).fillna(3))
        return worst

    def _dates(self, sampler: Sampler, lonlat: np.ndarray) -> pd.DataFrame:
        """One cycle's dates as days since 1970."""
        stored = _yearly(sampler, lonlat)
        largest, name = stored.max(axis=None), sampler.layer.path[0].name
        if (0 < largest < 1000) if self.since_1970 else largest >= 1000:
            other = "day of year" if self.since_1970 else "days since 1970"
            raise InputError(f"{name} has values up to {largest:g}. Add `encoding: {other}`.")
        return stored if self.since_1970 else stored + _day_zero(stored.columns)

    def _by_spring(
        self, lonlat: np.ndarray, filed: pd.DataFrame, quality: Sampler | None
    ) -> pd.DataFrame:
        """Dates, or their `quality`, with each southern spring under the year that it began in.

        A southern pixel that mostly greens before July, as with winter rain, stays as it is filed.
        """
        if self.as_filed or (lonlat[:, 1] >= 0).all():
            return filed
        dates = [self._dates(self.dates, lonlat)]
        if second := _second_cycle(self.dates):
            dates.append(self._dates(second, lonlat))
        values = dates
        if quality:
            later = _second_cycle(quality)
            values = [filed, _yearly(later, lonlat) if later else filed][: len(dates)]
        years = range(self.dates.years[0], self.dates.years[-1] + 2)
        cycles = [[cycle.reindex(columns=years).T for cycle in band] for band in (dates, values)]
        springs = southern_springs(np.array(cycles, "float32"), years[0])[1].T
        refiled = pd.DataFrame(springs, columns=years[:-1]).replace(FILL, np.nan)
        days = day_of_year(dates[0])
        from_july = ((days < 1) | (days > 181)).sum(axis=1) > days.count(axis=1) / 2
        return filed.mask(from_july & (lonlat[:, 1] < 0), refiled.reindex_like(filed), axis=0)


def _yearly(sampler: Sampler, lonlat: np.ndarray) -> pd.DataFrame:
    return sampler.at(lonlat).droplevel("month", axis=1)
