"""Read tables of responses and predictors: the cells of one city, or rows in many cities."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from lib.checks import Quantity
from lib.errors import InputError, refuse_unknown
from lib.geo.coordinates import WGS84
from lib.geo.grids import MAX_CELLS
from lib.inputs.analysis_cells import check_cell_count, from_north_west
from lib.inputs.case.effects import MAX_CITIES, EffectsTable, JoinedShapes
from lib.inputs.case.heat import CELSIUS, CellTable
from lib.inputs.case.layers import PredictorTable, VectorLayer
from lib.inputs.read.known_columns import HOTTEST_CITY, on_two_scales, range_of, response_kind
from lib.inputs.read.places import checked_places, row_places, table_cells
from lib.inputs.read.tables import check_column, read_columns, refuse_two_spellings
from lib.inputs.read.typed_values import BLANKS
from lib.inputs.read.vectors import own_shapes, read_polygons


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
    columns = {response: table.columns_under(response) for response in table.responses}
    predictors = list(dict.fromkeys(name for by in columns.values() for name in by.values()))
    others = list(filter(None, [table.x, table.y, table.population]))
    numbers = [*others, *table.responses.values(), *predictors]
    districts = [table.district] if table.district else []
    frame = read_columns(table, numbers=numbers, text=districts)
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
    frame, cells = (rows.iloc[order].set_axis(index) for rows in (frame, cells))
    by_response = {response: _renamed(frame, names) for response, names in columns.items()}
    return Table(cells, _renamed(frame, table.responses), by_response)


def _renamed(frame: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    return frame[list(columns.values())].set_axis(list(columns), axis=1)


def read_amounts(table: CellTable, cells: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Further columns of counts or prices, for the `cells` that `read_cell_table` gave."""
    numbers = [*table.responses.values(), *columns]
    headers = {name: header for name, header in table.columns.items() if name in numbers}
    frame = read_columns(table.model_copy(update={"columns": headers}), numbers=numbers)
    for name in columns:
        check_column(table, frame[name], "amount")
    return frame.reindex(cells["row"])[columns].set_axis(cells.index)


class CityTable(NamedTuple):
    """Columns that share one index, the row in the file. A gap is NaN, or None for a place.

    `places` are points, and None if the table has none. `repairs` counts what was mended.
    """

    responses: pd.DataFrame
    predictors: pd.DataFrame
    cities: pd.Series
    clusters: pd.DataFrame
    places: gpd.GeoSeries | None
    repairs: dict[str, int]


def read_city_table(table: EffectsTable, area: str, unit: str = "") -> CityTable:
    """Every row, complete or not. Without a `city` column, they all lie in the `area`.

    `unit` is that of the responses.
    """
    numbers = [*table.responses.values(), *table.predictors, *filter(None, [table.x, table.y])]
    text = [*table.categories, *table.clusters, *filter(None, [table.city, table.id])]
    frame = read_columns(table, numbers=numbers, text=text, most_rows=MAX_CELLS)
    for name in set(text) - set(numbers):
        # "None" may be a class, and "NA" a region, but neither is a city or an id.
        blanks = BLANKS if name in (table.city, table.id) else [""]
        gaps = [*blanks, *map(str.lower, table.missing)]
        frame[name] = frame[name].mask(frame[name].str.lower().isin(gaps))
    places = None
    repairs: dict[str, int] = {}
    if table.shapes:
        places, repairs = _joined_places(table, table.shapes, frame[table.id])
    elif table.x or table.crs or own_shapes(table) is not None:
        places = _points(table, frame)
    cities = _cities(table, frame[table.city]) if table.city else pd.Series(area, frame.index)
    for name in table.responses.values():
        check_response_column(table, frame[name], unit, 1 / table.divide_by)
    for name in table.predictors:
        check_predictor_column(table, frame[name], cities)
    return CityTable(
        responses=_renamed(frame, table.responses) / table.divide_by,
        predictors=frame[table.predictors].join(frame[table.categories].astype("category")),
        cities=cities,
        clusters=frame[table.clusters],
        places=places,
        repairs=repairs,
    )


def _cities(table: EffectsTable, names: pd.Series) -> pd.Series:
    origin = f"{table.path.name}, column '{table.city}'"
    known = list(names.dropna().unique())
    refuse_unknown(sorted(table.city_names), known, f"city_names: {origin} has no")
    names = names.replace(table.city_names)
    if (count := names.nunique()) > MAX_CITIES:
        raise InputError(f"{origin} has {count:,} cities, over the limit of {MAX_CITIES:,}.")
    refuse_two_spellings(names, origin)
    return names


def _points(table: EffectsTable, frame: pd.DataFrame) -> gpd.GeoSeries:
    xy, crs, _ = row_places(table, frame)
    if (known := xy.dropna()).empty:
        raise InputError(f"{table.path.name} has no row with coordinates.")
    points = shapely.points(checked_places(known, crs, table.path.name, together=False))
    return gpd.GeoSeries(points, known.index, crs).reindex(xy.index)


def _joined_places(
    table: EffectsTable, files: JoinedShapes, ids: pd.Series
) -> tuple[gpd.GeoSeries, dict[str, int]]:
    """The middle of each row's shape, in degrees, since the files' systems may differ."""
    origin = f"{table.path.name}, column '{table.id}'"
    if (rounded := ids.str.fullmatch(r"\d([.,]\d+)?[eE]\+\d+")).any():
        raise InputError(
            f"{origin}, row {rounded.idxmax()}: a spreadsheet has rounded the id to "
            f"'{ids[rounded].iloc[0]}'. Open the original again, with that column as text."
        )
    settings = files.model_dump(exclude={"path", "id"})
    settings["name"] = files.id or files.name or table.id
    parts = [read_polygons(VectorLayer(path=path, **settings)) for path in files.path]
    shapes = pd.concat([part[["name", "geometry"]].to_crs(WGS84) for part in parts])
    whole = shapes.dissolve("name").geometry
    keys = _without_zeros(whole.index.to_series())
    if keys.duplicated().any():  # here the zeros tell shapes apart, so ids must match as they are
        keys, wanted = whole.index, ids
    else:
        wanted = _without_zeros(ids)
    middles = gpd.GeoSeries(shapely.centroid(whole.to_numpy()), pd.Index(keys), WGS84)
    places = middles.reindex(wanted).set_axis(ids.index)
    if places.isna().all():
        raise InputError(
            f"{origin}: no id is among those of `shapes`. The table's look like '{ids.max()}', "
            f"and the shapes' like '{whole.index[0]}'."
        )
    return places, {
        "invalid polygons repaired": sum(part.attrs["repaired"] for part in parts),
        "ids whose several polygons were joined": shapes.name[shapes.name.duplicated()].nunique(),
        "rows matched despite lost leading zeros": int(
            (places.notna() & ~ids.isin(whole.index)).sum()
        ),
    }


def _without_zeros(ids: pd.Series) -> pd.Series:
    """Ids of digits as a spreadsheet would keep them: '06037' and '6037.0' are both '6037'."""
    return ids.str.replace(r"^0*(\d+?)(\.0+)?$", r"\1", regex=True)


def check_response_column(
    table: PredictorTable, values: pd.Series, unit: str, scale: float = 1
) -> None:
    """Hold a response, times `scale`, to its unit."""
    other = "If it is in another unit, such as K, °F or days, name that as `unit`."
    check_column(table, values, response_kind(unit), scale=scale, if_impossible=other)
    too_hot = unit == CELSIUS and scale * values.median() > HOTTEST_CITY
    if too_hot and values.name not in table.unbounded:
        raise InputError(
            f"{table.path.name}, column '{values.name}' is mostly over {HOTTEST_CITY} °C, hotter "
            f"than any city. {other} If it is right, add `unbounded: [{values.name}]` to the table."
        )


def check_predictor_column(
    table: PredictorTable, values: pd.Series, cities: pd.Series | None = None
) -> None:
    """Hold a predictor to what its name or its label implies, and to one scale."""
    name = str(values.name)
    limits = range_of(f"{name} {table.labels.get(name, '')}") or Quantity()
    # A column that is mostly out of range is on another scale, such as NDVI × 10,000.
    possible = values.dropna().drop_duplicates().between(limits.low, limits.high)
    rescaled = possible.mean() < 0.75 or abs(values.mean()) < values.std() / 20
    if name in table.unbounded:
        check_column(table, values, Quantity(zero_gap=np.inf))
        return
    check_column(table, values, None if rescaled else limits)
    if limits.high == np.inf:
        return
    fractions = "some rows" if on_two_scales(values) else ""
    if cities is not None:
        by_city = values.groupby(cities).agg(["nunique", "median", "max"])
        small = by_city.query("nunique >= 10 and median > 0.1 and max <= 1").index
        if len(small) and by_city["median"].drop(small).min() > 2:
            fractions = small[0]
    if fractions:
        raise InputError(
            f"{table.path.name}, column '{name}' is a fraction in {fractions}, but reaches "
            f"{values.max():g} in row {values.idxmax()}. Give all rows on one scale or, if the "
            f"column is right as it is, add `unbounded: [{name}]` to the table."
        )
