"""A study area's districts, in an equal-area system around their middle."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.features import geometry_mask

from lib.geo.coordinates import WGS84, equal_area_crs
from lib.geo.raster import Raster


def as_districts(polygons: gpd.GeoDataFrame, name: str = "") -> gpd.GeoDataFrame:
    """One shape for each value of the field "name", or with `name` one shape for them all."""
    named = polygons.assign(name=name or polygons["name"].fillna("Unnamed"))
    middle = polygons.to_crs(WGS84).total_bounds.reshape(2, 2).mean(axis=0)
    districts = named[["name", "geometry"]].to_crs(equal_area_crs(*middle))
    return districts.assign(geometry=districts.make_valid(method="structure")).dissolve("name")


def district_of(cells: gpd.GeoDataFrame, districts: gpd.GeoDataFrame) -> pd.Series:
    """The district that holds a point in the middle of each cell."""
    names = pd.Series("Outside the districts", cells.index)
    points = shapely.get_coordinates(cells.representative_point().values)
    for name, shape in districts.geometry.to_crs(cells.crs).items():
        names[shapely.intersects_xy(shape, *points.T)] = name
    return names


def masked(raster: Raster, area: gpd.GeoDataFrame) -> Raster:
    """The raster with NaN in every pixel that does not touch the area."""
    outside = geometry_mask(area.geometry.to_crs(raster.crs), raster.shape, raster.transform, True)
    return raster.holding(np.where(outside, np.nan, raster.values))
