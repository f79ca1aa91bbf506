"""The `heat` block of a case."""

from math import inf
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, model_validator

from lib.errors import check_predictors, refuse_unknown
from lib.indicators.seasons import SEASONS
from lib.inputs.case import source_settings as open_data
from lib.inputs.case.files import Files, Section
from lib.inputs.case.layers import (
    MAX_PREDICTORS,
    MAX_RESPONSES,
    ONE_OR_MORE,
    Month,
    Name,
    Names,
    Numbers,
    PredictorTable,
    RasterLayer,
    RasterSeries,
    VectorLayer,
    one_class_a_code,
)
from lib.inputs.case.source_settings import Area, OpenInputs, OrSource
from lib.inputs.read.units import unit_in

EVERY_RESPONSE = "*"
MAX_FURTHER = MAX_PREDICTORS - 38  # beside the paper's
CELSIUS = "°C"
PREDICTOR_LAYERS = [
    "dem", "canopy", "land_cover", "landsat", "ndvi", "albedo", "et", "et_monthly", "buildings",
    "population", "predictors",
]  # fmt: skip


def _by_response(block: Any) -> Any:
    """One layer stands for the same layer under every response."""
    return block if isinstance(block, dict) and "path" not in block else {EVERY_RESPONSE: block}


def _in_one_category(block: Any) -> Any:
    return block if isinstance(block, dict) else {"Predictors": block}


Category = Annotated[Names, Field(min_length=1)]
Categories = Annotated[dict[Name, Category], BeforeValidator(_in_one_category)]
Codes = Annotated[list[int], ONE_OR_MORE, Field(min_length=1)]
Months = Annotated[list[Annotated[int, Field(ge=1, le=12)]], ONE_OR_MORE, Field(min_length=1)]
ByResponse = Annotated[dict[Name, RasterLayer], BeforeValidator(_by_response)]


class CellTable(PredictorTable):
    """A ready table with one row for each cell."""

    predictors: Categories = Field(min_length=1)
    """The predictors of each category."""
    seasonal: dict[Name, dict[Name, Name]] = Field({})
    """For a predictor that differs by response, its column under each response."""
    district: Name | None = None
    """The column that names each cell's district, for sums by district."""
    population: Name | None = None
    """The column that counts each cell's residents."""
    vulnerable: dict[Name, Name] = Field({})
    """Groups whose gain the brief shows, each with the column that counts its members."""

    @property
    def names(self) -> list[str]:
        """Every predictor, in the order given."""
        return [name for names in self.predictors.values() for name in names]

    def columns_under(self, response: str) -> dict[str, str]:
        """Each predictor's column. A seasonal one with no column for this response is left out."""
        choices = {name: self.seasonal.get(name, {response: name}) for name in self.names}
        return {name: choices[name][response] for name in choices if response in choices[name]}

    @model_validator(mode="after")
    def _seasonal_columns(self) -> "CellTable":
        check_predictors("seasonal", self.seasonal, self.names)
        for name, columns in self.seasonal.items():
            given = columns.keys() - {EVERY_RESPONSE}
            refuse_unknown(given, self.responses, f"seasonal.{name}:", " is no response")
            for column in columns.values():
                self.refuse_response(column)
        return self


class Thermal(RasterSeries):
    """Monthly rasters of the response. GloUTCI-M needs `scale: 0.01`."""

    first_month: Month | None = None
    """Use the twelve months from this one, as in 2021-03. By default, every complete season."""


Classes = Annotated[
    dict[Literal["shrub", "tree", "soil", "water"], Codes], AfterValidator(one_class_a_code)
]


class LandCover(RasterLayer):
    """A raster of class codes."""

    classes: Classes = Field({})
    """The codes of shrub, tree, bare land (soil) and water. Other codes are classes too."""
    legend: dict[int, Name] = Field({})
    """Names for those other codes. A 0 must be named here, in `classes` or in `nodata`."""

    @property
    def class_codes(self) -> list[int]:
        return [*self.legend, *(code for codes in self.classes.values() for code in codes)]


class Buildings(VectorLayer):
    """Building footprints. Without `height` or `floors` they give building density alone."""

    height: Name | None = None
    """The field of heights."""
    units: Literal["m", "ft"] | None = None
    """Their unit. By default metres, or feet for a field with a name such as HEIGHT_FT."""
    floors: Name | None = None
    """The field of floor counts."""
    missing: Names = Field([])
    """Heights or floor counts that mean unknown, such as 999."""
    measured: Numbers = Field([])
    """Those that look like such codes, but are real."""


class Predictor(RasterLayer):
    """A raster of any further predictor, averaged over each cell."""

    label: str = ""
    """What it measures, with its unit, such as tree cover (%)."""
    category: Name = "Further predictors"
    """The category that its importance counts towards."""


class Population(Section):
    """People per pixel. The files of a group, such as WorldPop's ages and sexes, are added up."""

    total: RasterLayer | None = None
    """All residents. It is no predictor, but counts the people that a change would reach."""
    elderly: RasterLayer | None = None
    """People aged 65 and over."""
    child: RasterLayer | None = None
    """People under 15."""

    required = [["total", "elderly", "child"]]


class Proposal(Section):
    """A scenario: what is changed, where, and for how much."""

    add: dict[Name, FiniteFloat] = Field({})
    """A step for each predictor, in its unit. A negative one takes away."""
    at_least: dict[Name, FiniteFloat] = Field({})
    """Raise each predictor to this value, where it is lower."""
    at_most: dict[Name, FiniteFloat] = Field({})
    """Lower each predictor to this value, where it is higher."""
    where: VectorLayer | None = None
    """Polygons. Each changes a cell by the share that it covers."""
    districts: Names = Field([])
    """Districts, by name. Without these or `where`, every inhabited cell is changed."""
    free: Names | None = None
    """Predictors that move with the plan. By default, those measured from what it changes."""
    cost: Annotated[FiniteFloat | Name | None, Field(union_mode="left_to_right")] = None
    """For a hectare of ground treated: a number, or the column or predictor that holds it."""
    budget: Annotated[FiniteFloat, Field(gt=0)] | None = None
    """Treat only the cells that cool most for their cost, until this is spent."""

    @property
    def changed(self) -> list[str]:
        """The predictors that it sets."""
        return list(self.add | self.at_least | self.at_most)

    @model_validator(mode="after")
    def _can_be_done(self) -> "Proposal":
        if not (any(self.add.values()) or self.at_least or self.at_most):
            raise ValueError("give a step other than 0 in 'add', or 'at_least' or 'at_most'")
        for name in self.changed:
            if self.at_least.get(name, -inf) > self.at_most.get(name, inf):
                raise ValueError(
                    f"'{name}' cannot be at least {self.at_least[name]:g} and at most "
                    f"{self.at_most[name]:g}"
                )
            if name in (self.free or ()):
                raise ValueError(f"'{name}' is both changed and free. Choose one")
        if self.budget and self.cost is None:
            raise ValueError("a 'budget' needs the 'cost' of a hectare")
        if isinstance(self.cost, float) and self.cost <= 0:
            raise ValueError("'cost' must be above 0")
        return self


class HeatInputs(OpenInputs):
    """Urban heat: a ready `table`, or `thermal` or `responses` with any of the other layers."""

    quantity: Name = "Temperature"
    """What the responses measure, such as UTCI. Unless in °C, the default is Response."""
    unit: Name = CELSIUS
    """The responses' unit, such as °F or days. A table's values are not converted."""
    keep: Names = Field([])
    """Predictors that screening may not drop, besides those of the parameter `heat.keep`."""
    table: CellTable | None = None
    """A ready table, in place of every layer but `boundary` and `districts`."""
    boundary: Area = None
    """The study area. By default, all that the thermal rasters cover."""
    districts: VectorLayer | None = None
    """Polygons with a `name` field, for sums by district."""
    thermal: Annotated[
        Thermal | None, OrSource(open_data.Gloutci, open_data.LandsatTemperature)
    ] = None
    """Monthly rasters, averaged into one response for each of the `seasons`."""
    responses: dict[Name, RasterLayer] = Field({}, max_length=MAX_RESPONSES)
    """One ready raster for each response, in place of `thermal`."""
    seasons: dict[Name, Months] = Field({}, max_length=MAX_RESPONSES)
    """Each response's months, in order. By default, the four seasons of the place's hemisphere."""
    dem: Annotated[RasterLayer | None, OrSource(open_data.CopernicusDem)] = None
    """Elevation in metres."""
    canopy: Annotated[RasterLayer | None, OrSource(open_data.EthCanopy)] = None
    """Canopy height in metres."""
    land_cover: Annotated[
        LandCover | None,
        OrSource(open_data.WorldCover, open_data.Clcd),
        open_data.grouped_as(Classes),
    ] = None
    """Land cover, for the landscape metrics."""
    shares: dict[Name, Codes] = Field({})
    """Codes of `land_cover` whose cover becomes a predictor: `{Built: 50}` adds Pland_Built."""
    landscapes: VectorLayer | None = None
    """Polygons to measure landscape metrics in, such as blocks. By default, the cells."""
    landsat: Annotated[Files | None, OrSource(open_data.Landsat)] = None
    """Landsat 8/9 Level 2 files under their own names: SR_B2, 4, 5, 6, 7 and QA_PIXEL."""
    ndvi: ByResponse = Field({})
    """Ready NDVI in place of `landsat`: one raster, or one for each response."""
    albedo: ByResponse = Field({})
    """Ready albedo, in the same way."""
    et: ByResponse = Field({})
    """Evapotranspiration, in the same way and in any unit."""
    et_monthly: Annotated[RasterSeries | None, OrSource(open_data.TerraClimateEt)] = None
    """Monthly evapotranspiration in place of `et`, averaged over each response's months."""
    buildings: Annotated[Buildings | None, OrSource(open_data.Globfp)] = None
    """Footprints, for building form and the sky view factor."""
    population: Annotated[Population | None, OrSource(open_data.WorldPop)] = None
    """Residents, in all or by age."""
    predictors: dict[Name, Predictor] = Field({})
    """Further rasters, beyond the paper's 38, each under its predictor's name."""
    sources: dict[Name, str] = Field({})
    """Who produced each layer, by its key, for the table of data sources."""
    # Excluded from the inputs' checksum, so that an edit refits none of the paper's models.
    scenarios: dict[Name, Proposal] = Field({}, exclude=True)
    """Plans to try, by name. The first one leads the brief."""
    cautions: Names = Field([], exclude=True)
    """What a reader of the brief should know about the data or the plans."""

    replaces = {
        "table": ["thermal", "responses", "seasons", *PREDICTOR_LAYERS],
        "responses": ["thermal"],
        "ndvi": ["landsat"],
        "albedo": ["landsat"],
        "et": ["et_monthly"],
    }
    required = [["thermal"], PREDICTOR_LAYERS]
    needs = {"landscapes": "land_cover", "shares": "land_cover"}

    @model_validator(mode="after")
    def _no_temperature_assumed(self) -> "HeatInputs":
        if self.unit != CELSIUS and "quantity" not in self.model_fields_set:
            self.quantity = "Response"
        stated = "unit" in self.model_fields_set
        for column in self.table.responses.values() if self.table and not stated else ():
            if unit := unit_in(column, "F", "K"):
                raise ValueError(
                    f"the name of the column '{column}' says that it is not in °C. Write "
                    f"`unit: {unit.replace('F', '°F')}` beside `table`, or `unit: °C` if it is"
                )
        return self

    @model_validator(mode="after")
    def _shares_are_classes(self) -> "HeatInputs":
        if isinstance(cover := self.land_cover, LandCover):
            named = {code: name for name, codes in self.shares.items() for code in codes}
            cover.legend |= {code: named[code] for code in named.keys() - cover.class_codes}
        return self

    @model_validator(mode="after")
    def _layers_agree(self) -> "HeatInputs":
        if self.districts and not self.districts.name:
            raise ValueError("districts: give 'name', the field that names each district")
        if self.districts and self.table and self.table.district:
            raise ValueError("give either 'districts' or 'table.district', not both")
        if len(self.predictors) + len(self.shares) > MAX_FURTHER:
            raise ValueError(f"'predictors' and 'shares' may add at most {MAX_FURTHER} predictors")
        names = self.responses or self.seasons or SEASONS
        for key in ("seasons", "ndvi", "albedo", "et"):
            given = getattr(self, key).keys() - {EVERY_RESPONSE}
            refuse_unknown(given, names, f"{key}:", " is no response")
        for name in names if self.landsat or self.et_monthly else ():
            if name not in self.seasons and name not in SEASONS:
                raise ValueError(f"seasons: give the months of '{name}', to choose its scenes")
        return self

    @model_validator(mode="after")
    def _sources_follow_thermal(self) -> "HeatInputs":
        if "thermal" in self.wanted and self.unit != CELSIUS:
            raise ValueError("thermal: the source is in °C, so remove `unit`")
        for key in ("landsat", "et_monthly"):
            if (layer := self.wanted.get(key)) and not layer.first_month:
                if not (self.thermal and self.thermal.first_month):
                    raise ValueError(
                        f"{key}: give the year of your temperatures, as in `{key}: {{source: "
                        f"{layer.source}, first_month: 2021-03}}`, or write `{key}: false`"
                    )
                layer.first_month = self.thermal.first_month
        return self
