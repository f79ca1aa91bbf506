"""Planted data sets in the design of each paper.

A data set carries several shapes at once, each in its own predictor, so that one refit of a
paper's model serves them all.

>>> (data,) = data_sets("heat", run=0, seed=0)
>>> data.X.shape, sorted(shape for shape, location in data.truths.values())
((441, 10), ['broken', 'curved', 'none', 'straight'])
"""

from collections.abc import Callable
from dataclasses import replace
from zlib import crc32

import numpy as np
import pandas as pd

from lib.audit.planting import (
    Planted,
    Setting,
    coarse_pixels,
    correlated_noise,
    plant,
    smooth_columns,
    square_grid,
    yearly_series,
)
from lib.errors import refuse_unknown
from lib.geo.interpolation import idw
from lib.indicators.composite import PROTECTIVE
from lib.parameters import defaults_of

TRIAL_SHAPES = ("none", "straight", "curved", "broken")  # those that the papers' rules are tried on
YEARS = np.arange(2001, 2024)
PAPER_STATIONS = 11  # behind Ningbo's baseline surfaces (section 2.2.1)


def heat_city(rng: np.random.Generator, side: int = 21) -> Setting:
    """Cells of 1 km with ten smooth predictors. Those without a shape have no effect."""
    X = pd.DataFrame(smooth_columns(side, 10, rng)).add_prefix("x")
    return Setting(X, square_grid(side, 1000), correlated_noise(side, rng))


def phenology_cities(rng: np.random.Generator) -> Setting:
    """Three cities of 10 × 10 climate pixels with 16 cells each, and 23 years of green-up.

    Their mean climates differ a little. One model is fitted to all, and the first is examined.
    """
    pixels, cells_a_side, cities = 10, 4, range(3)
    side, pixel = pixels * cells_a_side, coarse_pixels(pixels, cells_a_side)

    def climate() -> np.ndarray:
        return smooth_columns(pixels, 1, rng, scale=3)[pixel, 0] + rng.normal(0, 0.5)

    X = pd.DataFrame(
        {name: np.concatenate([climate() for _ in cities]) for name in ("tem_slope", "pre_slope")}
    )
    xy = np.vstack([square_grid(side, 500) + 5e5 * city for city in cities])
    local_causes = np.concatenate([correlated_noise(side, rng) for _ in cities]) / np.sqrt(2)
    series = yearly_series(len(X), YEARS, rng)

    def green_up(trend: np.ndarray) -> np.ndarray:
        return series(trend - trend.mean() - 0.8)  # the paper's mean advance, in days a year

    return Setting(X, xy, local_causes, green_up, examined=np.arange(len(X)) < side**2)


def risk_region(rng: np.random.Generator, side: int = 35) -> Setting:
    """Cells of 1 km with skewed land-use shares in percent, whose effects go into the hazard.

    As the paper describes it, a break is flat and then rises: with building, or with a lack of
    green or water.
    """
    typical = pd.Series({"BuiltPct": 0.0, "GreenPct": 0.3, "WaterPct": -1.5, "other": 0.5})
    log_odds = typical.to_numpy() + smooth_columns(side, len(typical), rng)
    odds = pd.DataFrame(np.exp(log_odds), columns=typical.index)
    X = 100 * odds.div(odds.sum(axis=1), axis=0).drop(columns="other")
    harmful = {name: -1 if name in PROTECTIVE else 1 for name in X}
    return Setting(X, square_grid(side, 1000), correlated_noise(side, rng), harmful=harmful)


def station_cells(data: Planted, count: int) -> np.ndarray:
    """The cells of a random network of stations. A larger network holds each smaller one."""
    return np.random.default_rng(data.seed).permutation(len(data.y))[:count]


def interpolated(data: Planted, count: int) -> Planted:
    """The same data, with the response measured without error at stations and spread by IDW."""
    cells = station_cells(data, count)
    return replace(
        data, y=idw(data.xy[cells], data.y[cells], data.xy, defaults_of("risk").idw_power)
    )


# Each paper's setting, and how many shapes one of its data sets carries.
DESIGNS: dict[str, tuple[Callable[[np.random.Generator], Setting], int]] = {
    "heat": (heat_city, 4),
    "phenology": (phenology_cities, 2),
    "risk": (risk_region, 2),
    "risk-stations": (risk_region, 2),
}


def data_sets(paper: str, run: int, seed: int) -> list[Planted]:
    """One run's data sets, which between them hold each shape once, in a random predictor.

    Those of "risk-stations" are those of "risk", seen through the paper's number of stations.
    """
    if paper == "risk-stations":
        return [interpolated(data, PAPER_STATIONS) for data in data_sets("risk", run, seed)]
    refuse_unknown([paper], DESIGNS, "Unknown paper")
    rng = np.random.default_rng([seed, crc32(paper.encode()), run])
    setting, carried = DESIGNS[paper]
    return [
        replace(plant(setting(rng), shapes, rng), seed=int(rng.integers(2**31)))
        for shapes in rng.permutation(TRIAL_SHAPES).reshape(-1, carried).tolist()
    ]
