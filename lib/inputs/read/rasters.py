"""Read the window of a raster that covers an area: mask, then scale, then join the tiles."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import geopandas as gpd
import numpy as np
import rasterio
from affine import Affine
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.windows import Window

from lib.errors import InputError
from lib.geo.coordinates import transformer
from lib.geo.raster import Raster
from lib.inputs.case.layers import RasterLayer
from lib.inputs.read.missing import refuse_codes

MAX_VALUES = 500_000_000

Area: TypeAlias = gpd.GeoSeries | gpd.GeoDataFrame


class Position(NamedTuple):
    """Where a file's pixels lie."""

    grid: Affine
    crs: str
    shape: tuple[int, int]


@contextmanager
def opened(path: Path) -> Iterator[rasterio.DatasetReader]:
    """An open raster. A file that GDAL cannot read is the user's to fix."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)  # refused by the caller
            dataset = rasterio.open(path)
        with dataset:
            yield dataset
    except RasterioIOError as error:
        raise InputError(f"{path.name} cannot be read as a raster: {error}") from None


def window_over(area: Area, grid: Affine, crs: Any, pad: int = 1) -> Window:
    """The whole pixels of an endless grid that cover an area, and `pad` more on each side."""
    west, south, east, north = transformer(area.crs, crs).transform_bounds(*area.total_bounds)
    if not np.isfinite([west, south, east, north]).all():
        return Window(0, 0, 0, 0)
    columns = sorted([(west - grid.c) / grid.a, (east - grid.c) / grid.a])
    rows = sorted([(north - grid.f) / grid.e, (south - grid.f) / grid.e])
    left, top = math.floor(columns[0]) - pad, math.floor(rows[0]) - pad
    right, bottom = math.floor(columns[1]) + 1 + pad, math.floor(rows[1]) + 1 + pad
    return Window(left, top, right - left, bottom - top)


def clipped(window: Window, shape: tuple[int, int], bands: int, origin: str) -> Window | None:
    """The part of a window that lies in a raster, if any, and if it fits in memory."""
    top, left = max(window.row_off, 0), max(window.col_off, 0)
    height = min(window.row_off + window.height, shape[0]) - top
    width = min(window.col_off + window.width, shape[1]) - left
    if height <= 0 or width <= 0:
        return None
    if bands * height * width > MAX_VALUES:
        raise InputError(
            f"{origin}: the area covers {bands * height * width:,} values, over the limit of "
            f"{MAX_VALUES:,}. Use a smaller area or a coarser raster."
        )
    return Window(left, top, width, height)


def physical(
    stored: np.ndarray, layer: RasterLayer, origin: str, scale: Any = 1, offset: Any = 0
) -> np.ndarray:
    """Stored floats, NaN where the file marks no data, as physical values."""
    if layer.nodata is not None:
        stored[stored == stored.dtype.type(layer.nodata)] = np.nan
    stored[np.isinf(stored)] = np.nan
    refuse_codes(stored, origin, "Add `nodata: {}` to the layer in the case.")
    stored *= scale if layer.scale is None else layer.scale
    stored += offset if layer.offset is None else layer.offset
    return stored


def north_up(values: np.ndarray, grid: Affine, window: Window, crs: Any) -> Raster:
    """A window's values as a raster whose first row is the northern one."""
    west, edge = grid.c + grid.a * window.col_off, grid.f + grid.e * window.row_off
    if grid.e > 0:
        values, edge = values[..., ::-1, :], edge + grid.e * window.height
    return Raster(values, Affine(grid.a, 0, west, 0, -abs(grid.e), edge), crs)


def position(source: rasterio.DatasetReader, layer: RasterLayer) -> Position:
    """Where an open raster lies."""
    name, crs, grid = Path(source.name).name, layer.crs or source.crs, source.transform
    if not crs:
        raise InputError(f"{name} has no coordinate system. Add `crs` to it in the case.")
    if grid.is_identity or grid.b or grid.d:
        raise InputError(f"{name} has no position, or a rotated grid. Export it north-up.")
    return Position(grid, crs if isinstance(crs, str) else crs.to_wkt(), source.shape)


def read_bands(
    path: Path, bands: Sequence[int], layer: RasterLayer, area: Area | None
) -> Raster | None:
    """Bands × rows × columns of one file over an area, or None where they do not meet."""
    with opened(path) as source:
        grid, crs, _ = position(source, layer)
        if max(bands) > source.count:
            raise InputError(f"{path.name} has {source.count} bands, so no band {max(bands)}.")
        wanted = Window(0, 0, *source.shape[::-1]) if area is None else window_over(area, grid, crs)
        if (window := clipped(wanted, source.shape, len(bands), path.name)) is None:
            return None
        kind = np.result_type(source.dtypes[0], np.float32)
        stored = source.read(list(bands), window=window, masked=True, out_dtype=kind).filled(np.nan)
        scale, offset = (
            np.array(by_band)[np.array(bands) - 1, None, None]
            for by_band in (source.scales, source.offsets)
        )
    return north_up(physical(stored, layer, path.name, scale, offset), grid, window, crs)


def mosaic(tiles: Sequence[Raster]) -> Raster:
    """Tiles on the first one's grid. Where they overlap, the first value stands."""
    first = tiles[0]
    if len(tiles) == 1:
        return first
    corners = np.vstack([_corners(tile, first) for tile in tiles])
    left, top = np.floor(corners.min(axis=0) + 0.01).astype(int)
    right, bottom = np.ceil(corners.max(axis=0) - 0.01).astype(int)
    shape = (*first.values.shape[:-2], bottom - top, right - left)
    window = Window(left, top, right - left, bottom - top)
    whole = north_up(np.full(shape, np.nan, first.values.dtype), first.transform, window, first.crs)
    for tile in tiles:
        np.copyto(whole.values, tile.warped(whole).values, where=np.isnan(whole.values))
    return whole


def common_grid(stacks: Sequence[Raster]) -> tuple[Raster, Iterator[np.ndarray]]:
    """A grid that covers stacks of bands, and the values of each stack on it in turn."""
    grids = {(stack.transform, stack.shape): stack.holding(stack.values[0]) for stack in stacks}
    whole = mosaic(list(grids.values()))
    return whole, ((stack if len(grids) == 1 else stack.warped(whole)).values for stack in stacks)


def _corners(tile: Raster, onto: Raster) -> np.ndarray:
    """A tile's bounds as (column, row) of another raster."""
    box = transformer(tile.crs, onto.crs).transform_bounds(*tile.bounds)
    grid = onto.transform
    return (np.reshape(box, (2, 2)) - [grid.c, grid.f]) / [grid.a, grid.e]


def missed(layer: RasterLayer) -> InputError:
    """The error for a layer that lies somewhere else."""
    return InputError(
        f"{layer.path[0].name} does not overlap the study area. Check both coordinate systems, "
        "and that longitude and latitude are not swapped."
    )


def read_window(layer: RasterLayer, area: Area | None) -> Raster | None:
    """One band of a layer over an area, with its tiles joined. None where they do not meet."""
    tiles = [tile for path in layer.path if (tile := read_bands(path, [layer.band], layer, area))]
    if not tiles:
        return None
    whole = mosaic(tiles)
    return whole.holding(whole.values[0])


def read_raster(layer: RasterLayer, area: Area | None = None) -> Raster:
    """One band of a layer on its own grid, as rows × columns. Only the area's window is read."""
    if (raster := read_window(layer, area)) is None:
        raise missed(layer)
    return raster
