"""Pieces of every map: shapes, names, a frame in degrees, a scale bar, and coastlines."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Literal

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from lib.draw.style import RED
from lib.geo.coordinates import WGS84, transform_xy
from lib.project import DATA

HALO = [withStroke(linewidth=2, foreground="white")]
MAX_NAMES = 30


def paths_of(shapes: Any) -> list[Path]:
    """A path for each polygon, with all its parts and holes. geopandas is too slow for cells."""
    oriented = shapely.orient_polygons(np.asarray(shapes.geometry))
    parts, shape = shapely.get_parts(oriented, return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    codes = np.full(len(ring), Path.LINETO)
    codes[np.diff(ring, prepend=-1) > 0] = Path.MOVETO
    codes[np.diff(ring, append=len(rings)) > 0] = Path.CLOSEPOLY
    ends = np.searchsorted(shape[part[ring]], np.arange(len(shapes) + 1))
    return [Path(corners[start:end], codes[start:end]) for start, end in pairwise(ends)]


def map_shapes(
    axis: Axes, shapes: Any, paths: list[Path] | None = None, **look: Any
) -> PathCollection:
    """Draw polygons, and take them into view. `paths` are theirs, where they are drawn often."""
    drawn = PathCollection(paths or paths_of(shapes), in_layout=False, **look)
    axis.add_collection(drawn, autolim=False)
    if len(shapes):
        axis.update_datalim(shapes.total_bounds.reshape(2, 2))
    axis.autoscale_view()
    return drawn


def map_outlines(axis: Axes, shapes: Any, colour: str = "0.2", width: float = 0.5) -> None:
    """Draw the edges of polygons."""
    map_shapes(axis, shapes, fc="none", ec=colour, lw=width, zorder=2)


def map_holes(axis: Axes, area: Any, label: str = "") -> None:
    """Hatch the area from behind, so that the hatching shows wherever nothing covers it."""
    hatched: dict[str, Any] = {"fc": "none", "ec": "0.6", "hatch": "/////", "hatch_linewidth": 0.4}
    whole = Path.make_compound_path(*paths_of(area))
    axis.add_artist(PathPatch(whole, lw=0, zorder=-1, label=label, **hatched))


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


def finish_map(axis: Axes, title: str = "", *, crs: Any) -> None:
    """Equal scales, a frame in degrees and a scale bar, once all is drawn. `crs` is in metres."""
    finish_maps([axis], [title], crs, 1)


def finish_maps(axes: Sequence[Axes], titles: Iterable[str], crs: Any, columns: int) -> None:
    """`finish_map` for a grid of maps of one area: degrees on the outer panels, one scale bar."""
    corners = np.array([axis.viewLim.get_points() for axis in axes])
    (west, south), (east, north) = corners[:, 0].min(axis=0), corners[:, 1].max(axis=0)
    south -= 0.07 * (north - south)  # room for the scale bar
    for position, (axis, title) in enumerate(zip(axes, titles, strict=True)):
        axis.set(xlim=(west, east), ylim=(south, north), aspect="equal")
        axis.set_title(title, y=1)  # or it would make room for a hidden axis's "1e6"
        axis.spines[:].set(visible=True, color="0.6")
        axis.xaxis.set_visible(position >= len(axes) - columns)
        axis.yaxis.set_visible(position % columns == 0)
        axis.apply_aspect()  # the ticks need to know how wide the frame is
        _degree_ticks(axis, crs, "x")
        _degree_ticks(axis, crs, "y")
    length, words = scale_length(east - west)
    start, level = west + 0.04 * (east - west), south + 0.05 * (north - south)
    axes[0].hlines(level, start, start + length, "0.2", lw=1.5)
    beside: dict[str, Any] = {"textcoords": "offset points", "size": 7, "va": "center"}
    axes[0].annotate(words, (start + length, level), (3, 0), **beside)


def scale_length(width: float) -> tuple[float, str]:
    """A round length for the scale bar of a map so many metres wide, and its words."""
    power = 10 ** np.floor(np.log10(width / 3))
    length = max(step * power for step in (1, 2, 5) if step * power <= width / 3)
    return length, f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"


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
        axis.set_xticks(places, [_longitude(tick) for tick in ticks])
    else:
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
    land = gpd.read_parquet(DATA / "reference" / "land.parquet")
    near = land.clip_by_rect(west - 1, south - 1, east + 1, north + 1)
    map_shapes(axis, near[~near.is_empty], fc="#F4F2EC", ec="0.55", lw=0.4, zorder=0)
    axis.set(xlim=(west, east), ylim=(south, north), facecolor="#E3EEF5")
    axis.set_aspect(1 / np.cos(np.radians((south + north) / 2)))
    axis.xaxis.set_major_formatter(_longitude)
    axis.yaxis.set_major_formatter(_latitude)
    axis.spines[:].set_visible(True)


def locator_maps(wide: Axes, near: Axes, area: gpd.GeoSeries) -> None:
    """Panels (a) and (b) of a first figure: an area's region among coastlines, and its outline."""
    outline = area.to_crs(WGS84)
    corners = outline.total_bounds.reshape(2, 2)
    region = max(0.6, np.ptp(corners, axis=0).max())  # degrees to either side
    views = {"(a) Location": (wide, max(13, 3 * region)), "(b) The region": (near, region)}
    for title, (axis, reach) in views.items():
        view = corners.mean(axis=0) + reach * np.array([[-1.25, -1], [1.25, 1]])
        (west, south), (east, north) = view.clip([-np.inf, -85], [np.inf, 85])
        map_land(axis, [west, south, east, north])
        map_outlines(axis, outline, RED, 1)
        axis.set_title(title)
        axis.locator_params(nbins=4)
    wide.fill([west, east, east, west], [south, south, north, north], fill=False, lw=0.7, zorder=3)
