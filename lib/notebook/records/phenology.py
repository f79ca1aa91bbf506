"""What the green-up study's notebooks hand on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lib.notebook.records import fact

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd

    from lib.geo.cities import Panel
    from lib.models.grouped import Model, Sample
    from lib.thresholds.rules.crossings import CrossingRule, Dependence

POOLED = "All cities"
# The main model's predictors, as figures name them.
DRIVERS = {"tem_slope": "Warming (°C a year)", "pre_slope": "Change in precipitation (mm a year)"}


@dataclass(frozen=True, kw_only=True)
class PhenologyData:
    """Notebook 20: the screened panel, and the years that a valid cell needs."""

    panel: Panel
    years_needed: int
    cities: int = fact()
    cells: int = fact()
    valid_cells: int = fact()
    distinct_climates: int = fact()


@dataclass(frozen=True, kw_only=True)
class PhenologyGreenup:
    """Notebook 21: the panel's cells with their `mean_sos`, as a day of the year."""

    cells: gpd.GeoDataFrame
    city_mean_sos: dict[str, float] = fact()
    earliest_city_sos: float = fact()
    latest_city_sos: float = fact()
    sos_latitude_correlation: float | None = fact()
    between_city_share: float = fact()


@dataclass(frozen=True, kw_only=True)
class PhenologyTrends:
    """Notebook 22: each valid cell's trend in green-up, in days a year, and its climate's rates."""

    trends: gpd.GeoDataFrame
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
    test_r2: float = fact()
    test_rmse: float = fact()
    repeated_r2: dict[str, float] = fact()
    blocked_r2: dict[str, float] = fact()  # by what is held out, the widest last


@dataclass(frozen=True, kw_only=True)
class PhenologyThresholds:
    """Notebook 24: the single cities' plots, and the verdict table, by group and feature."""

    plots: dict[tuple[str, str], Dependence]
    rule: CrossingRule
    thresholds: pd.DataFrame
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
