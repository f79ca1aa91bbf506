"""The open sources that a case may name in place of a file, and their settings."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field, model_validator

from lib.inputs.case.files import Section
from lib.inputs.case.layers import ONE_OR_MORE, Latitude, Longitude, Month, Name, VectorLayer

AREAS = ("heat.boundary", "phenology.outlines", "risk.boundary")


def _between(first: int, last: int) -> AfterValidator:
    def check(years: tuple[int, int]) -> tuple[int, int]:
        if not first <= years[0] <= years[1] <= last:
            raise ValueError(f"give a first and a last year within {first} to {last}")
        return years

    return AfterValidator(check)


Country = Annotated[str, Field(pattern=r"^[A-Za-z]{3}$"), AfterValidator(str.upper)]
Names = Annotated[list[Name], ONE_OR_MORE]


class Source(Section):
    """An open source in place of a file."""

    layers: ClassVar[tuple[str, ...]]

    source: str
    note: str = ""
    """A sentence for the book's page of deviations."""


class Circle(Source):
    """A study area as a point and a radius."""

    layers = AREAS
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

    layers = AREAS
    source: Literal["geoboundaries"]
    """The source."""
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

    @model_validator(mode="after")
    def _chosen(self) -> "GeoBoundaries":
        if not (self.names or self.points):
            raise ValueError("choose units by 'names' or by 'points'")
        return self


class UrbanOutlines(Source):
    """Unnamed urban polygons, shared out among the study's `cities`."""

    layers = ("phenology.outlines",)
    radius_km: float = Field(40, gt=0, le=200)
    """A city is the polygon at its point, cut off at this distance and halfway to other cities."""
    within: VectorLayer | None = None
    """Administrative polygons. A city is then all urban land in the one that holds its point."""


class Gctb(UrbanOutlines):
    """Urban outlines from the Global City and Town Boundaries."""

    source: Literal["gctb"]
    """The source."""
    year: int = Field(2018, ge=2000, le=2022)
    """The year of the outlines."""
    file: Name | None = None
    """The file of the Zenodo record that holds that year, if its name does not say so."""


class NaturalEarth(UrbanOutlines):
    """Natural Earth's urban areas: a small download, but coarse and old."""

    source: Literal["natural-earth"]
    """The source."""


class OwnOutlines(UrbanOutlines):
    """Your own file of urban polygons, such as GUB, in which neighbouring cities merge."""

    source: Literal["own-outlines"]
    """The source."""
    polygons: VectorLayer
    """The file."""


FIRST_MONTH = "2021-03"  # the paper's year


class Gloutci(Source):
    """Monthly UTCI from GloUTCI-M."""

    layers = ("heat.thermal",)
    source: Literal["gloutci"]
    """The source."""
    first_month: Month = FIRST_MONTH
    """The first of twelve months. The product runs from 2000-03 to 2022-10."""
    nodata: float | None = None
    """A stored value that means missing, besides the files' own."""


class Landsat(Source):
    """Landsat Collection 2 Level 2 scenes: reflectance or, for `thermal`, surface temperature."""

    layers = ("heat.landsat", "heat.thermal")
    source: Literal["landsat"]
    """The source."""
    first_month: Month | None = None
    """The first of twelve months. By default that of `thermal`, whose own default is 2021-03."""
    pixel_m: float = Field(1000, ge=90, le=1000)
    """For `thermal`: the side in metres of the squares that temperature is averaged over."""
    platforms: Annotated[list[Literal["landsat-8", "landsat-9"]], ONE_OR_MORE] = Field(
        ["landsat-8"], min_length=1
    )
    """The satellites."""
    max_cloud: float = Field(80, ge=0, le=100)
    """The most cloud that a scene may have, in percent."""
    scenes: int = Field(6, ge=1, le=24)
    """The most scenes of one path and row in a season. The clearest are taken."""


class CopernicusDem(Source):
    """Elevation from the Copernicus GLO-30 model."""

    layers = ("heat.dem",)
    source: Literal["copernicus-dem"]
    """The source."""


class EthCanopy(Source):
    """Canopy height in 2020 from ETH Zurich."""

    layers = ("heat.canopy",)
    source: Literal["eth-canopy"]
    """The source."""


class LandSource(Source):
    """Land cover as class codes."""

    layers = ("heat.land_cover", "risk.land_classes")
    classes: dict[str, Any] = {}
    """Your own grouping of the product's codes, as in the layer's `classes`."""


class WorldCover(LandSource):
    """Land cover at 10 m from ESA WorldCover."""

    source: Literal["worldcover"]
    """The source."""
    year: int = Field(2021, ge=2020, le=2021)
    """2020 or 2021."""


class Clcd(LandSource):
    """Land cover at 30 m from the China Land Cover Dataset."""

    source: Literal["clcd"]
    """The source."""
    year: int = Field(2023, ge=1985, le=2100)
    """The year."""
    record: int = Field(12779975, gt=0)
    """The Zenodo record. The default ends with 2023, and 18180184 with 2025."""


class WorldPop(Source):
    """Residents under 15, and of 65 and over, from WorldPop."""

    layers = ("heat.population",)
    source: Literal["worldpop"]
    """The source."""
    year: int = Field(2021, ge=2015, le=2030)
    """The year."""
    resolution: Literal["1km", "100m"] = "1km"
    """The pixel size. At 100 m, a large country takes tens of gigabytes."""
    countries: Annotated[list[Country], ONE_OR_MORE] = []
    """ISO codes of three letters. By default, the countries that the area touches."""


class Globfp(Source):
    """Building footprints with modelled heights for 2020, from 3D-GloBFP."""

    layers = ("heat.buildings",)
    source: Literal["3d-globfp"]
    """The source."""


class TerraClimate(Source):
    """Monthly climate, or actual evapotranspiration, from TerraClimate."""

    layers = ("heat.et_monthly", "phenology.climate")
    source: Literal["terraclimate"]
    """The source."""
    years: Annotated[tuple[int, int], _between(1950, 2100)] | None = None
    """For `climate`: the first and last year. By default, those of `greenup`."""
    first_month: Month | None = None
    """For `et_monthly`: the first of twelve months. By default, that of `thermal`."""


class Mcd12q2(Source):
    """Green-up dates and their quality from MCD12Q2, through the ORNL subset service."""

    layers = ("phenology.greenup",)
    source: Literal["mcd12q2"]
    """The source."""
    years: Annotated[tuple[int, int], _between(2001, 2100)] = (2001, 2023)
    """The first and last year."""


class Noaa(Source):
    """Weather stations from NOAA. With `isd-lite`, rain still comes from GSOD where it can."""

    layers = ("risk.baseline", "risk.recent")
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
    held_out: Names = []
    """For `recent`: stations that stay out of the correction and test it."""


SETTINGS: dict[str, type[Source]] = {
    "circle": Circle,
    "geoboundaries": GeoBoundaries,
    "gctb": Gctb,
    "natural-earth": NaturalEarth,
    "own-outlines": OwnOutlines,
    "gloutci": Gloutci,
    "landsat": Landsat,
    "copernicus-dem": CopernicusDem,
    "eth-canopy": EthCanopy,
    "worldcover": WorldCover,
    "clcd": Clcd,
    "worldpop": WorldPop,
    "3d-globfp": Globfp,
    "terraclimate": TerraClimate,
    "mcd12q2": Mcd12q2,
    "gsod": Noaa,
    "isd-lite": Noaa,
}
