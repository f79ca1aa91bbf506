"""Read land cover, as class codes or as shares, into the area of each group in each cell."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from lib.errors import InputError
from lib.geo.grids import centres, tile_labels
from lib.geo.raster import Raster, blank_raster, pixel_size
from lib.geo.zonal import overlaps
from lib.inputs.case.layers import RasterLayer
from lib.inputs.case.risk import LandClasses, LandShares
from lib.inputs.read import rasters
from lib.inputs.read.pixel_values import UNCHECKED
from lib.prose import listing

GROUPS = ["built", "green", "water", "other"]
WINDOW_PIXELS = 1200  # along each side
PICTURE_PIXELS = 900


class LandCover(NamedTuple):
    """`areas`: m² of each group by cell. `picture`: the main group's number, thinned for a map."""

    areas: pd.DataFrame
    picture: Raster
    pixel_metres: float


def _class_shares(codes: Raster, source: LandClasses, used: np.ndarray) -> np.ndarray:
    present = pd.unique(codes.values.ravel()[used])
    listed = [code for _, group in source.classes for code in group]
    if len(unknown := np.setdiff1d(present[~np.isnan(present)], listed)):
        raise InputError(
            f"{source.path[0].name} holds the unknown land class "
            f"{listing(f'{code:g}' for code in unknown)}. In `classes`, list every code under "
            "built, green, water, other or outside."
        )
    return np.array([np.isin(codes.values, getattr(source.classes, group)) for group in GROUPS])


def _share_layers(source: LandShares) -> list[tuple[int, RasterLayer]]:
    return [
        (number, layer.model_copy(update={"crs": layer.crs or source.crs}))
        for number, group in enumerate(GROUPS)
        for layer in getattr(source, group)
    ]


def _added_shares(
    first: Raster, source: LandShares, area: gpd.GeoSeries, used: np.ndarray
) -> np.ndarray:
    shares, mapped = np.zeros((len(GROUPS), *first.shape)), np.zeros(first.shape, bool)
    for group, layer in _share_layers(source):
        part, name = rasters.read_window(layer, area, UNCHECKED), layer.path[0].name
        if not (part and np.allclose(part.bounds + part.shape, first.bounds + first.shape, 1e-9)):
            raise InputError(f"{name} is not on the same grid as the other land-share rasters.")
        if (part.values.ravel()[used] < 0).any():
            raise InputError(f"{name} holds negative shares. Give its `nodata` value in the case.")
        shares[group] += np.nan_to_num(part.values) / source.full
        mapped |= ~np.isnan(part.values)
    total = shares.sum(axis=0)
    if (most := total.ravel()[used].max(initial=0)) > 1.05:
        raise InputError(
            f"The land shares add up to {most * source.full:.3g} in a pixel, over `full: "
            f"{source.full:g}`. Check `full` and `nodata`, and that no raster is listed twice."
        )
    if not source.other:
        shares[-1] = mapped * np.maximum(1 - total, 0)
    return shares


def _window_side(layer: RasterLayer, cells: gpd.GeoSeries) -> float:
    """The metres that `WINDOW_PIXELS` of a layer span."""
    with rasters.opened(layer.path[0]) as dataset:
        grid, crs, _ = rasters.position(dataset, layer)
    window = rasters.window_over(rasters.bounds_in(cells, crs), grid)
    if not window.width:
        raise rasters.missed(layer)
    metres = np.ptp(cells.total_bounds.reshape(2, 2), axis=0).max()
    return WINDOW_PIXELS * metres / max(window.width, window.height)


def read_land_cover(source: LandClasses | LandShares, cells: gpd.GeoSeries) -> LandCover:
    """Land cover by exact area in cells of an equal-area system, read one window at a time.

    Area that the source does not map belongs to no group.
    """
    layer = source if isinstance(source, LandClasses) else _share_layers(source)[0][1]
    areas = np.zeros((len(cells), len(GROUPS)))
    step = np.ptp(cells.total_bounds.reshape(2, 2), axis=0).max() / PICTURE_PIXELS
    picture = blank_raster(cells.total_bounds, step, cells.crs)
    picture = picture.holding(picture.values.copy())
    x, y = picture.centres()
    tiles = tile_labels(centres(cells), _window_side(layer, cells))
    for tile in range(tiles.max() + 1):
        tile_cells = cells[tiles == tile]
        if not (window := rasters.read_window(layer, tile_cells, UNCHECKED)):
            continue
        zones, pixel_metres = tile_cells.to_crs(window.crs), pixel_size(window)
        weights = overlaps(window, zones)
        if isinstance(source, LandClasses):
            shares = _class_shares(window, source, weights.indices)
        else:
            shares = _added_shares(window, source, tile_cells, weights.indices)
        # A pixel's ground area follows from each cell's area in the two systems.
        pixel = abs(window.transform.determinant) * tile_cells.area / shapely.area(zones.values)
        pixels = np.column_stack([weights @ group.ravel() for group in shares])
        areas[tiles == tile] = pixels * pixel.to_numpy()[:, None]

        west, south, east, north = tile_cells.total_bounds
        near = (x >= west) & (x <= east) & (y >= south) & (y <= north)
        drawn = window.holding(shares.astype("float32")).at(np.c_[x[near], y[near]], cells.crs)
        picture.values[near] = np.where(drawn.sum(axis=0) > 0, drawn.argmax(axis=0), np.nan)
    if not areas.any():
        raise rasters.missed(layer)
    return LandCover(pd.DataFrame(areas, cells.index, GROUPS), picture, pixel_metres)


def coarseness(pixel_metres: float, cell_metres: float) -> str:
    """What to tell the reader of a land-cover map whose pixels are over half a cell wide."""
    if pixel_metres <= cell_metres / 2:
        return ""
    return (
        f"The land cover is too coarse for these cells: its pixels are {pixel_metres:,.0f} m wide, "
        f"and the cells {cell_metres:,.0f} m. Neighbouring cells share pixels, and a map of "
        "classes gives each only a few possible shares. Use a finer map or a larger `cell_size`."
    )
