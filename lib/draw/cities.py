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

from lib.draw.style import BLACK, BLUE, GREY, ORANGE, WIDTH
from lib.prose import significant_digits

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


def _ridges(axis: Axes, x: np.ndarray, heights: np.ndarray, colour: str, label: str = "") -> None:
    """A filled curve in each row, from `heights` between 0 and 1 as rows × x."""
    outlines = [
        np.column_stack([[x[0], *x, x[-1]], row + 0.4 - 0.9 * np.array([0, *curve, 0])])
        for row, curve in enumerate(heights)
    ]
    axis.add_collection(PolyCollection(outlines, color=colour, linewidth=0, label=label))
    axis.set_xlim(x[0], x[-1])


def _histograms(samples: Sequence[ArrayLike], edges: np.ndarray) -> np.ndarray:
    """Rows × bins, each row scaled to its own peak."""
    counts = np.array([np.histogram(sample, edges)[0] for sample in samples])
    return counts / counts.max(axis=1, keepdims=True).clip(1)


def _steps(edges: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.repeat(edges, 2)[1:-1], np.repeat(heights, 2, axis=1)


def density_rows(axis: Axes, samples: Sequence[pd.Series], smoothing: float) -> None:
    """In each row a Gaussian kernel density, scaled to its own peak, with a dot at the mean."""
    from scipy.ndimage import gaussian_filter1d

    low, high = pd.concat(samples).quantile([0.001, 0.999])
    margin = 0.08 * (high - low) or 1.0
    edges, step = np.linspace(low - margin, high + margin, 401, retstep=True)
    heights = _histograms(samples, edges)
    for row, sample in enumerate(samples):
        width = smoothing * np.nan_to_num(sample.std()) * len(sample) ** -0.2  # Scott's rule
        curve = gaussian_filter1d(heights[row], max(width / step, 0.5), mode="constant")
        heights[row] = curve / (curve.max() or 1)
    _ridges(axis, edges[1:] - step / 2, heights, BLUE, "Density of the cells")
    means, rows = [sample.mean() for sample in samples], np.arange(len(samples))
    axis.plot(means, rows + 0.1, "o", mfc="white", color=BLACK, ms=3, mew=0.6, label="Mean")


def resample_rows(axis: Axes, shifts: pd.DataFrame, intervals: pd.DataFrame, reach: float) -> None:
    """In each row a histogram of a row of `shifts` within ±`reach`, over its interval."""
    edges, rows = np.linspace(-reach, reach, 82), np.arange(len(shifts)) + 0.4
    heights = _histograms([row[np.isfinite(row)] for row in shifts.to_numpy()], edges)
    axis.axvline(0, color=BLACK, linewidth=0.6, linestyle="--", label="Reported threshold")
    _ridges(axis, *_steps(edges, 0.85 * heights), BLUE, "Resampled thresholds")
    low, high = intervals.to_numpy().T
    axis.hlines(rows, low, high, color=ORANGE, linewidth=1.5, label="95% interval")
    for beyond, end, arrow in [(low < -reach, -reach, "<"), (high > reach, reach, ">")]:
        axis.plot(np.full(beyond.sum(), 0.98 * end), rows[beyond], arrow, color=ORANGE)


def sign_bars(axis: Axes, negative: pd.Series, positive: pd.Series, totals: pd.Series) -> None:
    """In each row, two counts as percentages of a total, from either end. Names label them."""
    rows = np.arange(len(totals))
    left, right = 100 * negative / totals, 100 * positive / totals
    if negative.any():
        axis.barh(rows, left, color=BLUE, label=negative.name)
    if positive.any():
        axis.barh(rows, right, left=100 - right, color=ORANGE, label=positive.name)
    axis.set(xlim=(0, 100), xticks=range(0, 101, 25))


def sign_histograms(axis: Axes, samples: Sequence[pd.Series]) -> None:
    """In each row a histogram, scaled to its own peak and coloured by sign.

    The axis holds 99% of the values, so that a few outliers cannot flatten the rest.
    """
    axis.axvline(0, color=GREY, linewidth=0.6)
    values = pd.concat(samples)
    if not values.any():
        return
    low, high = np.clip(values.quantile([0.005, 0.995]), [-np.inf, 0], [0, np.inf])
    width = (high - low) / 40 or 1.0
    edges = width * np.arange(np.floor(low / width) - 1, np.ceil(high / width) + 2)
    heights = _histograms(samples, edges)
    for colour, side in ((BLUE, edges[:-1] < 0), (ORANGE, edges[:-1] >= 0)):
        _ridges(axis, *_steps(edges, side * heights), colour)


def mark_pairs(axis: Axes, pairs: pd.DataFrame) -> None:
    """In each row two joined markers, named by their columns.

    A value far from all the others is written at the edge, so that it cannot squeeze them.
    """
    rows, values = np.arange(len(pairs)), pairs.stack().dropna()
    first, last = values.quantile([0.1, 0.9])
    far = 3 * (last - first) if len(values) >= 20 and last > first else np.inf
    usual = values[values.between(first - far, last + far)]
    low, high = usual.min(), usual.max()
    if len(usual) < len(values):
        low, high = low - 0.1 * (high - low), high + 0.1 * (high - low)
    shown = pairs.clip(low, high)
    axis.hlines(rows, shown.min(axis=1), shown.max(axis=1), color=GREY, linewidth=0.8)
    for name, marker, colour, face in zip(pairs, "os", [BLUE, ORANGE], [BLUE, "none"], strict=True):
        inside = pairs[name].where(pairs[name].between(low, high))
        axis.plot(inside, rows, marker, color=colour, mfc=face, label=name)
        for row in rows[pairs[name].notna() & inside.isna()]:
            value = pairs[name].iloc[row]
            arrow, side, offset = (">", "right", -5) if value > high else ("<", "left", 5)
            axis.plot(shown[name].iloc[row], row, arrow, color=colour)
            axis.annotate(
                significant_digits(value), (shown[name].iloc[row], row), (offset, 0),
                textcoords="offset points", ha=side, va="center", size=7,
                bbox={"fc": "white", "lw": 0, "pad": 0.5},
            )  # fmt: skip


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
