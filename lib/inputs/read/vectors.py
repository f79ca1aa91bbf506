"""Read polygons."""

import warnings
from collections.abc import Iterable

import geopandas as gpd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from lib.errors import InputError, nearest_choice
from lib.geo.coordinates import WGS84, check_coordinates, gcj02_to_wgs84
from lib.inputs.case.layers import VectorLayer
from lib.inputs.read.encodings import refuse_guessed_text, wrong_encoding
from lib.inputs.read.tables import header_key


def field_called(frame: gpd.GeoDataFrame, name: str, origin: str) -> str:
    """The field of that name, in any letter case."""
    fields = {header_key(field): field for field in frame if field != "geometry"}
    if name not in frame and header_key(name) not in fields:
        hint = nearest_choice(name, fields.values())
        raise InputError(f"{origin} has no field '{name}'. {hint}")
    return name if name in frame else fields[header_key(name)]


def read_polygons(
    layer: VectorLayer, near: gpd.GeoSeries | None = None, fields: Iterable[str | None] = ()
) -> gpd.GeoDataFrame:
    """Valid polygons with their fields, the layer's `name` field copied to "name".

    With `near`, only features around those shapes are read. Invalid polygons are repaired, and
    `attrs["repaired"]` counts them so that the caller can say so. `fields` are any that the
    caller will use besides.
    """
    origin = layer.path.name
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # open rings: repaired below
            layers = list(pyogrio.list_layers(layer.path)[:, 0])
            if len(layers) > 1 and layer.layer not in layers:
                raise InputError(f"{origin} has the layers {layers}. Name one with `layer`.")
            info = pyogrio.read_info(layer.path, layer=layer.layer, encoding=layer.encoding)
            if not (crs := layer.crs or info["crs"]):
                raise InputError(f"{origin} has no coordinate system. Add `crs` to it in the case.")
            window = None
            if near is not None:
                around = gpd.GeoSeries([shapely.box(*near.to_crs(WGS84).total_bounds)], crs=WGS84)
                around = gpd.GeoSeries([around[0].buffer(0.02)], crs=WGS84)  # covers GCJ-02
                window = tuple(around.to_crs(crs).total_bounds)
            frame = gpd.read_file(
                layer.path,
                layer=layer.layer,
                encoding=layer.encoding,
                bbox=window,
                on_invalid="fix",
            )
    except UnicodeError:
        raise wrong_encoding(layer) from None
    except (DataSourceError, DataLayerError) as error:
        raise InputError(f"{origin} cannot be read as a vector file: {error}") from None
    if not isinstance(frame, gpd.GeoDataFrame):
        raise InputError(f"{origin} holds no shapes.")
    frame = frame.set_crs(crs, allow_override=True)
    refuse_guessed_text(frame, filter(None, [layer.name, *layer.where, *fields]), layer)

    for field, wanted in layer.where.items():
        values = frame[field_called(frame, field, origin)].astype(str)
        if absent := sorted(set(wanted) - set(values)):
            hint = nearest_choice(absent[0], values.dropna())
            raise InputError(f"{origin}: no feature has {field} '{absent[0]}'. {hint}")
        frame = frame[values.isin(wanted)]
    frame = frame[shapely.get_dimensions(frame.geometry.values) == 2]
    frame = frame[~frame.is_empty].reset_index(drop=True)
    if frame.empty:
        raise InputError(f"{origin} holds no polygons{'' if near is None else ' in the area'}.")
    check_coordinates(frame.total_bounds.reshape(2, 2), frame.crs, origin)

    invalid = ~frame.is_valid
    frame.geometry = frame.force_2d()
    repaired = frame.geometry[invalid].make_valid(method="structure", keep_collapsed=False)
    frame.loc[invalid, "geometry"] = repaired
    if layer.gcj02:
        frame = frame.to_crs(WGS84)
        frame.geometry = frame.transform(gcj02_to_wgs84)
    if layer.name:
        frame["name"] = frame[field_called(frame, layer.name, origin)].astype(str).str.strip()
    frame = frame[~frame.is_empty].reset_index(drop=True)
    frame.attrs["repaired"] = int(invalid.sum())
    return frame
