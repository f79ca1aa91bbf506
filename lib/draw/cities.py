"""Figures that compare many cities, with a panel or a row for each."""

import math
from collections.abc import Sequence
from textwrap import fill

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from lib.draw.style import WIDTH

FEW_CITIES = 12


def shortened(name: str, longest: int = 24) -> str:
    """A name that fits beside a panel."""
    return name if len(name) <= longest else name[: longest - 1] + "…"


def grid_columns(count: int) -> int:
    """Up to four columns, chosen so that the rows are full."""
    if count == 4:
        return 2
    return 4 if count in (7, 8) or count > FEW_CITIES else min(count, 3)


def city_panels(
    cities: Sequence[str], heights: ArrayLike, x_label: str, y_label: str, shared_x: bool = False
) -> tuple[Figure, dict[str, Axes]]:
    """A panel for each city, under room for a legend. All show the same range of `heights`.

    With `shared_x`, only the lowest panel of a column has numbers on that axis.
    The margins are fixed, since finding them for so many panels takes seconds.
    """
    columns = grid_columns(len(cities))
    rows = math.ceil(len(cities) / columns)
    panel = 0.72 if len(cities) > FEW_CITIES else 1.4 if columns > 2 else 2.2
    top, gap, foot = 0.65, 0.42, 0.5  # inches
    if shared_x:
        panel, gap = panel + 0.14, gap - 0.14
    height = top + rows * panel + (rows - 1) * gap + foot
    figure = plt.figure(figsize=(WIDTH, height), layout="none")
    grid = figure.add_gridspec(
        rows, columns, left=0.095, right=0.985, top=1 - top / height, bottom=foot / height,
        hspace=gap / panel, wspace=0.035 * columns,
    )  # fmt: skip
    axes = {}
    for position, city in enumerate(cities):
        axis = axes[city] = figure.add_subplot(grid[position], ylim=heights)
        axis.set_title(shortened(city, 80 // columns), size=8, y=1)
        axis.locator_params(nbins=3)
        axis.yaxis.set_visible(position % columns == 0)
        axis.tick_params(labelbottom=not shared_x or position + columns >= len(cities))
    figure.supxlabel(x_label, y=0.05 / height)
    figure.supylabel(y_label, x=0.005)
    return figure, axes


def usual_range(ranges: ArrayLike) -> tuple[float, float]:
    """Limits that hold zero and nine in ten of some (low, high) pairs, with a margin."""
    lows, highs = np.transpose(ranges)
    low = min(0, np.quantile(lows, 0.1, method="lower"))
    high = max(0, np.quantile(highs, 0.9, method="higher"))
    margin = 0.15 * (high - low) or 1.0
    return low - margin, high + margin


def city_rows(
    cities: Sequence[str], columns: int, height: float = 0.16
) -> tuple[Figure, list[Axes]]:
    """Panels side by side that share one row a city, the first city on top."""
    size, rows = (WIDTH, 1.2 + height * len(cities)), range(len(cities))
    figure, (axes,) = plt.subplots(1, columns, figsize=size, squeeze=False)
    for axis in axes:
        across = axis.get_yaxis_transform()
        axis.hlines(rows, 0, 1, "0.9", linewidth=0.5, zorder=0.5, transform=across)
        axis.set(yticks=[], ylim=(len(cities) - 0.4, -0.7))
        axis.locator_params(axis="x", nbins=6)
    axes[0].set_yticks(rows, cities)
    axes[0].tick_params(axis="y", length=0)
    return figure, list(axes)


def ridges(
    axis: Axes,
    edges: np.ndarray,
    heights: np.ndarray,
    colour: str,
    label: str = "",
    smooth: bool = False,
) -> None:
    """A histogram in each row, or a `smooth` curve, from `heights` of 0 to 1 as rows × bins."""
    if smooth:
        x = (edges[:-1] + edges[1:]) / 2
    else:
        x, heights = np.repeat(edges, 2)[1:-1], np.repeat(heights, 2, axis=1)
    outlines = [
        np.column_stack([[x[0], *x, x[-1]], row + 0.4 - 0.9 * np.array([0, *curve, 0])])
        for row, curve in enumerate(heights)
    ]
    axis.add_collection(PolyCollection(outlines, color=colour, linewidth=0, label=label))
    axis.set_xlim(x[0], x[-1])


def histograms(samples: Sequence[ArrayLike], edges: np.ndarray) -> np.ndarray:
    """Rows × bins, each row scaled to its own peak."""
    counts = np.array([np.histogram(sample, edges)[0] for sample in samples])
    return counts / counts.max(axis=1, keepdims=True).clip(1)


def mark_zones(axes: Sequence[Axes], zones: pd.Series) -> None:
    """Shade the rows of every other zone, and name the zones at the right. One value a row."""
    rows = pd.Series(range(len(zones))).groupby(zones.to_numpy(), sort=False).agg(["min", "max"])
    for axis in axes:
        for first, last in rows.to_numpy()[1::2]:
            axis.axhspan(first - 0.5, last + 0.5, color="0.95", linewidth=0, zorder=0)
    names = axes[-1].secondary_yaxis("right")
    names.set_ticks(rows.mean(axis=1), [fill(str(zone), 22) for zone in rows.index])
    names.tick_params(length=0)
    names.spines["right"].set_visible(False)
