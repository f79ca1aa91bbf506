"""Many maps of the same cells, by value or by class, with a summary by district beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from rasterio.features import rasterize

from lib.draw.maps import (
    MAX_NAMES,
    finish_map,
    finish_maps,
    gap_keys,
    has_holes,
    map_holes,
    map_outlines,
    map_raster,
    name_districts,
)
from lib.draw.style import BLUE, DIVERGING, WIDTH, lettered, panels
from lib.geo.raster import Raster, blank_raster

CANVAS_PIXELS = 1000  # at most, along the longer side
CELL_PIXELS = 10  # at most, along a cell's side


@dataclass(frozen=True)
class Canvas:
    """Each pixel's cell number, or -1. Cells are rasterised once, so each map is only an image."""

    cell: Raster
    outlines: gpd.GeoSeries
    district: pd.Series
    holed: bool

    @classmethod
    def of(cls, cells: gpd.GeoDataFrame, outlines: gpd.GeoSeries) -> "Canvas":
        """From cells with a `district` column, and the districts' polygons by name."""
        extent = np.ptp(cells.total_bounds.reshape(2, 2), axis=0).max()
        step = max(extent / CANVAS_PIXELS, cells.area.quantile(0.05) ** 0.5 / CELL_PIXELS)
        grid = blank_raster(cells.total_bounds, step, cells.crs)
        numbered = zip(cells.geometry, range(len(cells)), strict=True)
        cell = rasterize(numbered, grid.shape, -1, transform=grid.transform, dtype="int32")
        outlines = outlines.to_crs(cells.crs).simplify(step)
        return cls(grid.holding(cell), outlines, cells["district"], has_holes(outlines, cells))

    def image(self, values: ArrayLike) -> Raster:
        """One value a cell, as a raster."""
        return self.cell.holding(np.append(np.asarray(values, "float32"), np.nan)[self.cell.values])

    def by_district(
        self, values: ArrayLike, label: str, stations: Any = None, **colours: Any
    ) -> Figure:
        """A map of values, beside each district's mean and its middle 80% of cells."""
        figure, left, right = self._panels(values, **colours)
        bar = left.inset_axes((1.02, 0.2, 0.03, 0.6))
        figure.colorbar(left.images[0], cax=bar, label=label, ticks=MaxNLocator(5, steps=[1, 2, 5]))
        keys = [] if stations is None else mark_stations(left, stations)
        if right:
            groups = pd.Series(np.asarray(values)).groupby(self.district.to_numpy())
            mean = groups.mean().sort_values().tail(MAX_NAMES)
            low, high = (groups.quantile(share)[mean.index] for share in (0.1, 0.9))
            rows = range(len(mean))
            keys += right.plot(mean.to_numpy(), rows, "o", color=BLUE, label="Mean", zorder=3)
            keys += [right.hlines(rows, low, high, "0.7", lw=3, label="Middle 80% of cells")]
            _name_rows(right, mean.index, label)
        self._legend(figure, keys)
        return figure

    def classes_by_district(self, classes: ArrayLike, legend: dict[str, Any], title: str) -> Figure:
        """A map of class numbers, beside each district's mix. `legend` has names and colours."""
        figure, _, right = self._panels(classes, **class_colours(legend))
        if right:
            mix = pd.crosstab(self.district.to_numpy(), np.asarray(classes, int), normalize="index")
            mix = 100 * mix.reindex(columns=range(len(legend)), fill_value=0)
            mix = mix.loc[(mix @ mix.columns).sort_values().index].tail(MAX_NAMES)
            starts = mix.cumsum(axis=1) - mix
            for row, name in enumerate(mix.index):
                spans = list(zip(starts.loc[name], mix.loc[name], strict=True))
                right.broken_barh(spans, (row - 0.3, 0.6), facecolors=list(legend.values()))
            _name_rows(right, mix.index, "Cells (%)")
            right.set_xlim(0, 100)
        self._legend(figure, _class_keys(legend, classes), title)
        return figure

    def class_maps(
        self, classes: pd.DataFrame, titles: list[str], legend: dict[str, Any]
    ) -> Figure:
        """A map of each column of class numbers, side by side over one legend."""
        figure, axes = panels(len(titles), len(titles), 3.4 * _tallness(self.cell))
        for axis, name in zip(axes, classes, strict=True):
            self._draw(axis, classes[name], **class_colours(legend))
        finish_maps(axes, map(lettered, range(len(axes)), titles), self.cell.crs, len(axes))
        self._legend(figure, _class_keys(legend, classes))
        return figure

    def _draw(self, axis: Axes, values: ArrayLike, **colours: Any) -> None:
        outlined_raster(axis, self.image(values), self.outlines, **colours)
        if self.holed:
            map_holes(axis, self.outlines)

    def _panels(self, values: ArrayLike, **colours: Any) -> tuple[Figure, Axes, Axes | None]:
        """The finished map and, if there are several districts, a panel for their chart."""
        figure = plt.figure(figsize=(WIDTH, 3.9 * _tallness(self.cell) + 0.8))
        if self.district.nunique() == 1:
            left, right = figure.subplots(), None
        else:
            left, right = figure.subplots(1, 2, width_ratios=[3, 1])
            name_districts(left, self.outlines)
        self._draw(left, values, **colours)
        finish_map(left, crs=self.cell.crs)
        return figure, left, right

    def _legend(self, figure: Figure, keys: Sequence[Artist], title: str = "") -> None:
        keys = [*keys, *gap_keys(holes="No cell" if self.holed else "")]
        if keys:
            look: dict[str, Any] = {"ncols": 6, "handlelength": 1.3, "columnspacing": 1.2}
            figure.legend(handles=keys, loc="outside lower center", title=title or None, **look)


def _tallness(raster: Raster) -> float:
    """Height over width of a raster's map, within what suits a page."""
    rows, columns = raster.shape
    return float(np.clip(1.07 * rows / columns, 0.55, 1.15))


def _name_rows(axis: Axes, names: Sequence[str], label: str) -> None:
    axis.set(yticks=range(len(names)), yticklabels=names, xlabel=label)
    axis.set_ylim(-0.7, len(names) - 0.3)
    axis.locator_params(axis="x", nbins=4, steps=[1, 2, 5])


def _class_keys(legend: dict[str, Any], classes: ArrayLike) -> list[Patch]:
    """A legend's entries for the classes that occur."""
    entries = [Patch(fc=colour, ec="0.5", lw=0.3, label=name) for name, colour in legend.items()]
    return [entries[number] for number in np.unique(np.asarray(classes, int))]


def class_colours(legend: dict[str, Any]) -> dict[str, Any]:
    """The colour scale for class numbers, counted from 0 in the legend's order."""
    return {"cmap": ListedColormap(list(legend.values())), "clim": (-0.5, len(legend) - 0.5)}


def outlined_raster(
    axis: Axes, raster: Raster, outlines: gpd.GeoSeries, **colours: Any
) -> AxesImage:
    """A raster under outlines. Returns the colour scale."""
    axis.use_sticky_edges = False
    axis.margins(0.02)
    # With no interpolation, a PDF holds the raster as it is.
    image = map_raster(axis, raster, interpolation="none", **colours)
    map_outlines(axis, outlines, width=0.4)
    return image


def mark_stations(
    axis: Axes, stations: pd.DataFrame, label: str = "Baseline station"
) -> list[Artist]:
    """White triangles at `x` and `y` on a finished map, and a legend's entry if any is in view."""
    shown = stations[stations.x.between(*axis.get_xlim()) & stations.y.between(*axis.get_ylim())]
    look: dict[str, Any] = {"mfc": "white", "mec": "black", "mew": 0.5, "ms": 4, "zorder": 6}
    return [*axis.plot(shown.x, shown.y, "^", label=label, **look)] if len(shown) else []


def raster_maps(
    rasters: Mapping[str, Raster], outlines: gpd.GeoSeries, change: bool = False
) -> tuple[Figure, list[Axes]]:
    """A lettered map for each title, with its own colour bar. That of a `change` centres on 0."""
    first, columns = next(iter(rasters.values())), min(3, len(rasters))
    figure, axes = panels(len(rasters), columns, 5.4 / max(columns, 2) * _tallness(first) + 0.35)
    for axis, raster in zip(axes, rasters.values(), strict=True):
        reach = np.nanmax(np.abs(raster.values)) or 1
        colours = {"cmap": DIVERGING, "clim": (-reach, reach)} if change else {}
        image = outlined_raster(axis, raster, outlines, **colours)
        bar = axis.inset_axes((1.03, 0.1, 0.045, 0.8))
        figure.colorbar(image, cax=bar, ticks=MaxNLocator(5, steps=[1, 2, 5]))
    finish_maps(axes, map(lettered, range(len(axes)), rasters), first.crs, columns)
    return figure, axes
