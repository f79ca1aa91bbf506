"""Importance: ranked bars with each category's share, and ranks with their uncertainty."""

import math
from collections.abc import Collection, Mapping
from itertools import cycle

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lib.draw.style import (
    BLACK,
    BLUE,
    GREY,
    PALE,
    PALETTE,
    WIDTH,
    legend,
    lettered,
    panels,
    swatches,
)


def importance_bars(
    rankings: Mapping[str, pd.Series],
    dropped: Mapping[str, Collection[str]],
    category: pd.Series,
    shares: pd.DataFrame,
    unit: str = "°C",
) -> Figure:
    """A panel for each response's ranking, and a strip of `shares`, categories by responses."""
    colours = dict(zip(shares.index, cycle(PALETTE)))
    columns = min(2, len(rankings))
    rows = math.ceil(len(rankings) / columns)
    heights = [rows * (0.135 * max(map(len, rankings.values())) + 0.7), 0.24 * len(rankings) + 1.2]
    figure = plt.figure(figsize=(WIDTH, sum(heights)))
    top, bottom = figure.subfigures(2, height_ratios=heights)  # type: ignore[misc]
    longest = max(ranking.max() for ranking in rankings.values())
    for position, (name, ranking) in enumerate(rankings.items()):
        axis, upwards = top.add_subplot(rows, columns, position + 1), ranking[::-1]
        axis.barh(upwards.index, upwards, color=list(category[upwards.index].map(colours)))
        for feature in ranking.index.intersection(list(dropped[name])):
            axis.text(0, feature, " dropped by screening", size=7, va="center", color="0.35")
        axis.set(title=lettered(position, name), xlabel=f"Mean |SHAP value| ({unit})")
        axis.set_xlim(0, 1.03 * longest)
        axis.locator_params(axis="x", nbins=5)
        axis.tick_params(axis="y", length=0)
        axis.margins(y=0.01)
    strip = bottom.subplots()
    _stacked_shares(strip, shares, colours)
    strip.set_title(lettered(len(rankings), "Share of each category (%)"))
    swatches(strip, colours)
    legend(strip, columns=3)
    return figure


def rank_panels(tables: Mapping[str, pd.DataFrame], unit: str, most: int = 10) -> Figure:
    """A panel for each table of `rank_intervals`: its leaders, against the noise floor."""
    rows = min(most, max(map(len, tables.values())))
    figure, axes = panels(len(tables), 2, 0.16 * rows + 0.7, sharex=True)
    for position, (axis, (name, table)) in enumerate(zip(axes, tables.items(), strict=True)):
        top, levels = table.head(most), range(min(most, len(table)))
        colours = [BLUE if above else GREY for above in top.above_floor]
        axis.axvspan(0, top.floor.iloc[0], color=PALE, lw=0, label="Noise floor")
        axis.hlines(levels, top.low, top.high, colors=colours, label="95% of the refits")
        axis.scatter(top.importance, levels, s=14, c=colours, zorder=3, label="Median")
        spans = zip(top.index, top.rank_low, top.rank_high, strict=True)
        names = [f"{name} ({a})" if a == b else f"{name} ({a}–{b})" for name, a, b in spans]
        axis.set_yticks(levels, names)
        axis.tick_params(left=False, labelbottom=True)
        axis.set(ylim=(len(top) - 0.4, -0.6), xlabel=f"Mean |SHAP value| ({unit})")
        axis.set_title(lettered(position, name) if len(tables) > 1 else name)
    axes[0].set_xlim(left=0)
    axes[0].locator_params(axis="x", nbins=5)
    figure.supylabel("Predictor (95% range of its rank)")
    legend(figure)
    return figure


def _stacked_shares(axis: Axes, shares: pd.DataFrame, colours: Mapping[str, str]) -> None:
    starts = shares.cumsum() - shares
    for category, share in shares.iterrows():
        bars = axis.barh(share.index, share, left=starts.loc[category], color=colours[category])
        labels = [f"{percent:.0f}" if percent >= 3 else "" for percent in share]
        ink = "white" if colours[category] in (BLUE, BLACK) else "black"
        axis.bar_label(bars, labels, label_type="center", size=7, color=ink)
    axis.set_xlim(0, 100)
    axis.invert_yaxis()
