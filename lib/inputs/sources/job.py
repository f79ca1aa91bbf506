"""What a source is told, and what it says of itself."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import geopandas as gpd
import pyogrio
import rasterio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from lib.errors import InputError, SourceFailed
from lib.geo.coordinates import METRES_A_DEGREE, WGS84, transformer
from lib.indicators.seasons import Period, default_seasons, months_of, twelve_months
from lib.inputs.fetch.cache import Cache
from lib.inputs.fetch.web import Absent, Web
from lib.inputs.fetch.windows import Bounds, Elsewhere
from lib.inputs.read.vectors import members

Layers = dict[str, Any]  # keys of a study's block, with local files
Fetch = Callable[["Job", Any], Layers]


class NoData(SourceFailed):
    """The source works, but has nothing for this place."""


@dataclass(frozen=True)
class About:
    """All that is known of a source, besides its settings."""

    fetch: Fetch
    folder: str  # in the cache
    title: str
    version: str = ""
    licence: str = ""
    credit: str = ""
    check: Callable[[Web], object] | None = None  # reads a little real data, if there is a service
    size: Callable[["Job", Any], float] = lambda job, settings: 0  # the bytes to expect

    def stamp(self) -> dict[str, str]:
        """What `run.json` says beside each of the source's addresses."""
        named = {"source": self.title, "version": self.version}
        return named | {"licence": self.licence, "credit": self.credit}


SOURCES: dict[str, About] = {}


def source(name: str, folder: str = "", **about: Any) -> Callable[[Fetch], Fetch]:
    """Enter a function in `SOURCES`, to fetch what a case calls `name`."""

    def enter(fetch: Fetch) -> Fetch:
        SOURCES[name] = About(fetch, folder or name.replace("-", "_"), **about)
        return fetch

    return enter


def sampling(*files: tuple[str, str]) -> Callable[[Web], object]:
    """A check that reads the first bytes at each address, and expects that kind of file."""
    return lambda web: [web.sample(url, kind) for url, kind in files]


@dataclass
class Job:
    """One layer to fetch. `areas` has one shape in degrees for each city."""

    study: str
    key: str
    inputs: Any
    areas: gpd.GeoSeries
    cache: Cache
    about: About
    needed: bool  # or else the study goes on without it
    extra_km: float = 0  # added to every margin, for cells that are too wide for it
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The source and its layer, for messages."""
        return f"{self.about.title}, for {self.study}.{self.key}"

    def restate(self, **facts: Any) -> None:
        """Correct the source's version or licence, by the settings or by its own reply."""
        self.about = replace(self.about, **facts)

    def bounds(self, margin_km: float = 2) -> Bounds:
        """The box around all areas. The default margin holds the cells on the edge."""
        return padded(self.areas.total_bounds, margin_km + self.extra_km)

    def km2(self, margin_km: float = 2) -> float:
        """The size of the areas' boxes."""
        return sum(box_km2(padded(area.bounds, margin_km + self.extra_km)) for area in self.areas)

    def seasons(self) -> dict[str, list[Period]]:
        """The years and months of each of the heat study's responses."""
        year = twelve_months(self.inputs.wanted[self.key].first_month)
        known = default_seasons(self.areas.iloc[0].centroid.y) | self.inputs.seasons
        names = self.inputs.responses or self.inputs.seasons or known
        try:
            return {name: months_of(name, known[name], year) for name in names}
        except InputError:
            raise InputError(
                "The twelve months from {}-{:02} cut a season in two. Let `first_month` be the "
                "first month of a season.".format(*year[0])
            ) from None

    def months(self) -> list[Period]:
        """All those months, in order."""
        return sorted({month for months in self.seasons().values() for month in months})

    def window(self, url: str, margin_km: float = 2, name: str = "") -> list[Path]:
        """A GeoTIFF's part over the areas: one file, or none if it lies elsewhere."""
        name = name or re.split("[/=]", url)[-1]
        try:
            return [self.cache.window(url, name, self.bounds(margin_km))]
        except Elsewhere:
            return []

    def tiles(
        self, degrees: int, address: str, margin_km: float = 2
    ) -> tuple[list[Path], list[shapely.Polygon]]:
        """The windows of the tiles under the areas, and the outlines of those that do not exist.

        A tile's south-west corner, such as N39 and E117, replaces `{0}` and `{1}` in `address`.
        """
        bounds, paths, absent = self.bounds(margin_km), [], []
        west, south, east, north = (math.floor(edge / degrees) * degrees for edge in bounds)
        for lat, lon in product(range(south, north + 1, degrees), range(west, east + 1, degrees)):
            corner = f"{'NS'[lat < 0]}{abs(lat):02}", f"{'EW'[lon < 0]}{abs(lon):03}"
            try:
                paths += self.window(address.format(*corner), margin_km)
            except Absent:
                absent.append(shapely.box(lon, lat, lon + degrees, lat + degrees))
        if not paths:
            raise NoData("It has no tile for this place.")
        return paths, absent


def shapefiles(archive: Path) -> list[str]:
    """GDAL's addresses of the shapefiles in a zip archive, which must have one."""
    if not (addresses := members(archive, [".shp"])):
        raise InputError(f"{archive.name} holds no shapefile.")
    return addresses


def features_in(address: str, bounds: Bounds) -> gpd.GeoDataFrame:
    """The features of a vector file that meet some bounds, in degrees."""
    name = Path(address).name
    try:
        if not (crs := pyogrio.read_info(address)["crs"]):
            raise InputError(f"{name} has no coordinate system.")
        box = transformer(WGS84, crs).transform_bounds(*bounds)
        return pyogrio.read_dataframe(address, bbox=box, on_invalid="fix").to_crs(WGS84)
    except (DataSourceError, DataLayerError):
        raise InputError(f"{name} cannot be read as a vector file.") from None


def refuse_empty(paths: list[Path], nodata: float | None = None, advice: str = "") -> None:
    """Raise `NoData` unless some window has a pixel with a value."""
    for path in paths:
        with rasterio.open(path) as raster:
            for _, block in raster.block_windows(1):
                if (raster.read(1, window=block, masked=True).compressed() != nodata).any():
                    return
    raise NoData(f"It has no value for this place. {advice}".strip())


def padded(bounds: Any, km: float) -> Bounds:
    """Bounds in degrees, grown by a distance and rounded outwards to 0.01°."""
    west, south, east, north = map(float, bounds)
    up = 1000 * km / METRES_A_DEGREE
    across = up / math.cos(math.radians(min(max(-south, north) + up, 85)))
    return (
        max(math.floor(100 * (west - across)) / 100, -180),
        max(math.floor(100 * (south - up)) / 100, -90),
        min(math.ceil(100 * (east + across)) / 100, 180),
        min(math.ceil(100 * (north + up)) / 100, 90),
    )


def box_km2(bounds: Bounds) -> float:
    """About how large a box in degrees is."""
    middle = math.radians((bounds[1] + bounds[3]) / 2)
    return shapely.box(*bounds).area * (METRES_A_DEGREE / 1000) ** 2 * math.cos(middle)
