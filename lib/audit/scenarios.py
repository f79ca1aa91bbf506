"""Settings that try the calibrated test, each with one shape planted in the predictor `x1`.

Each scenario changes one thing about the first: 21 × 21 cells, ten smooth predictors of which
three matter, and spatially correlated noise. Where the slope differs between cells, the planted
effect is their average.

>>> data = simulate("smooth fields", "broken", np.random.default_rng(0))
>>> data.X.shape, list(data.truths)
((441, 10), ['x1'])
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import ndimage

from lib.audit.planting import (
    NOISE,
    Observe,
    Planted,
    Setting,
    coarse_pixels,
    correlated_noise,
    plant,
    smooth_columns,
    square_grid,
    yearly_series,
)
from lib.audit.shapes import SLOPE
from lib.errors import refuse_unknown
from lib.trends import mann_kendall

FEATURE = "x1"
SIDE = 21
PREDICTORS = 10
CELL_METRES = 500.0
YEARS = np.arange(2001, 2021)
NO_SPILL, SPILL_OVER = "smooth fields, with reach=0", "spill-over from neighbours"
# The slope that comes from other cells there: all of the blur but a cell's own weight in it.
SPILLED = (
    2
    * SLOPE
    * (1 - np.diag(ndimage.gaussian_filter1d(np.eye(SIDE), 1, mode="nearest")).mean() ** 2)
)


def simulate(scenario: str, shape: str, rng: np.random.Generator) -> Planted:
    """Draw one of `SCENARIOS`, with one of `lib.audit.shapes.SHAPES` planted in `FEATURE`."""
    refuse_unknown([scenario], SCENARIOS, "Unknown scenario")
    return plant(SCENARIOS[scenario](rng), [shape], rng, above_minimum=True)


def smooth_fields(rng: np.random.Generator) -> Setting:
    """Independent smooth predictors and correlated noise."""
    predictors = smooth_columns(SIDE, PREDICTORS, rng)
    return _setting(predictors, correlated_noise(SIDE, rng))


def correlated_predictors(rng: np.random.Generator) -> Setting:
    """Every pair of predictors has a correlation of about 0.7."""
    predictors = _correlated(rng)
    return _setting(predictors, correlated_noise(SIDE, rng))


def skewed_predictors(rng: np.random.Generator) -> Setting:
    """Log-normal predictors, like building height or population."""
    predictors = _standard(np.exp(0.7 * smooth_columns(SIDE, PREDICTORS, rng)))
    return _setting(predictors, correlated_noise(SIDE, rng))


def zero_heavy_predictors(rng: np.random.Generator) -> Setting:
    """Predictors that are zero in half of the cells, like the share of water."""
    fields = smooth_columns(SIDE, PREDICTORS, rng)
    predictors = _standard(np.maximum(fields - np.median(fields, axis=0), 0))
    return _setting(predictors, correlated_noise(SIDE, rng))


def bend_elsewhere(rng: np.random.Generator) -> Setting:
    """A strong break in another predictor, which is correlated with the one under test."""
    predictors = _correlated(rng)
    bend = np.minimum(predictors[:, 1], rng.uniform(-0.5, 0.5))
    return _setting(predictors, bend + correlated_noise(SIDE, rng))


def interaction(rng: np.random.Generator) -> Setting:
    """The slope rises or falls by 0.3 for each SD of another, correlated predictor."""
    predictors = _correlated(rng)
    product = rng.choice([-0.3, 0.3]) * predictors[:, 0] * predictors[:, 1]
    return _setting(predictors, product + correlated_noise(SIDE, rng))


def spill_over(rng: np.random.Generator) -> Setting:
    """Patchy shares that stop at both ends, where a cell also feels the share around it.

    The planted effect is that of changing a cell and its neighbours together.
    """
    predictors = _standard(np.clip(smooth_columns(SIDE, PREDICTORS, rng, scale=2), -0.3, 1.3))
    share = predictors[:, 0].reshape(SIDE, SIDE)
    spill = 2 * SLOPE * (ndimage.gaussian_filter(share, 1, mode="nearest") - share).ravel()
    return _setting(predictors, spill + correlated_noise(SIDE, rng))


def uneven_noise(rng: np.random.Generator) -> Setting:
    """Noise that is five times as large at one end of the predictor (±2 SD) as at the other."""
    predictors = smooth_columns(SIDE, PREDICTORS, rng)
    size = np.exp(0.4 * predictors[:, 0])
    noise = correlated_noise(SIDE, rng) * size / np.sqrt(np.mean(size**2))
    return _setting(predictors, noise)


def varying_slope(rng: np.random.Generator) -> Setting:
    """The slopes of the three real predictors drift over space, with an SD of 0.3."""
    predictors = smooth_columns(SIDE, PREDICTORS, rng)
    drift = (0.3 * smooth_columns(SIDE, 3, rng, scale=10) * predictors[:, :3]).sum(axis=1)
    return _setting(predictors, drift + correlated_noise(SIDE, rng))


def shared_values(rng: np.random.Generator) -> Setting:
    """Three climate predictors on 12 × 12 coarse pixels of 16 cells, with an error per pixel."""
    coarse, fine = 12, 4
    pixel = coarse_pixels(coarse, fine)
    predictors = smooth_columns(coarse, 3, rng, scale=3)[pixel]
    pixel_error = NOISE * rng.standard_normal(coarse**2)[pixel]
    noise = np.sqrt(0.9) * correlated_noise(coarse * fine, rng) + np.sqrt(0.1) * pixel_error
    return _setting(predictors, noise)


def stations_over_years(rng: np.random.Generator) -> Setting:
    """Thirty stations in 30 years. The first predictor has one value a year, as has one shock."""
    stations = years = 30
    station, year = np.indices((stations, years)).reshape(2, -1)
    yearly = rng.standard_normal(years)[year]
    X = pd.DataFrame(_standard(np.column_stack([yearly, rng.standard_normal(len(year))])))
    noise = rng.standard_normal(stations)[station] + rng.standard_normal(len(year))
    noise = NOISE * (noise + 0.4 * rng.standard_normal(years)[year])
    xy = rng.uniform(0, 200_000, (stations, 2))[station]
    return Setting(X.set_axis(["x1", "x2"], axis=1), xy, noise - 0.4 * X[1].to_numpy())


def trends(rng: np.random.Generator, level: float = np.inf) -> Setting:
    """The response is the Sen slope over 20 noisy years, in cells whose p is below `level`."""
    predictors = smooth_columns(SIDE, 3, rng)
    series = yearly_series(len(predictors), YEARS, rng)

    def sen_slopes(trend: np.ndarray) -> np.ndarray:
        tests = mann_kendall(series(trend), YEARS, measured="all")
        return np.where(tests["p"] < level, tests["slope"], np.nan)

    return _setting(predictors, correlated_noise(SIDE, rng) / np.sqrt(2), sen_slopes)


SCENARIOS: dict[str, Callable[[np.random.Generator], Setting]] = {
    "smooth fields": smooth_fields,
    NO_SPILL: smooth_fields,
    "correlated predictors": correlated_predictors,
    "skewed predictors": skewed_predictors,
    "zero-heavy predictors": zero_heavy_predictors,
    "bend in another predictor": bend_elsewhere,
    "interaction with another predictor": interaction,
    SPILL_OVER: spill_over,
    "uneven noise": uneven_noise,
    "slope varies over space": varying_slope,
    "cells share values": shared_values,
    "stations over years": stations_over_years,
    "trends, all valid cells": trends,
    "trends, only p < 0.10": partial(trends, level=0.10),
}


def _setting(predictors: np.ndarray, rest: np.ndarray, observe: Observe = np.asarray) -> Setting:
    """A square of cells in which the second and third predictors add straight effects to `rest`."""
    X = pd.DataFrame(predictors).rename(columns=lambda column: f"x{column + 1}")
    other_effects = -0.4 * predictors[:, 1] + 0.3 * predictors[:, 2]
    return Setting(X, square_grid(math.isqrt(len(X)), CELL_METRES), other_effects + rest, observe)


def _correlated(rng: np.random.Generator) -> np.ndarray:
    common, separate = smooth_columns(SIDE, 1, rng), smooth_columns(SIDE, PREDICTORS, rng)
    return _standard(np.sqrt(0.7) * common + np.sqrt(0.3) * separate)


def _standard(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)
