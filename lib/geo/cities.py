"""Yearly series for the cells of several cities."""

from collections.abc import Iterable
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from lib.errors import InputError
from lib.geo.coordinates import WGS84, equal_area_crs, transform_xy, utm_crs
from lib.geo.grids import refuse_too_many


@dataclass(frozen=True)
class Panel:
    """`cells` has city, zone, cell, lon, lat and a polygon. Each series is cells × years."""

    cells: gpd.GeoDataFrame
    series: dict[str, pd.DataFrame]

    def long(self) -> pd.DataFrame:
        """One row a cell and year."""
        years = self.series["sos"].columns.to_numpy("int16")
        labels = self.cells[["city", "zone", "cell", "lon", "lat"]].astype({"cell": "category"})
        rows = labels.iloc[np.repeat(np.arange(len(labels)), len(years))].reset_index(drop=True)
        values = {name: wide.to_numpy("float32").ravel() for name, wide in self.series.items()}
        return rows.assign(year=np.tile(years, len(labels)), **values)


def local_crs(shapes: gpd.GeoSeries | gpd.GeoDataFrame) -> object:
    """The UTM zone in the middle of shapes that are in degrees."""
    return utm_crs(*shapes.total_bounds.reshape(2, 2).mean(axis=0))


def lonlat_in_metres(cells: pd.DataFrame) -> np.ndarray:
    """The centres of cells that may span many cities, on an equal-area map around their middle."""
    lonlat = cells[["lon", "lat"]].to_numpy()
    if not len(lonlat):
        return lonlat
    return transform_xy(lonlat, WGS84, equal_area_crs(*lonlat.mean(axis=0)))


def with_city_order(cells: gpd.GeoDataFrame, cities: pd.DataFrame) -> gpd.GeoDataFrame:
    """Cities and zones as categories, so that every table and figure lists them zone by zone."""
    zones = pd.Categorical(cities.zone, cities.zone.unique())
    order = cities.city.iloc[np.argsort(zones.codes, kind="stable")]
    return cells.assign(
        city=pd.Categorical(cells.city, order), zone=pd.Categorical(cells.zone, zones.categories)
    )


def join_cities(cities: pd.DataFrame, parts: Iterable[gpd.GeoDataFrame]) -> gpd.GeoDataFrame:
    """One table of all cells, from the cells of each row of `cities`."""
    named, count = [], 0
    for city, cells in zip(cities.itertuples(), parts, strict=True):
        if cells.empty:
            raise InputError(
                f"The outline of {city.city} holds no cell's centre. Lower `phenology.cell_size`."
            )
        count += len(cells)
        refuse_too_many(count)
        named.append(cells.assign(city=city.city, zone=city.zone))
    return with_city_order(
        pd.concat(named).sort_values(["city", "cell"], ignore_index=True), cities
    )
