"""SHAP dependence plots, with the paper's threshold and the calibrated verdict side by side."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lib import prose
from lib.draw.style import BLACK, BLUE, GREEN, GREY, RED
from lib.models.lowess import Curve


def shap_dependence(
    axis: Axes, x: ArrayLike, shap: ArrayLike, curve: Curve, size: ArrayLike = 5
) -> None:
    """The points, the zero line and the smoothed curve."""
    axis.axhline(0, color="0.75", linewidth=0.6, zorder=0)
    axis.scatter(x, shap, size, color=GREY, alpha=0.45, linewidths=0, rasterized=np.size(x) > 2000)
    axis.plot(*curve, color=BLUE, linewidth=1.4, label="LOWESS")


def mark_thresholds(
    axis: Axes,
    thresholds: Iterable[float],
    mean: float | None = None,
    label: str = "Threshold",
    mean_label: str = "Predictor's mean",
) -> None:
    """Where the paper's rule puts thresholds, and the predictor's mean.

    A mean that lies beyond the points is named at the edge, since it would squeeze them.
    """
    left, right = axis.get_xlim()
    for threshold in thresholds:
        if np.isfinite(threshold):
            axis.axvline(threshold, color=RED, linewidth=1, linestyle="--", label=label)
    if mean is None:
        return
    if left <= mean <= right:
        axis.axvline(mean, color=BLACK, linewidth=0.8, linestyle=":", label=mean_label)
        return
    words = f"mean {prose.number(mean)}"
    if mean < left:
        edge, side, text = 0.02, "left", f"← {words}"
    else:
        edge, side, text = 0.98, "right", f"{words} →"
    axis.text(edge, 0.97, text, ha=side, va="top", size=7, transform=axis.transAxes)


def mark_break(axis: Axes, verdict: Any) -> None:
    """Shade the interval of a confirmed break or jump. `verdict` is a row of a verdict table."""
    if verdict.verdict in ("break", "jump"):
        label = "Break or jump, 95% interval"
        axis.axvspan(verdict.low, verdict.high, color=GREEN, alpha=0.3, lw=0, zorder=0, label=label)
        axis.axvline(verdict.location, color=GREEN, linewidth=1)
