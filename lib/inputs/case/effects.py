"""The `effects` block of a case, and the `change` block, which adds time to it."""

from pydantic import Field

from lib.inputs.case.files import Files
from lib.inputs.case.layers import Name, Names, PredictorTable, Simulation, StudyInputs, VectorLayer

MAX_CITIES = 1000


class JoinedShapes(VectorLayer):
    """Polygons in other files, matched to a table's rows by an id."""

    path: Files  # type: ignore[assignment]
    """A file, a pattern or a list of them. Polygons with the same id are parts of one shape."""
    id: Name | None = None
    """The field that holds the id, if the files call it something else than the table does."""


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

    replaces = {"shapes": ["x", "crs"]}
    needs = {"shapes": "id", "id": "shapes", "city_names": "city"}
    other_keys = ["categories", "city"]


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

    required = [["table"]]


class ChangeTable(EffectsTable):
    """A table with a row for each place and year."""

    id: Name
    """The column that names the same place in every year. It is also matched to any `shapes`."""
    time: Name
    """The column of years, or of dates such as 2020-07-31, that the places share."""

    needs = {"city_names": "city"}
    other_keys = ["categories", "city", "id", "time"]


class ChangeSimulation(Simulation):
    """A generated city in which a lasting cause, left out of the table, misleads the map."""

    size: float = Field(1, ge=0.1, le=25)
    """The places, as a multiple of 400."""
    years: int = Field(10, ge=2, le=100)
    """The number of years."""


class ChangeInputs(EffectsInputs):
    """Places in several years: did those that changed, change as the map said?"""

    simulate: ChangeSimulation | None = None  # type: ignore[assignment]
    """Generate the study's inputs. No other key may then be given."""
    table: ChangeTable | None = None
    """The table."""
