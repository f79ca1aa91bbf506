"""What the green-up study's notebooks hand on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lib.notebook.records import fact

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd

    from lib.geo.cities import Panel
    from lib.models.boosting import Settings
    from lib.models.grouped import Model, Sample
    from lib.thresholds.rules.crossings import CrossingRule, Dependence

# The main model's predictors, as figures name them.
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


@dataclass(frozen=True, kw_only=True)
class PhenologyData:
    """Notebook 20: the screened panel, and the years that a valid cell needs.

    Where the dates have `grades` of quality, `ungraded` has the plausible ones before that screen.
    """

    panel: Panel
    ungraded: pd.DataFrame | None
    grades: pd.DataFrame | None
    worst_quality: int
    years_needed: int
    cities: int = fact()
    cells: int = fact()
    valid_cells: int = fact()
    distinct_climates: int = fact()


@dataclass(frozen=True, kw_only=True)
class PhenologyGreenup:
    """Notebook 21: each valid cell's `mean_sos`, as a day of the year."""

    mean_sos: pd.Series
    city_mean_sos: dict[str, float] = fact()
    earliest_city_sos: float = fact()
    latest_city_sos: float = fact()
    sos_latitude_correlation: float | None = fact()
    between_city_share: float = fact()


@dataclass(frozen=True, kw_only=True)
class PhenologyTrends:
    """Notebook 22: each valid cell's trend in green-up, in days a year, and its climate's rates.

    `rates` and `rate_years` cover the other cells too.
    """

    trends: gpd.GeoDataFrame
    rates: pd.DataFrame
    rate_years: pd.Series
    marginal_p: float
    mean_city_trend: float = fact()
    mean_city_trend_selected: float = fact()
    cells_with_trend: int = fact()
    cells_after_corrections: int = fact()
    advancing_percent: float = fact()
    cities_with_both_directions: int = fact()
    predictor_correlation: float = fact()
    vif: float = fact()


@dataclass(frozen=True, kw_only=True)
class PhenologyModels:
    """Notebook 23: the "main" and any "extended" model of the cells with a trend."""

    cells: gpd.GeoDataFrame
    samples: dict[str, Sample]
    models: dict[str, Model]
    scope: str
    settings: Settings  # the main model's best in the grid
    worst_settings: Settings
    test_share: float
    seed: int
    above_noise: list[str] = fact()
    test_r2: float = fact()
    test_rmse: float = fact()
    repeated_r2: dict[str, float] = fact()
    blocked_r2: dict[str, float] = fact()  # by what is held out, the widest last


@dataclass(frozen=True, kw_only=True)
class PhenologyThresholds:
    """Notebook 24: the single cities' plots, and the tables of verdicts and of slopes.

    Counts are of the single cities' plots: those of all cities together are not among them.
    """

    plots: dict[tuple[str, str], Dependence]
    rule: CrossingRule
    min_city_cells: int
    thresholds: pd.DataFrame
    effects: pd.DataFrame
    reach_asked: float | None  # None for the model's default
    days_per_degree: dict[str, float] = fact()  # slope, low and high: for an area, in all cities
    reach: float = fact()  # of that area, in metres
    mean_abs_shap: dict[str, float] = fact()
    city_thresholds: int = fact()
    second_thresholds: int = fact()
    with_break: int = fact()
    confirmed: int = fact()
    median_threshold: dict[str, float] = fact()


@dataclass(frozen=True, kw_only=True)
class PhenologyRobustness:
    """Notebook 25, if a city has a threshold: medians, in the predictor's standard deviations."""

    interval_width_sd: dict[str, float] = fact()
    extended_shift_sd: float = fact()
    bootstrap_median_shift_sd: float = fact()


@dataclass(frozen=True, kw_only=True)
class PhenologyScopes:
    """Notebook 26, which exports `scopes`: the lowest and highest warming threshold by scope."""

    lowest_threshold: dict[str, float] = fact()
    highest_threshold: dict[str, float] = fact()
    crossing_mean_correlation: dict[str, float] = fact()  # by driver, with one model a city


@dataclass(frozen=True, kw_only=True)
class PhenologySensitivity:
    """Notebook 27: the mean of the cities' slopes from year to year, with `low` and `high`."""

    days_per_warm_degree: dict[str, float] = fact()
    days_per_wet_mm: dict[str, float] = fact()
    years: int = fact()
    weather: str = fact()  # the months that it is of
