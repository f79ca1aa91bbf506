"""Read a period's weather stations: their positions, and their days or normals."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from lib.checks import QUANTITIES, Quantity
from lib.errors import InputError, refuse_unknown
from lib.geo.coordinates import WGS84, check_coordinates, signed_longitudes
from lib.indicators.weather import ELEMENTS, INDICATORS, daily_from_hourly, hour_nearest_midnight
from lib.inputs.case.layers import TableLayer
from lib.inputs.case.risk import DailyTables, Element, StationRecords
from lib.inputs.read.noaa import isd_lite_files, read_gsod, read_isd_lite, usaf_number
from lib.inputs.read.tables import check_column, read_columns, refuse_rows
from lib.inputs.read.units import conversion

_DAILY = {
    "tmax": QUANTITIES["temperature"]._replace(high=60),
    "rain": Quantity(0, 2000, "mm", np.inf),
    "humidity": QUANTITIES["humidity"],
    "wind": Quantity(0, 90, "m/s", np.inf),
}
_DAYS_A_YEAR = Quantity(-0.001, 366, "days", np.inf)
NORMALS = dict.fromkeys(INDICATORS, _DAYS_A_YEAR) | {"RH": QUANTITIES["humidity"]}
_KEYS = "See `units`, `scale` and `trace` in the case."
_CMA_TRACE = 32700
_POSITION = ["name", "lon", "lat"]


class Network(NamedTuple):
    """`stations` has name, lon and lat by id. Either `days` or `normals` holds their records."""

    stations: pd.DataFrame
    days: pd.DataFrame | None = None
    normals: pd.DataFrame | None = None


def refuse_mixed_humidity(means: pd.Series, origin: str) -> None:
    """Stop at a long-term mean of 1% or less, which is a fraction or a code among percentages."""
    if (dry := means <= 1).any():
        raise InputError(
            f"{origin}, row {dry.idxmax()}: RH is {means[dry].iloc[0]:g}, which no place averages. "
            "Give every row in percent, and leave unknown values empty."
        )


def _station_table(
    layer: TableLayer, numbers: list[str], optional: list[str], dates: Sequence[str] = ()
) -> pd.DataFrame:
    """Rows with a station's id. Where that is `optional`, the file's name stands for it."""
    text = ["station", "name"]
    table = read_columns(layer, text=text, numbers=numbers, dates=dates, optional=optional)
    ids = table.get("station", pd.Series(layer.path.stem, table.index))
    refuse_rows(ids == "", layer.path.name, "has no station.")
    return table.assign(station=ids.map({name: usaf_number(name) for name in ids.unique()}))


def read_normals(layer: TableLayer) -> pd.DataFrame:
    """One row a station, with the five indicators and whatever it says of its position."""
    table = _station_table(layer, ["lon", "lat", *INDICATORS], _POSITION).drop_duplicates()
    for name, limits in (NORMALS | {"DrySpell": _DAYS_A_YEAR._replace(high=31)}).items():
        check_column(layer, table[name], limits)
    if table["RH"].max() <= 1:
        table["RH"] *= 100
    refuse_mixed_humidity(table["RH"], layer.path.name)
    if (twice := table["station"].duplicated()).any():
        raise InputError(
            f"{layer.path.name} has two different rows for station "
            f"'{table['station'][twice].iloc[0]}'. Keep one period for each station."
        )
    return table


def read_daily(path: Path, layer: DailyTables) -> pd.DataFrame:
    """Rows of station, date and the elements in °C, mm, percent and m/s."""
    numbers = ["lon", "lat", *(name for name in ELEMENTS if name not in layer.absent)]
    layer = layer.model_copy(update={"path": path})
    table = _station_table(layer, numbers, ["station", *_POSITION], ["date"])
    refuse_rows(table["date"].isna(), path.name, "has no date.")
    table = table.assign(**dict.fromkeys(layer.absent, float("nan")))
    table["rain"] = table["rain"].mask(table["rain"] == layer.trace, 0)
    coded = table["rain"].between(30000, _CMA_TRACE)
    if layer.trace == _CMA_TRACE:  # the thousands tell sleet, snow or dew, and the rest the amount
        table["rain"] = table["rain"].mask(coded, table["rain"] % 1000)
    elif coded.any():
        raise InputError(
            f"{path.name}, row {coded.idxmax()}: rain is {table['rain'][coded].iloc[0]:g}. If "
            f"these are the codes of China's daily files, write `trace: {_CMA_TRACE}`."
        )
    for name, unit in layer.units:
        factor, shift = conversion(unit, _DAILY[name].unit) or (1, 0)
        scale = factor * layer.scale.get(cast(Element, name), 1)
        for _, days in table.groupby("station"):  # whose zeros may pass among colder places
            check_column(
                layer, days[name], _DAILY[name], scale=scale, offset=shift, if_impossible=_KEYS
            )
        # Converted values were measured in tenths; the others need only their float error removed.
        table[name] = (table[name] * scale + shift).round(6 if (factor, shift) == (1, 0) else 1)
    for station, days in table.groupby("station"):
        _refuse_other_units(days, f"{path.name}, station '{station}'", layer)
    return table


def _refuse_other_units(days: pd.DataFrame, origin: str, layer: DailyTables) -> None:
    """Stop at one station's days that are possible one by one, but not together."""
    if days["humidity"].max() <= 1:
        raise InputError(
            f"{origin}: humidity never exceeds 1%. Write `units: {{humidity: fraction}}`."
        )
    wet = days["rain"][days["rain"] > 0]
    unstated = "rain" not in [*layer.units.model_fields_set, *layer.scale]
    if unstated and len(wet) >= 50 and wet.mean() < 1:
        raise InputError(
            f"{origin}: a wet day averages {wet.mean():.2g}, which looks like inches. Write "
            "`units: {rain: in}` in the case, or `units: {rain: mm}` if it is that dry."
        )


def _positions(records: StationRecords, ids: Iterable[str], beside: pd.DataFrame) -> pd.DataFrame:
    """From the case, or else the table of positions, or else the rows `beside` the records."""
    listed = [{"station": usaf_number(key), **dict(at)} for key, at in records.stations.items()]
    layer = records.positions
    table = _station_table(layer, ["lon", "lat"], ["name"]) if layer else None
    positions: dict[str, dict] = {}
    for source in (listed, table, beside):
        rows = (
            pd.DataFrame(source)
            .reindex(columns=["station", *_POSITION])
            .dropna(subset=["lon", "lat"])
        )
        rows[["lon", "lat"]] = signed_longitudes(rows[["lon", "lat"]], WGS84)
        rows = rows[rows["station"].isin(set(ids) - set(positions))].drop_duplicates()
        for station, places in rows.sort_values(["lon", "lat", "name"]).groupby("station"):
            if (places[["lon", "lat"]].max() - places[["lon", "lat"]].min()).max() > 0.1:
                raise InputError(f"Station '{station}' has two positions. Give one in `stations`.")
            positions[station] = places.iloc[0].to_dict()
    if unplaced := set(ids) - set(positions):
        raise InputError(
            f"Station '{min(unplaced)}' has no position. Add it to `stations` in the case."
        )
    stations = pd.DataFrame(positions.values()).set_index("station").sort_index()
    check_coordinates(stations[["lon", "lat"]], WGS84, "The stations")
    if (nowhere := (stations[["lon", "lat"]] == 0).all(axis=1)).any():
        raise InputError(f"Station '{nowhere.idxmax()}' lies at (0, 0). Give its true position.")
    named = stations["name"].notna() & (stations["name"] != "")
    return stations.assign(name=stations["name"].astype(object).where(named, stations.index))


def _one_row_a_day(days: pd.DataFrame, period: tuple[int, int]) -> pd.DataFrame:
    kept = days.loc[days["date"].dt.year.between(*period), ["station", "date", *ELEMENTS]]
    if kept.empty:
        raise InputError(
            f"The station files cover {days['date'].min():%Y}–{days['date'].max():%Y}, "
            f"but `years` asks for {period[0]}–{period[1]}."
        )
    kept = kept.drop_duplicates().sort_values(["station", "date"], ignore_index=True)
    if len(twice := kept[kept.duplicated(["station", "date"])]):
        station, date = twice.iloc[0][["station", "date"]]
        raise InputError(f"Station '{station}' has two different rows for {date:%Y-%m-%d}.")
    return kept


def read_network(records: StationRecords, unreported_dry: bool = True) -> Network:
    """Every station that a period's files hold, with its days inside the period or its normals."""
    if records.normals:
        table = read_normals(records.normals)
        normals = table.set_index("station").sort_index()[INDICATORS]
        return Network(_positions(records, normals.index, table), normals=normals)
    tables = [read_gsod(path, unreported_dry) for path in records.gsod or []]
    if records.daily:
        tables = [read_daily(path, records.daily) for path in records.daily.path]
    given = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    files, by_station = isd_lite_files(records.isd_lite or []), {}
    stations = _positions(records, files or given["station"].unique(), given)
    if not files:
        return Network(stations, _one_row_a_day(given, records.years))

    for station, paths in files.items():
        midnight = hour_nearest_midnight(stations.loc[station, "lon"])
        ends = midnight if records.day_ends_utc is None else records.day_ends_utc
        by_station[station] = daily_from_hourly(read_isd_lite(paths), ends)
    days = _one_row_a_day(pd.concat(by_station, names=["station"]).reset_index(), records.years)
    if records.gsod:
        rain = _one_row_a_day(given, records.years)[["station", "date", "rain"]]
        if not (replaced := days["station"].isin(rain["station"])).any():
            raise InputError("The `gsod` files share no station with the `isd_lite` files.")
        days = days.assign(rain=days["rain"].mask(replaced)).set_index(["station", "date"])
        rain = rain[rain["station"].isin(files)].set_index(["station", "date"])
        days = days.combine_first(rain)[ELEMENTS].reset_index()
    return Network(stations, days)


def known_ids(ids: Iterable[str], stations: pd.DataFrame) -> list[str]:
    """The ids as the network spells them. One that it lacks is an error."""
    spelt = [usaf_number(station) for station in ids]
    refuse_unknown(sorted(spelt), stations.index, "No file holds station")
    return spelt
