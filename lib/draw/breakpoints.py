"""Segmented fits on dependence plots, and how far their breakpoints move."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from lib.draw.style import BLACK, BLUE, GREY, ORANGE, PURPLE, RED
from lib.prose import significant_digits

_SEGMENTS: dict[str, Any] = {"color": PURPLE, "linestyle": (0, (4, 1.5)), "linewidth": 1.5}
_INTERVAL: dict[str, Any] = {"color": RED, "linewidth": 3, "solid_capstyle": "butt"}
# For each source of a breakpoint: its label, colour, marker, size and shift from the row's line.
_MARKS = {
    "fold": ("Single folds", GREY, "o", 14, 0.0),
    "xgboost": ("Global XGBoost", BLUE, "s", 22, -0.22),
    "random_forest": ("Random forest", ORANGE, "^", 26, 0.22),
    "gw_xgboost": ("GW-XGBoost", BLACK, "D", 22, 0.0),
}


def draw_segments(axis: Axes, x: pd.Series, fitted: Callable, verdict: Any) -> None:
    """Two joined lines, and a breakpoint's interval. `verdict` is a row of a verdict table."""
    if np.isfinite(verdict.paper_estimate):
        knots = np.array([x.min(), verdict.paper_estimate, x.max()])
        axis.plot(knots, fitted(knots), **_SEGMENTS)
    if verdict.delta_bic > 0:
        ends = [verdict.paper_low, verdict.paper_high]
        axis.plot(ends, [0.02, 0.02], transform=axis.get_xaxis_transform(), **_INTERVAL)


def segments_legend() -> list[Line2D]:
    """A legend's entries for `draw_segments`."""
    return [
        Line2D([], [], label="Segmented fit", **_SEGMENTS),
        Line2D([], [], label="Bootstrap 95% interval", **_INTERVAL),
    ]


def rule_in_words(verdict: Any) -> str:
    """'0.041, ΔBIC 12', 'a line, ΔBIC -3' or 'no fit'."""
    if np.isnan(verdict.delta_bic):
        return "no fit"
    place = significant_digits(verdict.paper_rule) if verdict.delta_bic > 0 else "a line"
    return f"{place}, ΔBIC {verdict.delta_bic:.0f}"


def mark_sources(axis: Axes, level: int, fits: pd.DataFrame) -> None:
    """One row of marks, at each `source`'s `percentile`. They are open where `delta_bic` ≤ 0."""
    axis.axhline(level, color="0.92", zorder=0)
    for source, (_, colour, marker, size, shift) in _MARKS.items():
        shown = fits[fits.source.str.startswith(source)].dropna()
        faces = [colour if gain > 0 else "white" for gain in shown.delta_bic]
        heights = np.full(len(shown), level + shift)
        axis.scatter(shown.percentile, heights, size, marker=marker, fc=faces, ec=colour, lw=0.7)


def sources_legend() -> list[Line2D]:
    """A legend's entries for `mark_sources`."""
    return [
        Line2D([], [], linestyle="", color=colour, marker=marker, label=label)
        for label, colour, marker, *_ in _MARKS.values()
    ]
