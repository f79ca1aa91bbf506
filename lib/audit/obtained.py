"""What a run obtained, to set against what the papers publish.

Only `NotTested` makes a claim "not tested on these data". A misspelt name is a `KeyError`.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from lib.audit.recovery import KEYS, marked, read_truth
from lib.errors import nearest_choice
from lib.notebook.finished import FinishedStudy, finished_studies
from lib.notebook.records import fact_names, heat, phenology, risk
from lib.notebook.study import Study
from lib.prose import ALL_CITIES
from lib.store.stage import Record

_RECORDS = {"heat": heat, "phenology": phenology, "risk": risk}
# The record of the notebook that exports each study's tables of thresholds and effects.
_TESTED_IN: dict[str, type] = {
    "heat": heat.HeatBreakpoints,
    "phenology": phenology.PhenologyThresholds,
    "risk": risk.RiskEffects,
}


class NotTested(Exception):
    """These data cannot decide a claim. The message is the reason that the scorecard shows."""


class Inconclusive(Exception):
    """The calibrated test was too weak to decide a claim. The message says what it obtained."""


class Obtained:
    """A finished study's results by name: the fields of its records, and those in `_DERIVED`."""

    def __init__(self, study: FinishedStudy) -> None:
        self.study, self.kind = study, study.kind
        kinds: list[Any] = list(filter(is_dataclass, vars(_RECORDS[study.name]).values()))
        self._holder = {field.name: kind for kind in kinds for field in fields(kind)}
        self._holder |= {name: kind for kind in kinds for name in fact_names(kind)}
        self._take: Callable = cache(study.take)  # a record can be large, so it is read once
        self._derived = cache(lambda name: _DERIVED[name](self))
        self.has_tests = self._take(_TESTED_IN[study.name]) is not None

    def __getitem__(self, name: str) -> Any:
        if name in _DERIVED:
            return self._derived(name)
        if name not in self._holder:
            hint = nearest_choice(name, [*self._holder, *_DERIVED])
            raise KeyError(f"The {self.study.name} study has no result '{name}'. {hint}")
        if (value := getattr(self.take(self._holder[name]), name)) is None:
            raise NotTested("These inputs do not give this result.")
        return value

    def take(self, kind: type[Record]) -> Record:
        """A notebook's record. Nothing that rests on a left-out notebook is tested."""
        if (record := self._take(kind)) is None:
            raise NotTested("The chapter that gives it was left out.")
        return record

    def table(self, name: str, exporter: type) -> pd.DataFrame:
        """A table exported by the notebook whose record is of the kind `exporter`."""
        self.take(exporter)
        return self.study.table(name)


def finished_runs(study: Study) -> dict[str, Obtained]:
    """What each paper's study obtained, where it has run to its end and its results are current."""
    return {name: Obtained(finished) for name, finished in finished_studies(study).items()}


def examined(values: Mapping[str, Any], name: str) -> Any:
    """The value for a season, city, zone or predictor, which the user's data need not have."""
    if name not in values:
        raise NotTested(f"This run did not examine {name}.")
    return values[name]


def look_up(value: Any, path: str, names: Mapping[str, str] | None = None) -> Any:
    """What was obtained at a path such as "r2/gw_xgboost/{group}".

    A step in braces is a season, city or predictor from `names`, which the data may lack. Every
    other step must exist.
    """
    for step in path.split("/"):
        value = examined(value, step.format_map(names or {})) if "{" in step else value[step]
    return value


def marked_thresholds(obtained: Obtained) -> pd.DataFrame:
    """A simulated study's thresholds, `marked`, with each predictor's standard deviation `sd`.

    A rule's value stands under what it claims to estimate: `rule_break`, or `rule_crossing`, whose
    truth is `crossing`.
    """
    study, truth = obtained.study, read_truth(obtained.study.inputs.truth)
    table = marked(study.table("thresholds").set_index(KEYS), truth)
    table = table.drop(index=ALL_CITIES, level="group", errors="ignore")
    if study.name == "heat":
        spread = [obtained["designs"][group].X[feature].std() for group, feature in table.index]
        return table.assign(sd=spread, rule_break=table["paper_rule"])
    cells = obtained.take(risk.Fishnet).cells if study.name == "risk" else obtained["trends"]
    spread = [cells[feature].std() for _, feature in table.index]
    table = table.assign(sd=spread, rule_crossing=table["paper_rule"])
    if study.name == "risk":
        described = obtained["by_rule"]["flat_then_rising"].astype(bool)
        return table.assign(rule_break=table["hinge"].where(described.reindex(table.index)))
    return table.assign(crossing=truth.get(phenology.TRUE_CROSSINGS.get(obtained["scope"]), np.nan))


def _thresholds(obtained: Obtained) -> pd.DataFrame:
    """The plots of the paper's own figures, each with the `slope` that its study leads with."""
    table = obtained.table("thresholds", _TESTED_IN[obtained.study.name])
    effects = obtained.study.table("effects").set_index(KEYS)
    slope = effects["area_slope" if obtained.study.name == "phenology" else "slope"]
    table = table.set_index(KEYS).assign(slope=slope, p_varies=effects["p_varies"]).reset_index()
    return table[~table["group"].isin([ALL_CITIES, "true hazard"])]


def _crossings(obtained: Obtained) -> pd.DataFrame:
    """Each city's thresholds from low to high, as the paper lists them."""
    table = obtained.table("scopes", phenology.PhenologyScopes)
    table = table.set_index(["scope", "feature", "city"])
    both = table[["paper_rule", "second_threshold"]]
    return table.assign(first=both.min(axis=1), second=both.max(axis=1, skipna=False))


_DERIVED: dict[str, Callable[[Obtained], Any]] = {
    "thresholds": _thresholds,
    "sos_span": lambda run: run["latest_city_sos"] - run["earliest_city_sos"],
    "mean_advance": lambda run: -run["mean_city_trend_selected"],
    "delaying_percent": lambda run: 100 - run["advancing_percent"],
    "zones": lambda run: run.table("table-3", phenology.PhenologyTrends).set_index("zone"),
    "crossings": _crossings,
    "zone_crossings": lambda run: (
        run["crossings"].groupby(["scope", "feature", "zone"])["first"].agg(["min", "max"])
    ),
    "hazard_max": lambda run: run["hazard_range"][1],
}
