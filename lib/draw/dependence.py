"""SHAP dependence plots, with the paper's threshold and the calibrated verdict side by side."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from lib.draw.style import BLACK, BLUE, GREEN, GREY, RED
from lib.models.lowess import Curve
from lib.prose import SHAPES_IN_WORDS, significant_digits

# A `gid` lets the legend find out what is drawn.
_CURVE: dict[str, Any] = {"gid": "curve", "color": BLUE, "linewidth": 1.4}
_RULE: dict[str, Any] = {"gid": "rule", "color": RED, "linewidth": 1, "linestyle": "--"}
_MEAN: dict[str, Any] = {"gid": "mean", "color": BLACK, "linewidth": 0.8, "linestyle": ":"}
_BREAK: dict[str, Any] = {"gid": "break", "color": GREEN, "alpha": 0.3, "linewidth": 0}


def draw_dependence(
    axis: Axes, x: ArrayLike, shap: ArrayLike, curve: Curve, size: ArrayLike = 5
) -> None:
    """The points, the zero line and the smoothed curve."""
    axis.axhline(0, color="0.75", linewidth=0.6, zorder=0)
    axis.scatter(x, shap, size, color=GREY, alpha=0.45, linewidths=0, rasterized=np.size(x) > 2000)
    axis.plot(*curve, **_CURVE)


def mark_thresholds(axis: Axes, thresholds: Iterable[float], mean: float | None = None) -> None:
    """Where the paper's rule puts thresholds, and the predictor's mean.

    A mean that lies beyond the points is named at the edge, since it would squeeze them.
    """
    left, right = axis.get_xlim()
    for threshold in thresholds:
        if np.isfinite(threshold):
            axis.axvline(threshold, **_RULE)
    if mean is None:
        return
    if left <= mean <= right:
        axis.axvline(mean, **_MEAN)
        return
    words = f"mean {significant_digits(mean)}"
    if mean < left:
        edge, side, text = 0.02, "left", f"← {words}"
    else:
        edge, side, text = 0.98, "right", f"{words} →"
    axis.text(edge, 0.97, text, ha=side, va="top", size=7, transform=axis.transAxes)


def mark_break(axis: Axes, verdict: Any) -> None:
    """Shade the interval of a confirmed break or jump. `verdict` is a row of a verdict table."""
    if verdict.verdict in ("break", "jump"):
        label = "Break or jump, 95% interval"
        axis.axvspan(verdict.low, verdict.high, zorder=0, label=label, **_BREAK)
        axis.axvline(verdict.location, color=GREEN, linewidth=1)


def verdict_in_words(verdict: Any) -> str:
    """'break at 0.041', 'jump at 12', 'no evidence of a bend' and so on."""
    if verdict.verdict in ("break", "jump"):
        return f"{verdict.verdict} at {significant_digits(verdict.location)}"
    return SHAPES_IN_WORDS[verdict.verdict]


def dependence_legend(
    figure: Figure, rule: str, extra: Iterable[Any] = (), mean: str = "Predictor's mean"
) -> None:
    """One legend above the panels, of what they show. `rule` names the paper's threshold."""
    handles = [
        Line2D([], [], label="LOWESS", **_CURVE),
        Line2D([], [], label=rule, **_RULE),
        Line2D([], [], label=mean, **_MEAN),
        Patch(label="Break or jump, 95% interval", **_BREAK),
    ]
    drawn = {artist.get_gid() for axis in figure.axes for artist in axis.get_children()}
    handles = [*(handle for handle in handles if handle.get_gid() in drawn), *extra]
    columns = 5 if len(handles) > 8 else 4  # in two rows
    figure.legend(handles=handles, loc="outside upper center", ncols=columns)
