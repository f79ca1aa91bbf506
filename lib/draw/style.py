"""One look for every figure, with colours that colour-blind readers can tell apart."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from noto_cjk_sans_otc import FONT_PATH

from lib.project import DATA

WIDTH = 7.2  # inches: a journal's two columns

# The Okabe-Ito palette.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, YELLOW, BLACK = "#56B4E9", "#CC79A7", "#F0E442", "#222222"
GREY, PALE = "#8A8A8A", "#E6E6E6"
PALETTE = [BLUE, ORANGE, GREEN, RED, SKY, PURPLE, BLACK, YELLOW]
DIVERGING, HEAT = "RdBu_r", "YlOrRd"


@cache  # each added font makes matplotlib search them all again
def _add_fonts() -> None:
    font_manager.fontManager.addfont(str(FONT_PATH))
    # To embed a few letters from the whole of DejaVu Sans takes a third of a figure's time.
    for path in (DATA / "reference").glob("*.ttf"):
        face = font_manager.ttfFontProperty(font_manager.get_font(path))
        font_manager.fontManager.ttflist.append(replace(face, name="Common letters"))


def use_style() -> None:
    """Apply the style, with further fonts for rare letters and Chinese, Japanese and Korean."""
    plt.style.use(Path(__file__).with_name("book.mplstyle"))
    _add_fonts()
    plt.rc("font", family=["Common letters", "DejaVu Sans", "Noto Sans CJK SC"])
    # That font has one weight, which matplotlib would remark on for every bold label.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    plt.rc("axes", prop_cycle=plt.cycler(color=PALETTE))


def panels(
    count: int, columns: int, height: float, **options: bool | str
) -> tuple[Figure, list[Axes]]:
    """A page-wide grid of `count` panels, each row `height` inches tall."""
    columns = max(1, min(columns, count))
    rows = max(1, math.ceil(count / columns))
    figure = plt.figure(figsize=(WIDTH, rows * height + 0.5))
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)  # type: ignore[call-overload]
    for spare in axes[count:]:
        spare.remove()
    for axis in axes[max(0, count - columns) : count]:
        axis.tick_params(labelbottom=True)  # shared axes hide these above a removed panel
    return figure, axes[:count]


def lettered(position: int, title: str = "") -> str:
    """A panel's title, led by (a), (b) and so on."""
    lead, letter = divmod(position, 26)
    return f"({ascii_lowercase[lead - 1] if lead else ''}{ascii_lowercase[letter]}) {title}".strip()


def swatches(axis: Axes, colours: Mapping[str, Any]) -> None:
    """Give the `legend` a box for each named colour."""
    for name, colour in colours.items():
        axis.add_artist(Polygon([(0, 0)], fc=colour, ec="0.5", lw=0.3, label=name, in_layout=False))


def legend(of: Figure | Axes, columns: int = 4, below: bool = False, title: str = "") -> None:
    """One legend of every labelled thing that is drawn: beside all panels, or under one map."""
    entries = {
        label: handle
        for axis in (of.axes if isinstance(of, Figure) else [of])
        for handle, label in zip(*axis.get_legend_handles_labels(), strict=True)
    }
    if not entries:
        return
    place: dict[str, Any] = {"loc": f"outside {'lower' if below else 'upper'} center"}
    if isinstance(of, Axes):  # the pad clears a map's longitudes
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 2}
    box = of.legend(entries.values(), entries, ncols=columns, title=title or None, **place)
    for handle in box.legend_handles:
        if isinstance(handle, PathCollection):  # a cloud's dots are too small to see alone
            handle.set_sizes(handle.get_sizes().clip(16, 50))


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
