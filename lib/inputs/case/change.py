"""The `change` block of a case."""

from pydantic import Field

from lib.inputs.case.effects import EffectsInputs, EffectsTable
from lib.inputs.case.layers import Name, Simulation


class ChangeTable(EffectsTable):
    """A table with a row for each place and year."""

    id: Name
    """The column that names the same place in every year. It is also matched to any `shapes`."""
    time: Name
    """The column of years, or of dates such as 2020-07-31, that the places share."""

    @property
    def other_columns(self) -> list[str]:
        return [*super().other_columns, self.id, self.time]

    def _check_id(self) -> None:
        """Here an id has a use without shapes."""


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
