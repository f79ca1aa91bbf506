"""Maps: coloured cells and rasters, outlines, names, a frame in degrees, and coastlines."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection, PolyCollection
from matplotlib.image import AxesImage
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from lib.draw.style import PALE
from lib.geo.coordinates import WGS84, transform_xy
from lib.geo.raster import Raster
from lib.project import DATA

HALO = [withStroke(linewidth=2, foreground="white")]
MAX_NAMES = 30
_HATCHED: dict[str, Any] = {"fc": "none", "ec": "0.6", "hatch": "/////", "hatch_linewidth": 0.4}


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
    edges = shapely.get_parts(shapely.boundary(shapes.geometry.values))
    lines = [shapely.get_coordinates(edge) for edge in edges]
    axis.add_collection(LineCollection(lines, colors=colour, linewidths=width, zorder=2))
    axis.autoscale_view()


def map_shapes(axis: Axes, shapes: Any, **look: Any) -> None:
    """Fill a few polygons, which may have holes, in given colours."""
    patches = [PathPatch(_path(shape)) for shape in shapes.geometry.values]
    axis.add_collection(PatchCollection(patches, **look))
    axis.autoscale_view()


def map_holes(axis: Axes, area: Any) -> None:
    """Hatch the area from behind, so that the hatching shows wherever no cell covers it."""
    axis.add_artist(PathPatch(_path(area.geometry.values), lw=0, zorder=-1, **_HATCHED))


def _path(polygons: Any) -> Path:
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(polygons)))
    return Path.make_compound_path(
        *(Path(shapely.get_coordinates(ring), closed=True) for ring in rings)
    )


def gap_keys(holes: str = "", empty: str = "") -> list[Patch]:
    """A legend's entries for `map_holes`, and for the pale cells that have no value.

    Name only those that the map shows.
    """
    keys = [Patch(lw=0.3, label=holes, **_HATCHED), Patch(fc=PALE, ec="0.6", lw=0.3, label=empty)]
    return [key for key in keys if key.get_label()]


def has_holes(area: Any, cells: Any) -> bool:
    """Whether the cells, which lie in the area, leave enough of it uncovered to be seen."""
    covered = shapely.area(cells.geometry.values).sum()
    return bool(covered < 0.995 * shapely.area(area.geometry.values).sum())


def name_points(axis: Axes, xy: ArrayLike, names: Sequence[str], lift: float = 0) -> None:
    """Write each name centred `lift` points above its position. Too many are left unnamed.

    A name goes below its position if it would cover another one.
    """
    if len(names) > MAX_NAMES:
        return
    points, width = np.asarray(xy), axis.viewLim.width
    for name, point in zip(names, points, strict=True):
        east, north = (points - point).T / width
        covers = ((np.abs(east) < 0.1) & (north > 0) & (north < 0.08)).any()
        axis.annotate(
            name, point, (0, -lift if covers else lift), textcoords="offset points", ha="center",
            va="center", size=7, path_effects=HALO, zorder=5, in_layout=False,
        )  # fmt: skip


def name_districts(axis: Axes, districts: gpd.GeoSeries) -> None:
    """Write each polygon's name, from the index, where the polygon is widest."""
    radii = shapely.maximum_inscribed_circle(districts.geometry.values)
    name_points(axis, shapely.get_coordinates(shapely.get_point(radii, 0)), list(districts.index))


def finish_map(axis: Axes, title: str = "", scale: bool = True, crs: Any = None) -> None:
    """Equal scales and a scale bar, once all is drawn. The axes must be in metres.

    Given their `crs`, the map has a frame with longitudes and latitudes.
    """
    _frame(axis, title, room_for_scale=scale)
    if scale:
        _scale_bar(axis)
    if crs is None:
        axis.set_axis_off()
    else:
        _degree_ticks(axis, crs, "x")
        _degree_ticks(axis, crs, "y")


def finish_maps(axes: Sequence[Axes], titles: Iterable[str], crs: Any, columns: int) -> None:
    """`finish_map` for a grid of maps of one area: degrees on the outer panels, one scale bar."""
    corners = np.array([axis.viewLim.get_points() for axis in axes])
    (west, south), (east, north) = corners[:, 0].min(axis=0), corners[:, 1].max(axis=0)
    for position, (axis, title) in enumerate(zip(axes, titles, strict=True)):
        axis.set(xlim=(west, east), ylim=(south, north))
        _frame(axis, title, room_for_scale=True)
        if position >= len(axes) - columns:
            _degree_ticks(axis, crs, "x")
        if position % columns == 0:
            _degree_ticks(axis, crs, "y")
    _scale_bar(axes[0])


def _frame(axis: Axes, title: str, room_for_scale: bool) -> None:
    south, north = axis.get_ylim()
    axis.set_ylim(south - (0.07 * (north - south) if room_for_scale else 0), north)
    axis.set_aspect("equal")
    axis.set_title(title, y=1)  # or it would make room for a hidden axis's "1e6"
    axis.spines[:].set(visible=True, color="0.6")
    axis.xaxis.set_visible(False)
    axis.yaxis.set_visible(False)


def scale_length(width: float) -> tuple[float, str]:
    """A round length for the scale bar of a map so many metres wide, and its words."""
    power = 10 ** np.floor(np.log10(width / 3))
    length = max(step * power for step in (1, 2, 5) if step * power <= width / 3)
    return length, f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"


def _scale_bar(axis: Axes) -> None:
    (west, east), (south, north) = axis.get_xlim(), axis.get_ylim()
    length, text = scale_length(east - west)
    start, level = west + 0.04 * (east - west), south + 0.05 * (north - south)
    axis.plot([start, start + length], [level, level], color="0.2", lw=1.5, solid_capstyle="butt")
    axis.annotate(
        text, (start + length, level), (3, 0), textcoords="offset points", size=7, va="center"
    )
    axis.set(xlim=(west, east), ylim=(south, north))


def _degree_ticks(axis: Axes, crs: Any, side: Literal["x", "y"]) -> None:
    """Mark where a few round meridians meet the lower edge, or parallels the left one."""
    along = "xy".index(side)
    edge = np.tile(axis.viewLim.p0, (9, 1))
    edge[:, along] = np.linspace(axis.viewLim.p0, axis.viewLim.p1, 9)[:, along]
    degrees = np.unwrap(transform_xy(edge, crs, WGS84)[:, along], period=360)
    # Short of the corners, where a label would meet the next panel's.
    low, high = np.quantile(degrees, [0.1, 0.9])
    ticks = np.array(MaxNLocator(3, steps=[1, 2, 5]).tick_values(low, high))
    ticks = ticks[(low <= ticks) & (ticks <= high)]
    if len(ticks) > 2 and axis.bbox.size[along] < 2 * axis.figure.dpi:
        ticks = ticks[::2]  # in under two inches, three labels would touch
    order = np.argsort(degrees)
    places = np.interp(ticks, degrees[order], edge[order, along])
    if side == "x":
        axis.xaxis.set_visible(True)
        axis.set_xticks(places, [_longitude(tick) for tick in ticks])
    else:
        axis.yaxis.set_visible(True)
        axis.set_yticks(places, [_latitude(tick) for tick in ticks], rotation=90, va="center")
    axis.tick_params(side, color="0.6", labelcolor="0.3", pad=1.5)


def place_in_words(lon: float, lat: float) -> str:
    """'39.1°N 117.2°E'."""
    return f"{abs(lat):.1f}°{'S' if lat < 0 else 'N'} {abs(lon):.1f}°{'W' if lon < 0 else 'E'}"


def _longitude(degrees: float, _: Any = None) -> str:
    degrees = round((degrees + 180) % 360 - 180, 6)
    return f"{abs(degrees):.9g}°{'W' if degrees < 0 else 'E'}"


def _latitude(degrees: float, _: Any = None) -> str:
    return f"{abs(round(degrees, 6)):.9g}°{'S' if degrees < 0 else 'N'}"


def map_land(axis: Axes, bounds: ArrayLike) -> None:
    """Land and sea within west, south, east, north, on axes in degrees. No borders are drawn."""
    west, south, east, north = np.asarray(bounds)
    land = gpd.read_parquet(DATA / "reference" / "land.parquet").clip_by_rect(
        west - 1, south - 1, east + 1, north + 1
    )
    coasts = [shapely.get_coordinates(part.exterior) for part in shapely.get_parts(land.values)]
    axis.add_collection(PolyCollection(coasts, fc="#F4F2EC", ec="0.55", lw=0.4, zorder=0))
    axis.set(xlim=(west, east), ylim=(south, north), facecolor="#E3EEF5")
    axis.set_aspect(1 / np.cos(np.radians((south + north) / 2)))
    axis.xaxis.set_major_formatter(_longitude)
    axis.yaxis.set_major_formatter(_latitude)
    axis.spines[:].set_visible(True)
