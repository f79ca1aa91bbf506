"""The kinds of input that the studies share: rasters, vector files and tables."""

import codecs
import re
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lib.errors import check_predictors
from lib.inputs.case.files import File, Files, Section
from lib.inputs.read.units import unit_in

MAX_RESPONSES = 12
MAX_PREDICTORS = 100
_SWAPPED = r"(.*[ _])?lat(itude)?\|(.*[ _])?(lon|lng).*"  # the names of x and y


def _known_crs(text: str) -> str:
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    try:
        CRS.from_user_input(text)
    except CRSError:
        raise ValueError(f"'{text}' is no known coordinate system; write e.g. EPSG:4326") from None
    return text


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise ValueError(f"'{name}' is no known encoding; write e.g. GBK or Windows-1252") from None
    return codecs.lookup(name).name.replace("_", "-")  # a spelling that GDAL knows too


def _as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


def as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


ONE_OR_MORE = BeforeValidator(as_list)  # a single value stands for a list of it
Name = Annotated[str, BeforeValidator(_as_text), Field(min_length=1)]
Names = Annotated[list[Name], ONE_OR_MORE]
Numbers = Annotated[list[float], BeforeValidator(lambda one: [] if one is None else as_list(one))]
Crs = Annotated[str, BeforeValidator(_as_text), AfterValidator(_known_crs)]
Encoding = Annotated[Name, AfterValidator(_known_encoding)]
Month = Annotated[str, Field(pattern=r"^\d{4}-(0[1-9]|1[0-2])$")]
YearOrMonth = Annotated[str, BeforeValidator(_as_text), Field(pattern=r"^\d{4}(-\d\d)?$")]
Longitude = Annotated[
    float, Field(ge=-180, le=360), AfterValidator(lambda lon: lon - 360 if lon > 180 else lon)
]
Latitude = Annotated[float, Field(ge=-90, le=90)]


class Layer(Section):
    """An input with a `path`. The path alone may stand for the whole block."""

    @model_validator(mode="before")
    @classmethod
    def _path_alone(cls, block: Any) -> Any:
        return block if isinstance(block, dict | Layer) else {"path": block}


class RasterLayer(Layer):
    """A raster in any format that GDAL reads, whole or in tiles."""

    path: Files
    """A file, a pattern or a list of them."""
    crs: Crs | None = None
    """The coordinate system, for files that carry none."""
    band: int = Field(1, ge=1)
    """The band to read, counted from 1. Needed where a file has several."""
    nodata: Numbers = []
    """Stored values that mean missing, besides the file's own: one, or a list."""
    measured: Numbers = []
    """Stored values that look like such codes, but are measurements."""
    unbounded: bool = False
    """The values need not keep to their quantity's usual range, as with a sea floor in a DEM."""
    scale: float | None = None
    """Factor from stored to physical values. It replaces the file's own."""
    offset: float | None = None
    """Added after scaling. It replaces the file's own."""
    units: Name | None = None
    """The unit after scale and offset, such as K, ft or m/day. It replaces the file's own."""

    lists_every_class: ClassVar[bool] = False

    @property
    def class_codes(self) -> list[int] | None:
        """The codes that the case names as classes. None for a raster of measurements."""
        return None


def one_class_a_code(classes: Any) -> Any:
    """Stop at a code that two classes of a land cover claim."""
    codes = [code for listed in dict(classes).values() for code in set(listed)]
    if twice := [code for code in codes if codes.count(code) > 1]:
        raise ValueError(f"the code {twice[0]} is listed twice, in two classes")
    return classes


class RasterSeries(RasterLayer):
    """Rasters through time: NetCDF, or files or bands with their dates in their names."""

    variable: str | None = None
    """The NetCDF variable, or the name that the wanted bands of a stack carry."""
    start: YearOrMonth | None = None
    """For a stack of undated bands: the first band's year (2001) or month (2001-01)."""


class VectorLayer(Layer):
    """Polygons in any format that GDAL reads."""

    path: File
    """The file."""
    layer: Name | None = None
    """The layer, in a file that has several."""
    crs: Crs | None = None
    """The coordinate system, for a file that carries none."""
    encoding: Encoding | None = None
    """The encoding of its text, such as GBK, for a shapefile without a right `.cpg` file."""
    name: Name | None = None
    """The field that names each polygon."""
    where: dict[Name, list[Name]] = {}
    """Keep only the features whose field has one of these values."""
    gcj02: bool = False
    """The coordinates are GCJ-02, as from Gaode or DataV, and must be shifted to WGS 84."""


class TableLayer(Layer):
    """A table: delimited text, a workbook, Parquet or the attributes of a vector file."""

    path: File
    """The file."""
    encoding: Encoding | None = None
    """The encoding of its text, such as GBK or Windows-1252. UTF-8 and UTF-16 need none."""
    columns: dict[str, Name] = {}
    """Your header for each expected column that you call something else."""
    sheet: Name | None = None
    """The sheet of a workbook. By default, the one that has the columns."""
    layer: Name | None = None
    """The layer, in a vector file that has several."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, needed only where numbers such as 1,234 leave it open."""
    day_first: bool | None = None
    """Whether 01/02/2020 is 1 February, needed only where the dates leave it open."""
    missing: Names = []
    """Values that mean missing, such as -9999."""
    measured: Numbers = []
    """Values that look like codes for missing, such as a lone 999, but are real."""

    other_units: ClassVar[dict[str, list[str]]] = {}  # by column, those that `units` must confirm

    @model_validator(mode="after")
    def _units_in_headers(self) -> "TableLayer":
        """Stop at a header that ends in another unit, unless the case settles it."""
        given = self.model_dump(include={"units", "scale"}, exclude_unset=True)
        settled = [name for by_column in given.values() for name in by_column]
        for name, header in self.columns.items():
            if name not in settled and (unit := unit_in(header, *self.other_units.get(name, ()))):
                raise ValueError(
                    f"the column '{header}' names a unit. Confirm it with "
                    f"`units: {{{name}: {unit}}}`, or give the right one there"
                )
        return self


class TableOfPlaces(TableLayer):
    """A table whose rows are places."""

    remote: bool = False
    """The places are right, though they lie far out at sea or some lie far from the others."""


class PlacedTable(TableOfPlaces):
    """A table with one row for each cell."""

    x: Name | None = None
    """The column of eastings or longitudes. A file of polygons needs neither `x` nor `y`."""
    y: Name | None = None
    """The column of northings or latitudes."""
    crs: Crs | None = None
    """The coordinate system of `x` and `y`."""

    @model_validator(mode="after")
    def _both_coordinates(self) -> "PlacedTable":
        if (self.x is None) != (self.y is None) or (self.x and self.x == self.y):
            raise ValueError("give two different columns as 'x' and 'y'")
        if re.fullmatch(_SWAPPED, f"{self.x}|{self.y}".lower()):
            raise ValueError("'x' is the longitude and 'y' the latitude, so swap them")
        return self


def _named_by_themselves(block: Any) -> Any:
    return block if isinstance(block, dict) else {name: name for name in map(str, as_list(block))}


class PredictorTable(PlacedTable):
    """A table whose responses and predictors the case names."""

    responses: Annotated[dict[Name, Name], BeforeValidator(_named_by_themselves)] = Field(
        min_length=1, max_length=MAX_RESPONSES
    )
    """Each response's name and its column. The first one leads the findings."""
    predictors: Any
    labels: dict[Name, Name] = {}
    """What a predictor measures, with its unit, such as tree cover (%), for sentences and axes."""
    unbounded: Names = []
    """Columns that need not keep to the range that their name or unit implies, as ±1 for NDVI."""

    # Keys whose columns enter the model too, and so can be no response or predictor.
    other_keys: ClassVar[list[str]] = []

    @property
    def names(self) -> list[str]:
        """Every predictor, in the order given."""
        return self.predictors

    def refuse_response(self, column: str) -> None:
        """Stop at a column that would explain itself."""
        if column.casefold() in map(str.casefold, self.responses.values()):
            raise ValueError(f"'{column}' is a response, so it cannot also be a predictor")

    @model_validator(mode="after")
    def _each_column_once(self) -> "PredictorTable":
        if len(self.names) > MAX_PREDICTORS:
            raise ValueError(f"{len(self.names)} predictors are over the limit of {MAX_PREDICTORS}")
        others = (column for key in self.other_keys for column in as_list(getattr(self, key)))
        columns = [*self.names, *filter(None, others)]
        folded = [column.casefold() for column in columns]
        for column in columns:
            self.refuse_response(column)
            if folded.count(column.casefold()) > 1:
                raise ValueError(f"'{column}' is listed twice")
        check_predictors("labels", self.labels, self.names)
        return self


class Simulation(Section):
    """Generated inputs with a planted truth, in place of files."""

    seed: int = Field(1, ge=0)
    """The seed of the generator."""
    size: float = Field(1, ge=0.05, le=10)
    """The number of cells, as a multiple of the paper's."""


class StudyInputs(Section):
    """The keys that every study has."""

    simulate: Simulation | None = None
    """Generate the study's inputs. No file may then be named."""
    place: str = ""
    """What the book calls the study area."""
    truth: File | None = None
    """Planted effects to compare with: a CSV of `group, feature, shape, location`."""

    @model_validator(mode="after")
    def _simulated_or_given(self) -> "StudyInputs":
        others = self.model_fields_set - {"simulate", "place", "scenarios", "cautions"}
        if self.simulate and others:
            raise ValueError(f"'simulate' makes every input, so remove '{min(others)}'")
        return self
