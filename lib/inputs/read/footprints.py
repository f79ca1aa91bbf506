"""Read building footprints with their heights."""

import geopandas as gpd
import numpy as np
import pandas as pd

from lib.checks import Quantity, check
from lib.errors import InputError
from lib.inputs.case.heat import Buildings
from lib.inputs.read.typed_values import filled
from lib.inputs.read.units import conversion, unit_in
from lib.inputs.read.vectors import (
    field_called,
    in_true_place,
    layer_extent,
    lies_elsewhere,
    read_polygons,
)

POSSIBLE = {"height": Quantity(0, 1000, "m"), "floors": Quantity(0, 200, "floors")}
_FLOOR_WORDS = ("f", "floors", "层")
_REMEDY = "Add `missing: [{0}]` to the buildings in the case, or `measured: [{0}]` if it is real."


def read_footprints(layer: Buildings, area: gpd.GeoSeries) -> gpd.GeoDataFrame:
    """Footprints in the area's coordinate system, with `height` and `floors` or NaN.

    A height or floor count of 0 or less is not known. Nor is text such as "3;4", which
    `attrs["unreadable"]` counts. `attrs["extent"]` is the box that the whole layer covers.
    """
    frame, origin = read_polygons(layer, area, [layer.height, layer.floors]), layer.path.name
    footprints = gpd.GeoDataFrame(geometry=frame.geometry.to_crs(area.crs))
    if not len(footprints.sindex.query(area, predicate="intersects")[0]):
        raise lies_elsewhere(layer, area)
    unreadable = 0
    for column, field in {"height": layer.height, "floors": layer.floors}.items():
        footprints[column] = np.nan
        if field:
            cells, where = frame[field_called(frame, field, origin)], f"{origin}, field '{field}'"
            unit = (layer.units or unit_in(field, "ft") or "m") if column == "height" else ""
            values = _amounts(cells, unit, layer.missing)
            if len(values) and values.isna().all():
                raise InputError(f"{where} holds text such as '{cells[values.index[0]]}'.")
            unreadable += int(values.isna().sum())
            codes = pd.to_numeric(pd.Series(layer.missing, dtype="str"), errors="coerce")
            values = values[(values > 0) & ~values.isin(codes)]
            scale = _factor(unit, POSSIBLE[column].unit)
            check(
                values.to_numpy(), where, POSSIBLE[column],
                measured=layer.measured, remedy=_REMEDY, scale=scale,
            )  # fmt: skip
            footprints[column] = values * scale
    if layer.height and not (layer.units or unit_in(layer.height, "ft")):
        _refuse_feet(footprints, frame.crs.axis_info[0].unit_name, origin)
    footprints.attrs = {
        "repaired": frame.attrs["repaired"],
        "unreadable": unreadable,
        "extent": _extent_around(layer, area),
    }
    return footprints


def _refuse_feet(footprints: gpd.GeoDataFrame, map_unit: str, origin: str) -> None:
    """Storeys of over 7 m are in feet, and so is a town without low buildings on a map in feet."""
    heights = footprints["height"].dropna()
    none_low = "foot" in map_unit and heights.nunique() >= 20 and heights.quantile(0.05) >= 8
    if none_low or (heights / footprints["floors"]).median() > 7:
        raise InputError(
            f"{origin}: the heights look like feet. Add `units: ft` to the buildings in the case, "
            "or `units: m` if they are metres."
        )


def _amounts(cells: pd.Series, unit: str, missing: list[str]) -> pd.Series:
    """Each cell that is not blank, as "12 m" or "12,5", in `unit`. NaN if it holds no number."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.dropna().astype(float)
    parts = filled(cells, missing).str.lower().str.extract(r"^([-+]?\d*[.,]?\d+)\.? *(\D*)$")
    factors = parts[1].map({word: _factor(word, unit) for word in parts[1].dropna().unique()})
    return parts[0].str.replace(",", ".").astype(float) * factors.astype(float)


def _factor(word: str, unit: str) -> float:
    """From the unit typed after a number to `unit`, which is "" for floors. NaN if it is none."""
    if not word or (not unit and word in _FLOOR_WORDS):
        return 1
    return float((conversion(word, unit) or (np.nan, 0))[0])


def _extent_around(layer: Buildings, area: gpd.GeoSeries) -> object:
    """The layer's box in the area's system. It is cut first, as it may span the globe."""
    extent = in_true_place(layer_extent(layer), layer)
    near = extent.intersection(area.envelope.buffer(5000).to_crs(extent.crs).union_all().envelope)
    return near.segmentize(near[0].length / 100).to_crs(area.crs)[0]
