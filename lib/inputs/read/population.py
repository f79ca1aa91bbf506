"""Read rasters of people per pixel as densities."""

import geopandas as gpd
import numpy as np
import pandas as pd

from lib.errors import InputError
from lib.geo.raster import Raster
from lib.geo.zonal import zonal_mean, zonal_sum
from lib.inputs.case.layers import RasterLayer
from lib.inputs.read.rasters import missed, read_bands


def read_density(layer: RasterLayer, zones: gpd.GeoSeries) -> pd.Series:
    """People per km² in metric zones, with the layer's files added up.

    A pixel's people are shared out by area, so none is lost or made. A pixel without data has
    nobody, but a zone that the files do not cover has no density.
    """
    by_grid: dict[tuple, Raster] = {}
    for path in layer.path:
        if tile := read_bands(path, [layer.band], layer, zones):
            if (people := np.nan_to_num(tile.values[0]).astype(float)).min() < 0:
                fix = f"If it means no data, add `nodata: {people.min():g}` to the layer."
                raise InputError(f"{path.name} holds a negative number of people. {fix}")
            key = tile.transform, tile.shape, tile.crs
            by_grid[key] = tile.holding(people + (by_grid[key].values if key in by_grid else 0))
    if not by_grid:
        raise missed(layer)
    people = sum(zonal_sum(grid, zones) for grid in by_grid.values())
    covered = np.minimum(sum(zonal_mean(grid, zones)[1] for grid in by_grid.values()), 1)
    return (people / (zones.area / 1e6)).where(covered > 0.99)
