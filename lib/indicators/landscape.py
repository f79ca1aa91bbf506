"""Prepare a land-cover map for landscape metrics, and carry those from polygons to cells."""

from collections.abc import Iterator, Mapping, Sequence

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


def pixels_in(cover: Raster, zones: gpd.GeoSeries, least: float = 0.5) -> Iterator[np.ndarray]:
    """Each zone's window, NaN but for the pixels centred in it. Empty if under `least` is mapped.

    The map and the zones share one metric coordinate system.
    """
    grid = cover.transform
    for zone in zones:
        west, south, east, north = zone.bounds
        (left, top), (right, bottom) = ~grid @ (west, north), ~grid @ (east, south)
        left, top = max(int(left), 0), max(int(top), 0)
        part = cover.values[top : max(int(bottom) + 1, 0), left : max(int(right) + 1, 0)]
        x, y = Raster(part, grid @ grid.translation(left, top), cover.crs).centres()
        part = np.where(shapely.contains_xy(zone, x, y), part, np.nan)
        yield part if np.isfinite(part).sum() * grid.a**2 >= least * zone.area else part[:0]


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
