"""Maps of one area's cells and rasters: singly, side by side, or beside a chart by district."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, TypeAlias

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lib.draw.maps import (
    MAX_NAMES,
    finish_maps,
    map_holes,
    map_outlines,
    map_shapes,
    name_districts,
    paths_of,
)
from lib.draw.style import BLUE, DIVERGING, PALE, WIDTH, legend, lettered, panels, swatches
from lib.geo.raster import Raster

# Values by the cells' index, in the cells' order, or on a grid of their own.
Layer: TypeAlias = pd.Series | np.ndarray | Raster
NO_VALUE = "Cell with no value"


class Canvas:
    """Cells under outlines. Ground within the outlines that has no cell is hatched.

    Rasters need no cells. The charts by district need cells with a `district`, and outlines
    with the districts' names.
    """

    def __init__(self, cells: Any = None, outlines: Any = None) -> None:
        self.cells = gpd.GeoSeries([], crs=outlines.crs) if cells is None else cells
        self.crs = self.cells.crs
        self.outlines = gpd.GeoSeries([])
        if outlines is not None:  # without the detail that no print could show
            exact = outlines.to_crs(self.crs)
            self.outlines = exact.simplify(np.ptp(exact.total_bounds[::2]) / 2000)
        self._paths = paths_of(self.cells)
        parts = shapely.get_parts(self.outlines.geometry.to_numpy(copy=True))  # it must be writable
        shores = shapely.get_exterior_ring(parts)
        self._land = gpd.GeoSeries([shapely.union_all(shapely.polygons(shores))])
        covered = shapely.area(np.asarray(self.cells.geometry)).sum()
        self._holed = 0 < covered < 0.995 * self._land.area.sum()  # less would not be seen

    def values_of(self, layer: Layer) -> np.ndarray:
        """A layer's pixels, or its value in each cell."""
        if isinstance(layer, Raster):
            return layer.values
        return np.asarray(
            layer.reindex(self.cells.index) if isinstance(layer, pd.Series) else layer
        )

    def paint(
        self, axis: Axes, layer: Layer, empty: str = NO_VALUE, blank: str = PALE, **colours: Any
    ) -> Any:
        """Colour a map, and return its scale. Cells with no value are `blank`, named `empty`."""
        values = self.values_of(layer).astype(float)
        scale: Any
        if isinstance(layer, Raster):
            west, south, east, north = layer.bounds
            axis.use_sticky_edges = False
            # With no interpolation, a PDF holds the raster as it is.
            scale = axis.imshow(values, extent=(west, east, south, north), interpolation="none")
        else:
            look = {"linewidths": 0, "antialiaseds": False, "rasterized": True}
            scale = map_shapes(axis, self.cells, self._paths, array=values, **look)
            colours["cmap"] = plt.get_cmap(colours.get("cmap")).with_extremes(bad=blank)
            swatches(axis, {empty: blank} if np.isnan(values).any() else {})
        scale.set(**colours)
        map_outlines(axis, self.outlines, width=0.4)
        if self._holed:
            map_holes(axis, self._land, "No cell")
        return scale

    def paint_classes(
        self, axis: Axes, classes: Layer, colours: Mapping[str, Any], empty: str = NO_VALUE
    ) -> None:
        """Colour a map by class: the names of `colours`, or their numbers from 0."""
        numbers = self._numbers(classes, colours)
        present = compress(colours, np.isin(range(len(colours)), numbers))
        swatches(axis, {name[:1].upper() + name[1:]: colours[name] for name in present})
        layer = classes.holding(numbers) if isinstance(classes, Raster) else numbers
        scale = ListedColormap(list(colours.values()))
        self.paint(axis, layer, empty, cmap=scale, clim=(-0.5, len(colours) - 0.5))

    def _numbers(self, classes: Layer, names: Iterable[str]) -> np.ndarray:
        values = self.values_of(classes)
        if values.dtype == object:
            values = pd.Series(values).replace({name: n for n, name in enumerate(names)}).to_numpy()
        return values.astype(float)

    def panels(self, count: int, columns: int) -> tuple[Figure, list[Axes]]:
        """Panels about as tall as the area's shape needs, which fit on one page."""
        row = 0.82 * WIDTH / max(2, min(columns, count)) * self._tallness() + 0.3
        return panels(count, columns, min(row, max(2.0, 8.6 / math.ceil(count / columns))))

    def _tallness(self) -> float:
        width, height = np.ptp(self._land.total_bounds.reshape(2, 2), axis=0)
        return float(np.clip(1.07 * height / width, 0.5, 1.1))

    def finish(
        self, figure: Figure, axes: Sequence[Axes], titles: Iterable[str], columns: int
    ) -> Figure:
        """Letter and frame the painted `panels`, over one legend."""
        finish_maps(axes, map(lettered, range(len(axes)), titles), self.crs, columns)
        legend(figure, columns=5, below=True)
        return figure

    def value_maps(
        self,
        layers: Mapping[str, Layer],
        columns: int = 3,
        unit: str = "",
        centred: bool = False,
        stations: pd.DataFrame | list[pd.DataFrame] | None = None,
        station_label: str = "Baseline station",
        **colours: Any,
    ) -> Figure:
        """A map for each title, with a scale of its own from its 1st to its 99th percentile.

        Given the `unit` that they share, the scales are equally long, so that contrasts compare.
        Those of changes are `centred` on 0. `stations` are for all maps, or listed for each.
        """
        values = [self.values_of(layer) for layer in layers.values()]
        ends = np.array([_ends(one, centred) for one in values])
        if unit:
            ends = ends.mean(axis=1, keepdims=True) + np.ptp(ends, axis=1).max() * np.r_[-0.5, 0.5]
        figure, axes = self.panels(len(layers), columns)
        colours = {"cmap": DIVERGING if centred else None} | colours
        for position, (axis, layer) in enumerate(zip(axes, layers.values(), strict=True)):
            scale = self.paint(axis, layer, clim=tuple(ends[position]), **colours)
            colour_bar(axis, scale).ax.set_title(unit, size=7)
            own = stations[position] if isinstance(stations, list) else stations
            _mark_stations(axis, own, station_label)
        return self.finish(figure, axes, layers, columns)

    def comparable_maps(
        self, layers: Mapping[str, Layer], label: str, columns: int = 2, **look: Any
    ) -> Figure:
        """A map for each title, on one scale: from 0, or around 0 if some values are negative."""
        figure, axes = self.panels(len(layers), columns)
        self.paint_alike(axes, list(layers.values()), label, **look)
        return self.finish(figure, axes, layers, columns)

    def paint_alike(
        self, axes: list[Axes], layers: list[Layer], label: str, centred: bool = False, **look: Any
    ) -> None:
        """Colour several maps up to the 99th percentile of all sizes, beside one colour bar."""
        pooled = np.concatenate([self.values_of(layer).ravel() for layer in layers])
        low, high = _ends(pooled, centred=True)
        signed = centred or (pooled < 0).any()
        look |= {"cmap": DIVERGING, "clim": (low, high)} if signed else {"clim": (0, high)}
        for axis, layer in zip(axes, layers, strict=True):
            scale = self.paint(axis, layer, **look)
        figure: Any = axes[0].figure
        shape = {"shrink": min(0.8, 2.4 / figure.get_figheight()), "aspect": 22, "pad": 0.02}
        figure.colorbar(scale, ax=axes, extend=_beyond(scale, pooled), label=label, **shape)

    def class_maps(self, layers: Mapping[str, Layer], colours: Mapping[str, Any]) -> Figure:
        """A map of classes for each title, side by side."""
        figure, axes = self.panels(len(layers), len(layers))
        for axis, classes in zip(axes, layers.values(), strict=True):
            self.paint_classes(axis, classes, colours)
        return self.finish(figure, axes, layers, len(layers))

    def by_district(
        self, layer: Layer, label: str, stations: pd.DataFrame | None = None, **colours: Any
    ) -> Figure:
        """A map of values, beside each district's mean and its middle 80% of cells."""
        figure, axis, chart = self._map_and_chart()
        colour_bar(axis, self.paint(axis, layer, **colours), label)
        _mark_stations(axis, stations, "Baseline station")
        if chart:
            groups = pd.Series(self.values_of(layer)).groupby(self.cells.district.to_numpy())
            mean = groups.mean().sort_values().tail(MAX_NAMES)
            low, high = (groups.quantile(share)[mean.index] for share in (0.1, 0.9))
            chart.plot(mean, range(len(mean)), "o", color=BLUE, label="Mean", zorder=3)
            chart.hlines(range(len(mean)), low, high, "0.7", lw=3, label="Middle 80% of cells")
            _name_rows(chart, mean.index, label)
        return self._finish_beside_chart(figure, axis)

    def classes_by_district(self, classes: Layer, colours: Mapping[str, Any], title: str) -> Figure:
        """A map of classes, beside each district's mix of them."""
        figure, axis, chart = self._map_and_chart()
        self.paint_classes(axis, classes, colours)
        if chart:
            districts, numbers = self.cells.district.to_numpy(), self._numbers(classes, colours)
            mix = 100 * pd.crosstab(districts, numbers, normalize="index")
            mix = mix.loc[(mix @ mix.columns).sort_values().index].tail(MAX_NAMES)
            starts, shades = mix.cumsum(axis=1) - mix, list(colours.values())
            for number, share in mix.items():
                chart.barh(range(len(mix)), share, 0.6, starts[number], color=shades[int(number)])
            _name_rows(chart, mix.index, "Cells (%)")
            chart.set_xlim(0, 100)
        return self._finish_beside_chart(figure, axis, title)

    def _map_and_chart(self) -> tuple[Figure, Axes, Axes | None]:
        figure = plt.figure(figsize=(WIDTH, 3.9 * self._tallness() + 0.8))
        if self.cells.district.nunique() == 1:
            return figure, figure.subplots(), None
        axis, chart = figure.subplots(1, 2, width_ratios=[3, 1])
        return figure, axis, chart

    def _finish_beside_chart(self, figure: Figure, axis: Axes, title: str = "") -> Figure:
        if self.cells.district.nunique() > 1:
            name_districts(axis, self.outlines)
        finish_maps([axis], [""], self.crs, 1)
        legend(figure, columns=6, below=True, title=title)
        return figure


def districts_of(cells: gpd.GeoDataFrame) -> gpd.GeoSeries:
    """The ground of each district's cells, by name. Empty if the cells have no `district`."""
    if "district" not in cells:
        return gpd.GeoSeries([], crs=cells.crs)
    closed = cells.set_geometry(cells.buffer(1, join_style="mitre"))  # or slivers would show
    return closed.dissolve("district").geometry


def colour_bar(axis: Axes, scale: Any, label: str = "") -> Any:
    """The key to what `Canvas.paint` drew, beside that map."""
    place, ticks = axis.inset_axes((1.03, 0.1, 0.04, 0.74)), MaxNLocator(5, steps=[1, 2, 5])
    arrows = _beyond(scale, scale.get_array())
    return axis.figure.colorbar(scale, place, extend=arrows, ticks=ticks, label=label)


def _ends(values: np.ndarray, centred: bool) -> np.ndarray:
    """A scale's ends, which no outlier sets unless nearly all values are the same."""
    known = values[np.isfinite(values)].astype(float)
    for share in (0.99, 1) if len(known) else ():
        around_zero = np.quantile(np.abs(known), share) * np.r_[-1, 1]
        ends = around_zero if centred else np.quantile(known, [1 - share, share])
        if ends[0] < ends[1]:
            return ends
    return known[:1].sum() + np.r_[-1.0, 1.0]


def _beyond(scale: Any, values: np.ndarray) -> str:
    """Which ends of a colour bar need an arrow, for the values that pass them."""
    low, high = scale.get_clim()
    under, over = (bool(np.any(beyond)) for beyond in (values < low, values > high))
    return ["neither", "min", "max", "both"][under + 2 * over]


def _mark_stations(axis: Axes, stations: pd.DataFrame | None, label: str) -> None:
    """White triangles at the `x` and `y` that lie in view."""
    if stations is None:
        return
    shown = stations[stations.x.between(*axis.get_xlim()) & stations.y.between(*axis.get_ylim())]
    look: dict[str, Any] = {"mfc": "white", "mec": "black", "mew": 0.5, "ms": 4, "zorder": 6}
    if len(shown):
        axis.plot(shown.x, shown.y, "^", label=label, scalex=False, scaley=False, **look)


def _name_rows(chart: Axes, names: Sequence[str], label: str) -> None:
    chart.set(yticks=range(len(names)), yticklabels=names, xlabel=label)
    chart.set_ylim(-0.7, len(names) - 0.3)
    chart.locator_params(axis="x", nbins=4, steps=[1, 2, 5])
