"""What the notebooks on effects across cities hand on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lib.notebook.records import fact

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd

    from lib.thresholds import EffectCurve


@dataclass(frozen=True, kw_only=True)
class EffectsData:
    """Notebook 50: the rows that have their predictors, and each one's label and round step."""

    responses: pd.DataFrame
    predictors: pd.DataFrame
    city: pd.Series
    clusters: pd.DataFrame
    places: gpd.GeoSeries | None
    labels: dict[str, str]
    steps: dict[str, float]
    rows_given: int  # before those with a gap were left out
    rows: int = fact()
    cities: int = fact()


@dataclass(frozen=True, kw_only=True)
class CityEffects:
    """Notebook 51: each city's curve by (response, feature), and the leading pair's results."""

    curves: dict[tuple[str, str], dict[str, EffectCurve]]
    level: float
    reach: float | None  # None for each city's own default
    cities_fitted: int = fact()
    mean_slope: float = fact()
    new_city_low: float = fact()
    new_city_high: float = fact()


@dataclass(frozen=True, kw_only=True)
class SharedShape:
    """Notebook 52: whether the cities share a threshold in the leading predictor."""

    cities_that_bend: int = fact()
    threshold_verdict: str = fact()
    shared_threshold: float = fact()
