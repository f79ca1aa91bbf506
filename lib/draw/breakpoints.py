"""Segmented fits on dependence plots, and how far their breakpoints move."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lib.draw.style import BLACK, BLUE, GREY, ORANGE, PURPLE, RED
from lib.prose import significant_digits, with_minus

# For each source of a breakpoint: its label, colour, marker, size and shift from the row's line.
_MARKS = {
    "fold": ("GW-XGBoost, one fold", GREY, "o", 14, 0.0),
    "xgboost": ("Global XGBoost", BLUE, "s", 22, -0.22),
    "random_forest": ("Random forest", ORANGE, "^", 26, 0.22),
    "gw_xgboost": ("GW-XGBoost, all cells", BLACK, "D", 22, 0.0),
}


def segmented_lines(axis: Axes, x: pd.Series, fitted: Callable, verdict: Any) -> None:
    """Two joined lines, and a breakpoint's interval. `verdict` is a row of a verdict table."""
    if np.isfinite(verdict.paper_estimate):
        knots = np.array([x.min(), verdict.paper_estimate, x.max()])
        label = "Segmented fit to SHAP"
        axis.plot(knots, fitted(knots), color=PURPLE, ls=(0, (4, 1.5)), lw=1.5, label=label)
    if verdict.delta_bic > 0:
        ends = [verdict.paper_low, verdict.paper_high]
        at_foot, label = axis.get_xaxis_transform(), "Breakpoint's 95% interval"
        axis.plot(
            ends, [0.02] * 2, RED, lw=3, solid_capstyle="butt", transform=at_foot, label=label
        )


def rule_in_words(verdict: Any) -> str:
    """'0.041, ΔBIC 12', 'no break, ΔBIC −3' or 'no fit'."""
    if np.isnan(verdict.delta_bic):
        return "no fit"
    place = significant_digits(verdict.paper_rule) if verdict.delta_bic > 0 else "no break"
    return f"{place}, ΔBIC {with_minus(verdict.delta_bic, 'z.0f')}"


def mark_sources(axis: Axes, fits: pd.DataFrame) -> None:
    """A mark at each `source`'s `percentile`, in the row `level`. Open where `delta_bic` ≤ 0."""
    fits = fits.dropna()
    for source, (label, colour, marker, size, shift) in _MARKS.items():
        own = fits[fits.source.str.startswith(source)]
        for shown, face in [(own[own.delta_bic > 0], colour), (own[own.delta_bic <= 0], "white")]:
            look: dict[str, Any] = {"marker": marker, "fc": face, "ec": colour, "lw": 0.7}
            named = label if face == colour and len(own) else None
            axis.scatter(shown.percentile, shown.level + shift, size, label=named, **look)


# Old names, until every notebook has moved.
draw_segments = segmented_lines


def segments_legend(verdicts: pd.DataFrame) -> list:
    return []
