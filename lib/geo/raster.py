"""A georeferenced array in memory."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from affine import Affine
from numpy.typing import ArrayLike
from pyproj import CRS

from lib.geo.coordinates import transform_xy, transformer, unit_lengths


@dataclass(frozen=True)
class Raster:
    """Floats with NaN for no data. The last two axes are rows and columns."""

    values: np.ndarray
    transform: Affine
    crs: Any

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.values.shape[-2], self.values.shape[-1]

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north."""
        grid, (rows, columns) = self.transform, self.shape
        return grid.c, grid.f + grid.e * rows, grid.c + grid.a * columns, grid.f

    def holding(self, values: np.ndarray) -> "Raster":
        """Other values on the same grid."""
        return replace(self, values=values)

    def centres(self) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of every pixel's centre, each as rows × columns."""
        grid, (rows, columns) = self.transform, np.indices(self.shape) + 0.5
        return grid.c + grid.a * columns, grid.f + grid.e * rows

    def at(self, xy: ArrayLike, crs: Any) -> np.ndarray:
        """The pixel under each point, NaN outside. Points are the last axis."""
        x, y = transform_xy(xy, crs, self.crs).T
        grid, (height, width) = self.transform, self.shape
        rows, columns = np.floor((y - grid.f) / grid.e), np.floor((x - grid.c) / grid.a)
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        values = np.full((*self.values.shape[:-2], len(x)), np.nan, dtype=self.values.dtype)
        values[..., inside] = self.values[
            ..., rows[inside].astype(int), columns[inside].astype(int)
        ]
        return values

    def warped(self, onto: "Raster", resampling: str = "nearest") -> "Raster":
        """This raster on another's grid, by one of GDAL's resampling methods."""
        from rasterio.warp import Resampling, reproject

        values = np.full((*self.values.shape[:-2], *onto.shape), np.nan, dtype=self.values.dtype)
        reproject(
            self.values,
            values,
            src_transform=self.transform,
            src_crs=self.crs,
            src_nodata=np.nan,
            dst_transform=onto.transform,
            dst_crs=onto.crs,
            dst_nodata=np.nan,
            resampling=Resampling[resampling],
        )
        return onto.holding(values)


def blank_raster(bounds: ArrayLike, size: float, crs: Any) -> Raster:
    """An empty grid over the bounds, with its lines on multiples of `size`."""
    west, south, east, north = np.asarray(bounds) / size
    shape = int(np.ceil(north) - np.floor(south)), int(np.ceil(east) - np.floor(west))
    grid = Affine(size, 0, np.floor(west) * size, 0, -size, np.ceil(north) * size)
    return Raster(np.broadcast_to(np.float32("nan"), shape), grid, crs)


def pixel_size(raster: Raster) -> float:
    """The side in metres of a square as large as the middle pixel."""
    grid, centre = raster.transform, np.reshape(raster.bounds, (2, 2)).mean(axis=0)
    return float(np.sqrt(abs(grid.determinant) * unit_lengths(centre, raster.crs, grid.a).prod()))


def in_metres(raster: Raster, crs: Any, resampling: str = "nearest") -> Raster:
    """A raster on square pixels of about its own size, in a metric system."""
    grid = raster.transform
    if CRS.from_user_input(raster.crs) == crs and np.isclose(grid.a, -grid.e):
        return raster
    bounds = transformer(raster.crs, crs).transform_bounds(*raster.bounds)
    return raster.warped(blank_raster(bounds, float(f"{pixel_size(raster):.2g}"), crs), resampling)
