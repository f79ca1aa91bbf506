"""Give a table's rows their places on the ground."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Geod
from scipy.spatial import KDTree

from lib.checks import USUAL_CODES
from lib.errors import InputError
from lib.geo.coordinates import (
    WGS84,
    check_coordinates,
    degrees_outside,
    metric_crs,
    signed_longitudes,
    transform_xy,
)
from lib.inputs.case.layers import PlacedTable
from lib.inputs.read.tables import refuse_rows
from lib.inputs.read.vectors import own_shapes
from lib.project import DATA

FAR_KM = 50
_IF_REMOTE = "If the place is right, as on a small island, add `remote: true` to the table."


def checked_places(places: pd.DataFrame, crs: Any, origin: str, together: bool) -> np.ndarray:
    """Rows of (x, y) that are possible in their system, with longitudes within ±180.

    Rows that belong `together`, as one study area's do, must also lie near one another.
    """
    xy = signed_longitudes(places, crs)
    check_coordinates(xy, crs, origin)
    middle = np.median(xy, axis=0)
    if degrees_outside(middle, crs) > 0 and degrees_outside(1000 * middle, crs) == 0:
        raise InputError(f"{origin}: the coordinates look like kilometres. Multiply them by 1000.")
    lon, lat = transform_xy(xy, crs, WGS84).T
    hub = np.tile(transform_xy([middle], crs, WGS84), (len(xy), 1))
    metres = Geod(ellps="WGS84").inv(lon, lat, hub[:, 0], hub[:, 1])[2]
    km = np.nan_to_num(metres / 1000, nan=np.inf)
    usual = np.quantile(km, 0.9, method="lower")
    stray = np.isinf(km) | (together & (km > max(FAR_KM, 10 * usual)))
    # (0, 0) is what a failed look-up leaves, unless it is the origin of a local grid.
    stray |= (xy == 0).all(axis=1) & ((km > FAR_KM) | ((lon == 0) & (lat == 0)))
    stray |= (np.isin(xy, USUAL_CODES) & (np.abs(xy) > 360)).any(axis=1) & (km > FAR_KM)
    if stray.any():
        x, y = xy[stray.argmax()]
        may_be_right = together and (x or y) and np.isfinite(km[stray.argmax()])
        raise InputError(
            f"{origin}, row {places.index[stray.argmax()]} lies at ({x:.10g}, {y:.10g}), far from "
            "the other rows. Correct its coordinates, or delete it."
            + (f" {_IF_REMOTE}" if may_be_right else "")
        )
    return xy


def refuse_swapped_degrees(lonlat: np.ndarray, origin: str) -> None:
    """Stop at a place in the open sea or Antarctica that is on land with its degrees swapped."""
    lon, lat = np.median(lonlat, axis=0)
    if abs(lon) > 80:
        return
    land = gpd.read_parquet(DATA / "reference" / "land.parquet").geometry.to_numpy()
    here, swapped = (
        y > -60 and shapely.dwithin(land, shapely.Point(x, y), reach).any()
        for x, y, reach in [(lon, lat, 0.5), (lat, lon, 0.1)]
    )
    if swapped and not here:
        raise InputError(
            f"{origin}: nobody lives at longitude {lon:.2f}, latitude {lat:.2f}. The two look "
            f"swapped. {_IF_REMOTE}"
        )


def row_places(table: PlacedTable, frame: pd.DataFrame) -> tuple[pd.DataFrame, Any, Any]:
    """Each row's (x, y) with NaN for none, their system, and the file's shapes if they gave them.

    The frame is `read_columns`'s, with the table's `x` and `y` columns if it names them.
    """
    origin, shapes = table.path.name, own_shapes(table)
    if not table.x and shapes is None:
        raise InputError(f"{origin} holds no shapes, so name its `x` and `y` columns in the case.")
    if not (crs := table.crs or (shapes is not None and shapes.crs)):
        raise InputError(f"{origin} needs `crs`, the coordinate system of its rows, in the case.")
    if table.x or shapes is None:
        return frame[[table.x, table.y]], crs, None
    shapes = shapes.iloc[frame.index - 1].set_crs(crs, allow_override=True).make_valid()
    middles = gpd.GeoSeries(shapely.centroid(shapes.to_numpy()), frame.index)
    return middles.get_coordinates().reindex(frame.index), crs, shapes


def table_cells(table: PlacedTable, frame: pd.DataFrame) -> gpd.GeoDataFrame:
    """A shape, `x` and `y` in a metric system for each row, which is one cell of one area."""
    origin, (places, crs, shapes) = table.path.name, row_places(table, frame)
    refuse_rows(places.isna().any(axis=1), origin, "has no coordinates.")
    xy = checked_places(places, crs, origin, together=not table.remote)
    if CRS(crs).is_geographic and not table.remote:
        refuse_swapped_degrees(xy, origin)
    metric = metric_crs([xy.min(axis=0), xy.max(axis=0)], crs)
    xy = transform_xy(xy, crs, metric).round(3)
    repeats = pd.DataFrame(xy, frame.index).duplicated()
    refuse_rows(repeats, origin, "repeats the place of an earlier row. Each cell needs one row.")
    drawn = shapes is not None and (shapely.get_dimensions(shapes.values) == 2).all()
    geometry = shapes.to_crs(metric).values if shapes is not None and drawn else _around(xy)
    return gpd.GeoDataFrame(xy, frame.index, ["x", "y"], geometry=geometry, crs=metric)


def _around(xy: np.ndarray) -> np.ndarray:
    """Shapes to draw points as: the ground nearest each, within the usual spacing of the grid."""
    half = np.median(KDTree(xy).query(xy, 5)[0][:, -1]) / 2
    squares = shapely.box(*(xy - half).T, *(xy + half).T)
    reach = shapely.box(*shapely.total_bounds(squares))
    nearest = shapely.voronoi_polygons(shapely.multipoints(xy), extend_to=reach, ordered=True)
    return shapely.intersection(squares, shapely.make_valid(shapely.get_parts(nearest)))
