"""What the risk notebooks hand on, in their order."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lib.notebook.records import fact

if TYPE_CHECKING:
    import geopandas as gpd
    import numpy as np
    import pandas as pd
    import xgboost

    from lib.geo.raster import Raster
    from lib.models.classifiers import ModelSettings
    from lib.thresholds.rules.crossings import CrossingRule


@dataclass(frozen=True, kw_only=True)
class StudyArea:
    """The districts, with either the stations' indicators or the cells of a ready table."""

    hazards: list[str]
    districts: gpd.GeoDataFrame
    meaning: dict[str, str] = field(default_factory=dict)
    table_cells: gpd.GeoDataFrame | None = None
    station_table: pd.DataFrame | None = None  # by period and station
    area_km2: float | None = fact(optional=True)
    stations: dict[str, int] | None = fact(optional=True)
    unsupplied: list[str] | None = fact(optional=True)  # indicators that no baseline station has


@dataclass(frozen=True, kw_only=True)
class HazardSurfaces:
    """Each indicator's interpolated surface. Only simulated data have `true_surfaces`."""

    surfaces: dict[str, Raster]
    true_surfaces: dict[str, Raster]
    ceilings: pd.Series  # the greatest possible value of each indicator
    power: float
    idw_skill: dict[str, float] = fact()
    correction_helps: dict[str, list[str]] = fact()
    indicator_ranges: dict[str, list[float]] = fact()


@dataclass(frozen=True, kw_only=True)
class Fishnet:
    """Each cell's district, hazard indicators and land-use shares, measured or from a table."""

    cells: gpd.GeoDataFrame
    land_use_pct: dict[str, float] | None = fact(optional=True)


@dataclass(frozen=True, kw_only=True)
class Indices:
    """Each cell's scaled indicators, indices and labels, and the class rule behind the labels."""

    scaled: pd.DataFrame
    index: pd.DataFrame
    labels: pd.DataFrame
    risk_parts: pd.DataFrame  # the two terms that add up to the risk index
    classes: int
    high_classes: int
    per_hot_day: dict[str, float]  # what one more hot day a year adds to each hazard index
    cells: int = fact()
    interpolated_from: int | None = fact()  # stations behind the hazard; None for a ready table
    weights: dict[str, float] = fact()
    cuts: dict[str, float] = fact()
    high_share: dict[str, float] = fact()
    hazard_range: list[float] = fact()
    share_above_paper_cut: float = fact()
    highest_district: dict[str, str] = fact()
    largest_label_change_pct: float = fact()
    unsure_class_pct: float | None = fact(optional=True)


@dataclass(frozen=True, kw_only=True)
class Classifiers:
    """Each label's XGBoost model, how it was trained, and the scores of all three classifiers."""

    boosters: dict[str, xgboost.Booster]
    settings: ModelSettings
    blocks: np.ndarray  # each cell's square block
    no_effect: bool  # a simulation in which land use does nothing to the hazard
    scores: dict[str, dict[str, dict[str, float]]] = fact()
    best_model: dict[str, str] = fact()
    xgboost_auc: dict[str, dict[str, float]] = fact()


@dataclass(frozen=True, kw_only=True)
class Drivers:
    """What SHAP says of each share. Nested facts go by label first."""

    sample: pd.DataFrame  # the scaled shares of the cells that were explained
    shap: dict[str, pd.DataFrame]
    rule: CrossingRule
    by_rule: pd.DataFrame  # the turning points and hinges, by label and share
    importance: dict[str, dict[str, float]] = fact()
    turning_points: dict[str, dict[str, float]] = fact()
    turning_points_scaled: dict[str, dict[str, float]] = fact()
    above_noise_floor: list[str] = fact()
    shap_slope_sign: dict[str, dict[str, float]] = fact()
    interaction_strength: dict[str, dict[str, float]] = fact()
    interaction_share: dict[str, dict[str, float]] = fact()
    varied_shares: list[str] = fact()
    median_cover: dict[str, float] = fact()


@dataclass(frozen=True, kw_only=True)
class RiskEffects:
    """What the effect curves and the calibrated test say of the hazard index."""

    slopes: dict[str, float] = fact()
    verdicts: dict[str, str] = fact()
    planted_verdicts: dict[str, str] = fact()
