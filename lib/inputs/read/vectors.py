"""Read polygons."""

from collections.abc import Iterable

import geopandas as gpd
import shapely

from lib.errors import InputError, nearest_choice
from lib.geo.coordinates import WGS84, check_coordinates, gcj02_to_wgs84
from lib.inputs.case.layers import VectorLayer
from lib.inputs.read.features import layer_extent, read_features, refuse_guessed_text
from lib.inputs.read.tables import header_key
from lib.prose import listing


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
    origin, frame = layer.path.name, read_features(layer, near)
    refuse_guessed_text(frame, filter(None, [layer.name, *layer.where, *fields]), layer)
    if frame.empty and near is not None:
        raise lies_elsewhere(layer, near)

    for field, wanted in layer.where.items():
        values = frame[field_called(frame, field, origin)].astype(str)
        if absent := sorted(set(wanted) - set(values)):
            hint = nearest_choice(absent[0], values.dropna())
            raise InputError(f"{origin}: no feature has {field} '{absent[0]}'. {hint}")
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
