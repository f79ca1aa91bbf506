"""Pieces of the audit's figures."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lib.draw.style import BLUE, GREEN, RED


def requirement_rows(axis: Axes, rows: pd.DataFrame, scenarios: pd.Index, scale: float = 1) -> None:
    """Each scenario's values with two standard errors, and the range from `least` to `most`."""
    value, error = (scale * rows[column].to_numpy() for column in ("value", "se"))
    row = scenarios.get_indexer(rows["scenario"])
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
