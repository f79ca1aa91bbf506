"""Summarise a raster over polygons, by the exact area that each pixel shares with each polygon."""

import json
from collections.abc import Mapping

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from exactextract import exact_extract
from exactextract.raster import NumPyRasterSource
from scipy import sparse

from lib.geo.raster import Raster


def as_geojson(shapes: gpd.GeoSeries) -> list[dict]:
    """Shapes for exactextract and rasterio, which are slow to convert shapely's themselves."""
    return json.loads(f"[{','.join(shapely.to_geojson(shapes.values))}]")


def overlaps(raster: Raster, zones: gpd.GeoSeries | gpd.GeoDataFrame) -> sparse.csr_array:
    """Zones × pixels: the share of each pixel that lies in each zone."""
    outlines = as_geojson(zones.geometry.to_crs(raster.crs))
    shapes = [{"type": "Feature", "geometry": outline} for outline in outlines]
    source = NumPyRasterSource(np.ones(raster.shape, np.uint8), *raster.bounds)
    pixels = exact_extract(source, shapes, ["cell_id", "coverage"], output="pandas")
    starts = np.cumsum([0, *map(len, pixels["cell_id"])])
    parts = np.concatenate(pixels["coverage"].tolist()), np.concatenate(pixels["cell_id"].tolist())
    return sparse.csr_array((*parts, starts), shape=(len(shapes), np.prod(raster.shape)))


def _sums(shares: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    flat = np.nan_to_num(values.reshape(-1, shares.shape[1]))
    return np.reshape([shares @ band for band in flat], (*values.shape[:-2], shares.shape[0]))


def zonal_sum(raster: Raster, zones: gpd.GeoSeries | gpd.GeoDataFrame) -> np.ndarray:
    """Each zone's part of a count, such as people. Zones are the last axis."""
    return _sums(overlaps(raster, zones), raster.values)


def zonal_mean(
    raster: Raster, zones: gpd.GeoSeries | gpd.GeoDataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Each zone's mean (NaN without data), and the share of its area that has data."""
    shares = overlaps(raster, zones)
    covered = _sums(shares, ~np.isnan(raster.values))
    mean = _sums(shares, raster.values) / np.where(covered > 0, covered, np.nan)
    area = shapely.area(zones.geometry.to_crs(raster.crs).values)
    return mean, covered * abs(raster.transform.determinant) / area


def zonal_means(rasters: Mapping[str, Raster], zones: gpd.GeoDataFrame) -> pd.DataFrame:
    """Each zone's mean of several named rasters that share a grid."""
    layers = list(rasters.values())
    stack = layers[0].holding(np.array([layer.values for layer in layers]))
    return pd.DataFrame(zonal_mean(stack, zones)[0].T, zones.index, list(rasters))
