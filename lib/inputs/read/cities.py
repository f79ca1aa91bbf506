"""Read the outline of each city."""

import geopandas as gpd
import shapely

from lib.errors import InputError
from lib.geo.coordinates import WGS84
from lib.inputs.case.layers import VectorLayer
from lib.inputs.case.phenology import MAX_GREENUP_CITIES, City
from lib.inputs.read.vectors import read_polygons

NO_ZONE = "No zone"


def read_cities(outlines: VectorLayer, cities: dict[str, City], place: str) -> gpd.GeoDataFrame:
    """`city`, `zone` and outline, in WGS 84.

    A listed city is the polygons of its name or, failing that, those that hold its point. With no
    list, each name in the file is a city; with no names either, the whole file is `place`.
    """
    polygons, origin = read_polygons(outlines), outlines.path.name
    repaired, polygons = polygons.attrs["repaired"], polygons.to_crs(WGS84)
    names = polygons["name"] if outlines.name else None
    if cities:
        members = {
            name: _polygons_of(name, city, polygons, outlines) for name, city in cities.items()
        }
    elif names is not None:
        members = {name: list(rows) for name, rows in names.groupby(names).groups.items()}
    else:
        members = {place: list(polygons.index)}
    if len(members) > MAX_GREENUP_CITIES:
        raise InputError(
            f"{origin} names {len(members):,} cities, over the limit of {MAX_GREENUP_CITIES}. "
            "Pick some with `where` or `cities`."
        )
    owner: dict[int, str] = {}
    for name, rows in members.items():
        for row in rows:
            if owner.setdefault(row, name) != name:
                raise InputError(
                    f"{origin}: {owner[row]} and {name} share one outline. Keep one of them, or "
                    "cut the outline by their administrative boundaries."
                )
    zones = [cities[name].zone if cities else None for name in members]
    frame = gpd.GeoDataFrame(
        {"city": list(members), "zone": [zone or NO_ZONE for zone in zones]},
        geometry=[polygons.geometry[rows].union_all() for rows in members.values()],
        crs=WGS84,
    )
    if (wide := frame[frame.bounds.eval("maxx - minx > 10 or maxy - miny > 10")]).size:
        raise InputError(
            f"{origin}: '{wide.city.iloc[0]}' spans over 10 degrees, too much for one city. "
            "Pick cities with `cities`, or give the field that names them as `name`."
        )
    frame.attrs["repaired"] = repaired
    return frame


def _polygons_of(
    name: str, city: City, polygons: gpd.GeoDataFrame, layer: VectorLayer
) -> list[int]:
    if layer.name and (named := polygons.index[polygons["name"] == name]).size:
        return list(named)
    rows = list(polygons.index[polygons.intersects(shapely.Point(city.lon, city.lat))])
    if not rows:
        swapped = polygons.intersects(shapely.Point(city.lat, city.lon)).any()
        hint = " Its longitude and latitude look swapped." if swapped else ""
        raise InputError(f"No outline in {layer.path.name} holds the point of {name}.{hint}")
    return rows
