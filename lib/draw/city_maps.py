"""A map of each city."""

import math
from collections.abc import Mapping
from typing import Any

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lib.draw.canvas import Canvas
from lib.draw.cities import FEW_CITIES, grid_columns, shortened
from lib.draw.maps import finish_map, place_in_words, scale_length
from lib.draw.style import WIDTH, panels
from lib.geo.cities import local_crs
from lib.geo.coordinates import METRES_A_DEGREE

ATLAS_COLUMNS, ATLAS_ROW = 7, 1.3  # a row's height, in widths of a column


def city_canvases(
    cells: gpd.GeoDataFrame, notes: Mapping[str, str] | None = None
) -> tuple[Figure, list[tuple[Axes, Canvas]]]:
    """Each city at its own scale, with its note. A few get a frame, and many their centres."""
    notes = notes or {}
    cities = dict(list(cells.geometry.groupby(cells.city, observed=True)))
    if len(cities) > FEW_CITIES:
        return _atlas(cities, notes)
    columns = grid_columns(len(cities))
    figure, axes = panels(len(cities), columns, min(4.5, 1.05 * WIDTH / columns))
    canvases = []
    for axis, (city, shapes) in zip(axes, cities.items(), strict=True):
        shapes = shapes.to_crs(local_crs(shapes))
        # Frames of one shape line up, whatever the shapes of the cities.
        corners = shapes.total_bounds.reshape(2, 2)
        (x, y), half = corners.mean(axis=0), 0.55 * np.ptp(corners, axis=0).max()
        axis.set(xlim=(x - half, x + half), ylim=(y - half, y + half))
        finish_map(axis, shortened(str(city), 18), crs=shapes.crs)
        axis.set_title(notes.get(city, ""), loc="right", y=1)
        canvases.append((axis, Canvas(shapes)))
    return figure, canvases


def _atlas(
    cities: dict[Any, gpd.GeoSeries], notes: Mapping[str, str]
) -> tuple[Figure, list[tuple[Axes, Canvas]]]:
    """The cities moved into a grid on one Axes, which draws many times faster than one each."""
    height = math.ceil(len(cities) / ATLAS_COLUMNS) * ATLAS_ROW
    figure, axis = plt.subplots(figsize=(WIDTH, WIDTH * height / ATLAS_COLUMNS + 0.3))
    moved = []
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
        axis.hlines(top - 1.18, left + 0.06, left + 0.06 + length / metres, "0.2", lw=1.2)
        axis.text(left + 0.09 + length / metres, top - 1.18, words, **small)
        axis.text(left + 0.94, top - 1.18, notes.get(city, ""), ha="right", va="center", size=7)
    axis.set(xlim=(0, ATLAS_COLUMNS), ylim=(-height, 0), aspect="equal")
    axis.set_axis_off()
    return figure, [(axis, Canvas(pd.concat(moved)))]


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
