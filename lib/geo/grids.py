"""Analysis cells: squares on a regular grid, or a raster's own pixels."""

import geopandas as gpd
import numpy as np
import shapely
from rasterio.features import geometry_mask

from lib.errors import InputError
from lib.geo.raster import Raster, blank_raster

MAX_CELLS = 2_000_000


def refuse_too_many(n: float) -> None:
    """Stop at a grid over the limit."""
    if n > MAX_CELLS:
        raise InputError(
            f"{n:,.0f} cells are over the limit of {MAX_CELLS:,}. Raise the study's `cell_size`."
        )


def pixel_cells(raster: Raster, area: gpd.GeoSeries, rule: str = "centre") -> gpd.GeoDataFrame:
    """The pixels whose "centre" lies in an area, or that "overlap" it, with `row` and `column`."""
    # Straight edges bend in another projection, so they get more vertices first.
    edge = max(np.ptp(area.total_bounds.reshape(2, 2), axis=0)) / 200
    outline = area.segmentize(edge).to_crs(raster.crs).union_all()
    shapely.prepare(outline)
    grid = raster.transform
    rows, columns = np.nonzero(geometry_mask([outline], raster.shape, grid, True, invert=True))
    refuse_too_many(len(rows))
    west, north = grid.c + grid.a * columns, grid.f + grid.e * rows
    boxes = shapely.box(west, north + grid.e, west + grid.a, north)
    if rule == "centre":
        keep = shapely.contains_xy(outline, west + grid.a / 2, north + grid.e / 2)
    else:
        keep = shapely.intersects(outline, boxes) & ~shapely.touches(outline, boxes)
    fields = {"row": rows[keep], "column": columns[keep]}
    return gpd.GeoDataFrame(fields, geometry=boxes[keep], crs=raster.crs)


def square_cells(area: gpd.GeoSeries, size: float, rule: str = "centre") -> gpd.GeoDataFrame:
    """Squares of `size` metres over an area in a projected system, kept as by `pixel_cells`."""
    refuse_too_many(area.area.sum() / size**2)
    return pixel_cells(blank_raster(area.total_bounds, size, area.crs), area, rule)


def centres(cells: gpd.GeoDataFrame | gpd.GeoSeries) -> np.ndarray:
    """Each cell's centre as a row of (x, y), in the cells' own coordinate system."""
    return shapely.get_coordinates(shapely.centroid(cells.geometry.values))


def tile_labels(xy: np.ndarray, size: float) -> np.ndarray:
    """Number the occupied squares of `size` metres, and give each point its square's number."""
    return np.unique(np.floor(xy / size), axis=0, return_inverse=True)[1].ravel()
