"""Where the cities lie, and a map of each."""

import math
from collections.abc import Sequence
from typing import Any

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from lib.draw.cities import FEW_CITIES, grid_columns, shortened
from lib.draw.maps import HALO, finish_map, gap_keys, map_cells, place_in_words, scale_length
from lib.draw.style import PALETTE, WIDTH, panels
from lib.geo.cities import local_crs

MARKERS = "osD^vXph"
METRES_A_DEGREE = 111_200
ATLAS_COLUMNS, ATLAS_ROW = 7, 1.3  # a row's height, in widths of a column


def mark_cities(axis: Axes, cities: pd.DataFrame) -> None:
    """A named point for each `city` at its `lon` and `lat`, with a symbol for each `zone`."""
    for number, (zone, members) in enumerate(cities.groupby("zone", observed=True)):
        marker, colour = MARKERS[number % 8], PALETTE[number % 8]
        axis.scatter(
            members.lon, members.lat, 34, colour, marker=marker, label=zone, ec="w", lw=0.4
        )
    span = np.ptp(axis.get_xlim())
    for city in cities.itertuples():
        # The name goes on a side with no close neighbour, or else above.
        east, north = cities.lon - city.lon, (cities.lat - city.lat).abs()
        close = east[(north < span / 60) & (east.abs() < span / 9)]
        if (close > 0).any() and (close < 0).any():
            offset, side = (0, 7), "center"
        elif (close > 0).any():
            offset, side = (-4, 0), "right"
        else:
            offset, side = (4, 0), "left"
        axis.annotate(
            city.city, (city.lon, city.lat), offset, textcoords="offset points",
            size=7, ha=side, va="center", path_effects=HALO,
        )  # fmt: skip


def mean_maps(cells: gpd.GeoDataFrame, values: pd.Series, label: str, missing: str) -> Figure:
    """One map a city, on one colour scale. `missing` names the cells that have no value."""
    figure, scale = _city_maps(cells, values, {}, clim=values.quantile([0.005, 0.995]))
    figure.colorbar(
        scale, ax=figure.axes, location="top", extend="both", shrink=0.5, aspect=35, pad=0.02,
        label=label,
    )  # fmt: skip
    if values.isna().any():
        figure.legend(handles=gap_keys(empty=missing), loc="outside lower center")
    return figure


def class_maps(
    cells: gpd.GeoDataFrame,
    classes: pd.Series,
    colours: Sequence[str],
    missing: str,
    shares: pd.Series,
) -> Figure:
    """One map a city of a categorical series, labelled with the city's value in `shares`.

    `missing` names the cells that the series leaves out.
    """
    notes = {city: f"{share:.0%}" for city, share in shares.dropna().items()}
    codes = classes.cat.codes.reindex(cells.index)
    look = {"cmap": ListedColormap(colours), "clim": (-0.5, len(colours) - 0.5)}
    figure, _ = _city_maps(cells, codes, notes, **look)
    handles = [
        Patch(color=colour, lw=0, label=name.capitalize())
        for colour, (name, count) in zip(
            colours, classes.value_counts(sort=False).items(), strict=True
        )
        if count
    ]
    handles += gap_keys(empty=missing if codes.isna().any() else "")
    figure.legend(
        handles=handles, loc="outside upper center", ncols=6, handlelength=1, handletextpad=0.4,
        columnspacing=1.2,
    )  # fmt: skip
    return figure


def _city_maps(
    cells: gpd.GeoDataFrame, values: pd.Series, notes: dict[Any, str], **colours: Any
) -> tuple[Figure, PolyCollection]:
    """Each city at its own scale. A few get a frame in degrees, and many their centres."""
    cities = dict(list(cells.geometry.groupby(cells.city, observed=True)))
    if len(cities) > FEW_CITIES:
        return _atlas(cities, values, notes, **colours)
    columns = grid_columns(len(cities))
    figure, axes = panels(len(cities), columns, min(4.5, 1.05 * WIDTH / columns))
    for axis, (city, shapes) in zip(axes, cities.items(), strict=True):
        crs = local_crs(shapes)
        scale = map_cells(axis, shapes.to_crs(crs), values[shapes.index], **colours)
        # Frames of one shape line up, whatever the shapes of the cities.
        middle, half = axis.viewLim.get_points().mean(axis=0), max(axis.viewLim.size) / 2
        axis.set(xlim=middle[0] + [-half, half], ylim=middle[1] + [-half, half])
        finish_map(axis, shortened(str(city), 18), crs=crs)
        axis.set_title(notes.get(city, ""), loc="right", y=1)
    return figure, scale


def _atlas(
    cities: dict[Any, gpd.GeoSeries], values: pd.Series, notes: dict[Any, str], **colours: Any
) -> tuple[Figure, PolyCollection]:
    """The cities moved into a grid on one Axes, which draws many times faster than one each."""
    height = math.ceil(len(cities) / ATLAS_COLUMNS) * ATLAS_ROW
    figure, axis = plt.subplots(figsize=(WIDTH, WIDTH * height / ATLAS_COLUMNS + 0.3))
    moved, bars = [], []
    small: dict[str, Any] = {"size": 7, "color": "0.3", "va": "center", "in_layout": False}
    for position, (city, shapes) in enumerate(cities.items()):
        row, left = divmod(position, ATLAS_COLUMNS)
        top = -row * ATLAS_ROW
        shrunk, centre, metres = _in_square(shapes, np.array([left + 0.5, top - 0.7]), 0.8)
        moved.append(shrunk)
        title = shortened(str(city), 15)
        axis.text(left + 0.06, top - 0.07, title, size=8, va="center", in_layout=False)
        axis.text(left + 0.06, top - 0.21, place_in_words(*centre), **small)
        length, words = scale_length(0.7 * metres)
        bars.append([(left + 0.06, top - 1.18), (left + 0.06 + length / metres, top - 1.18)])
        axis.text(left + 0.09 + length / metres, top - 1.18, words, **small)
        if city in notes:
            axis.text(left + 0.94, top - 1.18, notes[city], ha="right", va="center", size=7)
    shapes = pd.concat(moved)
    scale = map_cells(axis, shapes, values[shapes.index], **colours)
    axis.add_collection(LineCollection(bars, colors="0.2", linewidths=1.2, capstyle="butt"))
    axis.set(xlim=(0, ATLAS_COLUMNS), ylim=(-height, 0), aspect="equal")
    axis.set_axis_off()
    return figure, scale


def _in_square(
    shapes: gpd.GeoSeries, middle: np.ndarray, side: float
) -> tuple[gpd.GeoSeries, np.ndarray, float]:
    """Shapes in degrees, fitted into a square. Also their centre, and the metres in one unit."""
    corners = shapes.total_bounds.reshape(2, 2)
    centre = corners.mean(axis=0)
    to_metres = METRES_A_DEGREE * np.array([np.cos(np.radians(centre[1])), 1])
    metres = (np.ptp(corners, axis=0) * to_metres).max() / side
    fitted = shapely.transform(
        shapes.to_numpy(), lambda lonlat: middle + (lonlat - centre) * to_metres / metres
    )
    return gpd.GeoSeries(fitted, shapes.index), centre, metres
