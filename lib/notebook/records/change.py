"""What the notebook on change over time hands on."""

from dataclasses import dataclass

from lib.notebook.records import fact


@dataclass(frozen=True, kw_only=True)
class BackTest:
    """Notebook 60: the leading pair's slopes for a cell alone, and how its forecast fared."""

    slope_across: float = fact()
    slope_within: float = fact()
    came_true: float = fact()
    skill: float = fact()
