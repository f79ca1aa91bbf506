"""Pieces of the audit's figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from lib.draw.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    lettered,
    panels,
)
from lib.models.lowess import Curve

TRUE_EFFECT: dict[str, Any] = {"color": GREEN, "linewidth": 2.2, "alpha": 0.7}
TWO_LINES: dict[str, Any] = {"color": PURPLE, "linewidth": 1.8}
_THREE = [BLUE, ORANGE, SKY]


def draw_three_curves(
    axis: Axes,
    curves: Mapping[str, Curve],
    crossings: Sequence[float] = (),
    means: Sequence[float] = (),
) -> None:
    """Three labelled curves, with a dot at each one's crossing and a dotted line at its mean."""
    for colour, (label, curve) in zip(_THREE, curves.items(), strict=True):
        axis.plot(*curve, color=colour, label=label)
    if crossings:
        axis.axhline(0, color="0.75", linewidth=0.6, zorder=0)
    for colour, crossing in zip(_THREE, crossings, strict=False):
        axis.plot(crossing, 0, "o", color=colour, markeredgecolor="white", markersize=6)
    for colour, mean in zip(_THREE, means, strict=False):
        axis.axvline(mean, ymax=0.72, color=colour, linestyle=":", linewidth=1)
    axis.set_xlabel("Predictor (SD)")
    axis.margins(y=0.15)
    axis.legend(loc="upper left", fontsize=7, handlelength=1.2, frameon=True, edgecolor="none")


def three_rules_panels(titles: Sequence[str]) -> tuple[Figure, list[Axes]]:
    """Two rows of SHAP panels, a column for each paper, under the key to their lines."""
    figure, axes = panels(6, 3, 2.35, sharex=True)
    units = ["SHAP value", "SHAP value", "SHAP value (log-odds)"] * 2
    for position, (axis, title, unit) in enumerate(zip(axes, titles, units, strict=True)):
        axis.set(title=lettered(position, title), ylabel=unit)
    handles = [
        Line2D([], [], label="True effect", **TRUE_EFFECT),
        Line2D([], [], color=BLUE, label="LOWESS"),
        Line2D([], [], label="Two joined lines", **TWO_LINES),
        Line2D([], [], color=RED, linestyle="--", linewidth=1, label="Reported threshold"),
        Line2D([], [], color=BLACK, linestyle=":", linewidth=1, label="Predictor's mean"),
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=5)
    return figure, axes


def draw_requirement(axis: Axes, rows: pd.DataFrame, scale: float = 1) -> None:
    """Each scenario's values with two standard errors, and the range from `least` to `most`."""
    value, error = (scale * rows[column].to_numpy() for column in ("value", "se"))
    row, scenarios = pd.factorize(rows["scenario"])
    within = rows.groupby("scenario")["value"]
    levels = -row - 0.7 * ((within.cumcount() + 0.5) / within.transform("size") - 0.5).to_numpy()
    met = rows["met"].to_numpy()
    colours = np.where(met, BLUE, RED).tolist()
    axis.hlines(levels, value - 2 * error, value + 2 * error, color=colours, linewidth=0.5)
    axis.plot(value[met], levels[met], "o", color=BLUE, ms=2, label="Meets the requirement")
    axis.plot(value[~met], levels[~met], "X", color=RED, ms=3, mew=0, label="Misses it")
    least, most = scale * rows["least"].iloc[0], scale * rows["most"].iloc[0]
    bound = least if least > 0 else most
    in_view = [*axis.get_xlim(), 0.9 * bound, 1.1 * bound]
    axis.axvspan(least, most, color=GREEN, alpha=0.13, linewidth=0, label="Required range")
    axis.set_xlim(min(in_view), min(max(in_view), 101))
    axis.locator_params(axis="x", nbins=4)
    axis.set_yticks(-np.arange(len(scenarios)), scenarios)


def draw_report_bars(axis: Axes, rows: pd.DataFrame) -> list[BarContainer]:
    """By (paper, method): the share `reported`, from `low` to `high`, and that `called_break`.

    A paper's rule has no `called_break`. Returns the bars of the rules, the breaks and the curves.
    """
    percent = 100 * rows[["reported", "low", "high", "called_break"]]
    is_test = percent["called_break"].notna().to_numpy()
    levels = -np.arange(len(rows)) - 0.7 * pd.factorize(rows.index.get_level_values(0))[0]
    bars = [
        axis.barh(levels[~is_test], percent["reported"][~is_test], 0.7, color=RED),
        axis.barh(levels[is_test], percent["called_break"][is_test], 0.7, color=GREEN),
        axis.barh(levels[is_test], percent["reported"][is_test], 0.7, color=GREEN, alpha=0.35),
    ]
    axis.hlines(levels, percent["low"], percent["high"], color=BLACK, linewidth=0.8)
    for level, value, end in zip(levels, percent["reported"], percent["high"], strict=True):
        axis.text(end + 3, level, f"{value:.0f}", va="center", size=7)
    axis.spines["bottom"].set_bounds(0, 100)
    axis.set(xlim=(0, 128), xticks=[0, 50, 100])
    axis.set_yticks(levels, [f"{paper}: {method}" for paper, method in rows.index])
    return bars


def verdict_chart(counts: pd.DataFrame) -> Figure:
    """A line for each (study, claim), marked under its verdict: held, failed or inconclusive.

    A line that stands for several claims shows their `counts`.
    """
    studies = counts.index.get_level_values(0)
    levels = -np.arange(len(counts)) - 1.5 * pd.factorize(studies)[0]
    figure, (axis,) = panels(1, 1, 0.155 * (2 - levels[-1]))
    axis.hlines(levels, -0.5, 2.5, color="0.88", linewidth=0.6, zorder=0)
    single = (counts.sum(axis=1) == 1).to_numpy()
    marks = [("o", BLUE), ("X", RED), ("D", GREY)]
    for column, (marker, colour) in enumerate(marks):
        found = counts.iloc[:, column].to_numpy()
        at = levels[single & (found > 0)]
        axis.plot(np.full(len(at), column), at, marker, color=colour, markersize=6, mew=0, zorder=4)
        for level, count in zip(levels[~single], found[~single], strict=True):
            axis.text(column, level, count, ha="center", va="center", size=7.5, backgroundcolor="w")
    for study in studies.unique():
        top = levels[studies == study].max() + 1
        axis.text(-0.55, top, study, ha="right", va="center", weight="bold")
    totals = [f"{verdict}\n({total})" for verdict, total in counts.sum().items()]
    axis.set_xticks(range(len(marks)), totals, size=8)
    axis.set_yticks(levels, counts.index.get_level_values(1), size=7.5)
    axis.set(xlim=(-0.5, 2.5), ylim=(levels[-1] - 0.7, 1.2))
    axis.tick_params(length=0, labeltop=True, labelbottom=False)
    axis.spines[:].set_visible(False)
    return figure
