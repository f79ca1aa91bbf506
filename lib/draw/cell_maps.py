"""Small maps of one city's cells, side by side."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from lib.draw.maps import (
    finish_map,
    finish_maps,
    gap_keys,
    has_holes,
    map_cells,
    map_holes,
    map_land,
    map_outlines,
    map_raster,
    name_districts,
)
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
from lib.geo.raster import Raster

_UNSUPPORTED = "0.72"  # darker than the middle of the diverging scale
_MEASURES = [GREEN, BLUE, BLACK, PURPLE, SKY]
_COVER_COLOURS = {"Tree": "#00553E", "Shrub": GREEN, "Soil": ORANGE, "Water": BLUE, "Grass": YELLOW}


def map_panels(area: gpd.GeoSeries, count: int, columns: int) -> tuple[Figure, list[Axes]]:
    """Panels about as tall as the area's shape needs."""
    width, height = np.ptp(area.total_bounds.reshape(2, 2), axis=0)
    side = 0.82 * WIDTH / max(2, min(columns, count))
    row = side * float(np.clip(1.07 * height / width, 0.5, 1.1)) + 0.3
    on_one_page = max(2.0, 8.6 / math.ceil(count / columns))
    return panels(count, columns, min(row, on_one_page))


def outline_with_holes(
    axes: Iterable[Axes], cells: gpd.GeoDataFrame, area: gpd.GeoSeries
) -> list[Patch]:
    """Outline the area, and hatch where it has no cell. Returns the hatching's key, if any."""
    shores = shapely.get_exterior_ring(shapely.get_parts(area.values))
    enclosed = gpd.GeoSeries([shapely.union_all(shapely.polygons(shores))])
    holed = has_holes(enclosed, cells)
    for axis in axes:
        map_outlines(axis, area, width=0.4)
        if holed:
            map_holes(axis, enclosed)
    return gap_keys(holes="No data" if holed else "")


def districts_of(cells: gpd.GeoDataFrame) -> gpd.GeoSeries:
    """The ground of each district's cells, by name. Empty if the cells have no `district`."""
    if "district" not in cells:
        return gpd.GeoSeries([], crs=cells.crs)
    closed = cells.set_geometry(cells.buffer(1, join_style="mitre"))  # or slivers would show
    return closed.dissolve("district").geometry


def key_below(figure: Figure, entries: Sequence[Artist], columns: int = 4) -> None:
    """One legend under all panels, unless there is nothing to explain."""
    if entries:
        figure.legend(handles=entries, loc="outside lower center", ncols=columns, labelspacing=0.8)


def value_maps(
    cells: gpd.GeoDataFrame,
    area: gpd.GeoSeries,
    layers: Mapping[str, pd.Series],
    columns: int,
    unit: str = "",
    **colours: Any,
) -> Figure:
    """A lettered map for each title, with a scale of its own from its 1st to 99th percentile.

    Given the `unit` that they share, the scales are equally long, so that contrasts compare.
    """
    ends = np.array([np.nanquantile(values, [0.01, 0.99]) for values in layers.values()])
    if unit:
        ends = ends.mean(axis=1, keepdims=True) + np.ptp(ends, axis=1).max() * np.array([-0.5, 0.5])
    figure, axes = map_panels(area, len(layers), columns)
    for axis, values, (low, high) in zip(axes, layers.values(), ends, strict=True):
        limits = (low, high) if low < high else (values.min(), values.max())
        scale = map_cells(axis, cells, values.reindex(cells.index), clim=limits, **colours)
        place = axis.inset_axes((1.03, 0.08, 0.04, 0.76))
        bar = figure.colorbar(scale, place, extend=_beyond(scale, values), ticks=MaxNLocator(4))
        bar.ax.set_title(unit, size=7)
    _finish(
        figure, axes, cells, area, layers, columns, _empty_key(cells, layers, "Cell with no value")
    )
    return figure


def comparable_maps(
    cells: gpd.GeoDataFrame,
    area: gpd.GeoSeries,
    layers: Mapping[str, pd.Series],
    columns: int,
    label: str,
    empty: str = "Cell with no value",
) -> Figure:
    """A lettered map for each title, all on one scale: from 0, or around 0 if signs differ."""
    figure, axes = map_panels(area, len(layers), columns)
    signed = any((values < 0).any() for values in layers.values())
    _on_one_scale(figure, axes, cells, layers, label, signed, PALE)
    _finish(figure, axes, cells, area, layers, columns, _empty_key(cells, layers, empty))
    return figure


def change_maps(
    cells: gpd.GeoDataFrame,
    area: gpd.GeoSeries,
    changes: Mapping[str, pd.DataFrame],
    label: str,
) -> Figure:
    """A map of each table of `what_if`, dotted where the sign is unsure.

    Two more maps show the ends of the first table's interval.
    """
    shown = {title: table[table["supported"]] for title, table in changes.items()}
    layers = {title: table["change"] for title, table in shown.items()}
    first = next(iter(shown.values()))
    layers |= {
        "Low end of (a)'s interval": first["low"],
        "High end of (a)'s interval": first["high"],
    }
    columns = 2 if len(layers) == 4 else 3
    figure, axes = map_panels(area, len(layers), columns)
    _on_one_scale(figure, axes, cells, layers, label, True, _UNSUPPORTED)

    key: list[Artist] = []
    size = min(1.5, 2200 / len(cells))
    for axis, table in zip(axes, shown.values(), strict=False):
        unsure = cells.loc[table.index[(table["low"] < 0) & (table["high"] > 0)]]
        if len(unsure):
            axis.scatter(unsure["x"], unsure["y"], size, BLACK, lw=0)
            key = [Line2D([], [], ls="", marker=".", color=BLACK, label="95% interval includes 0")]
    if _empty_key(cells, layers, "any"):
        key += swatches({"Step not supported by the data": _UNSUPPORTED})
    _finish(figure, axes, cells, area, layers, columns, key)
    return figure


def _on_one_scale(
    figure: Figure,
    axes: list[Axes],
    cells: gpd.GeoDataFrame,
    layers: Mapping[str, pd.Series],
    label: str,
    signed: bool,
    empty_colour: str,
) -> None:
    """Colour the maps up to the 99th percentile of all sizes, so that no outlier sets the scale."""
    pooled = pd.concat(layers.values()).dropna()
    reach = (pooled.abs().quantile(0.99) if len(pooled) else 0) or 1.0
    look = {"cmap": DIVERGING, "clim": (-reach, reach)} if signed else {"clim": (0, reach)}
    for axis, values in zip(axes, layers.values(), strict=True):
        scale = map_cells(axis, cells, values.reindex(cells.index), **look)
        scale.set_cmap(scale.get_cmap().with_extremes(bad=empty_colour))
    height = figure.get_figheight()
    shape: dict[str, Any] = {"shrink": min(0.8, 2.4 / height), "aspect": 22, "pad": 0.02}
    figure.colorbar(scale, ax=axes, extend=_beyond(scale, pooled), label=label, **shape)


def _beyond(scale: ScalarMappable, values: pd.Series) -> str:
    """Which ends of a colour bar need an arrow, for the values that pass them."""
    low, high = scale.get_clim()
    return ["neither", "min", "max", "both"][int(values.min() < low) + 2 * int(values.max() > high)]


def _empty_key(cells: gpd.GeoDataFrame, layers: Mapping[str, pd.Series], name: str) -> list[Patch]:
    gaps = any(values.count() < len(cells) for values in layers.values())
    return gap_keys(empty=name if gaps else "")


def _finish(
    figure: Figure,
    axes: list[Axes],
    cells: gpd.GeoDataFrame,
    area: gpd.GeoSeries,
    titles: Iterable[str],
    columns: int,
    key: Sequence[Artist],
) -> None:
    key_below(figure, [*key, *outline_with_holes(axes, cells, area)])
    letters = [lettered(position, title) for position, title in enumerate(titles)]
    finish_maps(axes, letters, cells.crs, min(columns, len(axes)))


def places_map(
    cells: gpd.GeoDataFrame,
    area: gpd.GeoSeries,
    values: pd.Series,
    places: pd.DataFrame,
    label: str,
) -> Figure:
    """Each place's `rank` and `measure` on its `cell`, over the values and the districts."""
    figure, (axis,) = panels(1, 1, 5.2)
    limits = values.quantile([0.01, 0.99])
    scale = map_cells(axis, cells, values.reindex(cells.index), cmap=HEAT, clim=tuple(limits))
    spots = places.join(cells[["x", "y"]], on="cell")
    key: list[Artist] = [
        axis.scatter(part.x, part.y, 135, colour, ec="white", lw=0.6, label=measure, zorder=6)
        for (measure, part), colour in zip(spots.groupby("measure", sort=False), cycle(_MEASURES))
    ]
    number: dict[str, Any] = {"color": "white", "size": 7, "weight": "bold", "zorder": 7}
    for spot in spots.itertuples():
        axis.text(spot.x, spot.y, str(spot.rank), ha="center", va="center_baseline", **number)
    key += _empty_key(cells, {label: values}, "Cell with no value") + outline_with_holes(
        [axis], cells, area
    )

    districts = districts_of(cells)
    map_outlines(axis, districts, width=0.7)
    dots = shapely.multipoints(spots[["x", "y"]].to_numpy())
    clear = districts.difference(dots.buffer(0.03 * np.ptp(axis.get_xlim())))  # for the names
    name_districts(axis, clear.mask(clear.is_empty, districts))
    finish_map(axis, crs=cells.crs)
    place = axis.inset_axes((1.03, 0.2, 0.03, 0.6))
    figure.colorbar(scale, place, extend=_beyond(scale, values), label=label)
    key_below(figure, key, 1 if len(key) < 3 else 2)
    return figure


def class_map(
    axis: Axes, cells: gpd.GeoDataFrame, classes: pd.Series, colours: Mapping[str, str]
) -> list[Patch]:
    """Colour cells by the name of their class. Returns a legend's entries for those that occur."""
    codes = classes.reindex(cells.index).map({name: code for code, name in enumerate(colours)})
    scale = ListedColormap(list(colours.values()))
    map_cells(axis, cells, codes.astype(float), cmap=scale, clim=(-0.5, len(colours) - 0.5))
    drawn = [name for name in colours if (classes == name).any()]
    return swatches({name[0].upper() + name[1:]: colours[name] for name in drawn})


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
    finish_map(axis, title, crs=area.crs)
    return swatches(dict(zip(labels, colours, strict=True)))


def swatches(colours: Mapping[str, str]) -> list[Patch]:
    """A legend's entries for named colours."""
    return [Patch(fc=colour, ec="0.5", lw=0.3, label=name) for name, colour in colours.items()]


def legend_below(axis: Axes, entries: Sequence[Patch], columns: int = 1) -> None:
    """A small legend under a map."""
    # The pad clears the longitudes.
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 2}
    axis.legend(handles=entries, ncols=columns, fontsize=7, handlelength=1.2, **place)
