"""Read a gridded variable of a NetCDF file."""

import mmap
from functools import lru_cache
from pathlib import Path
from typing import Any

import cftime
import numpy as np
from affine import Affine
from netCDF4 import Dataset, Variable, default_fillvals
from pyproj import CRS
from rasterio.windows import Window

from lib.errors import InputError, nearest_choice
from lib.indicators.seasons import Period
from lib.inputs.case.layers import RasterSeries
from lib.inputs.read.pixel_values import Declared, declared_missing
from lib.inputs.read.rasters import Position, placed
from lib.inputs.read.units import conversion

_AXES = [
    ("time", "valid_time", "year"),
    ("lat", "latitude", "y", "ydim"),
    ("lon", "longitude", "x", "xdim"),
]


def is_netcdf(path: Path) -> bool:
    """Whether a file is read here, and not by GDAL."""
    return path.suffix.lower() in (".nc", ".nc4")


def opened(path: Path) -> Dataset:
    """A file whose values stay as they are stored.

    Python opens it, because the netCDF library cannot on Windows if its path is not ASCII.
    """
    try:
        with path.open("rb") as file:
            content: Any = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if content[:3] == b"CDF" and len(content) < 2**20:
            content = content[:] + bytes(2**16)  # netCDF reads in blocks, past the end
        data = Dataset("file", memory=content)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "it is empty")
        raise InputError(f"{path.name} cannot be read as NetCDF: {cause}") from None
    data.set_auto_maskandscale(False)
    return data


def gridded(data: Dataset) -> list[str]:
    """The variables that vary in time and space."""
    return [name for name, variable in data.variables.items() if variable.ndim >= 3]


def _variable(data: Dataset, layer: RasterSeries, path: Path) -> tuple[Variable, list[str]]:
    """The wanted variable, and its axes of time, y and x."""
    names = gridded(data)
    name = layer.variable or (names[0] if len(names) == 1 else "")
    if name not in names:
        hint = nearest_choice(name, names) if name else ""
        raise InputError(f"{path.name} holds {names}. Name one with `variable`. {hint}")
    others, axes = {axis.lower(): axis for axis in data[name].dimensions}, []
    for spellings in _AXES:
        present = [others.pop(axis) for axis in spellings if others.get(axis) in data.variables]
        if not present:
            raise InputError(f"{path.name}: '{name}' has no '{spellings[0]}' axis.")
        axes.append(present[0])
    # Any further axis, such as MCD12Q2's cycles, is picked by `band`.
    if any(data.dimensions[other].size < layer.band for other in others.values()):
        raise InputError(f"{path.name}: '{name}' has no band {layer.band}.")
    return data[name], axes


@lru_cache(maxsize=16)  # a series' files often share their times
def _periods(unit: str, calendar: str, *ends: tuple[float, ...]) -> list[Period]:
    """Each step's year and month, from its one time or from its start and its end."""
    step, since, start = unit.partition(" since ")
    first, middle, last = (pick(ends, axis=0) for pick in (np.min, np.mean, np.max))
    if not since:
        return [(int(year), 0) for year in first]
    if months := {"month": 1, "year": 12}.get(step.strip().lower().removesuffix("s")):
        # cftime counts in months only where they are all alike.
        year, month = f"{start.split()[0]}-1".split("-")[:2]
        dates = cftime.num2date(
            months * middle + 0.01, f"months since {year}-{month}-01", "360_day"
        )
        return [(date.year, date.month if months == 1 else 0) for date in dates]
    starts, dates, stops = cftime.num2date([first, middle, last], unit, calendar)
    yearly = [span.days > 300 for span in stops - starts]
    return [(date.year, 0 if yearly[at] else date.month) for at, date in enumerate(dates)]


def _dates(data: Dataset, time: Variable, path: Path) -> list[Period]:
    """Each step's year and month. Bounds decide, since models stamp a month at its end."""
    unit, calendar = getattr(time, "units", ""), getattr(time, "calendar", "standard")
    ends = data.variables.get(getattr(time, "bounds", ""), time) if " since " in unit else time
    times = np.moveaxis(ends[:], ends.dimensions.index(time.name), -1).reshape(-1, time.size)
    try:
        return _periods(unit, calendar, *map(tuple, times.astype(float).tolist()))
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path.name}: its times in '{unit}' are no dates: {error}") from None


def describe(path: Path, layer: RasterSeries) -> tuple[Position, dict[int, Period], str]:
    """Where the grid lies, the year and month of each time step, and the values' unit."""
    with opened(path) as data:
        variable, axes = _variable(data, layer, path)
        time, y, x = (data[axis] for axis in axes)
        periods = dict(enumerate(_dates(data, time, path)))
        if min(x.size, y.size) < 2:
            raise InputError(f"{path.name} is one pixel wide, which leaves its pixel size open.")
        xs, ys, axis_unit = x[:].astype(float), y[:].astype(float), getattr(x, "units", "")
        in_degrees = x.name.lower().startswith("lon") or "degree" in axis_unit
        if in_degrees and np.abs(xs).max() <= 360:
            xs = np.unwrap(xs, period=360)  # a cut across Greenwich may run 359, 0, 1
        width, height = (xs[-1] - xs[0]) / (x.size - 1), (ys[-1] - ys[0]) / (y.size - 1)
        if not (np.allclose(np.diff(xs), width, 0.05) and np.allclose(np.diff(ys), height, 0.05)):
            raise InputError(f"{path.name} is not on an evenly spaced grid.")
        grid = Affine(width, 0, xs[0] - width / 2, 0, height, ys[0] - height / 2)
        if layer.crs or in_degrees:
            crs = layer.crs or "EPSG:4326"
        elif (mapping := getattr(variable, "grid_mapping", "")) in data.variables:
            crs = CRS.from_cf(vars(data[mapping])).to_wkt()
        else:
            raise InputError(f"{path.name} has no coordinate system. Add `crs` to it in the case.")
        # The axes may be in kilometres, and their coordinate system in metres.
        if to := conversion(axis_unit, CRS(crs).axis_info[0].unit_name):
            grid = Affine.scale(float(to[0])) @ grid
        unit = str(getattr(variable, "units", ""))
        return placed(grid, crs, (y.size, x.size), layer), periods, unit


def read_steps(
    path: Path, layer: RasterSeries, steps: list[int], window: Window
) -> tuple[np.ndarray, Declared]:
    """Stored values as steps × rows × columns with NaN for no data, and what the file declares.

    They are left packed, because a case's `nodata` and `scale` speak of stored values.
    """
    with opened(path) as data:
        variable, axes = _variable(data, layer, path)
        parts = dict(
            zip(axes, [slice(min(steps), max(steps) + 1), *window.toslices()], strict=True)
        )
        raw = variable[tuple(parts.get(axis, layer.band - 1) for axis in variable.dimensions)]
        kept, attributes = [axis for axis in variable.dimensions if axis in axes], vars(variable)
    raw = raw.transpose([kept.index(axis) for axis in axes])[np.array(steps) - min(steps)]
    saved_as = raw.dtype
    if raw.itemsize > 1:  # what a value holds if it was never written
        attributes.setdefault("_FillValue", default_fillvals[saved_as.str[1:]])
    if str(attributes.get("_Unsigned")).lower() == "true" and saved_as.kind == "i":
        unsigned = np.dtype(f"u{raw.itemsize}")
        raw = raw.astype(unsigned)
        for key in attributes.keys() & {"_FillValue", "missing_value"}:
            attributes[key] = np.asarray(attributes[key]).astype(int).astype(unsigned)
    stored = raw.astype(np.result_type(raw.dtype, np.float32), order="C")
    scale, offset = attributes.get("scale_factor", 1), attributes.get("add_offset", 0)
    stored[declared_missing(stored, saved_as, attributes, scale, offset)] = np.nan
    return stored, Declared(path.name, scale, offset, str(attributes.get("units", "")))
