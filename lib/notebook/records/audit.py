"""What the audit's notebooks hand on."""

from dataclasses import dataclass

from lib.notebook.records import fact


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """Notebook 41: how many of its requirements the calibrated test meets."""

    requirements_met: int = fact()
    requirements: int = fact()


@dataclass(frozen=True, kw_only=True)
class RuleTrial:
    """Notebook 42: by "paper, method", the share of straight lines that are said to bend."""

    false_alarms: dict[str, float] = fact()


@dataclass(frozen=True, kw_only=True)
class Arithmetic:
    """Notebook 43: the papers' numbers checked against each other."""

    arithmetic_checks: int = fact()
    arithmetic_disagreements: list[str] = fact()


@dataclass(frozen=True, kw_only=True)
class Scorecard:
    """Notebook 44: the number of claims with each verdict."""

    verdicts: dict[str, int] = fact()
