"""What the heat notebooks hand on. A dictionary is by response, unless a comment says more."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lib.notebook.records import fact

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd

    from lib.models.banded import Design, HeldOut
    from lib.models.boosting import Settings
    from lib.thresholds.curve import EffectCurve
    from lib.thresholds.rules.segmented import Search


@dataclass(frozen=True, kw_only=True)
class HeatCells:
    """Notebook 10: the kept cells and their responses."""

    cells: gpd.GeoDataFrame  # with `district` and `residents` (a count) only where known
    residents_counted: str  # who they are: "residents", or an age group where only that is known
    observed: pd.DataFrame
    area: gpd.GeoSeries
    inside: gpd.GeoSeries  # the part of the area that the landscape polygons cover
    blocks: gpd.GeoSeries | None
    seasons: dict[str, list[int]]
    table_predictors: dict[str, pd.DataFrame] | None  # only from a ready table
    distance_scale: float = 1  # for the distances that are left at the paper's values

    area_km2: float = fact()
    cell_metres: float = fact()
    zero_cells: int = fact()

    @property
    def decimals(self) -> int:
        """How many decimals a table gives to numbers in the responses' unit."""
        return max(0, 2 - math.floor(math.log10(self.observed.std().max() or 1)))

    def distance(self, metres: float, in_paper: float) -> float:
        """A distance as it was set or, if it is still the paper's, scaled to these cells."""
        return metres * self.distance_scale if metres == in_paper else metres


@dataclass(frozen=True, kw_only=True)
class HeatVariables:
    """Notebook 11: each cell's predictors. The facts are absent for a ready table."""

    variables: pd.DataFrame  # each predictor's category, meaning and label
    values: dict[str, pd.DataFrame]
    supported: pd.DataFrame

    predictors: int | None = fact(optional=True)
    predictors_left_out: list[str] | None = fact(optional=True)


@dataclass(frozen=True, kw_only=True)
class HeatModels:
    """Notebook 12: the folds, and what each model made of the held-out cells."""

    designs: dict[str, Design]
    results: dict[str, dict[str, HeldOut]]  # by model, then response
    max_correlation: float
    max_vif: float
    settings: Settings  # of each XGBoost
    bandwidth: int
    keep: list[str]  # the predictors that screening may not drop, and that are always tested
    seed: int

    samples: dict[str, int] = fact()
    response_min: dict[str, float] = fact()
    response_max: dict[str, float] = fact()
    core_minus_fringe: dict[str, float] = fact()
    training_cells: dict[str, int] = fact()  # the "fewest" and the "most" in a fold
    test_cells: dict[str, int] = fact()
    r2: dict[str, dict[str, float]] = fact()  # by model, then response
    mean_scores: dict[str, dict[str, float]] = fact()  # by model, then score
    best_model: str = fact()
    residual_morans_i: dict[str, float] = fact()
    constant_models: int = fact()
    additivity_gap: float = fact()

    @property
    def local(self) -> dict[str, HeldOut]:
        """The results of the paper's own model, GW-XGBoost."""
        return self.results["gw_xgboost"]


@dataclass(frozen=True, kw_only=True)
class HeatImportance:
    """Notebook 13: the predictors ranked, and how later figures choose their panels."""

    importance: dict[str, pd.Series]
    preferred: pd.DataFrame  # the paper's panels, or no rows
    panel_count: int
    rank: pd.Series  # by response and predictor, like the next two
    peak: dict[str, pd.Series]  # the largest absolute SHAP value
    shap_sign: dict[str, dict[str, float]]  # 1 where SHAP rises with the predictor

    leading_predictors: dict[str, list[str]] = fact()
    above_noise: dict[str, list[str]] = fact()
    category_shares: dict[str, dict[str, float]] = fact()
    leading_category: dict[str, str] = fact()
    peak_contribution: dict[str, dict[str, float]] = fact()


@dataclass(frozen=True, kw_only=True)
class HeatBreakpoints:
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

    reach: float = fact()  # metres
    candidates: int = fact()
    paper_breakpoints: int = fact()
    calibrated_breaks: int = fact()
    breakpoints: dict[str, dict[str, dict[str, Any]]] = fact()  # then by predictor and column
    recovery: dict[str, int] | None = fact(optional=True)  # only with a planted truth


@dataclass(frozen=True, kw_only=True)
class HeatInteractions:
    """Notebook 15: the strongest pairs. Not handed on where no pair interacts."""

    pairs: dict[str, pd.Series]  # every pair's mean absolute value, as "A × B" and as "B × A"

    leading_pair: dict[str, str] = fact()
    pair_sizes: dict[str, dict[str, float]] = fact()


@dataclass(frozen=True, kw_only=True)
class HeatPlanning:
    """Notebook 16: the counts behind the brief."""

    hot_cells: int = fact()
    usable_thresholds: int = fact()
    what_if: dict[str, dict[str, float]] = fact()  # by scenario: its mean change, warmest response


@dataclass(frozen=True, kw_only=True)
class HeatEffects:
    """Notebook 18: whether the calibrated test shows each slope to differ by place."""

    slope_varies: dict[str, dict[str, bool]] = fact()  # then by predictor
