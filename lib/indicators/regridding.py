"""The same values on another grid, to see how much a result owes to the cells."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from lib.geo.grids import centres
from lib.indicators.landscape import area_weighted

LEAST_COVERED = 0.5


def regridded(
    values: pd.DataFrame, cells: gpd.GeoSeries, times: float, shift: float
) -> tuple[pd.DataFrame, np.ndarray]:
    """Area-weighted means in cells `times` as wide, moved north-east by `shift` old cells.

    Returns them with their centres. A new cell that the old ones do not half cover is left out.
    """
    bounds = cells.bounds.to_numpy()
    side = np.median(bounds[:, 2:] - bounds[:, :2], axis=0)
    size, origin = times * side, bounds[:, :2].min(axis=0) + shift * side
    corners = np.vstack([bounds[:, pair] for pair in ([0, 1], [0, 3], [2, 1], [2, 3])])
    lower = origin + size * np.unique(np.floor((corners - origin) / size), axis=0)
    boxes = gpd.GeoSeries(shapely.box(*lower.T, *(lower + size).T), crs=cells.crs)
    new, old = cells.sindex.query(boxes, predicate="intersects")
    shared = shapely.area(shapely.intersection(boxes.values[new], cells.values[old]))
    boxes = boxes[np.bincount(new, shared, len(boxes)) >= LEAST_COVERED * size.prod()]
    return area_weighted(values, cells, boxes), centres(boxes)
