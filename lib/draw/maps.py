"""Maps: coloured cells and rasters, outlines, scale bars and coastlines."""

from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.image import AxesImage
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from lib.draw.style import PALE
from lib.geo.raster import Raster
from lib.project import DATA

HALO = [withStroke(linewidth=2, foreground="white")]


def map_cells(axis: Axes, cells: Any, values: ArrayLike, **colours: Any) -> PolyCollection:
    """Fill polygons by value; `colours` takes cmap, norm and clim. Returns the colour scale."""
    parts, owner = shapely.get_parts(cells.geometry.values, return_index=True)
    corners, part = shapely.get_coordinates(shapely.get_exterior_ring(parts), return_index=True)
    rings: Any = np.split(corners, np.flatnonzero(np.diff(part)) + 1)
    if len({len(ring) for ring in rings}) == 1:
        rings = corners.reshape(len(rings), -1, 2)  # far faster for matplotlib
    filled = PolyCollection(rings, linewidths=0, antialiaseds=False, rasterized=True, **colours)
    filled.set_array(np.ma.masked_invalid(np.asarray(values, dtype=float)[owner]))
    filled.set_cmap(filled.get_cmap().with_extremes(bad=PALE))
    axis.add_collection(filled)
    axis.autoscale_view()
    return filled


def map_raster(axis: Axes, raster: Raster, **colours: Any) -> AxesImage:
    """Show a raster in its own coordinates. Returns the colour scale."""
    west, south, east, north = raster.bounds
    return axis.imshow(raster.values, extent=(west, east, south, north), **colours)


def map_outlines(axis: Axes, shapes: Any, colour: str = "0.2", width: float = 0.5) -> None:
    """Draw the edges of polygons."""
    for line in shapely.get_parts(shapely.boundary(shapes.geometry.values)):
        axis.plot(*shapely.get_coordinates(line).T, color=colour, linewidth=width)


def finish_map(axis: Axes, title: str = "", scale: bool = True) -> None:
    """Equal scales, no ticks, and a scale bar under the map. The axes must be in metres."""
    axis.set_aspect("equal")
    axis.set_axis_off()
    axis.set_title(title, y=1)  # or it would make room for the hidden axis's "1e6"
    if scale:
        (west, east), (south, north) = axis.get_xlim(), axis.get_ylim()
        power = 10 ** np.floor(np.log10((east - west) / 3))
        length = max(step * power for step in (1, 2, 5) if step * power <= (east - west) / 3)
        level = south - 0.03 * (north - south)
        axis.plot([west, west + length], [level, level], color="0.2", lw=1.5, solid_capstyle="butt")
        text = f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"
        axis.annotate(
            text, (west + length, level), (3, 0), textcoords="offset points", size=6, va="center"
        )
        axis.set(xlim=(west, east), ylim=(south - 0.07 * (north - south), north))


def map_land(axis: Axes, bounds: ArrayLike) -> None:
    """Land and sea within west, south, east, north, on axes in degrees. No borders are drawn."""
    west, south, east, north = np.asarray(bounds)
    land = gpd.read_parquet(DATA / "reference" / "land.parquet").clip_by_rect(
        west - 1, south - 1, east + 1, north + 1
    )
    for part in shapely.get_parts(land.values):
        axis.fill(
            *shapely.get_coordinates(part.exterior).T, fc="#F4F2EC", ec="0.55", lw=0.4, zorder=0
        )
    axis.set(xlim=(west, east), ylim=(south, north), facecolor="#E3EEF5")
    axis.set_aspect(1 / np.cos(np.radians((south + north) / 2)))
    axis.xaxis.set_major_formatter(lambda x, _: f"{abs(x):g}°{'W' if x < 0 else 'E'}")
    axis.yaxis.set_major_formatter(lambda y, _: f"{abs(y):g}°{'S' if y < 0 else 'N'}")
    axis.spines[:].set_visible(True)
