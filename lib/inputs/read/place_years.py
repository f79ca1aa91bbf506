"""Read a table that has the same places in several years."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from lib.errors import InputError
from lib.geo.coordinates import centres_in_metres
from lib.inputs.case.effects import ChangeTable
from lib.inputs.read.predictor_tables import read_city_table
from lib.inputs.read.tables import check_column
from lib.inputs.read.typed_values import filled, to_dates, to_numbers

PLACE = ["city", "place"]


class PlaceYears(NamedTuple):
    """The responses and predictors by `city`, `place` and `time`, in order of time.

    A time is a number, or a date such as 2020-07-31. `xy` has each place's metres in its city.
    """

    values: pd.DataFrame
    clusters: pd.DataFrame
    xy: pd.DataFrame | None
    rows_given: int


def read_place_years(table: ChangeTable, area: str, unit: str) -> PlaceYears:
    """The complete rows of those places that are seen twice, at times that they share."""
    others = [name for name in table.clusters if name not in (table.id, table.time)]
    labelled = table.model_copy(update={"clusters": [*others, table.id, table.time]})
    rows = read_city_table(labelled, area, unit)
    times = _times(table, rows.clusters[table.time])
    keys = pd.DataFrame({"city": rows.cities, "place": rows.clusters[table.id], "time": times})
    _refuse_repeats(table, keys.dropna())

    complete = pd.concat([keys, rows.predictors, rows.clusters], axis=1).notna().all(axis=1)
    complete &= rows.responses.notna().any(axis=1) & (rows.places is None or rows.places.notna())
    keys = keys[complete].sort_values("time", kind="stable")
    keys = keys[keys.duplicated(["city", "time"], keep=False)]
    keys = keys[keys.duplicated(PLACE, keep=False)]
    if keys.empty:
        raise InputError(
            f"{table.path.name} has no places with complete rows at two shared times. `id` must "
            "name the same place in every year, and `time` a year or date that places share."
        )
    values, clusters = (
        frame.loc[keys.index].set_axis(pd.MultiIndex.from_frame(keys))
        for frame in (rows.responses.join(rows.predictors), rows.clusters[others])
    )
    xy = None if rows.places is None else _metres(table, rows.places[keys.index], keys)
    return PlaceYears(values, clusters, xy, len(complete))


def _times(table: ChangeTable, cells: pd.Series) -> pd.Series:
    origin, text = f"{table.path.name}, column '{table.time}'", filled(cells, table.missing)
    if pd.to_numeric(text, errors="coerce").notna().mean() < 0.5:
        return to_dates(text, origin, table.day_first).dt.strftime("%Y-%m-%d").reindex(cells.index)
    years = to_numbers(cells, origin, ".", table.missing)
    check_column(table, years.drop_duplicates())
    return years.convert_dtypes()


def _refuse_repeats(table: ChangeTable, keys: pd.DataFrame) -> None:
    if (repeated := keys[keys.duplicated()]).size:
        again = repeated.iloc[0]
        raise InputError(
            f"{table.path.name}: rows {keys.eq(again).all(axis=1).idxmax()} and {again.name} both "
            f"have {table.id} '{again.place}' and {table.time} {again.time}. Keep one row for each "
            "place and time: average the repeats or, if cities use the same ids, name the column "
            "that tells them apart as `city`."
        )


def _metres(table: ChangeTable, points: gpd.GeoSeries, keys: pd.DataFrame) -> pd.DataFrame:
    """Where each place was first seen. Later it may be off a little, but not nearer another."""
    places = {}
    for city, own in keys.groupby("city"):
        xy = pd.DataFrame(centres_in_metres(points[own.index]), own.index, ["x", "y"])
        first = places[city] = xy.groupby(own["place"]).first()
        from_own = np.linalg.norm(xy.to_numpy() - first.loc[own["place"]].to_numpy(), axis=1)
        if (moved := own[from_own > KDTree(first).query(xy)[0] + 1]).size:
            raise InputError(
                f"{table.path.name}, row {moved.index[0]}: {table.id} '{moved.place.iloc[0]}' lies "
                "where another place did before. `id` must name the same place in every year."
            )
    return pd.concat(places, names=PLACE)
