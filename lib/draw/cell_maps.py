"""Small maps of one city's cells, side by side."""

from collections.abc import Mapping, Sequence
from itertools import cycle, product
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from lib.draw.maps import finish_map, map_cells, map_land, map_outlines, map_raster
from lib.draw.style import (
    BLACK,
    BLUE,
    DIVERGING,
    GREEN,
    HEAT,
    ORANGE,
    PALE,
    PURPLE,
    RED,
    SKY,
    WIDTH,
    YELLOW,
    lettered,
    panels,
)
from lib.geo.coordinates import WGS84
from lib.geo.raster import Raster

_UNSUPPORTED = "0.6"
_MEASURES = [GREEN, BLUE, BLACK, PURPLE, SKY]
_COVER_COLOURS = {"Tree": "#00553E", "Shrub": GREEN, "Soil": ORANGE, "Water": BLUE, "Grass": YELLOW}


def map_panels(area: gpd.GeoSeries, count: int, columns: int) -> tuple[Figure, list[Axes]]:
    """Panels about as tall as the area's shape needs."""
    width, height = np.ptp(area.total_bounds.reshape(2, 2), axis=0)
    side = 0.75 * WIDTH / max(2, min(columns, count))
    return panels(count, columns, side * float(np.clip(height / width, 0.5, 1.15)) + 0.3)


def value_maps(
    cells: gpd.GeoDataFrame,
    area: gpd.GeoSeries,
    layers: Mapping[str, pd.Series],
    columns: int,
    unit: str = "",
    **colours: Any,
) -> Figure:
    """A lettered map for each title, with a colour bar of its own. Grey cells have no value."""
    figure, axes = map_panels(area, len(layers), columns)
    for position, (axis, (title, values)) in enumerate(zip(axes, layers.items(), strict=True)):
        scale = map_cells(axis, cells, values.reindex(cells.index), **colours)
        map_outlines(axis, area)
        finish_map(axis, lettered(position, title))
        bar = figure.colorbar(scale, cax=axis.inset_axes((1.03, 0.12, 0.04, 0.72)))
        bar.locator = MaxNLocator(4)
        bar.ax.set_title(unit, size=7)
    return figure


def change_maps(
    cells: gpd.GeoDataFrame, area: gpd.GeoSeries, changes: Mapping[str, pd.DataFrame], label: str
) -> Figure:
    """For each response, a row of maps of `what_if`: the change, and the ends of its interval."""
    columns = {"change": "", "low": "95% interval: low end", "high": "High end"}
    shown = {name: table[list(columns)][table["supported"]] for name, table in changes.items()}
    sizes = np.abs(np.concatenate(list(shown.values())))
    reach = np.quantile(sizes, 0.98) if sizes.size else 1.0
    figure, axes = map_panels(area, 3 * len(shown), 3)
    for position, (axis, (name, column)) in enumerate(
        zip(axes, product(shown, columns), strict=True)
    ):
        values = shown[name][column].reindex(cells.index)
        scale = map_cells(axis, cells, values, cmap=DIVERGING, clim=(-reach, reach))
        scale.set_cmap(scale.get_cmap().with_extremes(bad=_UNSUPPORTED))
        map_outlines(axis, area)
        finish_map(axis, lettered(position, columns[column] or name))
    figure.colorbar(
        scale,
        ax=axes,
        location="bottom",
        shrink=0.5,
        aspect=30,
        pad=0.02,
        extend="both",
        label=label,
    )
    figure.legend(handles=swatches({"Unsupported": _UNSUPPORTED}), loc="lower right")
    return figure


def places_map(
    cells: gpd.GeoDataFrame,
    area: gpd.GeoSeries,
    values: pd.Series,
    places: pd.DataFrame,
    label: str,
) -> Figure:
    """Each place's `rank` and `measure`, by `longitude` and `latitude`, over the cells."""
    figure, (axis,) = panels(1, 1, 5.4)
    scale = map_cells(axis, cells.to_crs(WGS84), values.reindex(cells.index), cmap=HEAT)
    map_outlines(axis, area.to_crs(WGS84))
    for (measure, chosen), colour in zip(places.groupby("measure", sort=False), cycle(_MEASURES)):
        axis.scatter(
            chosen.longitude,
            chosen.latitude,
            115,
            colour,
            edgecolors="white",
            linewidths=0.6,
            label=measure,
            zorder=3,
        )
    for place in places.itertuples():
        axis.text(
            place.longitude,
            place.latitude,
            str(place.rank),
            color="white",
            size=6.5,
            weight="bold",
            ha="center",
            va="center_baseline",
        )
    axis.set(xlabel="Longitude (°E)", ylabel="Latitude (°N)")
    axis.set_aspect(1 / np.cos(np.radians(np.mean(axis.get_ylim()))))
    axis.locator_params(nbins=6)
    axis.grid(color="0.5", alpha=0.3, linewidth=0.4)
    figure.colorbar(scale, cax=axis.inset_axes((1.03, 0.2, 0.03, 0.6)), label=label)
    figure.legend(loc="outside upper center", markerscale=0.8)
    return figure


def class_map(
    axis: Axes,
    cells: gpd.GeoDataFrame,
    area: gpd.GeoSeries,
    classes: pd.Series,
    colours: Mapping[str, str],
    title: str,
) -> list[Patch]:
    """Colour cells by the name of their class. Returns a legend's entries for those that occur."""
    codes = classes.reindex(cells.index).map({name: code for code, name in enumerate(colours)})
    scale = ListedColormap(list(colours.values()))
    map_cells(axis, cells, codes.astype(float), cmap=scale, clim=(-0.5, len(colours) - 0.5))
    map_outlines(axis, area)
    finish_map(axis, title)
    return swatches({name: colour for name, colour in colours.items() if (classes == name).any()})


def locator_map(axis: Axes, longitude: float, latitude: float, title: str) -> None:
    """A dot among the coastlines around it."""
    south, north = max(latitude - 13, -85), min(latitude + 13, 85)
    map_land(axis, [longitude - 16, south, longitude + 16, north])
    axis.plot(longitude, latitude, "o", color=RED, markersize=3)
    axis.set_title(title)
    axis.locator_params(nbins=4)


def outline_map(axis: Axes, area: gpd.GeoSeries, title: str, within: Axes) -> None:
    """An area in its surroundings, whose frame is marked on the wider map `within`."""
    outline = area.to_crs("EPSG:4326")
    corners = outline.total_bounds.reshape(2, 2)
    reach = max(0.6, np.ptp(corners, axis=0).max()) * np.array([16 / 13, 1])
    (west, south), (east, north) = corners.mean(axis=0) - reach, corners.mean(axis=0) + reach
    map_land(axis, [west, south, east, north])
    map_outlines(axis, outline, RED, 1)
    axis.set_title(title)
    axis.locator_params(nbins=4)
    within.fill(
        [west, east, east, west], [south, south, north, north], fill=False, lw=0.7, zorder=3
    )


def land_cover_map(
    axis: Axes, cover: Raster, area: gpd.GeoSeries, names: Mapping[int, str], title: str
) -> list[Patch]:
    """Colour the natural classes, and shade the rest in greys. Returns a legend's entries."""
    known = np.isfinite(cover.values)
    codes = np.unique(cover.values[known]).astype(int)
    labels = [names.get(code, f"Class {code}") for code in codes]
    greys = map(str, np.linspace(0.9, 0.45, len(codes)))
    colours = [_COVER_COLOURS.get(label, grey) for label, grey in zip(labels, greys, strict=True)]
    positions = cover.holding(np.where(known, np.searchsorted(codes, cover.values), np.nan))
    scale = ListedColormap(colours or [PALE])
    map_raster(axis, positions, cmap=scale, clim=(-0.5, len(codes) - 0.5))
    map_outlines(axis, area, width=0.9)
    finish_map(axis, title)
    return swatches(dict(zip(labels, colours, strict=True)))


def swatches(colours: Mapping[str, str]) -> list[Patch]:
    """A legend's entries for named colours."""
    return [Patch(fc=colour, ec="0.5", lw=0.3, label=name) for name, colour in colours.items()]


def legend_below(axis: Axes, entries: Sequence[Patch], columns: int = 1) -> None:
    """A small legend under a map."""
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
    axis.legend(handles=entries, ncols=columns, fontsize=6.5, handlelength=1, **place)
