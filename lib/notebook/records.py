"""What each notebook hands on to those that follow it, and to the audit."""

from __future__ import annotations

import inspect
import json
import math
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import geopandas as gpd
    import numpy as np
    import pandas as pd
    import xgboost

    from lib.geo.cities import Panel
    from lib.geo.raster import Raster
    from lib.models.banded import Design, HeldOut
    from lib.models.boosting import Settings
    from lib.models.classifiers import ModelSettings
    from lib.models.grouped import Model, Sample
    from lib.thresholds.curve import EffectCurve
    from lib.thresholds.rules.crossings import CrossingRule, Dependence
    from lib.thresholds.rules.segmented import Search
    from lib.thresholds.verdicts import BreakTest

# The green-up model's predictors, as figures name them.
DRIVERS = {"tem_slope": "Warming (°C a year)", "pre_slope": "Change in precipitation (mm a year)"}
# The same in a table's cells, where room is short.
DRIVERS_IN_BRIEF = DRIVERS | {"pre_slope": "Precipitation (mm a year)"}
# Each trend in climate, as sentences name it.
RATES = {
    "tem_slope": "warming",
    "pre_slope": "precipitation",
    "vpd_slope": "vapour pressure deficit",
}
# A slope of days a year on °C a year is in days per °C.
SLOPE_UNITS = {"tem_slope": "days per °C", "pre_slope": "days per mm"}
# The column of a truth file that a zero crossing estimates, under the scopes that have one.
TRUE_CROSSINGS = {"pooled": "crossing", "city": "crossing_alone"}


class Record(SimpleNamespace):
    """A kind of record declares its frames, models and settings. Any further keyword is a fact.

    Facts are plain numbers or words, and also go to `run.json`, to sweeps and to the scorecard.
    """

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        declared = inspect.get_annotations(type(self))
        if missing := [name for name in declared if not hasattr(self, name)]:
            raise TypeError(f"{type(self).__name__} is missing {', '.join(missing)}.")

    def facts(self) -> dict[str, Any]:
        """The facts as JSON holds them. One that is None is left out, and NaN becomes None."""
        declared = inspect.get_annotations(type(self))
        facts = {k: it for k, it in vars(self).items() if k not in declared and it is not None}
        plain = json.dumps(facts, default=lambda value: value.tolist())
        return json.loads(plain, parse_constant=lambda _: None)


class HeatCells(Record):
    """Notebook 10: the kept cells and their responses. Heat's dictionaries go by response."""

    cells: gpd.GeoDataFrame  # with `district` and `residents` (a count) only where known
    residents_counted: str  # who they are: "residents", or an age group where only that is known
    observed: pd.DataFrame
    area: gpd.GeoSeries
    inside: gpd.GeoSeries  # the part of the area that the landscape polygons cover
    blocks: gpd.GeoSeries | None
    seasons: dict[str, list[int]]
    table_predictors: dict[str, pd.DataFrame] | None  # only from a ready table
    distance_scale: float = 1  # for the distances that are left at the paper's values

    @property
    def decimals(self) -> int:
        """How many decimals a table gives to numbers in the responses' unit."""
        return max(0, 2 - math.floor(math.log10(self.observed.std().max() or 1)))

    def distance(self, metres: float, in_paper: float) -> float:
        """A distance as it was set or, if it is still the paper's, scaled to these cells."""
        return metres * self.distance_scale if metres == in_paper else metres


class HeatVariables(Record):
    """Notebook 11: each cell's predictors."""

    variables: pd.DataFrame  # each predictor's category, meaning and label
    values: dict[str, pd.DataFrame]
    supported: pd.DataFrame


class HeatModels(Record):
    """Notebook 12: the folds, and what each model made of the held-out cells."""

    designs: dict[str, Design]
    results: dict[str, dict[str, HeldOut]]  # by model, then response
    max_correlation: float
    max_vif: float
    settings: Settings  # of each XGBoost
    bandwidth: int
    keep: list[str]  # the predictors that screening may not drop, and that are always tested
    seed: int

    @property
    def local(self) -> dict[str, HeldOut]:
        """The results of the paper's own model, GW-XGBoost."""
        return self.results["gw_xgboost"]


class HeatImportance(Record):
    """Notebook 13: the predictors ranked, and how later figures choose their panels."""

    importance: dict[str, pd.Series]
    preferred: pd.DataFrame  # the paper's panels, or no rows
    panel_count: int
    rank: pd.Series  # by response and predictor, like the next two
    peak: dict[str, pd.Series]  # the largest absolute SHAP value
    shap_sign: dict[str, dict[str, float]]  # 1 where SHAP rises with the predictor


class HeatBreakpoints(Record):
    """Notebook 14: effect curves, and the paper's rule beside the calibrated test."""

    curves: dict[tuple[str, str], EffectCurve]  # by response and predictor
    tables: dict[tuple[str, tuple[str, ...]], pd.DataFrame]  # by response and whose curves it gave
    verdicts: pd.DataFrame  # a `verdict_table`
    effects: pd.DataFrame  # an `effects_table`
    steps: pd.Series  # a round step for each slope
    drawn: list[tuple[str, str]]
    leader: tuple[str, str]  # the warmest response, and its most important predictor
    search: Search
    lowess_fraction: float
    false_discovery_rate: float


class HeatInteractions(Record):
    """Notebook 15: the strongest pairs. Not handed on where no pair interacts."""

    pairs: dict[str, pd.Series]  # every pair's mean absolute value, as "A × B" and as "B × A"


class PhenologyData(Record):
    """Notebook 20: the screened panel, and the years that a valid cell needs.

    Where the dates have `grades` of quality, `ungraded` has the plausible ones before that screen.
    """

    panel: Panel
    ungraded: pd.DataFrame | None
    grades: pd.DataFrame | None
    worst_quality: int
    years_needed: int


class PhenologyGreenup(Record):
    """Notebook 21: each valid cell's `mean_sos`, as a day of the year."""

    mean_sos: pd.Series


class PhenologyTrends(Record):
    """Notebook 22: each valid cell's trend in green-up, in days a year, and its climate's rates.

    `rates` and `rate_years` cover the other cells too.
    """

    trends: gpd.GeoDataFrame
    rates: pd.DataFrame
    rate_years: pd.Series
    marginal_p: float


class PhenologyModels(Record):
    """Notebook 23: the "main" and any "extended" model of the cells with a trend."""

    cells: gpd.GeoDataFrame
    samples: dict[str, Sample]
    models: dict[str, Model]
    scope: str
    settings: Settings  # the main model's best in the grid
    worst_settings: Settings
    test_share: float
    seed: int


class PhenologyThresholds(Record):
    """Notebook 24: the single cities' plots, and the tables of verdicts and of slopes."""

    plots: dict[tuple[str, str], Dependence]
    rule: CrossingRule
    min_city_cells: int
    thresholds: pd.DataFrame
    effects: pd.DataFrame
    reach_asked: float | None  # None for the model's default
    warming_test: BreakTest  # over all cities


class PhenologyScopes(Record):
    """Notebook 26, which exports `scopes`."""


class StudyArea(Record):
    """Notebook 30: the districts, with the stations' indicators or a ready table's cells."""

    hazards: list[str]
    districts: gpd.GeoDataFrame
    meaning: dict[str, str] = {}  # noqa: RUF012
    table_cells: gpd.GeoDataFrame | None = None
    station_table: pd.DataFrame | None = None  # by period and station


class HazardSurfaces(Record):
    """Notebook 31: each indicator's surface. Only simulated data have `true_surfaces`."""

    surfaces: dict[str, Raster]
    true_surfaces: dict[str, Raster]
    ceilings: pd.Series  # the greatest possible value of each indicator
    power: float


class Fishnet(Record):
    """Notebook 32: each cell's district, hazard indicators and land-use shares."""

    cells: gpd.GeoDataFrame


class Indices(Record):
    """Notebook 33: each cell's scaled indicators, indices and labels, and the labels' rule."""

    scaled: pd.DataFrame
    index: pd.DataFrame
    labels: pd.DataFrame
    risk_parts: pd.DataFrame  # the two terms that add up to the risk index
    classes: int
    high_classes: int
    per_hot_day: dict[str, float]  # what one more hot day a year adds to each hazard index


class Classifiers(Record):
    """Notebook 34: each label's XGBoost model, and how it was trained."""

    boosters: dict[str, xgboost.Booster]
    settings: ModelSettings
    blocks: np.ndarray  # each cell's square block
    no_effect: bool  # a simulation in which land use does nothing to the hazard


class Drivers(Record):
    """Notebook 35: what SHAP says of each share."""

    sample: pd.DataFrame  # the scaled shares of the cells that were explained
    shap: dict[str, pd.DataFrame]
    rule: CrossingRule
    by_rule: pd.DataFrame  # the turning points and hinges, by label and share


class RiskEffects(Record):
    """Notebook 36, which exports the risk study's `effects` and `thresholds`."""


class EffectsData(Record):
    """Notebook 50: the rows that have their predictors, and each one's label and round step."""

    responses: pd.DataFrame
    predictors: pd.DataFrame
    city: pd.Series
    clusters: pd.DataFrame
    places: gpd.GeoSeries | None
    labels: dict[str, str]
    steps: dict[str, float]
    rows_given: int  # before those with a gap were left out


class CityEffects(Record):
    """Notebook 51: each city's curve by (response, feature)."""

    curves: dict[tuple[str, str], dict[str, EffectCurve]]
    level: float
    reach: float | None  # None for each city's own default
