"""What a source is told, and what it says of itself."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import geopandas as gpd
import shapely

from lib.errors import InputError, SourceFailed
from lib.indicators.seasons import Month, default_seasons, months_of, twelve_months
from lib.inputs.fetch.cache import Cache
from lib.inputs.fetch.web import Web
from lib.inputs.fetch.windows import Bounds

KM_A_DEGREE = 111.2


class NoData(SourceFailed):
    """The source works, but has nothing for this place."""


@dataclass(frozen=True)
class About:
    """A source's credentials. `probe` is a known address and its kind of reply.

    Where that address is only a catalogue's, `sample` goes on to read a little of the data.
    """

    title: str
    version: str
    licence: str
    credit: str
    probe: tuple[str, str] | None = None
    sample: Callable[[Web], object] | None = None

    def check(self, web: Web) -> None:
        """Raise unless the first bytes of real data arrive, by the route that a run takes."""
        if self.sample:
            self.sample(web)
        elif self.probe:
            web.sample(*self.probe)

    def stamp(self) -> dict[str, str]:
        """What `run.json` says beside each of the source's addresses."""
        named = {"source": self.title, "version": self.version}
        return named | {"licence": self.licence, "credit": self.credit}


@dataclass
class Job:
    """One layer to fetch. `areas` has one shape in degrees for each city."""

    study: str
    key: str
    inputs: Any
    areas: gpd.GeoSeries
    cache: Cache
    about: About
    years: tuple[int, int] | None = None
    first_month: str | None = None  # of the heat study's temperatures
    extra_km: float = 0  # added to every margin, for cells that are too wide for it
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The source and its layer, for messages."""
        return f"{self.about.title}, for {self.study}.{self.key}"

    def bounds(self, margin_km: float = 2) -> Bounds:
        """The box around all areas. The default margin holds the cells on the edge."""
        return padded(self.areas.total_bounds, margin_km + self.extra_km)

    def km2(self, margin_km: float = 2) -> float:
        """The size of the areas' boxes."""
        return sum(box_km2(padded(area.bounds, margin_km + self.extra_km)) for area in self.areas)

    def seasons(self, first_month: str | None) -> dict[str, list[Month]]:
        """The years and months of each of the heat study's responses."""
        first_month = first_month or self.first_month
        assert first_month  # the case was checked for it
        year = twelve_months(first_month)
        known = default_seasons(self.areas.iloc[0].centroid.y) | self.inputs.seasons
        names = self.inputs.responses or self.inputs.seasons or known
        try:
            return {name: months_of(name, known[name], year) for name in names}
        except InputError:
            raise InputError(
                "The twelve months from {}-{:02} cut a season in two. Let `first_month` be the "
                "first month of a season.".format(*year[0])
            ) from None

    def months(self, first_month: str | None) -> list[Month]:
        """All those months, in order."""
        return sorted({month for months in self.seasons(first_month).values() for month in months})

    def tiles(self, degrees: int, margin_km: float = 2) -> Iterator[tuple[int, int]]:
        """The south-west corners, as longitude and latitude, of the tiles under the areas."""
        west, south, east, north = (math.floor(v / degrees) for v in self.bounds(margin_km))
        for row in range(south, north + 1):
            for column in range(west, east + 1):
                yield column * degrees, row * degrees


def padded(bounds: Any, km: float) -> Bounds:
    """Bounds in degrees, grown by a distance and rounded outwards to 0.01°."""
    west, south, east, north = map(float, bounds)
    up = km / KM_A_DEGREE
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
    return shapely.box(*bounds).area * KM_A_DEGREE**2 * math.cos(middle)


def corner_name(lon: int, lat: int) -> tuple[str, str]:
    """A tile's corner as producers write it: N39 and E117."""
    return f"{'S' if lat < 0 else 'N'}{abs(lat):02}", f"{'W' if lon < 0 else 'E'}{abs(lon):03}"
