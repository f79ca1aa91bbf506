"""Prepare a land-cover map for landscape metrics, and carry those from polygons to cells."""

from collections.abc import Mapping, Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from lib.errors import InputError
from lib.geo.raster import Raster

MAX_CLASSES = 100


def merge_classes(cover: Raster, classes: Mapping[str, Sequence[int]]) -> tuple[Raster, dict]:
    """The map with one code for each named class, and that code for the classes that occur."""
    values, occurring = cover.values.copy(), pd.unique(cover.values.ravel())
    occurring = occurring[~np.isnan(occurring)]
    if len(occurring) > MAX_CLASSES or (occurring % 1).any():
        raise InputError(
            f"The land cover holds {len(occurring):,} different values. It must be whole class "
            f"codes, at most {MAX_CLASSES}."
        )
    present = {
        name: min(codes) for name, codes in classes.items() if np.isin(codes, occurring).any()
    }
    for name, code in present.items():
        values[np.isin(cover.values, classes[name])] = code
    return cover.holding(values), present


def area_weighted(
    values: pd.DataFrame, sources: gpd.GeoSeries, zones: gpd.GeoSeries
) -> pd.DataFrame:
    """Polygons' values averaged over zones by shared area. An undefined value has no weight."""
    zone, source = sources.sindex.query(zones, predicate="intersects")
    shared = shapely.area(shapely.intersection(zones.values[zone], sources.values[source]))
    pieces = values.iloc[source].set_axis(zones.index[zone])
    weights = pieces.notna().mul(shared, axis=0)
    means = (pieces * weights).groupby(level=0).sum() / weights.groupby(level=0).sum()
    return means.reindex(zones.index)
