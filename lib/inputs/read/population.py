"""Read rasters of people per pixel as densities."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from lib.geo.raster import Raster, pixel_size
from lib.geo.zonal import zonal_mean, zonal_sum
from lib.inputs.case.layers import RasterLayer
from lib.inputs.read import rasters
from lib.inputs.read.units import density_area

_ONE_SEX = re.compile(r"(?<![a-z])(f|m|females?|males?|women|men)(?![a-z])")


def _without_double_sexes(paths: Sequence[Path]) -> list[Path]:
    """Where both sexes have a file together, as WorldPop's `_t_`, those of each sex are spare."""
    names = {path.name.lower() for path in paths}
    return [
        path
        for path in paths
        if not any(
            path.name.lower() != (total := _ONE_SEX.sub(word, path.name.lower())) and total in names
            for word in ("t", "b", "total", "both", "all")
        )
    ]


def _added(groups: list[Raster]) -> Raster:
    """The sum of files on one grid. A file that is the sum of all the others stands for them."""
    people = sum(np.nan_to_num(group.values).astype(float) for group in groups)
    peopled = [group for group in groups if np.nansum(group.values)]
    for group in peopled if len(peopled) > 2 else ():
        if np.allclose(2 * np.nan_to_num(group.values), people, 1e-4):
            return group
    known = np.any([~np.isnan(group.values) for group in groups], axis=0)
    return groups[0].holding(np.where(known, people, np.nan))


def _without_repeats(tile: Raster, earlier: Raster) -> Raster:
    """A tile without the people that an earlier one holds too.

    Files that differ where they overlap hold different people, as two countries' do on a border.
    """
    theirs = earlier.warped(tile).values
    shared = (theirs > 0) & (tile.values > 0)
    ours, theirs = tile.values[shared], theirs[shared]
    step = np.array(~earlier.transform @ tile.transform)[:6]  # from our pixels to theirs
    if tile.crs == earlier.crs and np.allclose(
        step, [1, 0, step[2].round(), 0, 1, step[5].round()], 0, 0.01
    ):
        repeated = np.allclose(ours, theirs, 1e-4)
    else:  # resampled, so that only the totals can agree
        ratio = (pixel_size(tile) / pixel_size(earlier)) ** 2
        repeated = bool(np.isclose(ours.sum(), ratio * theirs.sum(), 0.05))
    return tile.holding(np.where(shared & repeated, np.nan, tile.values))


def read_density(layer: RasterLayer, zones: gpd.GeoSeries) -> pd.Series:
    """People per km² in metric zones. The layer's groups are added up, and its tiles joined.

    A pixel's people are shared out by area, so none is lost or made. A pixel without data has
    nobody, but a zone that the files do not cover has no density.
    """
    by_grid: dict[rasters.Position, list[Raster]] = defaultdict(list)
    size = 0
    for path in _without_double_sexes(layer.path):
        if tile := rasters.read_bands(path, layer, zones, "amount"):
            rasters.check_size(size := size + tile.values.size, path.name)
            with rasters.opened(path) as source:
                place = rasters.position(source, layer)
                area = density_area(layer.units or rasters.declared_unit(source, layer.band))
            per_pixel = pixel_size(tile) ** 2 / area if area else 1
            by_grid[place].append(tile.holding(tile.values[0] * per_pixel))
    if not by_grid:
        raise rasters.missed(layer)
    tiles: list[Raster] = []
    for groups in by_grid.values():
        tile = _added(groups)
        for earlier in tiles:
            tile = _without_repeats(tile, earlier)
        tiles.append(tile)
    people = sum(zonal_sum(tile, zones) for tile in tiles)
    covered = sum(zonal_mean(tile.holding(np.ones(tile.shape)), zones)[1] for tile in tiles)
    return (people / (zones.area / 1e6)).where(covered > 0.99)
