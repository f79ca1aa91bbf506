"""Read the thermal rasters of a heat study, and the area that they describe."""

import geopandas as gpd
import numpy as np
import shapely

from lib.errors import InputError
from lib.geo.coordinates import check_coordinates, metric_crs
from lib.geo.raster import Raster
from lib.indicators.seasons import Period, twelve_months
from lib.inputs.case.heat import HeatInputs, Thermal
from lib.inputs.case.layers import RasterLayer, RasterSeries
from lib.inputs.read import netcdf, rasters
from lib.inputs.read.known_columns import TEMPERATURE_UNITS, response_kind
from lib.inputs.read.pixel_values import check_pixels
from lib.inputs.read.series import Sampler
from lib.inputs.read.vectors import read_polygons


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
            grid, crs, (height, width) = netcdf.describe(path, layer)[0]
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


def read_months(
    layer: RasterSeries, area: gpd.GeoSeries, unit: str = ""
) -> tuple[list[Period], Raster]:
    """A monthly series over an area, cut to twelve months if it names a `first_month`.

    Zeros pass, since only all the months together tell a mask that can be removed.
    """
    any_zero = response_kind(unit)._replace(zero_gap=np.inf, near_zero=np.inf, zero_heaps=True)
    series = Sampler.of(layer, yearly=False, kind=any_zero)
    if yearly := series.only(lambda period: not period[1]).files:
        raise InputError(f"{yearly[0].path.name} names no month. Put one in, as in 2021-03.")
    if isinstance(layer, Thermal) and layer.first_month:
        year = twelve_months(layer.first_month)
        if not (series := series.only(lambda period: period in year)).files:
            raise InputError(f"No thermal raster lies in the year from {layer.first_month}.")
    return series.read(area)


def check_temperatures(values: np.ndarray, name: str, unit: str, layer: RasterLayer) -> None:
    """The one check for a month of `read_months`, once any lasting mask is taken out of it."""
    if unit in TEMPERATURE_UNITS:
        check_pixels(values, layer, f"The response '{name}'", response_kind(unit))
