"""What a run obtained, to set against what the papers publish.

Only `NotTested` makes a claim "not tested on these data". A misspelt name is a `KeyError`.
"""

from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from lib.audit.recovery import KEYS, marked, read_truth
from lib.errors import nearest_choice
from lib.notebook.finished import FinishedStudy
from lib.notebook.records import fact_names, heat, phenology, risk
from lib.prose import ALL_CITIES
from lib.store.stage import Record

_RECORDS = {"heat": heat, "phenology": phenology, "risk": risk}
# The record of the notebook that exports each study's table of thresholds.
_EXPORTS_THRESHOLDS: dict[str, type] = {
    "heat": heat.HeatBreakpoints,
    "phenology": phenology.PhenologyThresholds,
    "risk": risk.RiskEffects,
}


class NotTested(Exception):
    """These data cannot decide a claim. The message is the reason that the scorecard shows."""


class Inconclusive(Exception):
    """The calibrated test was too weak to decide a claim. The message says what it obtained."""


def examined(values: Mapping[str, Any], name: str) -> Any:
    """The value for a season, city, zone or predictor, which the user's data need not have."""
    if name not in values:
        raise NotTested(f"This run did not examine {name}.")
    return values[name]


class Obtained:
    """A finished study's results by name: its records' facts, and those in `_DERIVED`."""

    def __init__(self, study: FinishedStudy) -> None:
        self.study, self.kind = study, study.kind
        kinds = filter(is_dataclass, vars(_RECORDS[study.name]).values())
        self._holder: dict[str, Any] = {name: kind for kind in kinds for name in fact_names(kind)}
        self._take: Callable = cache(study.take)  # a record can be large, so it is read once
        self._value = cache(self._work_out)

    def __getitem__(self, name: str) -> Any:
        return self._value(name)

    def take(self, kind: type[Record]) -> Record:
        """A notebook's record. Nothing that rests on a left-out notebook is tested."""
        if (record := self._take(kind)) is None:
            raise NotTested("The chapter that gives it was left out.")
        return record

    def table(self, name: str, exporter: type) -> pd.DataFrame:
        """A table exported by the notebook whose record is of the kind `exporter`."""
        self.take(exporter)
        return self.study.table(name)

    def _work_out(self, name: str) -> Any:
        derived = _DERIVED[self.study.name]
        if name in derived:
            return derived[name](self)
        if name not in self._holder:
            hint = nearest_choice(name, [*self._holder, *derived])
            raise KeyError(f"The {self.study.name} study has no result '{name}'. {hint}")
        if (value := getattr(self.take(self._holder[name]), name)) is None:
            raise NotTested("These inputs do not give this result.")
        return value


def marked_thresholds(obtained: Obtained) -> pd.DataFrame | None:
    """The thresholds, `marked`, with each predictor's `spread`. None without them or a truth.

    A rule's value stands under what it claims to estimate: `rule_break`, or `rule_crossing`, whose
    truth is `crossing`.
    """
    study = obtained.study
    if study.take(_EXPORTS_THRESHOLDS[study.name]) is None or not study.inputs.truth:
        return None
    truth = read_truth(study.inputs.truth)
    table = marked(study.table("thresholds").set_index(KEYS), truth)
    table = table.drop(index=ALL_CITIES, level="group", errors="ignore")
    table["spread"] = [_cells(obtained, group)[feature].std() for group, feature in table.index]
    if study.name == "heat":
        return table.assign(rule_break=table["paper_rule"])
    if study.name == "risk":
        described = obtained.take(risk.Drivers).by_rule["flat_then_rising"].astype(bool)
        hinge = table["hinge"].where(described.reindex(table.index))
        return table.assign(rule_break=hinge, rule_crossing=table["paper_rule"])
    column = phenology.TRUE_CROSSINGS.get(obtained.take(phenology.PhenologyModels).scope, "")
    return table.assign(rule_crossing=table["paper_rule"], crossing=truth.get(column, np.nan))


def slopes_held(obtained: Obtained) -> pd.Series:
    """For each estimate of a planted slope, whether its interval holds that slope."""
    study = obtained.study
    if study.name == "risk":  # planted in hot days, which only the study can turn into its index
        table = study.table("recovery").query("group != 'risk'")
    else:
        planted = read_truth(study.inputs.truth).filter(["slope"]).add_prefix("true_")
        table = study.table("effects").join(planted, on=KEYS)
    table = table.reindex(columns=["true_slope", "low", "high"]).dropna()
    return table["true_slope"].between(table["low"], table["high"])


def _cells(obtained: Obtained, group: str) -> pd.DataFrame:
    """The cells over which a predictor's spread is taken."""
    if obtained.study.name == "heat":
        return obtained.take(heat.HeatModels).designs[group].X
    if obtained.study.name == "phenology":
        return obtained.take(phenology.PhenologyTrends).trends
    return obtained.take(risk.Fishnet).cells


def _thresholds(obtained: Obtained) -> pd.DataFrame:
    """The plots of the paper's own figures, each with the average `slope` of its effect."""
    table = obtained.table("thresholds", _EXPORTS_THRESHOLDS[obtained.study.name])
    table = table.merge(obtained.study.table("effects")[[*KEYS, "slope"]], "left", KEYS)
    return table[~table["group"].isin([ALL_CITIES, "true hazard"])]


def _fold_cells(obtained: Obtained) -> dict[str, Any]:
    models = obtained.take(heat.HeatModels)
    parts = {"training": models.training_cells, "test": models.test_cells}
    return {part: {"fewest": fewest, "most": most} for part, (fewest, most) in parts.items()}


def _ranks(obtained: Obtained) -> dict[str, pd.Series]:
    local = obtained.take(heat.HeatModels).local
    return {name: fit.shap.abs().mean().rank(ascending=False) for name, fit in local.items()}


def _peaks(obtained: Obtained) -> dict[str, pd.Series]:
    local = obtained.take(heat.HeatModels).local
    return {name: fit.shap.abs().max() for name, fit in local.items()}


def _shap_signs(obtained: Obtained) -> dict[str, Any]:
    models = obtained.take(heat.HeatModels)
    return {
        name: {
            feature: np.sign(x.cov(models.local[name].shap[feature]))
            for feature, x in design.X.items()
        }
        for name, design in models.designs.items()
    }


def _pairs(obtained: Obtained) -> dict[str, dict[str, float]]:
    pairs: dict[str, dict[str, float]] = {}
    for row in obtained.table("interactions", heat.HeatInteractions).itertuples():
        both_ways = [f"{row.feature} × {row.partner}", f"{row.partner} × {row.feature}"]
        pairs.setdefault(row.response, {}).update(dict.fromkeys(both_ways, row.mean_abs))
    return pairs


def _zones(obtained: Obtained) -> dict[str, Any]:
    return obtained.table("table-3", phenology.PhenologyTrends).set_index("zone").to_dict("index")


def _city_crossings(obtained: Obtained) -> pd.DataFrame:
    """By scope, driver and city: the thresholds from low to high, as the paper lists them."""
    table = obtained.table("scopes", phenology.PhenologyScopes)
    both = table[["paper_rule", "second_threshold"]]
    return table.assign(first=both.min(axis=1), second=both.max(axis=1, skipna=False))


def _by_scope_and_driver(table: pd.DataFrame, within: Callable) -> dict[str, Any]:
    return {
        scope: {driver: within(rows).to_dict("index") for driver, rows in part.groupby("feature")}
        for scope, part in table.groupby("scope")
    }


def _crossings(obtained: Obtained) -> dict[str, Any]:
    return _by_scope_and_driver(_city_crossings(obtained), lambda rows: rows.set_index("city"))


def _zone_crossings(obtained: Obtained) -> dict[str, Any]:
    def ends(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.groupby("zone")["first"].agg(["min", "max"])

    return _by_scope_and_driver(_city_crossings(obtained), ends)


_DERIVED: dict[str, dict[str, Callable[[Obtained], Any]]] = {
    "heat": {
        "thresholds": _thresholds,
        "fold_cells": _fold_cells,
        "rank": _ranks,
        "peak": _peaks,
        "shap_sign": _shap_signs,
        "pairs": _pairs,
    },
    "phenology": {
        "thresholds": _thresholds,
        "sos_span": lambda obtained: obtained["latest_city_sos"] - obtained["earliest_city_sos"],
        "mean_advance": lambda obtained: -obtained["mean_city_trend_selected"],
        "delaying_percent": lambda obtained: 100 - obtained["advancing_percent"],
        "zones": _zones,
        "crossings": _crossings,
        "zone_crossings": _zone_crossings,
    },
    "risk": {
        "thresholds": _thresholds,
        "hazard_max": lambda obtained: obtained["hazard_range"][1],
        "hazard_stations": lambda obtained: obtained.take(risk.Indices).interpolated_from,
    },
}
