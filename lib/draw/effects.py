"""Effect curves with their bands, the adjusted data behind them, and a SHAP curve to compare."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from lib.draw.style import BLUE, GREY, ORANGE
from lib.models.lowess import Curve


def draw_effect(
    axis: Axes, table: pd.DataFrame, points: pd.DataFrame, shap: Curve | None = None
) -> None:
    """An `EffectCurve`'s table and points. The view is the curve's range and nine points in ten."""
    if table.empty:
        axis.text(0.5, 0.5, "No curve", ha="center", color=GREY, transform=axis.transAxes)
        axis.tick_params(bottom=False, left=False, labelbottom=False, labelleft=False)
        return
    start, end = table["x"].iloc[[0, -1]]
    margin = 0.03 * (end - start)
    shown = points[points["x"].between(start - margin, end + margin)]
    axis.axhline(0, color="0.75", linewidth=0.6, zorder=0)
    axis.scatter(
        shown["x"], shown["adjusted"], 5 if len(shown) < 700 else 2.5, color=GREY, alpha=0.4,
        linewidths=0, label="Adjusted data",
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
    axis.set_xlim(start - margin, end + margin)
    _take_in(axis, np.nanmin(heights), np.nanmax(heights))
    axis.locator_params(nbins=5)


def view_bulk(axis: Axes, x: ArrayLike, y: ArrayLike) -> None:
    """View points from their 1st to their 99th percentile, so that no outlier sets a scale."""
    start, end = np.nanquantile(np.asarray(x, float), [0.01, 0.99])
    if start < end:
        axis.set_xlim(start - 0.04 * (end - start), end + 0.04 * (end - start))
    _take_in(axis, *np.nanquantile(np.asarray(y, float), [0.01, 0.99]))
    axis.locator_params(nbins=4)


def _take_in(axis: Axes, low: float, high: float) -> None:
    """Set the vertical view. Where panels share it, it grows to hold them all."""
    room = 0.08 * (high - low)
    ends = [low - room, high + room, *([] if axis.get_autoscaley_on() else axis.get_ylim())]
    if min(ends) < max(ends):
        axis.set_ylim(min(ends), max(ends))


def draw_shap(axis: Axes, shap: Curve) -> None:
    """A smoothed SHAP curve, to compare with an effect curve."""
    axis.plot(*shap, color=ORANGE, linewidth=1.3, linestyle=(0, (4, 1.5)), label="SHAP curve")


def legend_of_drawn(figure: Figure, columns: int = 4, markerscale: float = 2) -> None:
    """One legend above the panels, with each labelled thing that any of them shows."""
    entries = {
        label: handle
        for axis in figure.axes
        for handle, label in zip(*axis.get_legend_handles_labels(), strict=True)
    }
    if entries:
        look = {"ncols": columns, "markerscale": markerscale}
        figure.legend(entries.values(), entries, loc="outside upper center", **look)
