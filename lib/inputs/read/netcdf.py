"""Read a gridded variable of a NetCDF file."""

from pathlib import Path
from typing import Any

import cftime
import numpy as np
import xarray as xr
from affine import Affine
from pyproj import CRS
from rasterio.windows import Window

from lib.errors import InputError, nearest_choice
from lib.inputs.case.layers import RasterSeries
from lib.inputs.read.rasters import Position, physical

_AXES = [
    ("time", "valid_time", "year"),
    ("lat", "latitude", "y", "ydim"),
    ("lon", "longitude", "x", "xdim"),
]


def is_netcdf(path: Path) -> bool:
    """Whether a file is read here, and not by GDAL."""
    return path.suffix.lower() in (".nc", ".nc4")


def _open(path: Path) -> xr.Dataset:
    try:
        # Undecoded, because MCD12Q2's values are dates and would be taken for a time axis.
        return xr.open_dataset(path, decode_cf=False, engine="netcdf4")
    except OSError as error:
        raise InputError(f"{path.name} cannot be read as NetCDF: {error.strerror}") from None


def _gridded(data: xr.Dataset) -> list[str]:
    return [str(name) for name in data.data_vars if data[name].ndim >= 3]


def variables(path: Path) -> list[str]:
    """The variables that vary in time and space."""
    with _open(path) as data:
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


def describe(path: Path, layer: RasterSeries) -> tuple[list[tuple[int, int]], Position]:
    """The year and month of each time step, and where the grid lies."""
    with _open(path) as data:
        variable = _variable(data, layer, path)
        time, y, x = (data[axis] for axis in variable.dims)
        if "since" in time.attrs.get("units", ""):
            calendar = time.attrs.get("calendar", "standard")
            dates = cftime.num2date(time.values, time.attrs["units"], calendar)
            periods = [(date.year, date.month) for date in dates]
        else:
            periods = [(int(year), 0) for year in time.values]
        if min(x.size, y.size) < 2:
            raise InputError(f"{path.name} is one pixel wide, which leaves its pixel size open.")
        xs, ys = x.values.astype(float), y.values.astype(float)
        width, height = (xs[-1] - xs[0]) / (x.size - 1), (ys[-1] - ys[0]) / (y.size - 1)
        if not (np.allclose(np.diff(xs), width, 0.05) and np.allclose(np.diff(ys), height, 0.05)):
            raise InputError(f"{path.name} is not on an evenly spaced grid.")
        grid = Affine(width, 0, xs[0] - width / 2, 0, height, ys[0] - height / 2)
        if layer.crs or str(x.name).lower().startswith("lon"):
            crs = layer.crs or "EPSG:4326"
        elif (mapping := variable.attrs.get("grid_mapping")) in data:
            crs = CRS.from_cf(data[mapping].attrs).to_wkt()
        else:
            raise InputError(f"{path.name} has no coordinate system. Add `crs` to it in the case.")
    return periods, Position(grid, crs, (y.size, x.size))


def read_steps(path: Path, steps: list[int], window: Window, layer: RasterSeries) -> np.ndarray:
    """Physical values as steps × rows × columns."""
    with _open(path) as data:
        variable = _variable(data, layer, path)
        first, (rows, columns) = min(steps), window.toslices()
        raw = variable[first : max(steps) + 1, rows, columns].values[np.array(steps) - first]
        attributes: dict[Any, Any] = variable.attrs
    stored = raw.astype(np.result_type(raw.dtype, np.float32))
    for key in attributes.keys() & {"_FillValue", "missing_value"}:
        stored[np.isin(raw, attributes[key])] = np.nan
    return physical(
        stored, layer, path.name, attributes.get("scale_factor", 1), attributes.get("add_offset", 0)
    )
