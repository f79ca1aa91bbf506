"""Many maps of the same cells, by value or by class, with a summary by district beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from numpy.typing import ArrayLike
from rasterio.features import rasterize

from lib.draw.maps import finish_map, map_outlines, map_raster
from lib.draw.style import BLUE, WIDTH, lettered, panels
from lib.geo.raster import Raster, blank_raster

CANVAS_PIXELS = 1000
MAX_DISTRICTS = 30


@dataclass(frozen=True)
class Canvas:
    """Each pixel's cell number, or -1. Cells are rasterised once, so each map is only an image."""

    cell: Raster
    outlines: gpd.GeoSeries
    district: pd.Series

    @classmethod
    def of(cls, cells: gpd.GeoDataFrame, outlines: gpd.GeoSeries) -> "Canvas":
        """From cells with a `district` column, and the polygons to draw over them."""
        step = np.ptp(cells.total_bounds.reshape(2, 2), axis=0).max() / CANVAS_PIXELS
        grid = blank_raster(cells.total_bounds, step, cells.crs)
        numbered = zip(cells.geometry, range(len(cells)), strict=True)
        cell = rasterize(numbered, grid.shape, -1, transform=grid.transform, dtype="int32")
        return cls(grid.holding(cell), outlines.to_crs(cells.crs).simplify(step), cells["district"])

    def image(self, values: ArrayLike) -> Raster:
        """One value a cell, as a raster."""
        return self.cell.holding(np.append(np.asarray(values, "float32"), np.nan)[self.cell.values])

    def by_district(self, values: ArrayLike, label: str, **colours: Any) -> Figure:
        """A map of values, beside each district's mean and its middle 80% of cells."""
        figure, left, right = self._panels()
        value_map(left, self.image(values), self.outlines, "", label, **colours)
        if right:
            groups = pd.Series(np.asarray(values)).groupby(self.district.to_numpy())
            mean = groups.mean().sort_values().tail(MAX_DISTRICTS)
            low, high = (groups.quantile(share)[mean.index] for share in (0.1, 0.9))
            right.hlines(range(len(mean)), low, high, color="0.7", linewidth=3)
            right.plot(mean.to_numpy(), range(len(mean)), "o", color=BLUE)
            _name_rows(right, mean.index, label)
        return figure

    def classes_by_district(self, classes: ArrayLike, legend: dict[str, Any], title: str) -> Figure:
        """A map of class numbers, beside each district's mix. `legend` has names and colours."""
        figure, left, right = self._panels()
        class_map(left, self.image(classes), self.outlines, list(legend.values()))
        _class_legend(figure, legend, title)
        if right:
            mix = pd.crosstab(self.district.to_numpy(), np.asarray(classes, int), normalize="index")
            mix = 100 * mix.reindex(columns=range(len(legend)), fill_value=0)
            mix = mix.loc[(mix @ mix.columns).sort_values().index].tail(MAX_DISTRICTS)
            starts = mix.cumsum(axis=1) - mix
            for number, colour in enumerate(legend.values()):
                right.barh(range(len(mix)), mix[number], 0.6, left=starts[number], color=colour)
            _name_rows(right, mix.index, "Cells (%)")
            right.set_xlim(0, 100)
        return figure

    def class_maps(
        self, classes: pd.DataFrame, titles: list[str], legend: dict[str, Any]
    ) -> Figure:
        """A map of each column of class numbers, side by side over one legend."""
        figure, axes = panels(len(titles), len(titles), 3.7)
        for number, (axis, name) in enumerate(zip(axes, classes, strict=True)):
            image, title = self.image(classes[name]), lettered(number, titles[number])
            class_map(axis, image, self.outlines, list(legend.values()), title)
        _class_legend(figure, legend)
        return figure

    def _panels(self) -> tuple[Figure, Axes, Axes | None]:
        rows, columns = self.cell.shape
        figure = plt.figure(figsize=(WIDTH, np.clip(4.3 * rows / columns + 0.7, 3, 4.8)))
        if self.district.nunique() == 1:
            return figure, figure.subplots(), None
        left, right = figure.subplots(1, 2, width_ratios=[2.3, 1])
        return figure, left, right


def _name_rows(axis: Axes, names: Sequence[str], label: str) -> None:
    axis.set(yticks=range(len(names)), yticklabels=names, xlabel=label)
    axis.set_ylim(-0.7, len(names) - 0.3)


def _framed(axis: Axes, outlines: gpd.GeoSeries, title: str) -> None:
    axis.use_sticky_edges = False
    axis.margins(0.01)
    for part in shapely.get_parts(outlines.values):  # shows where cells were left out
        ring = shapely.get_coordinates(part.exterior).T
        axis.fill(*ring, fc="none", ec="0.6", hatch="/////", hatch_linewidth=0.4, lw=0, zorder=-1)
    map_outlines(axis, outlines, width=0.4)
    finish_map(axis, title)


def value_map(
    axis: Axes, raster: Raster, outlines: gpd.GeoSeries, title: str, label: str, **colours: Any
) -> AxesImage:
    """A raster under outlines, with a scale bar and a colour bar below."""
    image = map_raster(axis, raster, **colours)
    _framed(axis, outlines, title)
    axis.figure.colorbar(image, ax=axis, location="bottom", shrink=0.7, pad=0.01, label=label)
    return image


def class_map(
    axis: Axes, raster: Raster, outlines: gpd.GeoSeries, colours: Sequence[Any], title: str = ""
) -> None:
    """A raster of class numbers, counted from 0, under outlines."""
    map_raster(axis, raster, cmap=ListedColormap(colours), clim=(-0.5, len(colours) - 0.5))
    _framed(axis, outlines, title)


def _class_legend(figure: Figure, legend: dict[str, Any], title: str = "") -> None:
    """Each class's name and colour, in a row below the panels."""
    handles = [Patch(fc=colour, ec="0.5", lw=0.3, label=name) for name, colour in legend.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=5, title=title or None)
