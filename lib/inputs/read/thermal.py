"""Read the thermal rasters of a heat study, and the area that they describe."""

import geopandas as gpd
import numpy as np
import shapely

from lib.errors import InputError
from lib.geo.coordinates import check_coordinates, metric_crs
from lib.geo.raster import Raster
from lib.indicators.seasons import twelve_months
from lib.inputs.case.heat import CELSIUS, HeatInputs, Thermal
from lib.inputs.case.layers import RasterLayer, RasterSeries
from lib.inputs.read import netcdf, rasters
from lib.inputs.read.series import Period, list_slices, read_series
from lib.inputs.read.vectors import read_polygons

PLAUSIBLE = 90  # °C on either side of 0
HOTTEST_CITY = 65  # °C, above the median surface of any city
TEMPERATURE_UNITS = (CELSIUS, "°F", "K")


def study_area(inputs: HeatInputs) -> gpd.GeoSeries:
    """One shape in a metric system: the boundary, or else the thermal rasters' extent.

    `attrs["repaired"]` counts the boundary's invalid polygons.
    """
    if inputs.boundary:
        shapes = read_polygons(inputs.boundary)
    else:
        shapes = _extent(inputs.thermal or next(iter(inputs.responses.values())))
    crs = metric_crs(shapes.total_bounds, shapes.crs)
    area = gpd.GeoSeries([in_system(shapes.geometry, crs).union_all()], crs=crs)
    area.attrs["repaired"] = shapes.attrs.get("repaired", 0)
    return area


def in_system(shapes: gpd.GeoSeries, crs: object) -> gpd.GeoSeries:
    """Polygons in another system, still valid, with long edges bending as they should."""
    step = np.ptp(shapes.total_bounds.reshape(2, 2), axis=0).max() / 100
    moved = shapes.segmentize(step).to_crs(crs)
    return moved.make_valid(method="structure", keep_collapsed=False)


def _extent(layer: RasterLayer) -> gpd.GeoSeries:
    boxes = []
    for path in layer.path:
        if isinstance(layer, RasterSeries) and netcdf.is_netcdf(path):
            grid, crs, (height, width) = netcdf.describe(path, layer)[1]
        else:
            with rasters.opened(path) as source:
                grid, crs, (height, width) = rasters.position(source, layer)
        corners = [grid.c, grid.f], [grid.c + grid.a * width, grid.f + grid.e * height]
        check_coordinates(corners, crs, path.name)
        boxes.append(gpd.GeoSeries([shapely.box(*corners[0], *corners[1])], crs=crs))
    extent = gpd.GeoSeries([box.to_crs(boxes[0].crs)[0] for box in boxes], crs=boxes[0].crs)
    if np.ptp(extent.to_crs(4326).total_bounds.reshape(2, 2), axis=0).max() > 5:
        raise InputError(f"{layer.path[0].name} spans more than 5°. Add the city's `boundary`.")
    return extent


def read_months(layer: RasterSeries, area: gpd.GeoSeries) -> tuple[list[Period], Raster]:
    """A monthly series over an area, cut to twelve months if it names a `first_month`."""
    slices = list_slices(layer, yearly=False)
    if yearly := [piece for piece in slices if not piece.period[1]]:
        raise InputError(f"{yearly[0].path.name} names no month. Put one in, as in 2021-03.")
    if isinstance(layer, Thermal) and layer.first_month:
        slices = [piece for piece in slices if piece.period in twelve_months(layer.first_month)]
        if not slices:
            raise InputError(f"No thermal raster lies in the year from {layer.first_month}.")
    return read_series(layer, area, slices)


def check_range(values: np.ndarray, limit: float, what: str, remedy: str) -> None:
    """Refuse values beyond ±`limit`: they are in another unit, or still packed as integers."""
    if (largest := np.abs(np.nan_to_num(values)).max(initial=0)) > limit:
        raise InputError(f"{what} reaches {largest:g}, which cannot be right. {remedy}")


def check_temperatures(values: np.ndarray, name: str, unit: str, from_table: bool = False) -> None:
    """Refuse a temperature that holds a mask of zeros, or that claims °C and cannot be in it.

    A response of any other kind passes.
    """
    what = f"In {unit}, the response '{name}'"
    blank = "Leave missing values empty."
    if unit == CELSIUS:
        scale = "Give the layer a `scale` (0.01 for GloUTCI-M), or `offset: -273.15` for kelvin."
        other = "If it is in another unit, such as °F or days, name that as `unit` in the case."
        check_range(values, PLAUSIBLE, what, f"{other} {blank if from_table else scale}")
        if (known := values[np.isfinite(values)]).size and np.median(known) > HOTTEST_CITY:
            raise InputError(f"{what} is mostly over {HOTTEST_CITY}, hotter than any city. {other}")
    # A real temperature of 0 has other values near it.
    nearest = np.nanmin(np.abs(values[values != 0]), initial=np.inf)
    if unit in TEMPERATURE_UNITS and (values == 0).any() and 5 < nearest < np.inf:
        remedy = blank if from_table else "Add `nodata: 0` to the layer in the case."
        raise InputError(f"{what} is exactly 0 in places and far from 0 elsewhere. {remedy}")
