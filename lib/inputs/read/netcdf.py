"""Read a gridded variable of a NetCDF file."""

import mmap
from pathlib import Path
from typing import Any

import cftime
import netCDF4
import numpy as np
import xarray as xr
from affine import Affine
from pyproj import CRS
from rasterio.windows import Window

from lib.errors import InputError, nearest_choice
from lib.inputs.case.layers import RasterSeries
from lib.inputs.read.pixel_values import Declared, declared_missing
from lib.inputs.read.rasters import Position, placed
from lib.inputs.read.units import Period, conversion

_AXES = [
    ("time", "valid_time", "year"),
    ("lat", "latitude", "y", "ydim"),
    ("lon", "longitude", "x", "xdim"),
]


def is_netcdf(path: Path) -> bool:
    """Whether a file is read here, and not by GDAL."""
    return path.suffix.lower() in (".nc", ".nc4")


def opened(path: Path) -> xr.Dataset:
    """A file, undecoded: MCD12Q2's values are dates, and would be taken for a time axis.

    Python opens it, because the netCDF library cannot on Windows if its path is not ASCII.
    """
    try:
        with path.open("rb") as file:
            content: Any = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if content[:3] == b"CDF" and len(content) < 2**20:
            content = content[:] + bytes(2**16)  # netCDF reads in blocks, past the end
        store = xr.backends.NetCDF4DataStore(netCDF4.Dataset("file", memory=content))
        return xr.open_dataset(store, decode_cf=False)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "it is empty")
        raise InputError(f"{path.name} cannot be read as NetCDF: {cause}") from None


def _gridded(data: xr.Dataset) -> list[str]:
    return [str(name) for name in data.data_vars if data[name].ndim >= 3]


def variables(path: Path) -> list[str]:
    """The variables that vary in time and space."""
    with opened(path) as data:
        return _gridded(data)


def _variable(data: xr.Dataset, layer: RasterSeries, path: Path) -> xr.DataArray:
    """The wanted variable as time × y × x."""
    names = _gridded(data)
    name = layer.variable or (names[0] if len(names) == 1 else None)
    if name not in names:
        hint = nearest_choice(name, names) if name else ""
        raise InputError(f"{path.name} holds {names}. Name one with `variable`. {hint}")
    dimensions = {str(dimension).lower(): dimension for dimension in data[name].dims}
    axes = []
    for spellings in _AXES:
        if not (present := [dimensions.pop(axis) for axis in spellings if axis in dimensions]):
            raise InputError(f"{path.name}: '{name}' has no '{spellings[0]}' axis.")
        axes.append(present[0])
    # Any further axis, such as MCD12Q2's cycles, is picked by `band`.
    if any(data.sizes[other] < layer.band for other in dimensions.values()):
        raise InputError(f"{path.name}: '{name}' has no band {layer.band}.")
    return data[name].isel(dict.fromkeys(dimensions.values(), layer.band - 1)).transpose(*axes)


def declared_unit(path: Path, layer: RasterSeries) -> str:
    """The unit of the wanted variable, or nothing."""
    with opened(path) as data:
        return str(_variable(data, layer, path).attrs.get("units", ""))


def has_second_band(path: Path, variable: str | None) -> bool:
    """Whether a variable has an axis besides time and space, as MCD12Q2 has for its cycles."""
    with opened(path) as data:
        sizes = data[variable or _gridded(data)[0]].sizes
    known = [name for spellings in _AXES for name in spellings]
    return any(size > 1 for axis, size in sizes.items() if str(axis).lower() not in known)


def _periods(data: xr.Dataset, time: xr.DataArray) -> list[Period]:
    """Each step's year and month. Bounds decide, since models stamp a month at its end."""
    step, since, start = time.attrs.get("units", "").partition(" since ")
    if not since:
        return [(int(year), 0) for year in time.values]
    calendar, bounds = time.attrs.get("calendar", "standard"), time.attrs.get("bounds")
    ends = data[bounds].transpose(time.name, ...).values if bounds in data else time.values[:, None]
    if months := {"month": 1, "year": 12}.get(step.strip().lower().removesuffix("s")):
        # cftime counts in months only where they are all alike.
        year, month = f"{start.split()[0]}-1".split("-")[:2]
        counts, unit = months * ends.mean(axis=1) + 0.01, f"months since {year}-{month}-01"
        dates = cftime.num2date(counts, unit, "360_day")
        return [(date.year, date.month if months == 1 else 0) for date in dates]
    first, middle, last = (
        cftime.num2date(pick(ends, axis=1), time.attrs["units"], calendar)
        for pick in (np.min, np.mean, np.max)
    )
    return [
        (date.year, 0 if span.days > 300 else date.month)
        for date, span in zip(middle, last - first, strict=True)
    ]


def describe(path: Path, layer: RasterSeries) -> tuple[list[Period], Position]:
    """The year and month of each time step, and where the grid lies."""
    with opened(path) as data:
        variable = _variable(data, layer, path)
        time, y, x = (data[axis] for axis in variable.dims)
        try:
            periods = _periods(data, time)
        except (ValueError, OverflowError) as error:
            unit = time.attrs.get("units")
            raise InputError(f"{path.name}: its times in '{unit}' are no dates: {error}") from None
        if min(x.size, y.size) < 2:
            raise InputError(f"{path.name} is one pixel wide, which leaves its pixel size open.")
        xs, ys = x.values.astype(float), y.values.astype(float)
        in_degrees = str(x.name).lower().startswith("lon") or "degree" in x.attrs.get("units", "")
        if in_degrees and np.abs(xs).max() <= 360:
            xs = np.unwrap(xs, period=360)  # a cut across Greenwich may run 359, 0, 1
        width, height = (xs[-1] - xs[0]) / (x.size - 1), (ys[-1] - ys[0]) / (y.size - 1)
        if not (np.allclose(np.diff(xs), width, 0.05) and np.allclose(np.diff(ys), height, 0.05)):
            raise InputError(f"{path.name} is not on an evenly spaced grid.")
        grid = Affine(width, 0, xs[0] - width / 2, 0, height, ys[0] - height / 2)
        if layer.crs or in_degrees:
            crs = layer.crs or "EPSG:4326"
        elif (mapping := variable.attrs.get("grid_mapping")) in data:
            crs = CRS.from_cf(data[mapping].attrs).to_wkt()
        else:
            raise InputError(f"{path.name} has no coordinate system. Add `crs` to it in the case.")
        # The axes may be in kilometres, and their coordinate system in metres.
        if to := conversion(x.attrs.get("units", ""), CRS(crs).axis_info[0].unit_name):
            grid = Affine.scale(float(to[0])) @ grid
    return periods, placed(grid, crs, (y.size, x.size), layer)


def read_steps(
    path: Path, steps: list[int], window: Window, layer: RasterSeries
) -> tuple[np.ndarray, Declared]:
    """Stored values as steps × rows × columns with NaN for no data, and what the file declares.

    They are left packed, because a case's `nodata` and `scale` speak of stored values.
    """
    with opened(path) as data:
        variable, first = _variable(data, layer, path), min(steps)
        raw = variable[first : max(steps) + 1, *window.toslices()].values[np.array(steps) - first]
    attributes, saved_as = dict(variable.attrs), raw.dtype
    if raw.itemsize > 1:  # what a value holds if it was never written
        attributes.setdefault("_FillValue", netCDF4.default_fillvals[saved_as.str[1:]])
    if str(attributes.get("_Unsigned")).lower() == "true" and saved_as.kind == "i":
        unsigned = np.dtype(f"u{raw.itemsize}")
        raw = raw.astype(unsigned)
        for key in attributes.keys() & {"_FillValue", "missing_value"}:
            attributes[key] = np.asarray(attributes[key]).astype(int).astype(unsigned)
    stored = raw.astype(np.result_type(raw.dtype, np.float32))
    scale, offset = attributes.get("scale_factor", 1), attributes.get("add_offset", 0)
    stored[declared_missing(stored, saved_as, attributes, scale, offset)] = np.nan
    return stored, Declared(scale, offset, str(attributes.get("units", "")))
