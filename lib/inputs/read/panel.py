"""Read a ready cell-year panel."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from lib.errors import InputError
from lib.geo.cities import Panel, centres_in_utm, with_city_order
from lib.geo.coordinates import WGS84
from lib.geo.grids import MAX_CELLS
from lib.inputs.case.phenology import MAX_CITIES, PanelTable
from lib.inputs.read.cities import NO_ZONE
from lib.inputs.read.climate import DESERT, PLAUSIBLE, refuse_implausible
from lib.inputs.read.places import checked_places, refuse_swapped_degrees
from lib.inputs.read.tables import read_table
from lib.inputs.read.units import conversion
from lib.inputs.read.zero_masks import zeros_stand_out

KEY = ["city", "cell"]
METRES_PER_DEGREE = 111_195


def _checked_rows(table: PanelTable) -> pd.DataFrame:
    origin = table.path.name
    rows = read_table(
        table,
        text=[*KEY, "zone"],
        numbers=["lon", "lat", "year", "sos", "tem", "pre", "vpd"],
        optional=["zone", "vpd"],
    )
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
    # Otherwise a curly apostrophe or a capital would split one city's series between two.
    spellings: dict[str, str] = {}
    for city in rows.city.unique():
        first = spellings.setdefault(re.sub(r"\W", "", city.casefold()), city)
        if first != city:
            raise InputError(f"{origin} has both {first!r} and {city!r}. Spell each city one way.")
    rows[["lon", "lat"]] = checked_places(rows[["lon", "lat"]], WGS84, origin, together=False)
    for name in rows.columns.intersection(["tem", "pre", "vpd"]):
        rows[name] = _converted(rows[name], table)
    if "vpd" in rows and rows.vpd.isna().all():
        del rows["vpd"]
    return rows.assign(year=rows.year.astype(int), zone=rows.get("zone", ""))


def _converted(column: pd.Series, table: PanelTable) -> pd.Series:
    """A column of yearly climate in °C, mm or kPa."""
    origin, name = table.path.name, column.name
    wanted, given = PLAUSIBLE[name][2], table.units.get(name)
    if not (to := conversion(given or wanted, wanted)):
        raise InputError(f"units: '{given}' cannot be converted to {wanted}.")
    rainless = name == "pre" and (column == 0).any() and column[column > 0].min() * to[0] > DESERT
    if 0 not in table.measured and (rainless or (name == "tem" and zeros_stand_out(column.values))):
        raise InputError(
            f"{origin}, row {column.eq(0).idxmax()}: '{name}' is exactly 0, as a mask would be. "
            "Leave such cells empty, or add `measured: [0]` to the table if it is real."
        )
    column = column * to[0] + to[1]
    remedy = f"Name its unit in the case, as in `units: {{{name}: UNIT}}`."
    refuse_implausible(name, column.to_numpy(), origin, remedy)
    if name == "pre" and not given and column.max() < DESERT:
        raise InputError(
            f"{origin}: no year's 'pre' reaches {DESERT}, so it may be in inches. Add "
            "`units: {pre: in}` to the table in the case or, for a desert, `units: {pre: mm}`."
        )
    return column


def _squares(cells: pd.DataFrame) -> np.ndarray:
    """Squares as wide as a city's cells are apart, so that points can be mapped."""
    points = np.unique(centres_in_utm(cells), axis=0)
    spacing = np.median(KDTree(points).query(points, 2)[0][:, 1]) if len(points) > 1 else 500
    north = spacing / 2 / METRES_PER_DEGREE
    east = north / np.cos(np.radians(cells.lat))
    return shapely.box(cells.lon - east, cells.lat - north, cells.lon + east, cells.lat + north)


def read_panel(table: PanelTable) -> Panel:
    """The panel with its cells in order of city and name, whatever the order of the rows."""
    rows, origin = _checked_rows(table), table.path.name
    by_cell = rows.groupby(KEY)
    if by_cell.ngroups > MAX_CELLS or rows.city.nunique() > MAX_CITIES:
        raise InputError(
            f"{origin} has {by_cell.ngroups:,} cells in {rows.city.nunique():,} cities, over the "
            f"limit of {MAX_CELLS:,} cells or {MAX_CITIES} cities. Split it into several cases."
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
    shapes = np.empty(len(cells), dtype=object)
    for city, city_cells in cells.groupby("city"):
        if np.ptp(city_cells[["lon", "lat"]].to_numpy(), axis=0).max() > 10:
            raise InputError(
                f"{origin}: the cells of {city} lie over 10 degrees apart. Are some swapped?"
            )
        if not table.remote:
            refuse_swapped_degrees(city_cells[["lon", "lat"]].to_numpy(), f"{origin}, {city}")
        shapes[city_cells.index] = _squares(city_cells)
    cities = cells[["zone", "city"]].drop_duplicates().sort_values(["zone", "city"])
    cells = with_city_order(gpd.GeoDataFrame(cells, geometry=shapes, crs=WGS84), cities)

    names = list(rows.columns.intersection(["sos", "tem", "pre", "vpd"]))
    wide = rows.assign(number=by_cell.ngroup()).pivot(index="number", columns="year", values=names)
    return Panel(cells, {name: wide[name].rename_axis(None) for name in names})
