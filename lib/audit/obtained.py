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
from lib.store.stage import Record

_RECORDS = {"heat": heat, "phenology": phenology, "risk": risk}
# The record of the notebook that exports each study's table of thresholds.
_EXPORTS_THRESHOLDS: dict[str, type] = {
    "heat": heat.HeatBreakpoints,
    "phenology": phenology.PhenologyThresholds,
    "risk": risk.RiskEffects,
}


class NotTested(Exception):
    """These data cannot decide a claim: a notebook was left out, or they lack what it is about."""


def examined(values: Mapping[str, Any], name: str) -> Any:
    """The value for a season, city, zone or predictor, which the user's data need not have."""
    if name not in values:
        raise NotTested(f"These data have no {name}.")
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
            raise NotTested(f"No notebook handed on {kind.__name__}.")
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
            raise NotTested(f"These inputs give no {name}.")
        return value


def marked_thresholds(obtained: Obtained) -> pd.DataFrame | None:
    """The thresholds, `marked`, with each predictor's `spread`. None without them or a truth."""
    study = obtained.study
    if study.take(_EXPORTS_THRESHOLDS[study.name]) is None or not study.inputs.truth:
        return None
    table = marked(study.table("thresholds").set_index(KEYS), read_truth(study.inputs.truth))
    spreads = [_cells(obtained, group)[feature].std() for group, feature in table.index]
    return table.assign(spread=spreads)


def _cells(obtained: Obtained, group: str) -> pd.DataFrame:
    """The cells over which a predictor's spread is taken."""
    if obtained.study.name == "heat":
        return obtained.take(heat.HeatModels).designs[group].X
    if obtained.study.name == "phenology":
        return obtained.take(phenology.PhenologyTrends).trends
    return obtained.take(risk.Fishnet).cells


def _thresholds(obtained: Obtained) -> pd.DataFrame:
    table = obtained.table("thresholds", _EXPORTS_THRESHOLDS[obtained.study.name])
    return table[table["group"] != phenology.POOLED]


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


def _city_crossings(obtained: Obtained) -> dict[str, pd.DataFrame]:
    """By driver: each city's thresholds from low to high, as the paper lists them."""
    crossings = {}
    for driver in phenology.DRIVERS:
        rows = obtained["thresholds"].query("feature == @driver").set_index("group")
        both = rows[["paper_rule", "second_threshold"]]
        ordered = {"first": both.min(axis=1), "second": both.max(axis=1, skipna=False)}
        crossings[driver] = pd.DataFrame(ordered)
    return crossings


def _crossings(obtained: Obtained) -> dict[str, Any]:
    return {driver: cities.to_dict("index") for driver, cities in _city_crossings(obtained).items()}


def _zone_crossings(obtained: Obtained) -> dict[str, Any]:
    zone_of = obtained.table("table-s2", phenology.PhenologyTrends).set_index("city")["zone"]
    return {
        driver: cities["first"].groupby(zone_of).agg(["min", "max"]).to_dict("index")
        for driver, cities in _city_crossings(obtained).items()
    }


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
    },
}
