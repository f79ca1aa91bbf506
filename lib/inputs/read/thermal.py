"""Read the thermal rasters of a heat study, and the area that they describe."""

import geopandas as gpd
import numpy as np
import shapely

from lib.errors import InputError
from lib.geo.coordinates import check_coordinates, metric_crs
from lib.geo.raster import Raster
from lib.indicators.seasons import twelve_months
from lib.inputs.case.heat import CELSIUS, CellTable, HeatInputs, Thermal
from lib.inputs.case.layers import RasterLayer, RasterSeries
from lib.inputs.read import netcdf, rasters
from lib.inputs.read.missing import QUANTITIES, Quantity
from lib.inputs.read.pixel_values import HOTTEST_CITY, UNBOUNDED
from lib.inputs.read.series import list_slices, read_series
from lib.inputs.read.units import Period, conversion
from lib.inputs.read.vectors import read_polygons
from lib.inputs.read.zero_masks import zeros_stand_out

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


def response_kind(unit: str) -> Quantity:
    """The possible values of a response. A raster in another unit of its kind is converted."""
    if not (to := conversion(CELSIUS, unit) if unit in TEMPERATURE_UNITS else None):
        return Quantity()
    celsius = QUANTITIES["temperature"]
    low, high = (float(end * to[0] + to[1]) for end in (celsius.low, celsius.high))
    # Differences, such as a heat island's intensity, are given in kelvin too.
    return Quantity(min(low, celsius.low), high, unit, celsius.near_zero)


def read_months(
    layer: RasterSeries, area: gpd.GeoSeries, unit: str = ""
) -> tuple[list[Period], Raster]:
    """A monthly series over an area, cut to twelve months if it names a `first_month`.

    Zeros pass, since only all the months together tell a mask that can be removed.
    """
    slices = list_slices(layer, yearly=False)
    if yearly := [piece for piece in slices if not piece.period[1]]:
        raise InputError(f"{yearly[0].path.name} names no month. Put one in, as in 2021-03.")
    if isinstance(layer, Thermal) and layer.first_month:
        slices = [piece for piece in slices if piece.period in twelve_months(layer.first_month)]
        if not slices:
            raise InputError(f"No thermal raster lies in the year from {layer.first_month}.")
    return read_series(layer, area, slices, response_kind(unit)._replace(near_zero=np.inf))


def check_temperatures(
    values: np.ndarray, name: str, unit: str, source: RasterLayer | CellTable
) -> None:
    """Refuse a temperature that holds a mask of zeros, or that cannot be in its unit.

    A response of any other kind passes, and so does what the case says of its `source`.
    """
    known = values[np.isfinite(values) & (values != 0)]
    if unit not in TEMPERATURE_UNITS or not known.size:
        return
    what, possible = f"In {unit}, the response '{name}'", response_kind(unit)
    if isinstance(source, CellTable):
        # Not `missing`, which would also empty the real zeros of other columns.
        column, blank = source.responses[name], "Leave such cells empty"
        bounded, confirmed = column not in source.unbounded, False
        wider = f"If it is right, add `unbounded: [{column}]` to the table."
    else:
        blank, wider = "Add `nodata: 0` to the layer in the case", UNBOUNDED
        bounded, confirmed = not source.unbounded, bool(source.units)
    other = f"If it is in another unit, such as K, °F or days, name that as `unit`. {wider}"
    wrong = known[
        ((known < possible.low) | (known > possible.high)) & ~np.isin(known, source.measured)
    ]
    if bounded and wrong.size:
        worst = wrong[np.abs(wrong).argmax()]
        raise InputError(
            f"{what} reaches {worst:g}, which cannot be right. Leave missing values empty. {other}"
        )
    if bounded and not confirmed and unit == CELSIUS and np.median(known) > HOTTEST_CITY:
        raise InputError(f"{what} is mostly over {HOTTEST_CITY}, hotter than any city. {other}")
    if 0 in source.measured or not (values == 0).any():
        return
    # A real temperature of 0 has other values near it.
    if np.abs(known).min() > possible.near_zero or zeros_stand_out(values):
        raise InputError(
            f"{what} is exactly 0 in places, as a mask would be. {blank}, or add "
            "`measured: [0]` if it is real."
        )
