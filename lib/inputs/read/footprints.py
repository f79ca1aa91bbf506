"""Read building footprints with their heights."""

import geopandas as gpd
import numpy as np
import pandas as pd

from lib.errors import InputError
from lib.inputs.case.heat import Buildings
from lib.inputs.read.features import layer_extent
from lib.inputs.read.missing import Quantity, refuse_codes
from lib.inputs.read.typed_values import filled
from lib.inputs.read.vectors import field_called, in_true_place, read_polygons

POSSIBLE = {"height": Quantity(0, 1000, "m"), "floors": Quantity(0, 200, "floors")}
_UNITS = {
    "height": dict.fromkeys(["", "m", "meter", "meters", "metre", "metres", "米"], 1.0)
    | dict.fromkeys(["ft", "feet", "'"], 0.3048),
    "floors": dict.fromkeys(["", "f", "floors", "层"], 1.0),
}
_REMEDY = "Add `missing: [{0}]` to the buildings in the case, or `measured: [{0}]` if it is real."


def read_footprints(layer: Buildings, area: gpd.GeoSeries) -> gpd.GeoDataFrame:
    """Footprints in the area's coordinate system, with `height` and `floors` or NaN.

    A height or floor count of 0 or less is not known. Nor is text such as "3;4", which
    `attrs["unreadable"]` counts. `attrs["extent"]` is the box that the whole layer covers.
    """
    frame, origin = read_polygons(layer, area, [layer.height, layer.floors]), layer.path.name
    footprints = gpd.GeoDataFrame(geometry=frame.geometry.to_crs(area.crs))
    if not len(footprints.sindex.query(area, predicate="intersects")[0]):
        raise InputError(
            f"{origin} has no building in the study area. Check its coordinate system."
        )
    unreadable = 0
    for column, field in {"height": layer.height, "floors": layer.floors}.items():
        footprints[column] = np.nan
        if field:
            cells, where = frame[field_called(frame, field, origin)], f"{origin}, field '{field}'"
            values = _amounts(cells, _UNITS[column], layer.missing)
            if len(values) and values.isna().all():
                raise InputError(f"{where} holds text such as '{cells[values.index[0]]}'.")
            unreadable += int(values.isna().sum())
            codes = pd.to_numeric(pd.Series(layer.missing, dtype="str"), errors="coerce")
            values = values[(values > 0) & ~values.isin(codes)]
            refuse_codes(values, where, _REMEDY, POSSIBLE[column], real=layer.measured)
            footprints[column] = values
    footprints.attrs = {
        "repaired": frame.attrs["repaired"],
        "unreadable": unreadable,
        "extent": _extent_around(layer, area),
    }
    return footprints


def _amounts(cells: pd.Series, units: dict[str, float], missing: list[str]) -> pd.Series:
    """The number in each cell that is not blank, as in "12 m" or "12,5". NaN if there is none."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.dropna().astype(float)
    parts = filled(cells, missing).str.lower().str.extract(r"^([-+]?\d*[.,]?\d+)\.? *(\D*)$")
    return parts[0].str.replace(",", ".").astype(float) * parts[1].map(units).astype(float)


def _extent_around(layer: Buildings, area: gpd.GeoSeries) -> object:
    """The layer's box in the area's system. It is cut first, as it may span the globe."""
    extent = in_true_place(layer_extent(layer), layer)
    near = extent.intersection(area.envelope.buffer(5000).to_crs(extent.crs).union_all().envelope)
    return near.segmentize(near[0].length / 100).to_crs(area.crs)[0]
