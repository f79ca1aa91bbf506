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

SHARE_NAMES = {"BuiltPct": "Built-up", "GreenPct": "Green", "WaterPct": "Water"}
# The same shares on the models' scale, on which more always means more risk.
SCALE_NAMES = {
    "BuiltPct": "Built-up share",
    "GreenPct": "Green insufficiency",
    "WaterPct": "Water insufficiency",
}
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


def density_bars(axis: Axes, x: ArrayLike) -> None:
    """Pale bars along the foot of a panel, which show where the cells lie."""
    counts, edges = np.histogram(np.asarray(x), 30)
    heights, at_foot = 0.25 * counts / counts.max(), axis.get_xaxis_transform()
    axis.stairs(heights, edges, fill=True, color=PALE, transform=at_foot, zorder=-1)
