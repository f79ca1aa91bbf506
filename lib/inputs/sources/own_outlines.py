"""Share unnamed urban polygons out among listed cities."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import geopandas as gpd
import shapely

from lib.errors import InputError
from lib.geo.coordinates import WGS84, equal_area_crs
from lib.inputs.case.files import files_in
from lib.inputs.case.source_settings import OwnOutlines, UrbanOutlines
from lib.inputs.fetch.windows import Bounds
from lib.inputs.read.vectors import read_polygons
from lib.inputs.sources.circle import circle
from lib.inputs.sources.job import About, Job
from lib.store.fingerprints import file_checksum, with_sidecars

REACH_KM = 5  # a city's point may lie in a river or a park

ABOUT = About("Your own urban outlines")


def _territory(name: str, points: gpd.GeoSeries, radius_km: float) -> shapely.Geometry:
    """All within the radius of a city that is nearer to it than to any other."""
    centre = points[name]
    disc, crs = circle(centre.x, centre.y, radius_km), equal_area_crs(centre.x, centre.y)
    near = points[points.within(circle(centre.x, centre.y, 2 * radius_km))].to_crs(crs)
    if len(near) == 1:
        return disc
    frame = near[name].buffer(2000 * radius_km).envelope
    cells = shapely.get_parts(shapely.voronoi_polygons(near.union_all(), extend_to=frame))
    cell = next(cell for cell in cells if cell.intersects(near[name])) & frame
    return disc & gpd.GeoSeries([cell.segmentize(1000)], crs=crs).to_crs(WGS84)[0]


def _outline(name: str, points: gpd.GeoSeries, urban: gpd.GeoSeries, whole: bool) -> Any:
    parts = urban.make_valid(method="structure", keep_collapsed=False).explode(ignore_index=True)
    if len(parts) and not whole:
        crs = equal_area_crs(points[name].x, points[name].y)
        metres = parts.to_crs(crs).distance(points.to_crs(crs)[name])
        parts = parts[(metres == metres.min()) & (metres <= 1000 * REACH_KM)]
    if parts.empty:
        raise InputError(f"No urban polygon lies at {name}. Check its `lon` and `lat`.")
    return parts.union_all()


def outlines(
    job: Job, settings: UrbanOutlines, reader: Callable[[], Callable[[Bounds], gpd.GeoDataFrame]]
) -> dict[str, Any]:
    """One named outline a city. `reader` gives a function from bounds to urban polygons."""
    places = {name: (city.lon, city.lat) for name, city in job.inputs.cities.items()}
    points = gpd.GeoSeries({name: shapely.Point(at) for name, at in places.items()}, crs=WGS84)

    def write(path: Path) -> None:
        read, shapes = reader(), []
        units = read_polygons(settings.within).to_crs(WGS84) if settings.within else None
        taken: dict[int, str] = {}
        for name, point in points.items():
            if units is None:
                limit = _territory(name, points, settings.radius_km)
            elif (holding := units[units.intersects(point)]).empty:
                raise InputError(f"No polygon under `within` holds the point of {name}.")
            elif (other := taken.setdefault(holding.index[0], name)) != name:
                raise InputError(f"{other} and {name} lie in one polygon under `within`.")
            else:
                limit = holding.geometry.iloc[0]
            shape = _outline(name, points, read(limit.bounds).geometry, units is not None) & limit
            parts = shapely.get_parts(shape)
            shapes.append(shapely.MultiPolygon(list(parts[shapely.get_dimensions(parts) == 2])))
        gpd.GeoDataFrame({"name": list(places)}, geometry=shapes, crs=WGS84).to_file(
            path, layer="cities"
        )

    checksums = [file_checksum(part) for file in files_in(settings) for part in with_sidecars(file)]
    inputs = [places, settings.model_dump(exclude={"note"}), checksums]
    if not settings.within:
        job.notes.append(
            f"A city is the urban polygon at its point, cut off at {settings.radius_km:g} km and "
            "halfway to any other city. The paper took all urban land inside each city's "
            "administrative boundary, which `within` does with your own boundaries."
        )
    path = job.cache.made(f"{settings.source}.gpkg", inputs, write)
    return {"outlines": {"path": path, "name": "name"}}


def fetch(job: Job, settings: OwnOutlines) -> dict[str, Any]:
    """Outlines from the user's own polygons."""

    def read(bounds: Bounds) -> gpd.GeoDataFrame:
        near = gpd.GeoSeries([shapely.box(*bounds)], crs=WGS84)
        return read_polygons(settings.polygons, near).to_crs(WGS84)

    return outlines(job, settings, lambda: read)
