"""The figures of `examine`, which leave the caller's own matplotlib settings as they were."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lib.draw.dependence import mark_break
from lib.draw.effects import effect, shap_curve
from lib.draw.forest import forest_height, forest_plot, pooled_effect
from lib.draw.style import BLACK, RED, legend, lettered, panels, use_style
from lib.models.lowess import Curve
from lib.prose import estimate, verdict

_RULES = {
    "shap_breakpoint": ("SHAP breakpoint", "^", RED),
    "shap_zero_crossing": ("SHAP zero crossing", "o", BLACK),
}


def effects_figure(
    table: pd.DataFrame,
    curves: Mapping[str, Any],
    shap: Mapping[str, Curve],
    response: str,
    labels: Mapping[str, str],
) -> Figure:
    """A panel for each feature's row of `table`, from its `EffectCurve`."""
    with _styled(len(curves), 2 if len(curves) == 4 else 3, 2.4) as (figure, axes):
        for position, (axis, name) in enumerate(zip(axes, curves, strict=True)):
            row = table.iloc[position]
            effect(axis, curves[name], shap.get(name), curves[name].area)
            _annotate(axis, row, position, labels.get(name, name))
        figure.supylabel(f"Effect on {labels.get(response, response)}")
    return figure


def cities_figure(
    table: pd.DataFrame,
    curves: Mapping[str, tuple[pd.DataFrame, dict[str, pd.DataFrame]]],
    shap: Mapping[str, Curve],
    response: str,
    labels: Mapping[str, str],
) -> Figure:
    """For each feature, the cities' slopes beside their pooled curve."""
    height = max(2.2, forest_height(table["city"].nunique()))
    response = labels.get(response, response)
    with _styled(2 * len(curves), 2, height) as (figure, axes):
        for position, name in enumerate(curves):
            forest, axis = axes[2 * position : 2 * position + 2]
            cities, label = table.loc[[name]].set_index("city"), labels.get(name, name)
            forest_plot(forest, cities)
            title = f"{label}, in a cell alone" if cities["reach"].iloc[-1] > 0 else label
            forest.set(title=lettered(2 * position, title), xlabel=f"Change in {response} per unit")
            pooled_effect(axis, *curves[name])
            if name in shap and not curves[name][0].empty:
                axis.set_xlim(axis.get_xlim())
                shap_curve(axis, shap[name])
            _annotate(axis, cities.iloc[-1], 2 * position + 1, label)
            axis.set_ylabel(f"Effect on {response}")
    return figure


@contextmanager
def _styled(count: int, columns: int, height: float) -> Iterator[tuple[Figure, list[Axes]]]:
    with plt.rc_context():
        use_style()
        figure, axes = panels(count, columns, height)
        yield figure, axes
        legend(figure)
        figure.draw_without_rendering()  # ticks are made lazily, and must get this style too
    plt.close(figure)  # or a notebook would show it twice


def _annotate(axis: Axes, row: Any, position: int, label: str) -> None:
    """The slope and verdict as a title, a break's interval, and the thresholds read off SHAP."""
    limits = axis.get_xlim()
    test = SimpleNamespace(
        verdict=row.verdict, location=row.location, low=row.location_low, high=row.location_high
    )
    mark_break(axis, test)
    for column, (name, marker, colour) in _RULES.items():
        if np.isfinite(row.get(column, np.nan)):
            where = axis.get_xaxis_transform()
            axis.plot(row[column], 0.04, marker, color=colour, ms=3, transform=where, label=name)
    lines = [lettered(position, f"Slope {estimate(row)}"), verdict(test).capitalize()]
    if row.reach and np.isfinite(row.area_slope):
        area = estimate((row.area_slope, row.area_low, row.area_high))
        lines[:1] = [lettered(position, f"Alone {estimate(row)}"), f"Area {area}"]
    title = "\n".join(lines)
    axis.set_title(title, size=7.5)
    axis.set(xlabel=label, xlim=limits)
