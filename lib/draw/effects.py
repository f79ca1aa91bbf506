"""Effect curves with their bands, the adjusted data behind them, and a SHAP curve to compare."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lib import prose
from lib.draw.style import BLUE, GREY, ORANGE, PURPLE
from lib.models.lowess import Curve


def effect(axis: Axes, curve: Any, shap: Curve | None = None, area: Any = None) -> None:
    """An `EffectCurve` with its band and points, and beside it the same curve for an `area`.

    The view is the curve's range and nine points in ten.
    """
    table, points = curve.table, curve.points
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
    beside = area is not None and area.reach and not area.table.empty
    name = "A cell alone" if beside else "Effect curve"
    axis.plot(table["x"], table["effect"], color=BLUE, linewidth=1.6, label=name)
    heights = [table["low"].min(), table["high"].max(), *shown["adjusted"].quantile([0.05, 0.95])]
    if beside:
        x, middle, low, high = area.table.to_numpy().T
        label = f"With all within {area.reach:,.0f} m, and its band"
        axis.plot(x, middle, color=PURPLE, linewidth=1.3, label=label)
        axis.plot(x, np.column_stack([low, high]), color=PURPLE, linewidth=0.6, linestyle=":")
        heights += [middle.min(), middle.max()]
    if shap is not None:
        shap_curve(axis, shap)
        heights += list(np.interp(table["x"], *shap))
    axis.set_xlim(start - margin, end + margin)
    _take_in(axis, np.nanmin(heights), np.nanmax(heights))
    axis.locator_params(nbins=5)


def shape_in_words(test: Any, curve: Any, unit: str = "") -> str:
    """A row's verdict with its place: where a break is, or over what range a curve bends most."""
    if test.verdict == "curve" and not curve.table.empty:
        return f"bends most from {prose.interval(curve.bends_most, unit)}"
    return prose.verdict(test, unit)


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


def shap_curve(axis: Axes, shap: Curve) -> None:
    """A smoothed SHAP curve, to compare with an effect curve."""
    axis.plot(*shap, color=ORANGE, linewidth=1.3, linestyle=(0, (4, 1.5)), label="SHAP curve")
