"""What a run obtained, to set against what the papers publish.

Only `NotTested` makes a claim "not tested on these data". A misspelt name is a `KeyError`.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import pandas as pd

from lib.audit.recovery import KEYS
from lib.errors import nearest_choice
from lib.notebook import records
from lib.notebook.finished import FinishedStudy
from lib.prose import ALL_CITIES
from lib.store.stage import Kind

# The facts that are scored. Listing them tells a misspelt name from a chapter that was left out.
_FACTS = """
area_km2 zero_cells predictors samples response_min response_max core_minus_fringe training_cells
test_cells r2 mean_scores leading_predictors category_shares breakpoints cities city_mean_sos
earliest_city_sos latest_city_sos sos_latitude_correlation mean_city_trend mean_city_trend_selected
advancing_percent cities_with_both_directions predictor_correlation vif extended_shift_sd
bootstrap_median_shift_sd hazard_range scores importance turning_points turning_points_scaled
shap_slope_sign interaction_strength interaction_share varied_shares median_cover
""".split()  # noqa: SIM905
_KNOWN = {*_FACTS}.union(*(kind.__annotations__ for kind in records.Record.__subclasses__()))
# The record of the notebook that exports each study's tables of thresholds and effects.
_TESTED_IN: dict[str, type] = {
    "heat": records.HeatBreakpoints,
    "phenology": records.PhenologyThresholds,
    "risk": records.RiskEffects,
}


class NotTested(Exception):
    """These data cannot decide a claim. The message is the reason that the scorecard shows."""


class Inconclusive(Exception):
    """The calibrated test was too weak to decide a claim. The message says what it obtained."""


class Obtained:
    """A finished study's results by name: all that its records hold, and those in `_DERIVED`."""

    def __init__(self, study: FinishedStudy) -> None:
        self.study, self.kind = study, study.kind
        self._results = study.results()
        self._take: Callable = cache(study.take)  # a record can be large, so it is read once
        self._derived = cache(lambda name: _DERIVED[name](self))
        self.has_tests = self._take(_TESTED_IN[study.name]) is not None

    def __getitem__(self, name: str) -> Any:
        if name in _DERIVED:
            return self._derived(name)
        if name not in _KNOWN:
            hint = nearest_choice(name, [*_KNOWN, *_DERIVED])
            raise KeyError(f"The {self.study.name} study has no result '{name}'. {hint}")
        if (value := self._results.get(name)) is None:
            raise NotTested("These inputs do not give this result, or its chapter was left out.")
        return value

    def take(self, kind: type[Kind]) -> Kind:
        """A notebook's record. Nothing that rests on a left-out notebook is tested."""
        if (record := self._take(kind)) is None:
            raise NotTested("The chapter that gives it was left out.")
        return record

    def table(self, name: str, exporter: type) -> pd.DataFrame:
        """A table exported by the notebook whose record is of the kind `exporter`."""
        self.take(exporter)
        return self.study.table(name)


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


def _thresholds(obtained: Obtained) -> pd.DataFrame:
    """The plots of the paper's own figures, each with the `slope` that its study leads with."""
    table = obtained.table("thresholds", _TESTED_IN[obtained.study.name])
    effects = obtained.study.table("effects").set_index(KEYS)
    slope = effects["area_slope" if obtained.study.name == "phenology" else "slope"]
    table = table.set_index(KEYS).assign(slope=slope, p_varies=effects["p_varies"]).reset_index()
    return table[~table["group"].isin([ALL_CITIES, "true hazard"])]


def _crossings(obtained: Obtained) -> pd.DataFrame:
    """Each city's thresholds from low to high, as the paper lists them."""
    table = obtained.table("scopes", records.PhenologyScopes)
    table = table.set_index(["scope", "feature", "city"])
    both = table[["paper_rule", "second_threshold"]]
    return table.assign(first=both.min(axis=1), second=both.max(axis=1, skipna=False))


_DERIVED: dict[str, Callable[[Obtained], Any]] = {
    "thresholds": _thresholds,
    "sos_span": lambda run: run["latest_city_sos"] - run["earliest_city_sos"],
    "mean_advance": lambda run: -run["mean_city_trend_selected"],
    "delaying_percent": lambda run: 100 - run["advancing_percent"],
    "zones": lambda run: run.table("table-3", records.PhenologyTrends).set_index("zone"),
    "crossings": _crossings,
    "zone_crossings": lambda run: (
        run["crossings"].groupby(["scope", "feature", "zone"])["first"].agg(["min", "max"])
    ),
    "hazard_max": lambda run: run["hazard_range"][1],
}
