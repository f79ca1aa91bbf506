"""Read polygons and their fields: whatever GDAL reads, loose or zipped, and GeoParquet."""

import json
import re
import struct
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow.parquet
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from lib.errors import InputError, nearest_choice, refuse_unknown
from lib.geo.coordinates import WGS84, check_coordinates, gcj02_to_wgs84
from lib.inputs.case.layers import TableLayer, VectorLayer
from lib.inputs.read.typed_values import header_key
from lib.prose import listing
from lib.store.fingerprints import with_sidecars

PACKED_SUFFIXES = {".zip", ".gz", ".bz2", ".xz", ".tar", ".tgz", ".7z", ".rar", ".zst"}
GDAL_SUFFIXES = {".shp", ".gpkg", ".geojson", ".json", ".fgb", ".kml", ".kmz", ".gml", ".sqlite"}
PARQUET_SUFFIXES = {".parquet", ".geoparquet", ".pq", ".parq"}
# Polyhedral surfaces, triangulated ones and triangles are laid out as multipolygons and polygons.
_WKB_TYPES = {1015: 1006, 1016: 1006, 1017: 1003}
_REMEDY = (
    "Name its `encoding` in the case, such as `encoding: GBK` (Chinese) or "
    "`encoding: Windows-1252` (Western European), or save it again in UTF-8."
)


def zipped_files(path: Path) -> list[PurePosixPath]:
    """The files in a zip archive, without those that macOS adds."""
    try:
        with ZipFile(path) as archive:
            files = [PurePosixPath(item.filename) for item in archive.filelist if not item.is_dir()]
    except BadZipFile:
        raise InputError(f"{path.name} is no zip archive, or is cut short.") from None
    return [file for file in files if not file.name.startswith(".")]


def refuse_packed(path: Path) -> None:
    """Name the cause when a file could not be read, and it is an archive."""
    if path.suffix.lower() in PACKED_SUFFIXES:
        raise InputError(
            f"{path.name} cannot be read while it is packed. Unpack it, with any archive inside, "
            "and name the file that it holds."
        ) from None


def members(path: Path, suffixes: Collection[str] = GDAL_SUFFIXES) -> list[str]:
    """GDAL's addresses of the files of some kinds in a zip archive. Any other file has none."""
    files = sorted(zipped_files(path)) if path.suffix.lower() == ".zip" else []
    return [
        f"/vsizip/{path.as_posix()}/{file}" for file in files if file.suffix.lower() in suffixes
    ]


def is_for_gdal(path: Path) -> bool:
    """Whether a table is the fields of a vector file that GDAL opens."""
    lone = path.name.lower().endswith((".dbf", ".gdb.zip"))  # in a zip, a .dbf is a shapefile's
    return lone or path.suffix.lower() in GDAL_SUFFIXES or bool(members(path))


def _geo_metadata(path: Path) -> dict[str, Any]:
    """What a Parquet file says of its shapes. Empty if it has none."""
    geo = json.loads((pyarrow.parquet.read_schema(path).metadata or {}).get(b"geo", "{}"))
    return geo and geo["columns"][geo["primary_column"]]


@contextmanager
def _reading(layer: TableLayer | VectorLayer) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            yield  # GDAL warns of open rings, which the caller repairs
    except UnicodeError:
        raise wrong_encoding(layer) from None
    except (DataSourceError, DataLayerError, pyarrow.ArrowException) as error:
        if not is_for_gdal(layer.path):
            refuse_packed(layer.path)
        raise InputError(f"{layer.path.name} cannot be read as a vector file: {error}") from None


def _source(layer: TableLayer | VectorLayer) -> tuple[str, dict[str, Any]]:
    """GDAL's address of the file, and the options that pick its one layer."""
    name = layer.layer or getattr(layer, "sheet", None)
    # GDAL does not look into an archive's folders by itself.
    layers = [
        (str(found), file)
        for file in members(layer.path) or [str(layer.path)]
        for found, _ in pyogrio.list_layers(file)
        if found != "layer_styles"  # where QGIS keeps its colours
    ]
    origin, names = layer.path.name, [found for found, _ in layers]
    if not layers:
        raise InputError(f"{origin} holds no shapes.")
    refuse_unknown(filter(None, [name]), names, f"{origin} has no layer")
    if not name and len(layers) > 1:
        raise InputError(f"{origin} has the layers {names}. Name one with `layer`.")
    if names.count(name or "") > 1:
        raise InputError(f"{origin} has several layers called '{name}'. Unpack the one you mean.")
    name, file = layers[names.index(name) if name else 0]
    return file, {"layer": name, "encoding": layer.encoding}


def _read_with_gdal(file: str, **options: Any) -> gpd.GeoDataFrame:
    """Shapely has no type for the triangles of 3D buildings, so they come as plain polygons."""
    frame = gpd.read_file(file, on_invalid="fix", **options)
    if isinstance(frame, gpd.GeoDataFrame) and frame.geometry.isna().any():
        stored = pyogrio.raw.read(file, **options | {"columns": []})[2]
        for solid, plain in _WKB_TYPES.items():
            old, new = (struct.pack("<BI", 1, code) for code in (solid, plain))
            stored = [shape and shape.replace(old, new) for shape in stored]
        frame.geometry = gpd.GeoSeries.from_wkb(stored, frame.index, frame.crs, "fix")
    return frame


def _flattened(shapes: gpd.GeoSeries) -> gpd.GeoSeries:
    """The ground under each shape. The faces of a 3D one overlap, and its walls cover none."""
    solid = (shapes.has_z & (shapes.geom_type != "Polygon")).to_numpy()
    flat = np.array(shapes.force_2d().values)
    for row in np.flatnonzero(solid & (shapely.get_dimensions(flat) == 2)):
        faces = shapely.get_parts(shapely.get_parts(flat[row]))
        flat[row] = shapely.union_all(
            shapely.make_valid(faces, method="structure", keep_collapsed=False)
        )
    return gpd.GeoSeries(flat, shapes.index, shapes.crs)


def read_fields(table: TableLayer) -> pd.DataFrame:
    """A vector file's fields, without its shapes."""
    with _reading(table):
        file, options = _source(table)
        return pyogrio.read_dataframe(file, read_geometry=False, **options)


def own_shapes(table: TableLayer) -> gpd.GeoSeries | None:
    """The shape of each row of a table, if its file has shapes."""
    with _reading(table):
        if table.path.suffix.lower() in PARQUET_SUFFIXES:
            return gpd.read_parquet(table.path).geometry if _geo_metadata(table.path) else None
        if not is_for_gdal(table.path):
            return None
        file, options = _source(table)
        frame = _read_with_gdal(file, columns=[], **options)
        return _flattened(frame.geometry) if isinstance(frame, gpd.GeoDataFrame) else None


def layer_extent(layer: VectorLayer) -> gpd.GeoSeries:
    """The box around all that a layer holds, in its own coordinate system."""
    origin = layer.path.name
    with _reading(layer):
        if layer.path.suffix.lower() not in PARQUET_SUFFIXES:
            file, options = _source(layer)
            info = pyogrio.read_info(file, force_total_bounds=True, **options)
            crs, bounds = info["crs"], info["total_bounds"]
        elif geo := _geo_metadata(layer.path):
            crs = geo.get("crs", WGS84)
            bounds = geo.get("bbox") or gpd.read_parquet(layer.path).total_bounds
            middle = len(bounds) // 2  # each corner may have a height too
            bounds = [*bounds[:2], *bounds[middle : middle + 2]]
        else:
            bounds = None
    if bounds is None:
        raise InputError(f"{origin} holds no shapes.")
    if not (crs := layer.crs or crs):
        raise InputError(f"{origin} has no coordinate system. Add `crs` to it in the case.")
    return gpd.GeoSeries([shapely.box(*bounds)], crs=crs)


def _read_features(layer: VectorLayer, near: gpd.GeoSeries | None = None) -> gpd.GeoDataFrame:
    """A layer's shapes and fields, in two dimensions. With `near`, only those around it."""
    extent, window = layer_extent(layer), None
    eastward = extent.crs.is_geographic and extent.total_bounds[2] > 181  # longitudes 0 to 360
    if near is not None and not eastward:
        around = shapely.box(*near.to_crs(WGS84).total_bounds).buffer(0.02)  # covers GCJ-02
        window = tuple(gpd.GeoSeries([around], crs=WGS84).to_crs(extent.crs).total_bounds)
    with _reading(layer):
        if layer.path.suffix.lower() in PARQUET_SUFFIXES:
            indexed = "covering" in _geo_metadata(layer.path)
            frame = gpd.read_parquet(layer.path, bbox=window if indexed else None)
            frame = frame.cx[window[0] : window[2], window[1] : window[3]] if window else frame
            if frame.active_geometry_name != "geometry":
                frame = frame.rename_geometry("geometry")
        else:
            file, options = _source(layer)
            frame = _read_with_gdal(file, bbox=window, **options)
    return frame.set_geometry(_flattened(frame.geometry)).set_crs(extent.crs, allow_override=True)


def wrong_encoding(layer: TableLayer | VectorLayer) -> InputError:
    """The error for a file that gave a `UnicodeError`."""
    return InputError(f"{layer.path.name} is not text in {layer.encoding or 'UTF-8'}. {_REMEDY}")


def refuse_guessed_text(
    frame: pd.DataFrame, fields: Iterable[str], layer: TableLayer | VectorLayer
) -> None:
    """GDAL takes a shapefile without a .cpg for Latin-1, which turns 河西 into ºÓÎ÷.

    Only the wanted `fields` matter, and the names of the others if one of those is not there.
    """
    path = layer.path
    files = zipped_files(path) if path.suffix.lower() == ".zip" else with_sidecars(path)
    suffixes = {file.suffix.lower() for file in files}
    if layer.encoding or ".shp" not in suffixes or ".cpg" in suffixes:
        return
    wanted = {field.casefold() for field in fields}
    used = [field for field in frame if field.casefold() in wanted]
    texts = list(frame[used].select_dtypes(exclude="number").to_numpy().ravel())
    if len(used) < len(wanted):
        texts += list(frame.columns)
    if guessed := [text for text in map(str, texts) if re.search("[\x80-\xff]", text)]:
        raise InputError(
            f"{layer.path.name} has no .cpg file, so {guessed[0]!r} may be misread. {_REMEDY}"
        )


def in_true_place(shapes: gpd.GeoSeries, layer: VectorLayer) -> gpd.GeoSeries:
    """Shapes with longitudes of 180 to 360 counted west, and without the shift of GCJ-02."""
    if shapes.crs.is_geographic and (west := shapes.bounds.minx.between(180, 360)).any():
        shapes = shapes.mask(west, shapes.translate(-360))
    return shapes.to_crs(WGS84).transform(gcj02_to_wgs84) if layer.gcj02 else shapes


def field_called(frame: gpd.GeoDataFrame, name: str, origin: str) -> str:
    """The field of that name, in any letter case."""
    fields = {header_key(field): field for field in frame if field != "geometry"}
    if name not in frame and header_key(name) not in fields:
        hint = nearest_choice(name, fields.values())
        raise InputError(f"{origin} has no field '{name}'. {hint}")
    return name if name in frame else fields[header_key(name)]


def lies_elsewhere(layer: VectorLayer, area: gpd.GeoSeries) -> InputError:
    """The error for a layer with nothing in an area, which names the cause if it can be told."""
    extent, origin = layer_extent(layer), layer.path.name
    wanted = area.to_crs(extent.crs).union_all()
    swapped = extent.transform(lambda xy: xy[:, ::-1])
    if swapped[0].intersects(wanted) and not extent[0].intersects(wanted):
        return InputError(
            f"{origin}: x and y are swapped, with the northing or latitude first. Swap them back, "
            'as QGIS does with "Swap X and Y coordinates".'
        )
    check_coordinates(in_true_place(extent, layer).total_bounds.reshape(2, 2), extent.crs, origin)
    return InputError(f"{origin} has nothing in the study area. Check its coordinate system.")


def read_polygons(
    layer: VectorLayer, near: gpd.GeoSeries | None = None, fields: Iterable[str | None] = ()
) -> gpd.GeoDataFrame:
    """Valid polygons with their fields, the layer's `name` field copied to "name".

    With `near`, only features around those shapes are read. Invalid polygons are repaired, and
    `attrs["repaired"]` counts them so that the caller can say so. `fields` are any that the
    caller will use besides.
    """
    origin, frame = layer.path.name, _read_features(layer, near)
    refuse_guessed_text(frame, filter(None, [layer.name, *layer.where, *fields]), layer)
    if frame.empty and near is not None:
        raise lies_elsewhere(layer, near)

    for field, wanted in layer.where.items():
        values = frame[field_called(frame, field, origin)].astype(str)
        refuse_unknown(sorted(wanted), list(values.dropna()), f"{origin}: no feature has {field}")
        frame = frame[values.isin(wanted)]
    kinds = listing(sorted(frame.geom_type.dropna().unique())) or "nothing"
    frame = frame[shapely.get_dimensions(frame.geometry.values) == 2]
    frame = frame[~frame.is_empty].reset_index(drop=True)
    if frame.empty:
        raise InputError(f"{origin} holds no polygons, but {kinds}.")
    frame = frame.set_geometry(in_true_place(frame.geometry, layer))
    check_coordinates(frame.total_bounds.reshape(2, 2), frame.crs, origin)

    invalid = ~frame.is_valid
    repaired = frame.geometry[invalid].make_valid(method="structure", keep_collapsed=False)
    frame.loc[invalid, "geometry"] = repaired
    if layer.name:
        frame["name"] = frame[field_called(frame, layer.name, origin)].astype(str).str.strip()
    frame = frame[~frame.is_empty].reset_index(drop=True)
    frame.attrs["repaired"] = int(invalid.sum())
    return frame
