"""Read the window of a raster that covers an area: mask, then scale, then join the tiles."""

import math
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import geopandas as gpd
import numpy as np
import rasterio
from affine import Affine
from pyproj import CRS
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.windows import Window

from lib.errors import InputError
from lib.geo.coordinates import transformer
from lib.geo.raster import Raster
from lib.indicators.seasons import Period
from lib.inputs.case.layers import RasterLayer
from lib.inputs.read.pixel_values import RANGE_KEYS, Declared, Kind, declared_missing, physical
from lib.inputs.read.vectors import refuse_packed
from lib.prose import listing

MAX_VALUES = 500_000_000
SINUSOIDAL = "+proj=sinu +R=6371007.181 +units=m +no_defs"  # the grid of MODIS and VIIRS
_MODIS_PIXEL = 231.656358  # metres; their coarser pixels are multiples
_COLOURS = {ColorInterp.red, ColorInterp.hue, ColorInterp.cyan, ColorInterp.Y}  # each model's first
_PICTURE_FORMATS = ("PNG", "GIF", "BMP")

Area: TypeAlias = gpd.GeoSeries | gpd.GeoDataFrame
Bounds: TypeAlias = tuple[float, float, float, float]
Dated: TypeAlias = dict[int, Period]  # by band, or by a NetCDF variable's step
Reader: TypeAlias = Callable[[Window], np.ndarray]


class Position(NamedTuple):
    """Where a file's pixels lie."""

    grid: Affine
    crs: str
    shape: tuple[int, int]

    def shares_rows(self, bounds: Bounds) -> bool:
        """Whether it has rows within some bounds, or next to them."""
        rows = [(y - self.grid.f) / self.grid.e for y in bounds[1::2]]
        return min(rows) < self.shape[0] + 1 and max(rows) >= -1


@contextmanager
def opened(path: Path) -> Iterator[rasterio.DatasetReader]:
    """An open raster. A file that GDAL cannot read is the user's to fix."""
    try:
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            dataset = rasterio.open(path)  # one without a position is refused by the caller
        with dataset:
            yield dataset
    except RasterioIOError as error:
        refuse_packed(path)
        raise InputError(f"{path.name} cannot be read as a raster: {error}") from None


def bounds_in(area: Area, crs: Any) -> Bounds:
    """The box around an area in another system."""
    return transformer(area.crs, crs).transform_bounds(*area.total_bounds)


def window_over(bounds: Bounds, grid: Affine, pad: int = 1) -> Window:
    """The whole pixels of an endless grid that cover some bounds, and `pad` more on each side."""
    if not all(map(math.isfinite, bounds)):
        return Window(0, 0, 0, 0)
    west, south, east, north = bounds
    columns = sorted([(west - grid.c) / grid.a, (east - grid.c) / grid.a])
    rows = sorted([(north - grid.f) / grid.e, (south - grid.f) / grid.e])
    left, top = math.floor(columns[0]) - pad, math.floor(rows[0]) - pad
    right, bottom = math.floor(columns[1]) + 1 + pad, math.floor(rows[1]) + 1 + pad
    return Window(left, top, right - left, bottom - top)


def check_size(values: int, origin: str) -> None:
    """Refuse, before it is allocated, an array that may not fit in memory."""
    if values > MAX_VALUES:
        raise InputError(
            f"{origin}: the area covers {values:,} values, over the limit of {MAX_VALUES:,}. "
            "Use a smaller area or a coarser raster."
        )


def within_limit(tiles: Iterable[Raster | None], origin: str) -> list[Raster]:
    """The tiles that meet an area, read one by one until together they pass the limit."""
    read, values = [], 0
    for tile in filter(None, tiles):
        check_size(values := values + tile.values.size, origin)
        read.append(tile)
    return read


def read_over(
    place: Position, area: Area | None, bands: int, read: Reader, origin: str
) -> Raster | None:
    """What `read` gives for the parts of a file that lie over an area. None if none does.

    Longitudes may be counted to 360, and then an area across Greenwich has two parts.
    """
    parts, (height, width) = [], place.shape
    bounds = None if area is None else bounds_in(area, place.crs)
    for turn in (0, -360, 360) if bounds and _system(place.crs).is_geographic else (0,):
        grid = Affine.translation(turn, 0) @ place.grid
        wanted = window_over(bounds, grid) if bounds else Window(0, 0, width, height)
        if (window := wanted.crop(height, width)).width and window.height:
            check_size(bands * window.height * window.width, origin)
            parts.append(_north_up(read(window), grid, window, place.crs))
    return mosaic(parts, origin) if parts else None


def _north_up(values: np.ndarray, grid: Affine, window: Window, crs: Any) -> Raster:
    """A window's values as a raster whose first row is the northern one."""
    west, edge = grid.c + grid.a * window.col_off, grid.f + grid.e * window.row_off
    if grid.e > 0:
        values, edge = values[..., ::-1, :], edge + grid.e * window.height
    if grid.a < 0:
        values, west = values[..., ::-1], west + grid.a * window.width
    return Raster(values, Affine(abs(grid.a), 0, west, 0, -abs(grid.e), edge), crs)


@lru_cache(maxsize=64)
def _system(crs: str) -> CRS:
    return CRS.from_user_input(crs)


def placed(grid: Affine, crs: str, shape: tuple[int, int], layer: RasterLayer) -> Position:
    """A file's position, with western longitudes negative and MODIS on its own sphere."""
    system = _system(crs)
    if system.is_geographic and grid.c + grid.a * shape[1] / 2 > 180:
        grid = Affine.translation(-360, 0) @ grid
    method = system.coordinate_operation and system.coordinate_operation.method_name
    if method == "Sinusoidal" and not layer.crs and system.ellipsoid.inverse_flattening:  # type: ignore[union-attr]
        # Earth Engine labels that sphere as WGS 84, which would move a city by up to 20 km.
        on_modis_grid = np.isclose(grid.a / _MODIS_PIXEL, [1, 2, 4], 1e-4).any()
        if on_modis_grid or "modis" in system.name.lower():
            crs = SINUSOIDAL
    return Position(grid, crs, shape)


def position(source: rasterio.DatasetReader, layer: RasterLayer) -> Position:
    """Where an open raster lies."""
    name, crs, grid = Path(source.name).name, layer.crs or source.crs, source.transform
    if not source.count:
        held = listing(part.rpartition(":")[2] for part in source.subdatasets)
        raise InputError(f"{name} holds several rasters: {held}. Save the one you mean as GeoTIFF.")
    if grid.is_identity or grid.b or grid.d:
        raise InputError(f"{name} has no position, or a rotated grid. Export it north-up.")
    if not crs:
        raise InputError(f"{name} has no coordinate system. Add `crs` to it in the case.")
    return placed(grid, crs if isinstance(crs, str) else crs.to_wkt(), source.shape, layer)


def _tags(source: rasterio.DatasetReader, band: int) -> dict[str, str]:
    return {key.lower(): text for key, text in (source.tags() | source.tags(band)).items()}


def declared_unit(source: rasterio.DatasetReader, band: int, heights: bool = False) -> str:
    """A band's unit. That of `heights` may also stand in the coordinate system."""
    axes = _system(source.crs.to_wkt()).axis_info if heights and source.crs else []
    vertical = next((axis.unit_name for axis in axes if axis.direction == "up"), "")
    tags = _tags(source, band)
    keys = ["units", "unit", *(["vertical_units", "z_units", "zunits"] if heights else [])]
    return source.units[band - 1] or next((tags[key] for key in keys if key in tags), vertical)


def data_bands(source: rasterio.DatasetReader, layer: RasterLayer) -> dict[int, str]:
    """The number and name of each band of values. A picture has none.

    GDAL calls any three or four bands of bytes colours, so a case or dates may say otherwise.
    """
    kinds, alpha = source.colorinterp, _alpha_band(source)
    bands = {band: source.descriptions[band - 1] or "" for band in source.indexes if band != alpha}
    stated = "band" in layer.model_fields_set or getattr(layer, "start", None)
    if stated or re.search(r"\d{4}", " ".join(bands.values())):
        return bands
    coloured = len(bands) > 2 and source.dtypes[0] == "uint8" and _COLOURS & set(kinds)
    if coloured and ((shades := _thinned(source, [1, 2, 3])) == shades[0]).all():
        # One band saved three times holds values, unless it was stretched up to white.
        bands, coloured = {1: bands[1]}, shades.max() == 255 != source.nodata
    # A GeoTIFF's palette only styles its values, but a picture format's values number its colours.
    indexed = ColorInterp.palette in kinds and source.driver in _PICTURE_FORMATS
    if coloured or (indexed and layer.class_codes is None):
        raise InputError(
            f"{Path(source.name).name} holds colours: it is a picture of a layer. Export the raw "
            "data, not the rendered image. If a band does hold values, name it, as in `band: 1`."
        )
    return bands


def _thinned(source: rasterio.DatasetReader, bands: list[int]) -> np.ndarray:
    return source.read(bands, out_shape=(len(bands), *np.minimum(source.shape, 1000)))


def _alpha_band(source: rasterio.DatasetReader) -> int | None:
    """The band of opacity. A fourth band of bytes that is nowhere opaque only has the label."""
    if ColorInterp.alpha not in source.colorinterp[1:]:
        return None
    band = source.colorinterp.index(ColorInterp.alpha, 1) + 1
    by_default = source.count == 4 and source.dtypes[0] == "uint8"
    return None if by_default and 0 < _thinned(source, [band]).max() < 255 else band


def _one_band(source: rasterio.DatasetReader, layer: RasterLayer) -> int:
    """The band that the case names, or the only one."""
    bands, name = data_bands(source, layer), Path(source.name).name
    held = listing((f"{band} ({text})" if text else band for band, text in bands.items()), most=8)
    if layer.band not in bands:
        raise InputError(f"{name} has no band {layer.band} of values, only {held}.")
    if len(bands) > 1 and "band" not in layer.model_fields_set:
        raise InputError(f"{name} has the bands {held}. Name one in the case, as in `band: 1`.")
    return layer.band


def _read_valid(
    source: rasterio.DatasetReader, bands: list[int], window: Window, layer: RasterLayer
) -> np.ndarray:
    """Floats with NaN under every mark of no data. GDAL itself heeds only one of them."""
    floats = np.result_type(*source.dtypes, np.float32)
    stored = source.read(bands, window=window, out_dtype=floats)
    if alpha := _alpha_band(source):
        stored[:, source.read(alpha, window=window) == 0] = np.nan
    every_flag, nodata = source.mask_flag_enums, source.nodatavals
    for values, band in zip(stored, bands, strict=True):
        flags = set(every_flag[band - 1])
        # A code that the case names as a class is one, even if an export has tagged it as no data.
        if nodata[band - 1] in (layer.class_codes or []):
            flags = {MaskFlags.all_valid} if flags == {MaskFlags.nodata} else flags
        elif nodata[band - 1] is not None:
            values[values == floats.type(nodata[band - 1])] = np.nan
        if not flags & {MaskFlags.all_valid, MaskFlags.alpha}:
            values[source.read_masks(band, window=window) == 0] = np.nan
    return stored


def _read_stored(
    source: rasterio.DatasetReader, bands: list[int], window: Window, layer: RasterLayer, kind: Kind
) -> tuple[np.ndarray, Declared]:
    """Floats with NaN where the file marks no data, and what it says about them."""
    stored = _read_valid(source, bands, window, layer)
    scales, offsets = np.array(source.scales), np.array(source.offsets)
    saved_as = np.dtype(source.dtypes[bands[0] - 1])
    for values, band in zip(stored, bands, strict=True):
        tags, at = _tags(source, band), band - 1
        # Tags about packing often outlive it, so they count only while the values are integers.
        if saved_as.kind in "iu" and scales[at] == 1:
            with suppress(ValueError):
                if 0 < (factor := float(tags.get("scale_factor", 1))) < 1:
                    scales[at], offsets[at] = factor, float(tags.get("add_offset", 0))
        if saved_as.kind not in "iu" and "scale_factor" in tags:
            tags = {key: text for key, text in tags.items() if key not in RANGE_KEYS}
        values[declared_missing(values, saved_as, tags, scales[at], offsets[at])] = np.nan
    origin, heights = Path(source.name).name, kind in ("elevation", "canopy")
    if len(units := {declared_unit(source, band, heights) for band in bands} - {""}) > 1:
        raise InputError(
            f"{origin} has bands in {listing(sorted(units))}. Pick those of one quantity with "
            "`variable`."
        )
    by_band = np.s_[np.array(bands) - 1, None, None]
    return stored, Declared(origin, scales[by_band], offsets[by_band], "".join(units))


def read_bands(
    path: Path, layer: RasterLayer, area: Area | None, kind: Kind, dated: Dated | None = None
) -> Raster | None:
    """Bands × rows × columns of one file over an area, or None where they do not meet.

    Without `dated` bands, it is the layer's one band.
    """
    with opened(path) as source:
        place, wanted = position(source, layer), list(dated or [_one_band(source, layer)])

        def read(window: Window) -> np.ndarray:
            stored, declared = _read_stored(source, wanted, window, layer, kind)
            return physical(stored, layer, declared, kind, list(dated.values()) if dated else [])

        return read_over(place, area, len(wanted), read, path.name)


def mosaic(tiles: Sequence[Raster], origin: str) -> Raster:
    """Tiles on the first one's grid. Where they overlap, the first value stands."""
    first = tiles[0]
    if len(tiles) == 1:
        return first
    boxes = [transformer(tile.crs, first.crs).transform_bounds(*tile.bounds) for tile in tiles]
    corners = np.transpose(~first.transform @ np.reshape(boxes, (-1, 2)).T)  # columns and rows
    left, top = np.floor(corners.min(axis=0) + 0.01).astype(int)
    right, bottom = np.ceil(corners.max(axis=0) - 0.01).astype(int)
    shape = (*first.values.shape[:-2], bottom - top, right - left)
    check_size(math.prod(map(int, shape)), origin)
    grid = first.transform @ Affine.translation(left, top)
    whole = Raster(np.full(shape, np.nan, first.values.dtype), grid, first.crs)
    for tile in tiles:
        np.copyto(whole.values, tile.warped(whole).values, where=np.isnan(whole.values))
    return whole


def common_grid(
    stacks: Sequence[Raster], layers: int, origin: str
) -> tuple[Raster, Iterator[np.ndarray]]:
    """A grid that covers stacks of bands, and the values of each stack on it in turn.

    `layers` is how many bands the caller will keep on that grid.
    """
    grids = {(stack.transform, stack.shape): stack.holding(stack.values[0]) for stack in stacks}
    whole = mosaic(list(grids.values()), origin)
    check_size(layers * whole.values.size, origin)
    return whole, ((stack if len(grids) == 1 else stack.warped(whole)).values for stack in stacks)


def missed(layer: RasterLayer) -> InputError:
    """The error for a layer that lies somewhere else."""
    return InputError(
        f"{layer.path[0].name} does not overlap the study area. Check both coordinate systems, "
        "and that longitude and latitude are not swapped."
    )


def read_window(layer: RasterLayer, area: Area | None, kind: Kind = None) -> Raster | None:
    """One band of a layer over an area, with its tiles joined. None where they do not meet."""
    origin = layer.path[0].name
    each = (read_bands(path, layer, area, kind) for path in layer.path)
    if not (tiles := within_limit(each, origin)):
        return None
    whole = mosaic(tiles, origin)
    return whole.holding(whole.values[0])


def read_raster(layer: RasterLayer, area: Area | None = None, kind: Kind = None) -> Raster:
    """One band of a layer on its own grid, as rows × columns. Only the area's window is read.

    `kind` names the quantity, whose unit and possible range then apply.
    """
    if not (raster := read_window(layer, area, kind)):
        raise missed(layer)
    return raster
