"""Read a ready table of cells with their responses and predictors."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from lib.errors import InputError
from lib.inputs.analysis_cells import check_cell_count, from_north_west
from lib.inputs.case.heat import CellTable
from lib.inputs.read.known_columns import refuse_impossible
from lib.inputs.read.places import table_cells
from lib.inputs.read.tables import read_table


class Table(NamedTuple):
    """Frames that share one index of cells. `cells` has x, y and `row`, the row in the file.

    It has `district` and `residents` too, where the case names their columns.
    """

    cells: gpd.GeoDataFrame
    responses: pd.DataFrame
    predictors: dict[str, pd.DataFrame]


def read_cell_table(table: CellTable) -> Table:
    """The table in a metric system, in an order that the cells' places decide."""
    columns = {response: _columns_under(table, response) for response in table.responses}
    wanted = list(table.responses.values())
    for by_predictor in columns.values():
        wanted += by_predictor.values()
    place = [name for name in (table.x, table.y) if name]
    people = [table.population] if table.population else []
    districts = [table.district] if table.district else []
    frame = read_table(table, numbers=[*place, *wanted, *people], text=districts)
    check_cell_count(len(frame), f"{table.path.name} has")
    measures = {column for names in columns.values() for column in names.values()}
    refuse_impossible(frame[list(measures)], table)
    cells = table_cells(table, frame).assign(row=frame.index)
    if table.district:
        cells["district"] = frame[table.district].astype("str").replace("", None)
    if table.population:
        cells["residents"] = frame[table.population]
        if (negative := cells.residents < 0).any():
            raise InputError(
                f"{table.path.name}, row {negative.idxmax()} has a negative number of residents. "
                "If it means no data, list it under `missing`."
            )
    order = from_north_west(cells[["x", "y"]].to_numpy())
    index = pd.RangeIndex(len(frame), name="cell")
    frame = frame.replace([np.inf, -np.inf], np.nan).iloc[order].set_axis(index)

    def renamed(names: dict[str, str]) -> pd.DataFrame:
        return frame[list(names.values())].set_axis(list(names), axis=1)

    predictors = {response: renamed(names) for response, names in columns.items()}
    return Table(cells.iloc[order].set_axis(index), renamed(table.responses), predictors)


def _columns_under(table: CellTable, response: str) -> dict[str, str]:
    """Each predictor's column. A seasonal one with no column for this response is left out."""
    columns = {
        name: table.seasonal.get(name, {response: name}).get(response) for name in table.names
    }
    return {name: column for name, column in columns.items() if column}
