"""Read rasters through time, from NetCDF or from dated files and bands."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window

from lib.errors import InputError, nearest_choice
from lib.geo.coordinates import WGS84
from lib.geo.raster import Raster
from lib.inputs.case.layers import RasterSeries
from lib.inputs.read import netcdf, rasters
from lib.inputs.read.pixel_values import Kind, physical
from lib.inputs.read.units import Period, is_stated

_YEAR = r"(?<!\d)((?:19|20)\d\d)"
_DATE_PATTERNS = [
    rf"YEAR_{_YEAR}_MONTH_(\d\d?)",
    rf"(?:doy|\.A){_YEAR}001()",
    rf"{_YEAR}[-_.]?(0[1-9]|1[0-2])(?:[-_.]?[0-3]\d)?(?!\d)",
    rf"{_YEAR}(?!\d)()",
]


@dataclass(frozen=True)
class Slice:
    """One moment of one file: a band, or a step along a NetCDF variable's time axis."""

    path: Path
    index: int
    period: Period
    position: rasters.Position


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
        return netcdf.variables(path)
    with rasters.opened(path) as source:
        return [name or "" for name in source.descriptions]


def is_named(name: str, variable: str) -> bool:
    """Whether a band or variable carries a name: Greenup_1 is not in MidGreenup_1."""
    return bool(re.search(rf"(?<![A-Za-z]){re.escape(variable)}(?![A-Za-z\d])", name))


def list_slices(layer: RasterSeries, yearly: bool | None = None) -> list[Slice]:
    """Every dated slice of a series. `yearly` says whether the month in a date means nothing."""
    slices = [piece for path in layer.path for piece in _slices_of(path, layer, bool(yearly))]
    months = {piece.period[1] for piece in slices}
    # Yearly products are stamped with one and the same month, usually January.
    if yearly is None:
        yearly = len(months) == 1 and len({piece.period for piece in slices}) > 1
    if yearly:
        slices = [replace(piece, period=(piece.period[0], 0)) for piece in slices]
    return slices


def _slices_of(path: Path, layer: RasterSeries, yearly: bool) -> list[Slice]:
    if netcdf.is_netcdf(path):
        periods, position = netcdf.describe(path, layer)
        dated = dict(enumerate(periods))
    else:
        with rasters.opened(path) as source:
            position, bands = rasters.position(source, layer), rasters.data_bands(source, layer)
        dated = _band_periods(path, bands, layer, yearly)
    return [Slice(path, index, period, position) for index, period in dated.items()]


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
        steps = [
            (year + (month - 1 + step) // 12, (month - 1 + step) % 12 + 1)
            if month
            else (year + step, 0)
            for step in range(len(bands))
        ]
        return dict(zip(bands, steps, strict=True))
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


def _read_file(
    pieces: list[Slice], layer: RasterSeries, area: rasters.Area, kind: Kind
) -> Raster | None:
    path, place = pieces[0].path, pieces[0].position
    indices, periods = [piece.index for piece in pieces], [piece.period for piece in pieces]
    if not netcdf.is_netcdf(path):
        return rasters.read_bands(path, layer, area, kind, indices, periods)

    def read(window: Window) -> np.ndarray:
        stored, declared = netcdf.read_steps(path, indices, window, layer)
        return physical(stored, layer, path.name, declared, kind, periods)

    return rasters.read_over(place, area, len(pieces), read, path.name)


def read_series(
    layer: RasterSeries, area: rasters.Area, slices: list[Slice] | None = None, kind: Kind = None
) -> tuple[list[Period], Raster]:
    """The periods found over an area, in order, and their rasters as periods × rows × columns.

    `slices`, from `list_slices`, limits the periods and spares listing them for each area.
    """
    by_file: dict[Path, list[Slice]] = defaultdict(list)
    for piece in list_slices(layer) if slices is None else slices:
        by_file[piece.path].append(piece)
    read, size, origin = [], 0, layer.path[0].name
    for path, pieces in by_file.items():
        periods = [piece.period for piece in pieces]
        if len(set(periods)) < len(periods):
            raise InputError(
                f"{path.name} has several bands or steps for one date. It must be monthly or "
                "yearly; if it holds several quantities, name one with `variable`."
            )
        if tile := _read_file(pieces, layer, area, kind):
            rasters.check_size(size := size + tile.values.size, origin)
            read.append((path, periods, tile))
    if not read:
        raise rasters.missed(layer)

    order = sorted({period for _, periods, _ in read for period in periods})
    whole, aligned = rasters.common_grid([tile for *_, tile in read], len(order), origin)
    stack = np.full((len(order), *whole.shape), np.nan, whole.values.dtype)
    for (path, periods, _), values in zip(read, aligned, strict=True):
        at = [order.index(period) for period in periods]
        if np.any(np.abs(stack[at] - values) > 1e-3):
            raise InputError(
                f"{path.name} and another file give different values for one place and date. "
                "Narrow the layer's `path` to one quantity, one cycle and one version."
            )
        stack[at] = np.where(np.isnan(values), stack[at], values)
    return order, whole.holding(stack)


@dataclass(frozen=True)
class Sampler:
    """A series whose files are listed once and then read for one area after another."""

    layer: RasterSeries
    slices: list[Slice]
    kind: Kind = None

    @classmethod
    def of(
        cls,
        layer: RasterSeries,
        yearly: bool | None = None,
        years: range | None = None,
        kind: Kind = None,
    ) -> "Sampler":
        """The slices of a layer, within `years` if given."""
        slices = [s for s in list_slices(layer, yearly) if years is None or s.period[0] in years]
        if years and not slices:
            raise InputError(f"{layer.path[0].name} has no data for {years[0]} to {years[-1]}.")
        return cls(layer, slices, kind)

    @cached_property
    def years(self) -> list[int]:
        """The years that have a slice."""
        return sorted({piece.period[0] for piece in self.slices})

    @property
    def states_unit(self) -> bool:
        """Whether the case or the first file says what the values are in."""
        first = self.slices[0]
        if netcdf.is_netcdf(first.path):
            unit = netcdf.declared_unit(first.path, self.layer)
        else:
            with rasters.opened(first.path) as source:
                unit = rasters.declared_unit(source, first.index)
        return is_stated(self.layer.units or unit)

    def grid(self, area: rasters.Area) -> Raster:
        """The series' own pixels around an area."""
        return self._read(area)[1]

    def at(self, lonlat: np.ndarray) -> pd.DataFrame:
        """The pixel under each point: points × (year, month)."""
        area = gpd.GeoSeries([shapely.box(*lonlat.min(axis=0), *lonlat.max(axis=0))], crs=WGS84)
        periods, stack = self._read(area)
        columns = pd.MultiIndex.from_tuples(periods, names=["year", "month"])
        return pd.DataFrame(stack.at(lonlat, WGS84).T, columns=columns)

    def _read(self, area: rasters.Area) -> tuple[list[Period], Raster]:
        """Only the files that meet the area are opened: a series may have one for every city."""
        near = rasters.meeting(self._by_position, area)
        slices = [piece for place in near for piece in self._by_position[place]]
        return read_series(self.layer, area, slices, self.kind)

    @cached_property
    def _by_position(self) -> dict[rasters.Position, list[Slice]]:
        grouped = defaultdict(list)
        for piece in self.slices:
            grouped[piece.position].append(piece)
        return grouped
