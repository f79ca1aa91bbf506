"""Maps for planners: what a step would go with, and the places to start with."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib.figure import Figure

from lib.draw.canvas import Canvas, colour_bar, districts_of
from lib.draw.maps import finish_map, map_outlines, name_districts
from lib.draw.style import BLACK, BLUE, GREEN, HEAT, PURPLE, SKY, legend, panels


def change_maps(
    cells: gpd.GeoDataFrame, area: gpd.GeoSeries, changes: Mapping[str, pd.DataFrame], label: str
) -> Figure:
    """A map of each table's `change` where it is `supported`, dotted where the sign is unsure.

    Two more maps show the `low` and `high` ends of the first table's interval.
    """
    tables = [table[table["supported"]] for table in changes.values()]
    layers = [*(table["change"] for table in tables), tables[0]["low"], tables[0]["high"]]
    titles = [*changes, "Low end of (a)'s interval", "High end of (a)'s interval"]
    canvas, columns = Canvas(cells, area), 2 if len(layers) == 4 else 3
    figure, axes = canvas.panels(len(layers), columns)
    # That grey is darker than the middle of the scale.
    canvas.paint_alike(axes, layers, label, True, empty="Not supported by the data", blank="0.72")
    size = min(1.5, 2200 / len(cells))
    for axis, table in zip(axes, tables, strict=False):
        unsure = cells.loc[table.index[(table["low"] < 0) & (table["high"] > 0)]]
        if len(unsure):
            axis.scatter(unsure.x, unsure.y, size, BLACK, lw=0, label="95% interval includes 0")
    return canvas.finish(figure, axes, titles, columns)


def places_map(
    cells: gpd.GeoDataFrame,
    area: gpd.GeoSeries,
    values: pd.Series,
    places: pd.DataFrame,
    label: str,
) -> Figure:
    """Each place's `rank` and `measure` on its `cell`, over the values and the districts."""
    figure, (axis,) = panels(1, 1, 5.2)
    limits = tuple(values.quantile([0.01, 0.99]))
    colour_bar(axis, Canvas(cells, area).paint(axis, values, cmap=HEAT, clim=limits), label)
    spots = places.join(cells[["x", "y"]], on="cell")
    colours = cycle([GREEN, BLUE, BLACK, PURPLE, SKY])
    for measure, part in spots.groupby("measure", sort=False):
        axis.scatter(part.x, part.y, 135, next(colours), ec="w", lw=0.6, label=measure, zorder=6)
    number: dict[str, Any] = {"color": "white", "size": 7, "weight": "bold", "zorder": 7}
    for spot in spots.itertuples():
        axis.text(spot.x, spot.y, str(spot.rank), ha="center", va="center_baseline", **number)

    districts = districts_of(cells)
    map_outlines(axis, districts, width=0.7)
    dots = shapely.multipoints(spots[["x", "y"]].to_numpy())
    clear = districts.difference(dots.buffer(0.03 * np.ptp(axis.get_xlim())))  # for the names
    name_districts(axis, clear.mask(clear.is_empty, districts))
    finish_map(axis, crs=cells.crs)
    legend(figure, columns=2, below=True)
    return figure
