"""Small maps of one city's cells, side by side."""

from collections.abc import Mapping, Sequence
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
from lib.draw.style import BLUE, GREEN, ORANGE, PALE, RED, WIDTH, YELLOW, lettered, panels
from lib.geo.raster import Raster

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
