"""Panels of the risk study: a classifier's scores, and SHAP values against a share of land."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Polygon
from numpy.typing import ArrayLike
from sklearn.metrics import roc_curve

from lib.draw.style import DIVERGING, SKY, lettered, panels
from lib.prose import MODEL_NAMES, capitalised

CLASSIFIER_NAMES = {code: capitalised(name) for code, name in MODEL_NAMES.items()}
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
        axis.bar(positions + 0.26 * (number - 1), scores.loc[model], 0.24)
    guessing = np.tile([larger_class, np.nan, 0.5], 2)
    axis.hlines(guessing, positions - 0.48, positions + 0.48, **_GUESSING)
    ticks = [
        f"{part}\n{score}" for part in ("Train", "Test") for score in ("accuracy", "F1", "AUC")
    ]
    axis.set(xticks=positions, xticklabels=ticks, ylim=(0, 1), yticks=[0, 0.5, 1], ylabel="Score")


def roc_curves(axis: Axes, label: ArrayLike, probabilities: Mapping[str, np.ndarray]) -> None:
    """The ROC curves of three models, and the diagonal of guessing."""
    for style, model in zip(["-", "--", "-."], probabilities, strict=True):
        false_alarms, hits, _ = roc_curve(label, probabilities[model])
        axis.plot(false_alarms, hits, style, label=CLASSIFIER_NAMES[model])
    axis.plot([0, 1], [0, 1], label="Guessing", **_GUESSING)
    axis.set(xlabel="False-positive rate", ylabel="True-positive rate", aspect=1)
    axis.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], xlim=(0, 1), ylim=(0, 1))


def share_grid(row_names: Sequence[str], columns: int) -> tuple[Figure, np.ndarray]:
    """Rows of panels that share a named vertical scale, in columns that share a horizontal one."""
    figure, axes = panels(len(row_names) * columns, columns, 1.9, sharex="col", sharey="row")
    grid = np.reshape(np.array(axes), (-1, columns))
    for axis, name in zip(grid[:, 0], row_names, strict=True):
        axis.set_ylabel(name)
        axis.locator_params(axis="y", nbins=5, steps=[1, 2, 5])
    for axis in grid[-1]:
        axis.locator_params(axis="x", nbins=5)
    return figure, grid


def central_view(axis: Axes, values: ArrayLike) -> None:
    """Fit the vertical scale to all but the most extreme thousandth of the values at each end."""
    low, high = np.quantile(np.asarray(values), [0.001, 0.999])
    room = 0.08 * (high - low) or 1
    axis.set_ylim(low - room, high + room)


def density_bars(axis: Axes, x: ArrayLike) -> None:
    """Pale bars along the foot of a panel, which show where the cells lie."""
    counts, edges = np.histogram(np.asarray(x), 25)
    heights, at_foot = 0.2 * counts / counts.max(), axis.get_xaxis_transform()
    look: dict[str, Any] = {"fill": True, "color": SKY, "alpha": 0.45, "lw": 0, "zorder": -1}
    axis.stairs(heights, edges, transform=at_foot, label="Histogram of the cells", **look)


def probability_triangle(
    axis: Axes, x: np.ndarray, y: np.ndarray, probability: np.ndarray, room: float
) -> AxesImage:
    """Probabilities over two shares, cut off where these add up to more than `room`."""
    extent = x[0], x[-1], y[0], y[-1]
    image = axis.imshow(
        probability, DIVERGING, clim=(0, 1), extent=extent, origin="lower", aspect="auto"
    )
    possible = Polygon([(0, 0), (room, 0), (0, room)], fc="none", ec="0.4", lw=0.6)
    axis.add_artist(possible)
    image.set_clip_path(possible)
    return image
