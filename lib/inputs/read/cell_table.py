"""Read a ready table of cells with their responses and predictors."""

from typing import NamedTuple

import geopandas as gpd
import pandas as pd

from lib.inputs.analysis_cells import check_cell_count, from_north_west
from lib.inputs.case.heat import CellTable
from lib.inputs.read.known_columns import check_predictor_column, check_response_column
from lib.inputs.read.places import table_cells
from lib.inputs.read.tables import check_column, read_table


class Table(NamedTuple):
    """Frames that share one index of cells. `cells` has x, y and `row`, the row in the file.

    It has `district` and `residents` too, where the case names their columns.
    """

    cells: gpd.GeoDataFrame
    responses: pd.DataFrame
    predictors: dict[str, pd.DataFrame]


def read_cell_table(table: CellTable, unit: str = "") -> Table:
    """The table in a metric system, in an order that the cells' places decide.

    `unit` is that of the responses.
    """
    columns = {response: _columns_under(table, response) for response in table.responses}
    predictors = list(dict.fromkeys(name for by in columns.values() for name in by.values()))
    others = list(filter(None, [table.x, table.y, table.population]))
    numbers = [*others, *table.responses.values(), *predictors]
    districts = [table.district] if table.district else []
    frame = read_table(table, numbers=numbers, text=districts, unchecked=numbers)
    check_cell_count(len(frame), f"{table.path.name} has")
    for name in table.responses.values():
        check_response_column(table, frame[name], unit)
    for name in predictors:
        check_predictor_column(table, frame[name])
    cells = table_cells(table, frame).assign(row=frame.index)
    if table.district:
        cells["district"] = frame[table.district].astype("str").replace("", None)
    if table.population:
        check_column(table, frame[table.population], "amount")
        cells["residents"] = frame[table.population]
    order = from_north_west(cells[["x", "y"]].to_numpy())
    index = pd.RangeIndex(len(frame), name="cell")
    frame = frame.iloc[order].set_axis(index)

    def renamed(names: dict[str, str]) -> pd.DataFrame:
        return frame[list(names.values())].set_axis(list(names), axis=1)

    by_response = {response: renamed(names) for response, names in columns.items()}
    return Table(cells.iloc[order].set_axis(index), renamed(table.responses), by_response)


def read_amounts(table: CellTable, cells: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Further columns of counts or prices, for the `cells` that `read_cell_table` gave."""
    numbers = [*table.responses.values(), *columns]
    headers = {name: header for name, header in table.columns.items() if name in numbers}
    frame = read_table(
        table.model_copy(update={"columns": headers}), numbers=numbers, unchecked=numbers
    )
    for name in columns:
        check_column(table, frame[name], "amount")
    return frame.reindex(cells["row"])[columns].set_axis(cells.index)


def _columns_under(table: CellTable, response: str) -> dict[str, str]:
    """Each predictor's column. A seasonal one with no column for this response is left out."""
    columns = {
        name: table.seasonal.get(name, {response: name}).get(response) for name in table.names
    }
    return {name: column for name, column in columns.items() if column}
