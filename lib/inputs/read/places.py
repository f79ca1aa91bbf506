"""Give a table's rows their places on the ground."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from lib.errors import InputError
from lib.geo.coordinates import check_coordinates, metric_crs, transform_xy
from lib.geo.grids import centres
from lib.inputs.case.layers import PlacedTable
from lib.inputs.read.tables import VECTOR_SUFFIXES


def table_cells(table: PlacedTable, frame: pd.DataFrame) -> gpd.GeoDataFrame:
    """A shape, `x` and `y` in a metric system for each row that `read_table` gave, on its index.

    The frame holds the table's `x` and `y` columns under their own names, if the table has them.
    """
    origin, shapes = table.path.name, None
    if table.path.suffix.lower() in VECTOR_SUFFIXES:
        shapes = gpd.read_file(table.path, layer=table.sheet, encoding=table.encoding, columns=[])
        shapes = shapes.geometry.iloc[frame.index - 1]
    if not (crs := table.crs or (shapes is not None and shapes.crs)):
        raise InputError(f"{origin} needs `crs`, the coordinate system of its cells, in the case.")
    if table.x:
        xy, shapes = frame[[table.x, table.y]].to_numpy(), None
    elif shapes is None:
        raise InputError(f"{origin} holds no shapes, so name its `x` and `y` columns in the case.")
    elif (shapes.isna() | shapes.is_empty).any():
        raise InputError(f"{origin} has rows without a shape.")
    else:
        shapes = shapes.set_crs(crs, allow_override=True).force_2d().make_valid()
        xy = centres(shapes)
    if (blank := np.isnan(xy).any(axis=1)).any():
        raise InputError(f"{origin}, row {frame.index[blank.argmax()]} has no coordinates.")
    check_coordinates(xy, crs, origin)
    if not np.isfinite(transform_xy(xy, crs, "EPSG:4326")).all():
        raise InputError(f"{origin}: the coordinates lie outside their system. Check `crs`.")
    metric = metric_crs([xy.min(axis=0), xy.max(axis=0)], crs)
    xy = transform_xy(xy, crs, metric).round(3)
    if (repeats := pd.DataFrame(xy, frame.index).duplicated()).any():
        raise InputError(
            f"{origin}, row {repeats.idxmax()} repeats the place of an earlier row. Each cell "
            "needs one row."
        )
    drawn = shapes is not None and (shapely.get_dimensions(shapes.values) == 2).all()
    geometry = shapes.to_crs(metric).values if shapes is not None and drawn else _around(xy)
    return gpd.GeoDataFrame(
        {"x": xy[:, 0], "y": xy[:, 1]}, frame.index, geometry=geometry, crs=metric
    )


def _around(xy: np.ndarray) -> np.ndarray:
    """Shapes to draw points as: the ground nearest each, within the usual spacing of the grid."""
    half = np.median(KDTree(xy).query(xy, 5)[0][:, -1]) / 2
    squares = shapely.box(*(xy - half).T, *(xy + half).T)
    reach = shapely.box(*shapely.total_bounds(squares))
    nearest = shapely.voronoi_polygons(shapely.multipoints(xy), extend_to=reach, ordered=True)
    return shapely.intersection(squares, shapely.make_valid(shapely.get_parts(nearest)))
