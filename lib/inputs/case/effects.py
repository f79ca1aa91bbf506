"""The `effects` block of a case."""

from pydantic import Field, model_validator

from lib.inputs.case.files import Files, Section
from lib.inputs.case.layers import (
    Crs,
    Encoding,
    Name,
    Names,
    PredictorTable,
    Simulation,
    StudyInputs,
)

MAX_CITIES = 1000


class JoinedShapes(Section):
    """Polygons in other files, matched to a table's rows by an id."""

    path: Files
    """A file, a pattern or a list of them. Polygons with the same id are parts of one shape."""
    id: Name | None = None
    """The field that holds the id, if the files call it something else than the table does."""
    layer: Name | None = None
    """The layer, in files that have several."""
    crs: Crs | None = None
    """The coordinate system, for files that carry none."""
    encoding: Encoding | None = None
    """The encoding of their text, such as GBK, for shapefiles without a right `.cpg` file."""


class EffectsTable(PredictorTable):
    """A table of cells, tracts or stations. Its rows need have no places."""

    predictors: Names = Field(min_length=1)
    """Columns of numbers. Each is examined with the others held fixed, and the first one leads."""
    categories: Names = []
    """Columns of labels, such as a land-use class, to hold fixed as well."""
    divide_by: float = Field(1, gt=0, allow_inf_nan=False)
    """The responses are divided by this: 1.8 turns effects in °F into °C."""
    city: Name | None = None
    """The column that names each row's city. Without it, all rows are one area."""
    city_names: dict[Name, Name] = {}
    """A better name for a value of that column. Values given one name become one city."""
    clusters: Names = []
    """Columns, such as the year, whose rows share a shock, in one city or in several."""
    id: Name | None = None
    """The column that is matched to `shapes`. Leading zeros may have been lost."""
    shapes: JoinedShapes | None = None
    """Where the rows' shapes are, in place of `x` and `y`."""

    @property
    def other_columns(self) -> list[str]:
        return [*self.categories, *filter(None, [self.city])]

    def _check_id(self) -> None:
        if (self.id is None) != (self.shapes is None):
            raise ValueError("'shapes' and the table's 'id' column are given together")

    @model_validator(mode="after")
    def _consistent(self) -> "EffectsTable":
        self._check_id()
        if self.shapes and (self.x or self.crs):
            raise ValueError("give either 'shapes', or 'x', 'y' and 'crs'")
        if self.city_names and not self.city:
            raise ValueError("'city_names' needs 'city'")
        return self


class EffectsSimulation(Simulation):
    """Generated cities with one common and one varying effect."""

    size: float = Field(1, ge=0.05, le=10)
    """The cells of an average city, as a multiple of 450."""
    cities: int = Field(12, ge=1, le=MAX_CITIES)
    """The number of cities."""


class EffectsInputs(StudyInputs):
    """Effects within each city of any `table`, and whether they carry over between cities."""

    simulate: EffectsSimulation | None = None
    """Generate the study's inputs. No other key may then be given."""
    table: EffectsTable | None = None
    """The table."""
    unit: str = ""
    """The responses' unit, such as °C or days, after any `divide_by`."""
    cautions: Names = []
    """What a reader should know of these data. The book prints each beside the findings."""

    @model_validator(mode="after")
    def _table_or_simulation(self) -> "EffectsInputs":
        if not (self.table or self.simulate):
            raise ValueError("'table' is needed")
        return self
