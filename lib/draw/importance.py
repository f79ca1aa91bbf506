"""Ranks of importance, with their uncertainty."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from lib.draw.style import BLUE, GREY, PALE, legend, lettered, panels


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
