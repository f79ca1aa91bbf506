"""Panels of the risk study: a classifier's scores, and SHAP values against a share of land."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from sklearn.metrics import roc_curve

from lib.draw.style import PALE, lettered, panels
from lib.prose import MODEL_NAMES

_GUESSING: dict[str, Any] = {"color": "black", "linestyle": ":", "linewidth": 0.9}


def label_panels(
    labels: Iterable[str], columns: int, height: float, **options: bool
) -> tuple[Figure, dict[str, Axes]]:
    """One titled panel for each reading of the label."""
    labels = list(labels)
    figure, axes = panels(len(labels), columns, height, **options)
    for number, label in enumerate(labels):
        axes[number].set_title(lettered(number, f"{label.capitalize()} label"))
    return figure, dict(zip(labels, axes, strict=True))


def score_bars(axis: Axes, scores: pd.DataFrame, larger_class: float) -> None:
    """Each model's accuracy, F1 and AUC on training and test cells, and what guessing scores."""
    positions = np.arange(6)
    for number, model in enumerate(scores.index):
        bars = axis.bar(positions + 0.28 * (number - 1), scores.loc[model], 0.26)
        axis.bar_label(bars, fmt="%.2f", size=5.5, rotation=90, padding=2)
    guessing = np.tile([larger_class, np.nan, 0.5], 2)
    axis.hlines(guessing, positions - 0.48, positions + 0.48, **_GUESSING)
    ticks = [
        f"{part}\n{score}" for part in ("Train", "Test") for score in ("accuracy", "F1", "AUC")
    ]
    axis.set(xticks=positions, xticklabels=ticks, ylim=(0, 1.1), ylabel="Score")


def roc_curves(axis: Axes, label: ArrayLike, probabilities: Mapping[str, np.ndarray]) -> None:
    """The ROC curves of three models, and the diagonal of guessing."""
    for style, model in zip(["-", "--", "-."], probabilities, strict=True):
        false_alarms, hits, _ = roc_curve(label, probabilities[model])
        axis.plot(false_alarms, hits, style, label=MODEL_NAMES[model])
    axis.plot([0, 1], [0, 1], label="Guessing", **_GUESSING)
    axis.set(xlabel="False-positive rate", ylabel="True-positive rate", aspect=1)


def share_axes(axis: Axes, cover: pd.Series, scale_ends: np.ndarray, scale_name: str) -> None:
    """Show where the cells lie, and add the model's scale, given the cover at its 0 and its 1."""
    counts, edges = np.histogram(cover, 30)
    heights, at_foot = 0.25 * counts / counts.max(), axis.get_xaxis_transform()
    axis.stairs(heights, edges, fill=True, color=PALE, transform=at_foot, zorder=-1)
    if cover.nunique() == 1:
        axis.text(0.5, 0.8, "The same in every cell", ha="center", transform=axis.transAxes)
        axis.set(xticks=cover.unique(), yticks=[])
        return
    top = axis.secondary_xaxis("top")
    percents = [str(percent) for percent in range(0, 101, 20)]
    top.set_xticks(np.linspace(scale_ends[0], scale_ends[1], len(percents)), percents)
    top.set_xlabel(f"{scale_name}, scaled (%)", size=7)
