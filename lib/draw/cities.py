"""Figures that compare many cities."""

from collections.abc import Sequence
from typing import Any

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from lib.draw.maps import HALO, finish_map, map_cells
from lib.draw.style import PALETTE, WIDTH, panels
from lib.geo.cities import local_crs

MARKERS = "osD^vXph"


def city_panels(
    cities: Sequence[str], height: float, columns: int = 5
) -> tuple[Figure, dict[str, Axes]]:
    """A panel for each city. `height`, in inches, and `columns` apply when there are many."""
    many = len(cities) > 12
    figure, axes = panels(len(cities), columns if many else 3, height * (1 if many else 1.5))
    for city, axis in zip(cities, axes, strict=True):
        axis.set_title(city, size=7.5)
    return figure, dict(zip(cities, axes, strict=True))


def city_maps(
    cells: gpd.GeoDataFrame, values: ArrayLike, **colours: Any
) -> tuple[Figure, PolyCollection]:
    """One map a city, each at its own scale, and their shared colour scale."""
    figure, axes = city_panels(list(cells.city.cat.categories), 1.25)
    figure.set_layout_engine("constrained", h_pad=0.07)
    for city, axis in axes.items():
        own = (cells.city == city).to_numpy()
        shapes = cells.geometry[own]
        scale = map_cells(
            axis, shapes.to_crs(local_crs(shapes)), np.asarray(values)[own], **colours
        )
        finish_map(axis, city)
    return figure, scale


def city_rows(cities: Sequence[str], columns: int) -> tuple[Figure, list[Axes]]:
    """Panels side by side that share one row a city, the first city on top."""
    size = WIDTH, 1.2 + 0.16 * len(cities)
    figure, axes = plt.subplots(1, columns, figsize=size, sharey=True, squeeze=False)
    axes[0, 0].set(yticks=range(len(cities)), yticklabels=cities, ylim=(len(cities) - 0.4, -0.6))
    for axis in axes[0]:
        axis.grid(axis="y", color="0.93")
        axis.set_axisbelow(True)
        axis.tick_params(axis="y", length=0)
    return figure, list(axes[0])


def mark_cities(axis: Axes, cities: pd.DataFrame) -> None:
    """A named point for each `city` at its `lon` and `lat`, with a symbol for each `zone`."""
    for number, (zone, own) in enumerate(cities.groupby("zone", observed=True)):
        marker, colour = MARKERS[number % 8], PALETTE[number % 8]
        axis.scatter(own.lon, own.lat, 34, colour, marker=marker, label=zone, ec="w", lw=0.4)
    span = np.ptp(axis.get_xlim())
    for city in cities.itertuples():
        # The name goes on the side with fewer close neighbours.
        east, north = cities.lon - city.lon, (cities.lat - city.lat).abs()
        close = east[(north < span / 60) & (east.abs() < span / 9)]
        left = (close > 0).sum() > (close < 0).sum()
        between = (close > 0).any() and (close < 0).any()
        offset, side = (
            ((0, 7), "center") if between else ((-4, 0), "right") if left else ((4, 0), "left")
        )
        axis.annotate(
            city.city, (city.lon, city.lat), offset, textcoords="offset points",
            size=6.5, ha=side, va="center", path_effects=HALO,
        )  # fmt: skip
