"""Read a table whose rows may lie in many cities, or have no places at all."""

from typing import NamedTuple

import geopandas as gpd
import pandas as pd
import shapely

from lib.errors import InputError, nearest_choice
from lib.geo.coordinates import WGS84
from lib.geo.grids import MAX_CELLS
from lib.inputs.case.effects import MAX_CITIES, EffectsTable, JoinedShapes
from lib.inputs.case.layers import VectorLayer
from lib.inputs.read.features import own_shapes
from lib.inputs.read.known_columns import check_predictor_column, check_response_column
from lib.inputs.read.places import checked_places, row_places
from lib.inputs.read.tables import read_table, refuse_two_spellings
from lib.inputs.read.typed_values import BLANKS
from lib.inputs.read.vectors import read_polygons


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
    frame = read_table(table, numbers=numbers, text=text, unchecked=numbers, most_rows=MAX_CELLS)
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
    responses = frame[list(table.responses.values())].set_axis(list(table.responses), axis=1)
    cities = _cities(table, frame[table.city]) if table.city else pd.Series(area, frame.index)
    for name in table.responses.values():
        check_response_column(table, frame[name], unit, 1 / table.divide_by)
    for name in table.predictors:
        check_predictor_column(table, frame[name], cities)
    return CityTable(
        responses=responses / table.divide_by,
        predictors=frame[table.predictors].join(frame[table.categories].astype("category")),
        cities=cities,
        clusters=frame[table.clusters],
        places=places,
        repairs=repairs,
    )


def _cities(table: EffectsTable, names: pd.Series) -> pd.Series:
    origin = f"{table.path.name}, column '{table.city}'"
    if absent := sorted(table.city_names.keys() - set(names.unique())):
        hint = nearest_choice(absent[0], names.dropna().unique())
        raise InputError(f"city_names: {origin} has no '{absent[0]}'. {hint}")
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
    settings["name"] = files.id or table.id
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
