"""Read a ready table of hazard and land-use indicators."""

import geopandas as gpd
import pandas as pd

from lib.errors import InputError
from lib.geo.grids import MAX_CELLS
from lib.indicators.risk_names import SHARES
from lib.indicators.weather import INDICATORS
from lib.inputs.case.risk import RiskTable
from lib.inputs.read.known_columns import on_two_scales
from lib.inputs.read.places import table_cells
from lib.inputs.read.stations import NORMALS, refuse_mixed_humidity
from lib.inputs.read.tables import check_column, read_columns

MIN_CELLS = 50
MOST_COVER = 101.5  # percent, since each of three shares may be rounded up


def _check_shares(shares: pd.DataFrame, settled: list[str], origin: str) -> None:
    """Refuse shares that cannot be parts of one cell, or that may be on two scales."""
    total = shares.sum(axis=1)
    if (over := total > MOST_COVER).any():
        raise InputError(
            f"{origin}, row {over.idxmax()}: the shares add up to {total[over].iloc[0]:.4g}%. "
            "Give each as a percentage of the whole cell, and count no ground twice."
        )
    for name in shares.columns.difference(settled):
        if on_two_scales(shares[name]):
            raise InputError(
                f"{origin}: {name} looks like a fraction in some rows and a percentage in others. "
                f"Give one scale or, if all are in percent, add `percent: [{name}]` to the table."
            )
        room_for_more = (total + 99 * shares[name] <= MOST_COVER).mean() > 0.9
        if 0 < shares[name].max() <= 1.001 and room_for_more:
            raise InputError(
                f"{origin}: {name} never exceeds 1, unlike the other shares, so it may be a "
                "fraction, as a cell formatted with % is. Multiply it by 100 or, if it is in "
                f"percent already, add `percent: [{name}]` to the table in the case."
            )


def read_indicator_table(layer: RiskTable, hazards: list[str]) -> gpd.GeoDataFrame:
    """The complete rows as cells in a metric system, ordered by position, shares in percent.

    `attrs["incomplete"]` counts the rows left out; `attrs["fractions"]` lists the columns that
    were given as fractions.
    """
    origin, wanted = layer.path.name, [*hazards, *SHARES]
    numbers = [*filter(None, [layer.x, layer.y]), *INDICATORS, *SHARES]
    table = read_columns(
        layer,
        numbers=numbers,
        text=[layer.district] if layer.district else [],
        optional=[name for name in INDICATORS if name not in hazards],
        most_rows=MAX_CELLS,
    )
    for name in wanted:
        check_column(layer, table[name], NORMALS.get(name, "share"))
    complete = table.dropna(subset=wanted)
    if len(complete) < MIN_CELLS:
        raise InputError(
            f"{origin} has {len(complete)} complete rows, and at least {MIN_CELLS} are needed. "
            f"The column with the fewest values is {table[wanted].count().idxmin()}."
        )
    cells = table_cells(layer, complete).join(complete[wanted])
    if layer.district:
        cells["district"] = complete[layer.district]
    groups = [SHARES, ["RH"]] if "RH" in hazards else [SHARES]
    fractions = [name for group in groups if cells[group].max(axis=None) <= 1.001 for name in group]
    fractions = [name for name in fractions if name not in layer.percent]
    cells[fractions] = (100 * cells[fractions]).round(10)
    if "RH" in hazards:
        refuse_mixed_humidity(cells["RH"], origin)
    _check_shares(cells[SHARES], [*fractions, *layer.percent], origin)
    cells = cells.sort_values(["y", "x"], ignore_index=True)
    cells = cells.filter(["x", "y", "district", *wanted, "geometry"])
    cells.attrs = {"incomplete": len(table) - len(complete), "fractions": fractions}
    return cells
