"""The cities' slopes as a forest plot, and their curves around a pooled one."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from lib.draw.cities import shortened
from lib.draw.style import BLACK, BLUE, GREY, ORANGE, PURPLE
from lib.prose import decimals_for, number, signed

NAMED_CITIES = 50  # with more, only every so many are named


def forest_height(cities: int) -> float:
    """The inches that a forest plot of this many cities needs."""
    return 1.0 + 0.14 * min(cities, NAMED_CITIES)


def forest_limits(*tables: pd.DataFrame, area: bool = False) -> tuple[float, float]:
    """A range that holds zero, and the pooled row and the usual cities of each `cities_table`."""
    ends = [0.0]
    for table in (_slopes(table, area) for table in tables):
        cities = table.iloc[:-1].dropna(subset="slope")
        if len(cities):
            usual = 1.5 * (cities["high"] - cities["low"]).median()
            first, last = cities["slope"].quantile([0.1, 0.9])
            ends.append(max(cities["low"].min(), 2 * first - last - usual))
            ends.append(min(cities["high"].max(), 2 * last - first + usual))
            ends += list(table.iloc[-1].dropna())
    return min(ends), max(ends)


def forest_plot(
    axis: Axes,
    table: pd.DataFrame,
    order: pd.Index | None = None,
    limits: tuple[float, float] | None = None,
    *,
    area: bool = False,
) -> None:
    """A `cities_table`: each city's slope and interval, and its last, pooled row as a diamond.

    The slopes are those of a cell alone or of its `area`, and are printed at the right, where a
    city without one may have a `note`. Cities run from the least slope down to the greatest.
    Panels that share their names pass the same `order`, and those that share a scale the same
    `forest_limits`. An interval far wider than the rest runs off the panel.
    """
    low, high = limits or forest_limits(table, area=area)
    table = _slopes(table, area).assign(note=table.get("note", "no estimate"))
    cities, pooled = table.iloc[:-1], table.iloc[-1]
    cities = cities.loc[cities["slope"].dropna().sort_values().index if order is None else order]
    rows, every = np.arange(len(cities)), _named_every(len(cities))
    foot = len(cities) - 1 + 1.6 * every
    axis.axvline(0, color="0.6", linewidth=0.6, zorder=0)
    axis.axvline(pooled["slope"], color=BLACK, linewidth=0.6, linestyle=":", zorder=0)
    axis.hlines(rows, cities["low"], cities["high"], color=BLUE, linewidth=1.1 / every**0.5)
    axis.plot(
        cities["slope"], rows, "o", color=BLUE, markersize=3.5 / every**0.5,
        label="City, with 95% interval",
    )  # fmt: skip
    if np.isfinite(pooled["new_low"]):
        ends = pooled[["new_low", "new_high"]]
        axis.plot(
            ends,
            [foot, foot],
            color=ORANGE,
            linewidth=2.2,
            solid_capstyle="butt",
            label="Range for a new city",
        )
    corners = pooled[["low", "slope", "high", "slope"]].astype(float)
    heights = foot + every * np.array([0, 0.45, 0, -0.45])
    axis.fill(corners, heights, color=BLACK, linewidth=0.5, zorder=3, label="Mean, with interval")
    name_rows(axis, cities.index, {foot: table.index[-1]})
    _print_numbers(axis, pd.concat([cities.iloc[::every], table.iloc[-1:]]))
    if low < high:
        axis.set_xlim(low - 0.04 * (high - low), high + 0.04 * (high - low))
        _point_beyond(axis, cities["slope"], rows)


def _slopes(table: pd.DataFrame, area: bool) -> pd.DataFrame:
    names = ["slope", "low", "high", "new_low", "new_high"]
    chosen = table.reindex(columns=[f"area_{name}" if area else name for name in names])
    return chosen.set_axis(names, axis="columns").astype(float)


def _print_numbers(axis: Axes, named: pd.DataFrame) -> None:
    """The slope and interval of each named row, all with the same decimals."""
    decimals = decimals_for((named["high"] - named["low"]).median())
    words = [
        f"{signed(slope, decimals)} ({number(low, decimals)} to {number(high, decimals)})"
        if np.isfinite(slope)
        else note
        for slope, low, high, note in named[["slope", "low", "high", "note"]].to_numpy()
    ]
    side = axis.secondary_yaxis("right")
    side.set_yticks(axis.get_yticks(), words, size=7)
    side.tick_params(length=0)
    side.spines["right"].set_visible(False)


def _point_beyond(axis: Axes, slopes: pd.Series, rows: np.ndarray) -> None:
    """An arrowhead at the panel's edge for each slope that lies beyond it."""
    left, right = axis.get_xlim()
    inset = 0.02 * (right - left)
    edges = [(slopes < left, left + inset, "<"), (slopes > right, right - inset, ">")]
    for beyond, end, arrow in edges:
        axis.plot(np.full(beyond.sum(), end), rows[beyond], arrow, color=BLUE)


def pooled_effect(
    axis: Axes, pooled: pd.DataFrame, tables: Mapping[str, pd.DataFrame], area: bool = False
) -> None:
    """A `pooled_curve` with its band, over the `tables` of the cities' own curves.

    Only a curve's shape has meaning, so each city's is shifted onto the pooled one. With `area`,
    the columns `area_effect`, `area_low` and `area_high` are drawn beside it.
    """
    if pooled.empty:
        words = "Too few cities\ncover the same values"
        axis.text(0.5, 0.5, words, ha="center", va="center", color=GREY, transform=axis.transAxes)
        axis.set(xticks=[], yticks=[])
        return
    lines = []
    for table in tables.values():
        gap = np.interp(table["x"], pooled["x"], pooled["effect"], np.nan, np.nan) - table["effect"]
        if gap.notna().any():
            lines.append(np.column_stack([table["x"], table["effect"] + gap.mean()]))
    if lines:
        alpha = float(np.clip(3 / len(lines) ** 0.5, 0.15, 0.7))
        cities = LineCollection(lines, color=GREY, linewidth=0.6, alpha=alpha, label="One city")
        axis.add_collection(cities, autolim=False)
    axis.fill_between(
        pooled["x"], pooled["low"], pooled["high"], color=BLUE, alpha=0.25, linewidth=0, zorder=3,
        label="Simultaneous 95% band",
    )  # fmt: skip
    name = "Pooled, a cell alone" if area else "Pooled curve"
    axis.plot(pooled["x"], pooled["effect"], color=BLUE, linewidth=1.8, zorder=4, label=name)
    if area:
        name, band = "Pooled, an area, with its band", pooled[["area_low", "area_high"]]
        axis.plot(pooled["x"], pooled["area_effect"], color=PURPLE, zorder=4, label=name)
        axis.plot(pooled["x"], band, color=PURPLE, linewidth=0.7, linestyle=":")
    # The view holds the band and the usual city, however wild a small city's curve may be.
    points = np.vstack([*lines, pooled[["x", "low"]], pooled[["x", "high"]]])
    low, high = np.quantile(points[:, 1], [0.01, 0.99])
    low, high = min(low, pooled["low"].min()), max(high, pooled["high"].max())
    axis.update_datalim([(points[:, 0].min(), low), (points[:, 0].max(), high)])
    axis.autoscale_view()
    axis.locator_params(nbins=5)


def _named_every(cities: int) -> int:
    return max(1, math.ceil(cities / NAMED_CITIES))


def name_rows(axis: Axes, cities: pd.Index, more: dict[float, str] | None = None) -> None:
    """Names down the side, from the top, and then `more` of them at other heights."""
    every = _named_every(len(cities))
    names = {row: shortened(cities[row]) for row in range(0, len(cities), every)} | (more or {})
    axis.set_yticks(list(names), list(names.values()))
    axis.tick_params(axis="y", length=0)
    axis.spines["left"].set_visible(False)
    axis.set_ylim(max(names) + every, -0.8 * every)
    axis.locator_params(axis="x", nbins=5)
