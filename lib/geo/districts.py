"""A study area in an equal-area system: its districts, and square cells cut to its outline."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.features import geometry_mask

from lib.errors import InputError
from lib.geo.coordinates import WGS84, equal_area_crs
from lib.geo.grids import square_cells
from lib.geo.raster import Raster, blank_raster

MAX_PIXELS = 30_000_000


def in_equal_area(shapes: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The shapes in an equal-area projection around the middle of their extent."""
    west, south, east, north = shapes.to_crs(WGS84).total_bounds
    return shapes.to_crs(equal_area_crs((west + east) / 2, (south + north) / 2))


def as_districts(polygons: gpd.GeoDataFrame, name: str = "") -> gpd.GeoDataFrame:
    """One shape for each value of the field "name", or with `name` one shape for them all."""
    named = polygons.assign(name=name or polygons["name"].fillna("Unnamed"))
    districts = in_equal_area(named[["name", "geometry"]])
    return districts.assign(geometry=districts.make_valid(method="structure")).dissolve("name")


def districts_from_cells(cells: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """One shape for each value of the cells' `district`."""
    # Slightly grown, the cells of a district join into one shape.
    grown = cells.buffer(0.02 * cells.area.median() ** 0.5, join_style="mitre")
    return as_districts(gpd.GeoDataFrame({"name": cells["district"]}, geometry=grown))


def clipped_cells(districts: gpd.GeoDataFrame, size: float) -> gpd.GeoDataFrame:
    """Squares of `size` metres cut to the area, with the whole square's centre as `x` and `y`."""
    cells = square_cells(districts.geometry, size, "overlap")
    outline, shapes = districts.union_all(), np.array(cells.geometry.values)
    x, y = shapely.get_coordinates(shapely.centroid(shapes)).round(3).T
    shapely.prepare(outline)
    edge = ~shapely.contains(outline, shapes)
    # The buffer drops the lines and points that are left where a square only touches the outline.
    shapes[edge] = shapely.buffer(shapely.intersection(shapes[edge], outline), 0)
    cells = gpd.GeoDataFrame({"x": x, "y": y}, geometry=shapes, crs=districts.crs)
    return cells[cells.area > 1e-6 * size**2].reset_index(drop=True)


def district_of(cells: gpd.GeoDataFrame, districts: gpd.GeoDataFrame) -> pd.Series:
    """The district that holds a point in the middle of each cell."""
    names = pd.Series("Outside the districts", cells.index)
    points = shapely.get_coordinates(cells.representative_point().values)
    for name, shape in districts.geometry.to_crs(cells.crs).items():
        names[shapely.intersects_xy(shape, *points.T)] = name
    return names


def surface_grid(area: gpd.GeoDataFrame, size: float) -> tuple[Raster, np.ndarray]:
    """A grid of `size` metres over an area, and whether each pixel touches the area."""
    grid = blank_raster(area.total_bounds, size, area.crs)
    if grid.values.size > MAX_PIXELS:
        raise InputError(
            f"Pixels of {size:g} m make {grid.values.size:,} over the area's extent, over the "
            f"limit of {MAX_PIXELS:,}. Raise `risk.surface_size`."
        )
    return grid, geometry_mask(area.geometry, grid.shape, grid.transform, True, invert=True)


def masked(raster: Raster, area: gpd.GeoDataFrame) -> Raster:
    """The raster with NaN in every pixel that does not touch the area."""
    outside = geometry_mask(area.geometry.to_crs(raster.crs), raster.shape, raster.transform, True)
    return raster.holding(np.where(outside, np.nan, raster.values))
