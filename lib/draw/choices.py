"""How a study's headline numbers move across the choices that its paper leaves open."""

from collections.abc import Mapping
from textwrap import fill

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lib.draw.style import BLACK, BLUE, GREY, RED, legend, lettered, panels


def choices_figure(table: pd.DataFrame, published: Mapping[str, float] | None = None) -> Figure:
    """A panel for each `quantity`, and a row for each `choice` and `option`, in the table's order.

    The table also has `value`, `default` (true for the options that the study ran with) and,
    if there are intervals, `low` and `high`. `published` holds the paper's value of a quantity.
    """
    rows = pd.MultiIndex.from_frame(table[["choice", "option"]]).unique()
    quantities = table.groupby("quantity", sort=False)
    figure, axes = panels(len(quantities), len(quantities), 0.22 * len(rows) + 0.7, sharey=True)
    for position, (axis, (quantity, part)) in enumerate(zip(axes, quantities, strict=True)):
        _mark_options(axis, part.set_index(["choice", "option"]).reindex(rows))
        if published and quantity in published:
            axis.axvline(published[str(quantity)], color=RED, ls="--", lw=0.9, label="Published")
        axis.set_xlabel(fill(str(quantity), 80 // len(axes)))
        axis.set_title(lettered(position) if len(axes) > 1 else "")
        axis.locator_params(axis="x", nbins=4)
    labels = [f"{choice}: {option}" if option else choice for choice, option in rows]
    axes[0].set_yticks(range(len(rows)), labels)
    axes[0].set_ylim(len(rows) - 0.5, -0.5)
    legend(figure)
    return figure


def _mark_options(axis: Axes, options: pd.DataFrame) -> None:
    options = options.reset_index()
    shaded = pd.factorize(options["choice"])[0] % 2 == 1
    for level in options.index[shaded]:
        axis.axhspan(level - 0.5, level + 0.5, color="0.95", linewidth=0, zorder=0)
    for level in options.index[options["value"].isna()]:
        axis.text(
            0.02, level, "none", color=GREY, va="center", transform=axis.get_yaxis_transform()
        )
    default = options["default"].eq(True)
    kinds = [
        (options[default], BLACK, "D", "As run"),
        (options[~default], BLUE, "o", "Another choice"),
    ]
    for shown, colour, marker, label in kinds:
        if shown["value"].isna().all():
            continue
        if "low" in shown:
            axis.hlines(shown.index, shown["low"], shown["high"], color=colour, linewidth=1)
        axis.plot(shown["value"], shown.index, marker, color=colour, label=label)
    if options["value"][default].nunique() == 1:
        axis.axvline(options["value"][default].max(), color=GREY, linewidth=0.6, zorder=1)
    axis.tick_params(axis="y", length=0)
