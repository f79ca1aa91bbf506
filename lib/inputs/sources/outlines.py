"""Urban polygons from GCTB, Natural Earth or the user, shared out among listed cities."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import geopandas as gpd
import shapely

from lib.errors import InputError
from lib.geo.coordinates import WGS84, equal_area_crs
from lib.inputs.case.files import files_in
from lib.inputs.case.source_settings import Gctb, NaturalEarth, OwnOutlines, UrbanOutlines
from lib.inputs.fetch.windows import Bounds
from lib.inputs.read.vectors import members, read_polygons
from lib.inputs.sources import zenodo
from lib.inputs.sources.areas import circle
from lib.inputs.sources.job import Job, Layers, features_in, sampling, shapefiles, source
from lib.prose import listing
from lib.store.fingerprints import file_checksum, with_sidecars

GCTB = 16418717  # the Zenodo record
VECTORS = (".shp", ".gpkg", ".geojson")
NATURAL_EARTH = "https://naciscdn.org/naturalearth/10m/cultural"
REACH_KM = 5  # a city's point may lie in a river or a park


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


def _outlines(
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


@source("own-outlines", title="Your own urban outlines")
def fetch_own(job: Job, settings: OwnOutlines) -> Layers:
    """Outlines from the user's own polygons."""

    def read(bounds: Bounds) -> gpd.GeoDataFrame:
        near = gpd.GeoSeries([shapely.box(*bounds)], crs=WGS84)
        return read_polygons(settings.polygons, near).to_crs(WGS84)

    return _outlines(job, settings, lambda: read)


def _archives_for(year: int, names: list[str]) -> list[str]:
    """The archives that may hold a year's cities, such as Cities_2000_2022.zip."""
    spanning, undated = [], []
    for name in names:
        if "town" in name.lower() and "cit" not in name.lower():
            continue
        years = [int(digits) for digits in re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", name)]
        if not years:
            undated.append(name)
        elif min(years) <= year <= max(years):
            spanning.append(name)
    return spanning or undated


def _gctb_reader(job: Job, settings: Gctb) -> Callable:
    files, layer = zenodo.listing(job.cache.reply, GCTB), f"cities_{settings.year}"

    def is_layer(name: str) -> bool:
        return PurePosixPath(name).stem.lower() == layer

    archives = [name for name in files if name.lower().endswith(".zip")]
    fitting = list(filter(is_layer, archives)) or _archives_for(settings.year, archives)
    loose = [name for name in files if is_layer(name) and name not in archives]
    if not settings.file and any(name.lower().endswith(VECTORS) for name in loose):
        paths = [files[name].fetched(job.cache, "data") for name in loose]
        addresses = [str(path) for path in paths if path.suffix.lower() in VECTORS]
    elif settings.file or len(fitting) == 1:
        archive = zenodo.named(files, settings.file or fitting[0]).fetched(job.cache, "zip")
        addresses = list(filter(is_layer, members(archive, VECTORS)))
    else:
        addresses = []
    if not addresses:
        raise InputError(
            f"Cities_{settings.year} is not among the record's files: {listing(files)}. "
            "Name a zip archive as `file`, or unpack the layer yourself and use "
            "`source: own-outlines`, or use `source: natural-earth`."
        )
    return partial(features_in, addresses[0])


@source(
    "gctb",
    title="Global City and Town Boundaries",
    version=f"Zenodo {GCTB}",
    licence="CC BY 4.0",
    credit=f"Liu, Zhang and Bai (2025), doi:10.5281/zenodo.{GCTB}",
    check=partial(zenodo.sample, GCTB),
    size=lambda job, settings: 1e9,  # only the listing gives the archive's size
)
def fetch_gctb(job: Job, settings: Gctb) -> Layers:
    """Outlines from the archive that the record's listing names for the year."""
    job.restate(version=f"{settings.year}, {job.about.version}")
    job.notes.append(
        f"Urban outlines are GCTB's cities of {settings.year}. The paper's Global Urban Boundary "
        "has no open address."
    )
    return _outlines(job, settings, partial(_gctb_reader, job, settings))


def natural_earth(job: Job, theme: str) -> str:
    """GDAL's address of one of Natural Earth's layers."""
    name = f"ne_10m_{theme}.zip"
    return shapefiles(job.cache.file(f"{NATURAL_EARTH}/{name}", name, "zip"))[0]


@source(
    "natural-earth",
    title="Natural Earth",
    version="1:10 million",
    licence="public domain",
    credit="Made with Natural Earth",
    check=sampling((f"{NATURAL_EARTH}/ne_10m_urban_areas.zip", "zip")),
    size=lambda job, settings: 13e6,
)
def fetch_natural_earth(job: Job, settings: NaturalEarth) -> Layers:
    """Outlines from Natural Earth's urban areas."""
    job.notes.append(
        "Urban outlines are Natural Earth's, which are coarser and older than the paper's Global "
        "Urban Boundary."
    )
    return _outlines(job, settings, lambda: partial(features_in, natural_earth(job, "urban_areas")))
