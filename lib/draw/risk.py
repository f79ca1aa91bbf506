"""The risk study's grids of panels."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lib.draw.style import lettered, panels


def label_panels(
    labels: Iterable[str], columns: int, height: float, **options: bool
) -> tuple[Figure, dict[str, Axes]]:
    """One titled panel for each reading of the label."""
    labels = list(labels)
    figure, axes = panels(len(labels), columns, height, **options)
    for number, label in enumerate(labels):
        axes[number].set_title(lettered(number, f"{label.capitalize()} label"))
    return figure, dict(zip(labels, axes, strict=True))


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
