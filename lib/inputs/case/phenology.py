"""The `phenology` block of a case."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from lib.inputs.case import source_settings as open_data
from lib.inputs.case.files import Section
from lib.inputs.case.layers import (
    Latitude,
    Longitude,
    Name,
    RasterSeries,
    TableOfPlaces,
    VectorLayer,
)
from lib.inputs.case.source_settings import OpenInputs, OrSource

MAX_GREENUP_CITIES = 60


class City(Section):
    """A city: the outline that holds its point."""

    lon: Longitude
    """Longitude of a point in the city."""
    lat: Latitude
    """Latitude of that point."""
    zone: Name | None = None
    """Its climate zone."""
    zone_code: Name | None = None
    """That zone's code, for Table 1."""
    province: Name | None = None
    """Its province or state, for Table 1."""


class Greenup(RasterSeries):
    """Yearly green-up dates, as in MCD12Q2."""

    encoding: Literal["days since 1970", "day of year"] = "days since 1970"
    """How dates are stored."""


class Climate(Section):
    """Monthly or yearly climate: `pre`, and either `tem` or both `tmax` and `tmin`."""

    tem: RasterSeries | None = None
    """Mean air temperature, °C."""
    tmax: RasterSeries | None = None
    """Mean daily maximum, °C."""
    tmin: RasterSeries | None = None
    """Mean daily minimum, °C."""
    pre: RasterSeries
    """Precipitation, mm in each month or year."""
    vpd: RasterSeries | None = None
    """Vapour pressure deficit, kPa, for the extended model."""

    replaces = {"tem": ["tmax", "tmin"]}
    required = [["tmax"], ["tmin"]]


class PanelTable(TableOfPlaces):
    """A ready table with one row for each cell and year."""

    units: dict[Literal["tem", "pre", "vpd"], Name] = Field({})
    """The unit of a column that is not in °C, mm or kPa, such as `{tem: °F, pre: in}`."""

    other_units = {"tem": ["F", "K"], "pre": ["in", "cm"]}


class PhenologyInputs(OpenInputs):
    """Spring green-up: a ready `panel`, or `outlines`, `greenup` and `climate`."""

    panel: PanelTable | None = None
    """Columns city, cell, lon, lat, year, sos, tem and pre; zone and vpd are optional."""
    outlines: Annotated[VectorLayer | None, OrSource(*open_data.OUTLINES)] = None
    """Urban outlines, named by their `name` field or by `cities`."""
    cities: dict[Name, City] = Field({}, max_length=MAX_GREENUP_CITIES)
    """Each city's name, point and zone."""
    greenup: Annotated[Greenup | None, OrSource(open_data.Mcd12q2)] = None
    """First-cycle green-up dates."""
    qa_overall: RasterSeries | None = None
    """MCD12Q2's overall quality. Found by itself in a NetCDF file or stack that holds it."""
    qa_detailed: RasterSeries | None = None
    """MCD12Q2's bit-packed quality. Found in the same way."""
    climate: Annotated[Climate | None, OrSource(open_data.TerraClimate)] = None
    """The climate rasters."""

    area_key = "outlines"
    replaces = {"panel": ["outlines", "cities", "greenup", "climate"]}
    required = [["outlines"], ["greenup"], ["climate"]]

    @model_validator(mode="after")
    def _sources_have_cities_and_years(self) -> "PhenologyInputs":
        if isinstance(self.wanted.get("outlines"), open_data.UrbanOutlines) and not self.cities:
            raise ValueError("outlines: the source has no names, so list the 'cities'")
        if (climate := self.wanted.get("climate")) and not climate.years:
            if "greenup" not in self.wanted:
                raise ValueError(
                    "climate: give the years of your green-up files, as in "
                    "`climate: {source: terraclimate, years: [2001, 2023]}`"
                )
            climate.years = self.wanted["greenup"].years
        return self
