"""The open sources that a case may name in place of a file, and their settings."""

from itertools import chain
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import (
    AfterValidator,
    Field,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import core_schema

from lib.errors import nearest_choice
from lib.inputs.case.files import Section
from lib.inputs.case.layers import (
    ONE_OR_MORE,
    Latitude,
    Longitude,
    Month,
    Name,
    Names,
    StudyInputs,
    VectorLayer,
)


def _between(first: int, last: int) -> AfterValidator:
    def check(years: tuple[int, int]) -> tuple[int, int]:
        if not first <= years[0] <= years[1] <= last:
            raise ValueError(f"give a first and a last year within {first} to {last}")
        return years

    return AfterValidator(check)


Country = Annotated[str, Field(pattern=r"^[A-Za-z]{3}$"), AfterValidator(str.upper)]


class Source(Section):
    """An open source in place of a file."""

    source: str
    """Which source."""
    note: str = ""
    """A sentence for the book's page of deviations."""

    @classmethod
    def called(cls) -> tuple[str, ...]:
        """What a case writes as `source`."""
        return get_args(cls.model_fields["source"].annotation)


class OrSource:
    """Marks a layer that a source may supply. It holds the source's settings until the fetch."""

    def __init__(self, *sources: type[Source]) -> None:
        self.sources = {name: source for source in sources for name in source.called()}

    def __get_pydantic_core_schema__(self, layer: Any, schema_of: Any) -> Any:
        as_it_is = core_schema.simple_ser_schema("any")
        return core_schema.with_info_wrap_validator_function(
            self._checked, schema_of(layer), serialization=as_it_is
        )

    def _checked(self, value: Any, as_files: Any, info: ValidationInfo) -> Any:
        if isinstance(value, Source):
            return value
        keys = value.keys() if isinstance(value, dict) and "path" not in value else set()
        if not keys & {"source", "lon", "lat", "radius_km"}:
            return as_files(value)
        if (name := str(value.get("source", "circle"))) not in self.sources:
            hint = nearest_choice(name, self.sources)
            raise ValueError(f"'{name}' is no source of this layer. {hint}")
        given = {key: value[key] for key in value if value[key] not in (None, [])}
        return self.sources[name].model_validate(given, context=info.context)


class OpenInputs(StudyInputs):
    """A study whose layers may come from open sources."""

    area_key: ClassVar[str] = "boundary"

    @property
    def wanted(self) -> dict[str, Any]:
        """The sources that are still to be fetched, by layer. The area comes first."""
        return {key: layer for key, layer in self if isinstance(layer, Source)}

    @field_validator("*", mode="before")
    @classmethod
    def _no_source_elsewhere(cls, value: Any, info: ValidationInfo) -> Any:
        served = {key: sources_of(f) for key, f in cls.model_fields.items() if sources_of(f)}
        named = isinstance(value, dict) and str(value.get("source")) in chain(*served.values())
        if named and info.field_name not in served:
            raise ValueError(f"sources serve only {', '.join(served)}")
        return value

    @model_validator(mode="after")
    def _sources_have_an_area(self) -> "OpenInputs":
        if self.wanted and not getattr(self, self.area_key):
            raise ValueError(f"open sources need the study's '{self.area_key}'")
        return self


def sources_of(field: Any) -> dict[str, type[Source]]:
    """The sources that a key of a block takes, by name."""
    return next((mark.sources for mark in field.metadata if isinstance(mark, OrSource)), {})


class Circle(Source):
    """A study area as a point and a radius."""

    source: Literal["circle"] = "circle"
    """The source. It may be left out."""
    lon: Longitude
    """Longitude of the centre."""
    lat: Latitude
    """Latitude of the centre."""
    radius_km: float = Field(gt=0, le=200)
    """The radius on the ground."""
    gcj02: bool = False
    """The centre is in GCJ-02, as read off a Chinese web map."""


class GeoBoundaries(Source):
    """Administrative units from geoBoundaries, chosen by `names` or by `points`."""

    source: Literal["geoboundaries"]
    country: Country
    """The ISO code of three letters."""
    level: int = Field(2, ge=0, le=5)
    """The administrative level."""
    names: Names = []
    """The units' names, as geoBoundaries spells them."""
    points: list[tuple[Longitude, Latitude]] = []
    """A longitude and latitude in each unit. Units that those enclose are taken too."""
    area_km2: float | None = Field(None, gt=0)
    """The area that you expect. A result more than 20% away is refused."""

    required = [["names", "points"]]


class UrbanOutlines(Source):
    """Unnamed urban polygons, shared out among the study's `cities`."""

    radius_km: float = Field(40, gt=0, le=200)
    """A city is the polygon at its point, cut off at this distance and halfway to other cities."""
    within: VectorLayer | None = None
    """Administrative polygons. A city is then all urban land in the one that holds its point."""


class Gctb(UrbanOutlines):
    """Urban outlines from the Global City and Town Boundaries."""

    source: Literal["gctb"]
    year: int = Field(2018, ge=2000, le=2022)
    """The year of the outlines."""
    file: Name | None = None
    """The file of the Zenodo record that holds that year, if its name does not say so."""


class NaturalEarth(UrbanOutlines):
    """Natural Earth's urban areas: a small download, but coarse and old."""

    source: Literal["natural-earth"]


class OwnOutlines(UrbanOutlines):
    """Your own file of urban polygons, such as GUB, in which neighbouring cities merge."""

    source: Literal["own-outlines"]
    polygons: VectorLayer
    """The file."""


FIRST_MONTH = "2021-03"  # the paper's year


class Gloutci(Source):
    """Monthly UTCI from GloUTCI-M."""

    source: Literal["gloutci"]
    first_month: Month = FIRST_MONTH
    """The first of twelve months. The product runs from 2000-03 to 2022-10."""
    nodata: float | None = None
    """A stored value that means missing, besides the files' own."""


class Landsat(Source):
    """Landsat Collection 2 Level 2 scenes, for their reflectance."""

    source: Literal["landsat"]
    first_month: Month | None = None
    """The first of twelve months. By default, that of `thermal`."""
    platforms: Annotated[list[Literal["landsat-8", "landsat-9"]], ONE_OR_MORE] = Field(
        ["landsat-8"], min_length=1
    )
    """The satellites."""
    max_cloud: float = Field(80, ge=0, le=100)
    """The most cloud that a scene may have, in percent."""
    scenes: int = Field(6, ge=1, le=24)
    """The most scenes of one path and row in a season. The clearest are taken."""


class LandsatTemperature(Landsat):
    """The same scenes, for their surface temperature."""

    first_month: Month = FIRST_MONTH
    """The first of twelve months."""
    pixel_m: float = Field(1000, ge=90, le=1000)
    """The side in metres of the squares that temperature is averaged over."""


class CopernicusDem(Source):
    """Elevation from the Copernicus GLO-30 model."""

    source: Literal["copernicus-dem"]


class EthCanopy(Source):
    """Canopy height in 2020 from ETH Zurich."""

    source: Literal["eth-canopy"]


class LandSource(Source):
    """Land cover as class codes."""

    classes: dict[str, Any] = {}
    """Your own grouping of the product's codes, as in the layer's `classes`."""


def grouped_as(classes: Any) -> AfterValidator:
    """Check a land source's `classes` before the download, as its layer will afterwards."""

    def check(layer: Any) -> Any:
        if isinstance(layer, LandSource) and layer.classes:
            TypeAdapter(dict[str, classes]).validate_python({"classes": layer.classes})
        return layer

    return AfterValidator(check)


class WorldCover(LandSource):
    """Land cover at 10 m from ESA WorldCover."""

    source: Literal["worldcover"]
    year: int = Field(2021, ge=2020, le=2021)
    """2020 or 2021."""


class Clcd(LandSource):
    """Land cover at 30 m from the China Land Cover Dataset."""

    source: Literal["clcd"]
    year: int = Field(2023, ge=1985, le=2100)
    """The year."""
    record: int | None = Field(None, gt=0)
    """The Zenodo record, for a year after 2025."""


class WorldPop(Source):
    """Residents under 15, and of 65 and over, from WorldPop."""

    source: Literal["worldpop"]
    year: int = Field(2021, ge=2015, le=2030)
    """The year."""
    resolution: Literal["1km", "100m"] = "1km"
    """The pixel size. At 100 m, a large country takes tens of gigabytes."""
    countries: Annotated[list[Country], ONE_OR_MORE] = []
    """ISO codes of three letters. By default, the countries that the area touches."""


class Globfp(Source):
    """Building footprints with modelled heights for 2020, from 3D-GloBFP."""

    source: Literal["3d-globfp"]


class TerraClimate(Source):
    """Monthly climate from TerraClimate."""

    source: Literal["terraclimate"]
    years: Annotated[tuple[int, int], _between(1950, 2100)] | None = None
    """The first and last year. By default, those of `greenup`."""


class TerraClimateEt(Source):
    """Monthly actual evapotranspiration from TerraClimate."""

    source: Literal["terraclimate"]
    first_month: Month | None = None
    """The first of twelve months. By default, that of `thermal`."""


class Mcd12q2(Source):
    """Green-up dates and their quality from MCD12Q2, through the ORNL subset service."""

    source: Literal["mcd12q2"]
    years: Annotated[tuple[int, int], _between(2001, 2100)] = (2001, 2023)
    """The first and last year."""


class Noaa(Source):
    """Weather stations from NOAA. With `isd-lite`, rain still comes from GSOD where it can."""

    source: Literal["gsod", "isd-lite"]
    """Daily summaries, or hourly reports."""
    years: Annotated[tuple[int, int], _between(1901, 2025)]
    """The first and last year. NOAA ended both products in August 2025."""
    stations: Names = Field([], max_length=200)
    """USAF numbers, such as 584770. By default, the nearest with files for half of the years."""
    count: int = Field(10, ge=1, le=200)
    """How many of the nearest stations to take."""
    max_km: float = Field(200, gt=0, le=500)
    """How far from the area to look for them."""
    day_ends_utc: Literal[0, 6, 12, 18] | None = None
    """The hour at which ISD-Lite days end. By default, the one nearest to local midnight."""


class RecentNoaa(Noaa):
    """The same for the recent period."""

    held_out: Names = []
    """Stations that stay out of the correction and test it."""


Area = Annotated[VectorLayer | None, OrSource(Circle, GeoBoundaries)]
OUTLINES = Circle, GeoBoundaries, Gctb, NaturalEarth, OwnOutlines
