"""Read a ready cell-year panel."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from lib.errors import InputError
from lib.geo.cities import Panel, lonlat_in_metres, with_city_order
from lib.geo.coordinates import METRES_A_DEGREE, WGS84
from lib.geo.grids import MAX_CELLS
from lib.inputs.case.phenology import MAX_GREENUP_CITIES, PanelTable
from lib.inputs.read.cities import NO_ZONE
from lib.inputs.read.climate import CLIMATE, DESERT
from lib.inputs.read.places import checked_places, refuse_swapped_degrees
from lib.inputs.read.tables import check_column, read_columns, refuse_two_spellings
from lib.inputs.read.units import conversion

KEY = ["city", "cell"]
# No year is as warm as a month can be, and none is rainless outside a desert.
_YEARLY = CLIMATE | {
    "tem": CLIMATE["tem"]._replace(high=45),
    "pre": CLIMATE["pre"]._replace(near_zero=DESERT),
}


def _checked_rows(table: PanelTable) -> pd.DataFrame:
    origin = table.path.name
    rows = read_columns(
        table,
        text=[*KEY, "zone"],
        numbers=["lon", "lat", "year", "sos", "tem", "pre", "vpd"],
        optional=["zone", "vpd"],
    )
    check_column(table, rows.sos)
    problems = {
        "has no city or no cell": (rows[KEY] == "").any(axis=1),
        "has no coordinates": rows[["lon", "lat"]].isna().any(axis=1),
        "needs a whole year such as 2020": ~rows.year.isin(range(1900, 2101)),
        "repeats an earlier row's city, cell and year": rows.duplicated([*KEY, "year"]),
        "has an 'sos' that is no day of the year": rows.sos.abs() > 730,
    }
    for problem, bad in problems.items():
        if bad.any():
            row = rows.loc[bad.idxmax()]
            raise InputError(
                f"{origin}, row {row.name} ({row.city}, {row.cell}, {row.year:g}) {problem}."
            )
    refuse_two_spellings(rows.city, origin)
    rows[["lon", "lat"]] = checked_places(rows[["lon", "lat"]], WGS84, origin, together=False)
    for name in rows.columns.intersection(list(_YEARLY)):
        rows[name] = _converted(rows[name], table)
    if "vpd" in rows and rows.vpd.isna().all():
        del rows["vpd"]
    return rows.assign(year=rows.year.astype(int), zone=rows.get("zone", ""))


def _converted(column: pd.Series, table: PanelTable) -> pd.Series:
    """A column of yearly climate in °C, mm or kPa."""
    origin, name = table.path.name, column.name
    wanted, given = _YEARLY[name].unit, table.units.get(name)
    if not (to := conversion(given or wanted, wanted)):
        raise InputError(f"units: '{given}' cannot be converted to {wanted}.")
    advice = f"Another unit is named in the case, as in `units: {{{name}: UNIT}}`."
    check_column(table, column, _YEARLY[name], scale=to[0], offset=to[1], if_impossible=advice)
    column = column * to[0] + to[1]
    if name == "pre" and not given and column.max() < DESERT:
        raise InputError(
            f"{origin}: no year's 'pre' reaches {DESERT}, so it may be in inches. Add "
            "`units: {pre: in}` to the table in the case or, for a desert, `units: {pre: mm}`."
        )
    return column


def _squares(cells: pd.DataFrame) -> np.ndarray:
    """Squares as wide as a city's cells are apart, so that points can be mapped."""
    points = np.unique(lonlat_in_metres(cells), axis=0)
    spacing = np.median(KDTree(points).query(points, 2)[0][:, 1]) if len(points) > 1 else 500
    north = spacing / 2 / METRES_A_DEGREE
    east = north / np.cos(np.radians(cells.lat))
    return shapely.box(cells.lon - east, cells.lat - north, cells.lon + east, cells.lat + north)


def _refuse_swapped_rows(lonlat: pd.DataFrame, origin: str) -> None:
    """A network of stations may span a country. Swapped degrees land far outside their city."""
    refuse_swapped_degrees(lonlat.to_numpy(), origin)
    middle = lonlat.quantile(0.5, interpolation="lower").to_numpy()
    away, if_swapped = (np.hypot(*(lonlat.to_numpy()[:, ::step] - middle).T) for step in (1, -1))
    if (swapped := (away > 10) & (if_swapped < away / 10)).any():
        raise InputError(
            f"{origin}, row {lonlat.index[swapped.argmax()]}: its longitude and latitude look "
            "swapped. If the place is right, add `remote: true` to the table."
        )


def read_panel(table: PanelTable) -> Panel:
    """The panel with its cells in order of city and name, whatever the order of the rows."""
    rows, origin = _checked_rows(table), table.path.name
    by_cell = rows.groupby(KEY)
    if by_cell.ngroups > MAX_CELLS or rows.city.nunique() > MAX_GREENUP_CITIES:
        raise InputError(
            f"{origin} has {by_cell.ngroups:,} cells in {rows.city.nunique():,} cities, over the "
            f"limit of {MAX_CELLS:,} cells or {MAX_GREENUP_CITIES} cities. Split it up."
        )
    low, high = by_cell[["lon", "lat"]].min(), by_cell[["lon", "lat"]].max()
    if (moved := (high - low).max(axis=1) > 0.001).any():
        city, cell = moved.idxmax()
        raise InputError(f"{origin}: cell {cell} of {city} has different coordinates in its rows.")
    zones = rows.loc[rows.zone != "", ["city", "zone"]].drop_duplicates().set_index("city").zone
    if zones.index.has_duplicates:
        raise InputError(f"{origin}: {zones.index[zones.index.duplicated()][0]} has two zones.")

    cells = low.reset_index()
    cells["zone"] = zones.reindex(cells.city, fill_value=NO_ZONE).to_numpy()
    first_row = rows.index.to_series().groupby(by_cell.ngroup()).min()
    shapes = np.empty(len(cells), dtype=object)
    for city, city_cells in cells.groupby("city"):
        if not table.remote:
            lonlat = city_cells[["lon", "lat"]].set_axis(first_row[city_cells.index])
            _refuse_swapped_rows(lonlat, f"{origin}, {city}")
        shapes[city_cells.index] = _squares(city_cells)
    cities = cells[["zone", "city"]].drop_duplicates().sort_values(["zone", "city"])
    cells = with_city_order(gpd.GeoDataFrame(cells, geometry=shapes, crs=WGS84), cities)

    names = list(rows.columns.intersection(["sos", "tem", "pre", "vpd"]))
    wide = rows.assign(number=by_cell.ngroup()).pivot(index="number", columns="year", values=names)
    return Panel(cells, {name: wide[name].rename_axis(None) for name in names})
