"""Slopes from year to year: each place set against its own trend, and each year counted once."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lib.prose import ALL_CITIES
from lib.thresholds.pooling.means import random_effects


def departures(series: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Each table of cells × years less each cell's own straight trend.

    A cell-year counts only if all the tables have it, so that a gap moves them all alike.
    """
    known = np.logical_and.reduce([table.notna() for table in series.values()])
    known &= known.sum(axis=1, keepdims=True) > 2  # a line passes through any two years

    def centred(table: pd.DataFrame) -> pd.DataFrame:
        return table.where(known).sub(table.where(known).mean(axis=1), axis=0)

    first = next(iter(series.values()))
    time = centred(pd.DataFrame(known * first.columns.to_numpy(float), first.index, first.columns))
    time = time.div(np.sqrt((time**2).sum(axis=1)), axis=0)
    left = {name: centred(table.astype(float)) for name, table in series.items()}
    # Rounded, so that a series which keeps to its trend is exactly 0.
    return {
        name: (x - time.mul((x * time).sum(axis=1), axis=0)).round(8) for name, x in left.items()
    }


def city_years(series: Mapping[str, pd.DataFrame], cities: pd.Series) -> pd.DataFrame:
    """The mean of each table of cells × years, in a row for each `city` and `year`."""
    means = {name: table.groupby(cities).mean().stack() for name, table in series.items()}
    return pd.DataFrame(means).dropna().rename_axis(["city", "year"])


def yearly_slopes(rows: pd.DataFrame, response: str) -> pd.DataFrame:
    """From `city_years`, the slope on each other column, with the rest and the trend held fixed.

    The index is `feature` and `group`. A city's slope is that of least squares on its `years`.
    `All cities` is their random-effects mean, with the range for a new city from `new_low` to
    `new_high`. It takes a year's error as common to all cities: few years cannot show otherwise.
    """
    from statsmodels.regression.linear_model import OLS  # slow to import

    features, cities = rows.columns.drop(response), rows.index.unique("city")
    groups = pd.MultiIndex.from_product(
        [features, [*cities, ALL_CITIES]], names=["feature", "group"]
    )
    table = pd.DataFrame(np.nan, groups, ["slope", "low", "high", "years", "new_low", "new_high"])
    influence: dict[str, dict[str, pd.Series]] = {name: {} for name in features}
    for city in cities:
        own = rows.loc[city]
        varying = features[own[features].std() > 0]
        X = own[varying].assign(level=1.0, trend=own.index - np.mean(own.index))
        if np.linalg.matrix_rank(X) < X.shape[1] or len(X) == X.shape[1] or not own[response].any():
            continue
        fit = OLS(own[response], X).fit()
        intervals, moves = fit.conf_int(), X @ fit.normalized_cov_params  # for a day's error
        for name in varying:
            table.loc[(name, city), :"years"] = fit.params[name], *intervals.loc[name], len(X)
            influence[name][city] = moves[name]
    for name in features:
        moves = pd.DataFrame(influence[name])
        pooled = random_effects(table.loc[name], moves)
        table.loc[(name, ALL_CITIES), :] = *pooled.mean, len(moves), *pooled.new_city[1:]
    return table.astype({"years": "Int64"})
