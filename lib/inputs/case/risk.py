"""The `risk` block of a case."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lib.inputs.case import source_settings as open_data
from lib.inputs.case.files import Files, Section
from lib.inputs.case.layers import (
    ONE_OR_MORE,
    Crs,
    Latitude,
    Longitude,
    Name,
    PlacedTable,
    RasterLayer,
    Simulation,
    TableLayer,
    one_class_a_code,
)
from lib.inputs.case.source_settings import Area, OpenInputs, OrSource

Year = Annotated[int, Field(ge=1800, le=2200)]
Element = Literal["tmax", "rain", "humidity", "wind"]

# Cropland, snow, bare ground and wetland are "other".
CLCD = {"built": [8], "green": [2, 3, 4], "water": [5], "other": [1, 6, 7, 9], "outside": [0]}


class Station(Section):
    """Where a weather station stands."""

    lon: Longitude
    """Longitude in decimal degrees."""
    lat: Latitude
    """Latitude in decimal degrees."""
    name: Name | None = None
    """What the book calls it."""


class DailyUnits(Section):
    """The units of a daily table, after its `scale`."""

    tmax: Literal["C", "F", "K"] = "C"
    """Of the daily maximum temperature."""
    rain: Literal["mm", "cm", "in"] = "mm"
    """Of the daily precipitation."""
    humidity: Literal["percent", "fraction"] = "percent"
    """Of the daily mean relative humidity."""
    wind: Literal["m/s", "km/h", "knots", "mph"] = "m/s"
    """Of the day's highest sustained wind."""


class DailyTables(TableLayer):
    """Daily records: columns station, date, tmax, rain, humidity and wind; lon and lat optional."""

    path: Files  # type: ignore[assignment]
    """A file, a pattern or a list. A file without a station column is named after its station."""
    units: DailyUnits = DailyUnits()
    """The unit of each element."""
    scale: dict[Element, Annotated[float, Field(gt=0)]] = Field({})
    """Factor from stored values to those units, such as 0.1 for tenths."""
    trace: float | None = None
    """The stored rain value that means a trace, such as -1. 32700 also reads China's snow codes."""
    absent: list[Element] = Field([])
    """Elements that these tables do not have."""

    other_units = {"tmax": ["F", "K"], "rain": ["in", "cm"], "wind": ["knots", "mph", "km/h"]}


class StationRecords(Section):
    """Stations of one period: `normals`, `daily`, `isd_lite` or `gsod`."""

    years: tuple[Year, Year]
    """The first and last year."""
    normals: TableLayer | None = None
    """Columns station, HotDays35, R50mm, DrySpell, RH and Wind10; name, lon and lat optional."""
    daily: DailyTables | None = None
    """Daily tables."""
    isd_lite: Files | None = None
    """NOAA ISD-Lite files under NOAA's names, such as 584770-99999-2015.gz."""
    gsod: Files | None = None
    """NOAA GSOD files. Beside `isd_lite`, they supply only the rain."""
    day_ends_utc: Literal[0, 6, 12, 18] | None = None
    """The hour at which ISD-Lite days end. By default, the one nearest to local midnight."""
    stations: dict[Name, Station] = Field({}, max_length=2000)
    """Each station's position by its id (for NOAA files, the six-character USAF number)."""
    positions: TableLayer | None = None
    """The same as a table: columns station, lon and lat; name optional."""

    replaces = {"normals": ["daily", "isd_lite", "gsod"], "daily": ["isd_lite", "gsod"]}
    required = [["normals", "daily", "isd_lite", "gsod"]]

    @model_validator(mode="after")
    def _can_be_read(self) -> "StationRecords":
        if self.years[0] > self.years[1]:
            raise ValueError("'years' must give the first year and then the last")
        if self.isd_lite and not (self.stations or self.positions or self.gsod):
            raise ValueError("ISD-Lite files hold no positions, so give 'stations' or 'positions'")
        return self


class RecentRecords(StationRecords):
    """Stations of the recent period, which correct the baseline."""

    held_out: list[Name] = Field([])
    """Ids of stations that stay out of the correction and test it."""


class ClassMap(Section):
    """The codes of a land-cover raster. Every code in the area must be listed once."""

    built: list[int]
    """Built-up land."""
    green: list[int]
    """Green space and forest."""
    water: list[int]
    """Water."""
    other: list[int] = Field([])
    """Other land. It counts towards a cell's area."""
    outside: list[int] = Field([])
    """Not mapped. It does not count towards a cell's area."""


Classes = Annotated[ClassMap, AfterValidator(one_class_a_code)]


def _named_map(value: Any) -> Any:
    if isinstance(value, str) and value.lower() != "clcd":
        raise ValueError("write 'clcd', or list the codes under built, green, water and other")
    return CLCD if isinstance(value, str) else value


class LandClasses(RasterLayer):
    """Land cover as one raster of class codes."""

    classes: Annotated[Classes, BeforeValidator(_named_map)]
    """What the codes mean, or `clcd` for the China Land Cover Dataset."""

    lists_every_class = True

    @property
    def class_codes(self) -> list[int]:
        return [code for group, codes in self.classes if group != "outside" for code in codes]


Shares = Annotated[list[RasterLayer], ONE_OR_MORE]


class LandShares(Section):
    """Land cover as rasters of shares on one grid. The rasters listed for a class are added."""

    built: Shares = Field(min_length=1)
    """Built-up land."""
    green: Shares = Field(min_length=1)
    """Green space and forest."""
    water: Shares = Field(min_length=1)
    """Water."""
    other: Shares = Field([])
    """All other land. If given, what no raster claims is not mapped; if not, it is other land."""
    crs: Crs | None = None
    """The coordinate system, for files that carry none."""
    full: float = Field(1, gt=0)
    """The value of a fully covered pixel: 1, or 100 for percentages."""


class RiskTable(PlacedTable):
    """One row a cell: HotDays35, R50mm, DrySpell, RH, Wind10, BuiltPct, GreenPct and WaterPct."""

    district: Name | None = None
    """A column that names each cell's district."""
    percent: list[Literal["BuiltPct", "GreenPct", "WaterPct"]] = Field([])
    """Shares that are in percent although they never exceed 1."""


class RiskSimulation(Simulation):
    """A generated coastal region with known hazard fields."""

    effect: Literal["none", "straight", "broken"] = "none"
    """How the true hazard depends on the built-up share. `broken` rises and then turns flat."""
    location: float = Field(30, ge=5, le=80)
    """The built-up share, in percent, at which a `broken` effect turns flat."""


class RiskInputs(OpenInputs):
    """Climate risk: a ready `table`, or `boundary`, `baseline` and land cover."""

    simulate: RiskSimulation | None = None
    """Generate the study's inputs. No other key may then be given."""
    table: RiskTable | None = None
    """The eight indicators by cell."""
    boundary: Area = None
    """The study area. With `name`, its polygons are the districts."""
    baseline: Annotated[StationRecords | None, OrSource(open_data.Noaa)] = None
    """The stations of the long-term baseline."""
    recent: Annotated[RecentRecords | None, OrSource(open_data.RecentNoaa)] = None
    """The stations of the recent correction. Without them, the baseline stands."""
    land_classes: Annotated[
        LandClasses | None,
        OrSource(open_data.WorldCover, open_data.Clcd),
        open_data.grouped_as(Classes),
    ] = None
    """Land cover as class codes."""
    land_shares: LandShares | None = None
    """Land cover as shares, in place of `land_classes`."""
    true_hazard: RasterLayer | None = None
    """Known hazard fields to compare with: one band an indicator, in the order of `table`."""

    replaces = {
        "table": ["baseline", "recent", "land_classes", "land_shares"],
        "land_shares": ["land_classes"],
    }
    required = [["baseline"], ["land_classes"]]
    needs = {"baseline": "boundary"}
