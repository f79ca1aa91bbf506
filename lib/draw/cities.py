"""Figures that compare many cities."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from lib.draw.maps import HALO, finish_map, map_cells
from lib.draw.style import BLACK, BLUE, GREY, ORANGE, PALE, PALETTE, WIDTH, panels
from lib.geo.cities import local_crs

MARKERS = "osD^vXph"


def city_panels(
    cities: Sequence[str], height: float, columns: int = 5
) -> tuple[Figure, dict[str, Axes]]:
    """A panel for each city. `height`, in inches, and `columns` apply when there are many."""
    many = len(cities) > 12
    few = 2 if len(cities) == 4 else 4 if len(cities) in (7, 8) else 3  # so that rows are full
    size = (columns, height) if many else (few, 1.5 * height)
    figure, axes = panels(len(cities), *size)
    for city, axis in zip(cities, axes, strict=True):
        axis.set_title(city)
    return figure, dict(zip(cities, axes, strict=True))


def label_outer_panels(axes: Sequence[Axes]) -> None:
    """Tick labels at the left and the foot only. Far faster than sharing many axes."""
    columns = len({axis.get_position().x0 for axis in axes})
    for position, axis in enumerate(axes):
        at_foot = position >= len(axes) - columns
        axis.tick_params(labelleft=position % columns == 0, labelbottom=at_foot)


def city_maps(
    cells: gpd.GeoDataFrame, values: ArrayLike, notes: pd.Series | None = None, **colours: Any
) -> tuple[Figure, PolyCollection]:
    """One map a city, each at its own scale, and their shared colour scale.

    `notes` has a few words for each city, which follow its name.
    """
    figure, axes = city_panels(list(cells.city.cat.categories), 1.25)
    figure.set_layout_engine("constrained", h_pad=0.07)
    for city, axis in axes.items():
        inside = (cells.city == city).to_numpy()
        shapes = cells.geometry[inside]
        scale = map_cells(
            axis, shapes.to_crs(local_crs(shapes)), np.asarray(values)[inside], **colours
        )
        axis.set_title("")
        finish_map(axis)
        axis.set_title(city if notes is None else f"{city}: {notes[city]}", loc="center", y=1)
    return figure, scale


def city_class_maps(
    cells: gpd.GeoDataFrame,
    classes: pd.Series,
    colours: Sequence[str],
    missing: str,
    shares: pd.Series,
) -> Figure:
    """One map a city of a categorical series, titled with the city's value in `shares`.

    `missing` names the cells that the series leaves out.
    """
    notes = shares.map(lambda share: "no data" if pd.isna(share) else f"{share:.0%}")
    codes = classes.cat.codes.reindex(cells.index)
    figure, _ = city_maps(
        cells, codes, notes, cmap=ListedColormap(colours), clim=(-0.5, len(colours) - 0.5)
    )
    key = zip([*colours, PALE], [*classes.cat.categories, missing], strict=True)
    handles = [Patch(fc=colour, ec="0.6", lw=0.4, label=label) for colour, label in key]
    grid = figure.axes[0].get_gridspec()
    room = grid is not None and grid.nrows * grid.ncols - len(figure.axes) >= 4
    figure.legend(handles=handles, loc="lower right" if room else "outside lower center", ncols=3)
    return figure


def city_rows(
    cities: Sequence[str], columns: int, height: float = 0.16
) -> tuple[Figure, list[Axes]]:
    """Panels side by side that share one row a city, the first city on top."""
    size = WIDTH, 1.2 + height * len(cities)
    figure, axes = plt.subplots(1, columns, figsize=size, sharey=True, squeeze=False)
    axes[0, 0].set(yticks=range(len(cities)), yticklabels=cities, ylim=(len(cities) - 0.4, -0.6))
    for axis in axes[0]:
        axis.grid(axis="y", color="0.93")
        axis.locator_params(axis="x", nbins=6)
        axis.set_axisbelow(True)
        axis.tick_params(axis="y", length=0)
    return figure, list(axes[0])


def sign_bars(axis: Axes, negative: pd.Series, positive: pd.Series, totals: pd.Series) -> None:
    """In each row, two counts as percentages of a total, from either end. Names label them."""
    rows = range(len(totals))
    left, right = (100 * negative / totals).fillna(0), (100 * positive / totals).fillna(0)
    axis.barh(rows, left, color=BLUE, label=negative.name)
    axis.barh(rows, right, left=100 - right, color=ORANGE, label=positive.name)
    for row, total in enumerate(totals):
        axis.text(102, row, f"{total:,}", size=7, va="center")
    axis.set(xlim=(0, 115), xticks=range(0, 101, 25))


def sign_histograms(axis: Axes, values: pd.Series, rows: pd.Series) -> None:
    """In each row a histogram, scaled to its own peak and coloured by sign.

    The axis holds 99% of the values, so that a few outliers cannot flatten the rest.
    """
    axis.axvline(0, color=GREY, linewidth=0.6)
    if not values.any():
        return
    low, high = np.clip(values.quantile([0.005, 0.995]), [-np.inf, 0], [0, np.inf])
    width = (high - low) / 40 or 1.0
    edges = width * np.arange(np.floor(low / width) - 1, np.ceil(high / width) + 2)
    for row, sample in values.groupby(rows):
        counts, base = np.histogram(sample, edges)[0], np.float64(row) + 0.42
        for colour, side in ((BLUE, edges[:-1] < 0), (ORANGE, edges[:-1] >= 0)):
            tops = base - 0.85 * side * counts / max(counts.max(), 1)
            axis.stairs(tops, edges, baseline=base, fill=True, color=colour, linewidth=0)


def mark_zones(axes: Sequence[Axes], zones: pd.Series) -> None:
    """Shade the rows of every other zone, and name the zones at the right. One value a row."""
    rows = pd.Series(range(len(zones))).groupby(zones.to_numpy(), sort=False).agg(["min", "max"])
    for axis in axes:
        axis.grid(False)
        for first, last in rows.to_numpy()[1::2]:
            axis.axhspan(first - 0.5, last + 0.5, color="0.95", linewidth=0, zorder=0)
    names = axes[-1].secondary_yaxis("right")
    names.set_ticks(rows.mean(axis=1), [fill(str(zone), 22) for zone in rows.index])
    names.tick_params(length=0)
    names.spines["right"].set_visible(False)


def mark_series(axis: Axes, points: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> None:
    """Named sets of x and y, each with a symbol that stays visible over those before it."""
    styles = [("o", BLACK, BLACK, 3), ("s", ORANGE, "none", 5), ("^", BLUE, "none", 5)]
    for (name, xy), (marker, edge, face, size) in zip(points.items(), styles, strict=False):
        axis.plot(*xy, marker, color=edge, mfc=face, markersize=size, label=name)


def city_densities(
    curves: Axes, bars: Axes, values: pd.Series, cities: pd.Series, smoothing: float
) -> None:
    """A density curve for each city, and beside them bars of its count, which serve as the key."""
    import seaborn as sns  # slow to import

    by_city = dict(list(values.groupby(cities, observed=True)))
    for row, sample in enumerate(by_city.values()):
        colour, line = PALETTE[row % 7], ["-", "--", ":"][row // 7 % 3]
        if sample.nunique() > 1:
            sns.kdeplot(sample, bw_adjust=smoothing, color=colour, linestyle=line, ax=curves)
        bars.bar_label(
            bars.barh(row, len(sample), color=colour), fmt="{:,.0f}", padding=5, size=6.5
        )
        bars.plot(0, row, "s", color=colour, markersize=5, clip_on=False, zorder=3)
    bars.set_yticks(range(len(by_city)), list(by_city))
    bars.set_ylim(max(3, len(by_city)) - 0.4, -0.6)
    bars.margins(x=0.3)


def bootstrap_histograms(
    axis: Axes,
    draws: dict[str, np.ndarray],
    intervals: dict[str, pd.Series],
    reported: float,
    spread: float,
) -> None:
    """Two resamplings of a threshold, by the unit resampled, with their intervals underneath."""
    reach = pd.Series(np.append(list(intervals.values()), reported))
    margin = 0.3 * (reach.max() - reach.min()) + 0.01 * spread
    bins = np.linspace(reach.min() - margin, reach.max() + margin, 31)
    for unit, colour, level in zip(draws, [BLUE, ORANGE], [-0.1, -0.24], strict=True):
        heights, _ = np.histogram(draws[unit][np.isfinite(draws[unit])], bins)
        axis.stairs(heights / max(heights.max(), 1), bins, fill=colour == BLUE, color=colour)
        label = f"Resampling {unit}s, 95% interval"
        axis.plot(intervals[unit], [level, level], "|-", color=colour, label=label)
    axis.axvline(reported, color=BLACK, linewidth=1, linestyle="--", label="Reported threshold")
    axis.locator_params("x", nbins=2)
    axis.set_ylim(-0.36, 1.05)


def mark_cities(axis: Axes, cities: pd.DataFrame) -> None:
    """A named point for each `city` at its `lon` and `lat`, with a symbol for each `zone`."""
    for number, (zone, members) in enumerate(cities.groupby("zone", observed=True)):
        marker, colour = MARKERS[number % 8], PALETTE[number % 8]
        axis.scatter(
            members.lon, members.lat, 34, colour, marker=marker, label=zone, ec="w", lw=0.4
        )
    span = np.ptp(axis.get_xlim())
    for city in cities.itertuples():
        # The name goes on a side with no close neighbour, or else above.
        east, north = cities.lon - city.lon, (cities.lat - city.lat).abs()
        close = east[(north < span / 60) & (east.abs() < span / 9)]
        if (close > 0).any() and (close < 0).any():
            offset, side = (0, 7), "center"
        elif (close > 0).any():
            offset, side = (-4, 0), "right"
        else:
            offset, side = (4, 0), "left"
        axis.annotate(
            city.city, (city.lon, city.lat), offset, textcoords="offset points",
            size=6.5, ha=side, va="center", path_effects=HALO,
        )  # fmt: skip
