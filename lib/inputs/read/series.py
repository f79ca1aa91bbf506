"""Read rasters through time, from NetCDF or from dated files and bands."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window

from lib.errors import InputError, nearest_choice
from lib.geo.coordinates import WGS84
from lib.geo.raster import Raster
from lib.indicators.seasons import Period, month_of
from lib.inputs.case.layers import RasterSeries
from lib.inputs.read import netcdf, rasters
from lib.inputs.read.pixel_values import Kind, physical

_YEAR = r"(?<!\d)((?:19|20)\d\d)"
_DATE_PATTERNS = [
    rf"YEAR_{_YEAR}_MONTH_(\d\d?)",
    rf"(?:doy|\.A){_YEAR}001()",
    rf"{_YEAR}[-_.]?(0[1-9]|1[0-2])(?:[-_.]?[0-3]\d)?(?!\d)",
    rf"{_YEAR}(?!\d)()",
]


class DatedFile(NamedTuple):
    """One file of a series. `periods` dates its bands, or the steps of its NetCDF variable."""

    path: Path
    position: rasters.Position
    periods: dict[int, Period]
    unit: str


def period_in(name: str) -> Period | None:
    """The date in a file's or band's name. A name with two different years has none."""
    for pattern in _DATE_PATTERNS:
        if dates := re.findall(pattern, name, re.IGNORECASE):
            year, month = dates[0]
            return (int(year), int(month or 0)) if len({y for y, _ in dates}) == 1 else None
    return None


def names_in(path: Path) -> list[str]:
    """The variables of a NetCDF file, or the band descriptions of another raster."""
    if netcdf.is_netcdf(path):
        with netcdf.opened(path) as data:
            return netcdf.gridded(data)
    with rasters.opened(path) as source:
        return [name or "" for name in source.descriptions]


def is_named(name: str, variable: str) -> bool:
    """Whether a band or variable carries a name: Greenup_1 is not in MidGreenup_1."""
    return bool(re.search(rf"(?<![A-Za-z]){re.escape(variable)}(?![A-Za-z\d])", name))


def _dated(path: Path, layer: RasterSeries, yearly: bool) -> DatedFile:
    if netcdf.is_netcdf(path):
        return DatedFile(path, *netcdf.describe(path, layer))
    with rasters.opened(path) as source:
        position = rasters.position(source, layer)
        periods = _band_periods(path, rasters.data_bands(source, layer), layer, yearly)
        return DatedFile(path, position, periods, rasters.declared_unit(source, min(periods)))


def _band_periods(
    path: Path, bands: dict[int, str], layer: RasterSeries, yearly: bool
) -> dict[int, Period]:
    if layer.variable and any(bands.values()):
        named = {band: name for band, name in bands.items() if is_named(name, layer.variable)}
        if not named:
            hint = nearest_choice(layer.variable, bands.values())
            raise InputError(f"{path.name} has no band called '{layer.variable}'. {hint}")
        bands = named
    if layer.start:
        year, month = int(layer.start[:4]), int(layer.start[5:] or 0)
        return {
            band: month_of(year, month + step) if month else (year + step, 0)
            for step, band in enumerate(bands)
        }
    dated = {band: when for band, name in bands.items() if (when := period_in(name))}
    if len(dated) == len(bands):
        return dated
    period = period_in(path.stem)
    if period and not period[1] and len(bands) == 12:
        return {band: (period[0], month) for month, band in enumerate(bands, start=1)}
    # Two yearly bands are MCD12Q2's two cycles. Any other stack would be read as one moment.
    if period is None or (len(bands) > 1 + yearly and "band" not in layer.model_fields_set):
        raise InputError(
            f"{path.name}: neither its name nor its bands' names give each band one date. Put "
            "2020 or 2020-03 in the name or, for a stack, add `start` to the layer in the case. "
            "To read one band, give its number as `band`."
        )
    if len(bands) > 1 and layer.band not in bands:
        raise InputError(f"{path.name} has no band {layer.band} of values.")
    return {min(bands) if len(bands) == 1 else layer.band: period}


@dataclass(frozen=True)
class Sampler:
    """A series whose files are listed once and then read for one area after another."""

    layer: RasterSeries
    files: list[DatedFile]
    kind: Kind = None

    @classmethod
    def of(cls, layer: RasterSeries, yearly: bool | None = None, kind: Kind = None) -> "Sampler":
        """A layer's dated files. `yearly` says whether the month in a date means nothing."""
        found = cls(layer, [_dated(path, layer, bool(yearly)) for path in layer.path], kind)
        # Yearly products are stamped with one and the same month, usually January.
        if yearly is None:
            yearly = len({month for _, month in found.periods}) == 1 < len(found.periods)
        for file in found.files if yearly else ():
            file.periods.update({at: (year, 0) for at, (year, _) in file.periods.items()})
        return found

    def only(self, wanted: Callable[[Period], bool]) -> "Sampler":
        """The same series without its other periods."""
        files = [
            file._replace(periods={at: when for at, when in file.periods.items() if wanted(when)})
            for file in self.files
        ]
        return replace(self, files=[file for file in files if file.periods])

    @property
    def periods(self) -> set[Period]:
        """The periods that some file has."""
        return {period for file in self.files for period in file.periods.values()}

    @property
    def years(self) -> list[int]:
        """Their years, in order."""
        return sorted({year for year, _ in self.periods})

    def grid(self, area: rasters.Area) -> Raster:
        """The series' own pixels around an area."""
        return self.read(area)[1]

    def at(self, lonlat: np.ndarray) -> pd.DataFrame:
        """The pixel under each point: points × (year, month)."""
        area = gpd.GeoSeries([shapely.box(*lonlat.min(axis=0), *lonlat.max(axis=0))], crs=WGS84)
        periods, stack = self.read(area)
        columns = pd.MultiIndex.from_tuples(periods, names=["year", "month"])
        return pd.DataFrame(stack.at(lonlat, WGS84).T, columns=columns)

    def read(self, area: rasters.Area) -> tuple[list[Period], Raster]:
        """The periods found over an area, in order, and their rasters: periods × rows × columns."""
        read, size, origin = [], 0, self.layer.path[0].name
        for file in self._near(area):
            if tile := self._read_file(file, area):
                rasters.check_size(size := size + tile.values.size, origin)
                read.append((file, tile))
        if not read:
            raise rasters.missed(self.layer)
        order = sorted({period for file, _ in read for period in file.periods.values()})
        whole, aligned = rasters.common_grid([tile for _, tile in read], len(order), origin)
        stack = np.full((len(order), *whole.shape), np.nan, whole.values.dtype)
        for (file, _), values in zip(read, aligned, strict=True):
            at = [order.index(period) for period in file.periods.values()]
            if np.any(np.abs(stack[at] - values) > 1e-3):
                raise InputError(
                    f"{file.path.name} and another file give different values for one place and "
                    "date. Narrow the layer's `path` to one quantity, one cycle and one version."
                )
            stack[at] = np.where(np.isnan(values), stack[at], values)
        return order, whole.holding(stack)

    def _near(self, area: rasters.Area) -> list[DatedFile]:
        """The files as far north as an area, since a series may have one for every city."""
        systems = {file.position.crs for file in self.files}
        bounds = {crs: rasters.bounds_in(area, crs) for crs in systems}
        return [file for file in self.files if file.position.shares_rows(bounds[file.position.crs])]

    def _read_file(self, file: DatedFile, area: rasters.Area) -> Raster | None:
        path, indices, periods = file.path, list(file.periods), list(file.periods.values())
        if len(set(periods)) < len(periods):
            raise InputError(
                f"{path.name} has several bands or steps for one date. It must be monthly or "
                "yearly; if it holds several quantities, name one with `variable`."
            )
        if not netcdf.is_netcdf(path):
            return rasters.read_bands(path, self.layer, area, self.kind, file.periods)

        def read(window: Window) -> np.ndarray:
            stored, declared = netcdf.read_steps(path, self.layer, indices, window)
            return physical(stored, self.layer, declared, self.kind, periods)

        return rasters.read_over(file.position, area, len(indices), read, path.name)
