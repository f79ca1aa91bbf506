"""Effect curves with their bands, the adjusted data behind them, and a SHAP curve to compare."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lib.draw.style import BLUE, GREY, ORANGE
from lib.models.lowess import Curve


def draw_effect(
    axis: Axes, table: pd.DataFrame, points: pd.DataFrame, shap: Curve | None = None
) -> None:
    """An `EffectCurve`'s table and points. The view is the curve's range and nine points in ten."""
    if table.empty:
        axis.text(0.5, 0.5, "No curve", ha="center", color=GREY, transform=axis.transAxes)
        axis.set(xticks=[], yticks=[])
        return
    start, end = table["x"].iloc[[0, -1]]
    margin = 0.03 * (end - start)
    shown = points[points["x"].between(start - margin, end + margin)]
    axis.axhline(0, color="0.75", linewidth=0.6, zorder=0)
    axis.scatter(
        shown["x"], shown["adjusted"], 5 if len(shown) < 700 else 2.5, color=GREY, alpha=0.4,
        linewidths=0, rasterized=True, label="Adjusted data",
    )  # fmt: skip
    axis.fill_between(
        table["x"], table["low"], table["high"], color=BLUE, alpha=0.22, linewidth=0,
        label="Simultaneous 95% band",
    )  # fmt: skip
    axis.plot(table["x"], table["effect"], color=BLUE, linewidth=1.6, label="Effect curve")
    heights = [table["low"].min(), table["high"].max(), *shown["adjusted"].quantile([0.05, 0.95])]
    if shap is not None:
        draw_shap(axis, shap)
        heights += list(np.interp(table["x"], *shap))
    low, high = np.nanmin(heights), np.nanmax(heights)
    room = 0.08 * (high - low) or 1.0
    axis.set(xlim=(start - margin, end + margin), ylim=(low - room, high + room))
    axis.locator_params(nbins=5)


def draw_shap(axis: Axes, shap: Curve) -> None:
    """A smoothed SHAP curve, to compare with an effect curve."""
    axis.plot(*shap, color=ORANGE, linewidth=1.3, linestyle=(0, (4, 1.5)), label="SHAP curve")


def legend_of_drawn(figure: Figure, columns: int = 4) -> None:
    """One legend above the panels, with each labelled thing that any of them shows."""
    entries = {
        label: handle
        for axis in figure.axes
        for handle, label in zip(*axis.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(
            entries.values(), entries, loc="outside upper center", ncols=columns, markerscale=2
        )
