"""Effects fitted city by city, and what the cities have in common.

A "city" is any group of rows that shares neither places nor shocks with the other groups.
"""

from lib.prose import ALL_CITIES
from lib.thresholds.pooling.cities import cities_table, city_curves
from lib.thresholds.pooling.curves import covered_range, pooled_curve
from lib.thresholds.pooling.means import (
    Pooled,
    leave_one_out,
    random_effects,
    slopes_of,
)
from lib.thresholds.pooling.thresholds import CommonThreshold, common_threshold

__all__ = [
    "ALL_CITIES",
    "CommonThreshold",
    "Pooled",
    "cities_table",
    "city_curves",
    "common_threshold",
    "covered_range",
    "leave_one_out",
    "pooled_curve",
    "random_effects",
    "slopes_of",
]
