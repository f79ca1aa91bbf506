"""Small simulated studies in which the shape of one predictor's effect is known.

Each scenario changes one thing about the first: 21 × 21 cells, ten smooth predictors of which
three matter, and spatially correlated noise with a standard deviation of 0.5.

>>> sample = simulate("smooth fields", "broken", np.random.default_rng(0))
>>> sample.X.shape, sample.feature
((441, 10), 'x1')
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import ndimage

from lib.errors import InputError, nearest_choice
from lib.inputs.simulate.fields import flattening, smooth_field

TRUTHS = ("straight", "curved", "broken")
SLOPE = 0.6  # per standard deviation of the predictor
NOISE = 0.5
SIDE = 21
PREDICTORS = 10
CELL_METRES = 500.0
YEARS = np.arange(2001, 2021)


@dataclass(frozen=True)
class Sample:
    """One simulated study. `location` is the planted break, or NaN if there is none."""

    X: pd.DataFrame
    y: np.ndarray
    xy: np.ndarray
    location: float
    feature: str = "x1"


@dataclass(frozen=True)
class Setting:
    """All of a study but the effect under test, which acts through the first predictor.

    `rest` is the response without that effect. `observe` turns the true response into the
    measured one, with NaN for the cells that it drops.
    """

    predictors: np.ndarray
    rest: np.ndarray
    observe: Callable[[np.ndarray], np.ndarray] = np.asarray


def simulate(scenario: str, truth: str, rng: np.random.Generator) -> Sample:
    """Draw one of `SCENARIOS` with one of `TRUTHS` planted in the predictor `x1`."""
    if scenario not in SCENARIOS:
        raise InputError(f"Unknown scenario '{scenario}'. {nearest_choice(scenario, SCENARIOS)}")
    setting = SCENARIOS[scenario](rng)
    x = setting.predictors[:, 0]
    location = float(np.quantile(x[x > x.min()], rng.uniform(0.35, 0.65)))
    y = setting.observe(setting.rest + effect(x, truth, location))
    xy = CELL_METRES * np.indices((round(len(x) ** 0.5),) * 2).reshape(2, -1).T
    X = pd.DataFrame(setting.predictors).rename(columns=lambda column: f"x{column + 1}")
    kept = np.isfinite(y)
    planted = location if truth == "broken" else np.nan
    return Sample(X[kept].reset_index(drop=True), y[kept], xy[kept], planted)


def effect(x: np.ndarray, truth: str, location: float) -> np.ndarray:
    """A line, a line that turns flat at `location`, or a parabola that is as strongly bent.

    As strongly bent means that both lie equally far from their best straight line.
    """
    if truth not in TRUTHS:
        raise InputError(f"Unknown truth '{truth}'. {nearest_choice(truth, TRUTHS)}")
    if truth == "straight":
        return SLOPE * x
    broken = SLOPE * flattening(x, location)
    if truth == "broken":
        return broken
    bend, bow = (shape - np.polyval(np.polyfit(x, shape, 1), x) for shape in (broken, -(x**2)))
    return broken - bend + bow * bend.std() / bow.std()


def smooth_fields(rng: np.random.Generator) -> Setting:
    """Independent smooth predictors and correlated noise."""
    predictors = _fields(rng, PREDICTORS)
    return Setting(predictors, _other_effects(predictors) + _noise(rng))


def correlated_predictors(rng: np.random.Generator) -> Setting:
    """Every pair of predictors has a correlation of about 0.7."""
    predictors = _correlated(rng)
    return Setting(predictors, _other_effects(predictors) + _noise(rng))


def skewed_predictors(rng: np.random.Generator) -> Setting:
    """Log-normal predictors, like building height or population."""
    predictors = _standard(np.exp(0.7 * _fields(rng, PREDICTORS)))
    return Setting(predictors, _other_effects(predictors) + _noise(rng))


def zero_heavy_predictors(rng: np.random.Generator) -> Setting:
    """Predictors that are zero in half of the cells, like the share of water."""
    fields = _fields(rng, PREDICTORS)
    predictors = _standard(np.maximum(fields - np.median(fields, axis=0), 0))
    return Setting(predictors, _other_effects(predictors) + _noise(rng))


def bend_elsewhere(rng: np.random.Generator) -> Setting:
    """A strong break in another predictor, which is correlated with the one under test."""
    predictors = _correlated(rng)
    bend = flattening(predictors[:, 1], rng.uniform(-0.5, 0.5))
    return Setting(predictors, _other_effects(predictors) + bend + _noise(rng))


def interaction(rng: np.random.Generator) -> Setting:
    """The slope rises or falls by 0.3 for each SD of another, correlated predictor."""
    predictors = _correlated(rng)
    product = rng.choice([-0.3, 0.3]) * predictors[:, 0] * predictors[:, 1]
    return Setting(predictors, _other_effects(predictors) + product + _noise(rng))


def spill_over(rng: np.random.Generator) -> Setting:
    """Patchy shares that stop at both ends, where a cell also feels the share around it."""
    predictors = _standard(np.clip(_fields(rng, PREDICTORS, scale=2), -0.3, 1.3))
    share = predictors[:, 0].reshape(SIDE, SIDE)
    spill = 2 * SLOPE * (ndimage.gaussian_filter(share, 1, mode="nearest") - share).ravel()
    return Setting(predictors, _other_effects(predictors) + spill + _noise(rng))


def uneven_noise(rng: np.random.Generator) -> Setting:
    """Noise that is five times as large at one end of the predictor (±2 SD) as at the other."""
    predictors = _fields(rng, PREDICTORS)
    size = np.exp(0.4 * predictors[:, 0])
    noise = _noise(rng) * size / np.sqrt(np.mean(size**2))
    return Setting(predictors, _other_effects(predictors) + noise)


def varying_slope(rng: np.random.Generator) -> Setting:
    """The slopes of the three real predictors drift over space, with an SD of 0.3."""
    predictors = _fields(rng, PREDICTORS)
    drift = (0.3 * _fields(rng, 3, scale=10) * predictors[:, :3]).sum(axis=1)
    return Setting(predictors, _other_effects(predictors) + drift + _noise(rng))


def shared_values(rng: np.random.Generator) -> Setting:
    """Three climate predictors on 12 × 12 coarse pixels of 16 cells, with an error per pixel."""
    coarse, fine = 12, 4
    pixel = np.kron(np.arange(coarse**2).reshape(coarse, -1), np.ones((fine, fine), int)).ravel()
    predictors = _fields(rng, 3, scale=3, side=coarse)[pixel]
    pixel_error = NOISE * rng.standard_normal(coarse**2)[pixel]
    noise = np.sqrt(0.9) * _noise(rng, side=coarse * fine) + np.sqrt(0.1) * pixel_error
    return Setting(predictors, _other_effects(predictors) + noise)


def all_trends(rng: np.random.Generator) -> Setting:
    """The response is each cell's Sen slope over 20 noisy years."""
    return _trends(rng, level=1.0)


def significant_trends(rng: np.random.Generator) -> Setting:
    """As `all_trends`, keeping only the cells whose Mann-Kendall p is below 0.10."""
    return _trends(rng, level=0.10)


SCENARIOS: dict[str, Callable[[np.random.Generator], Setting]] = {
    "smooth fields": smooth_fields,
    "correlated predictors": correlated_predictors,
    "skewed predictors": skewed_predictors,
    "zero-heavy predictors": zero_heavy_predictors,
    "bend in another predictor": bend_elsewhere,
    "interaction with another predictor": interaction,
    "spill-over from neighbours": spill_over,
    "uneven noise": uneven_noise,
    "slope varies over space": varying_slope,
    "cells share values": shared_values,
    "trends, all valid cells": all_trends,
    "trends, only p < 0.10": significant_trends,
}


def _trends(rng: np.random.Generator, level: float) -> Setting:
    from lib.trends import mann_kendall  # only these scenarios pay for its import

    predictors = _fields(rng, 3)
    elapsed = YEARS - YEARS.mean()
    # Sized so that yearly weather and lasting local causes each give half the noise in a slope.
    weather = rng.normal(0, NOISE * np.sqrt(elapsed @ elapsed / 2), (len(predictors), len(YEARS)))

    def observe(trend: np.ndarray) -> np.ndarray:
        found = mann_kendall(100 + trend[:, None] * elapsed + weather, YEARS)
        return np.where((found["p"] < level) | (level == 1), found["slope"], np.nan)

    return Setting(predictors, _other_effects(predictors) + _noise(rng) / np.sqrt(2), observe)


def _fields(rng: np.random.Generator, count: int, scale: float = 4, side: int = SIDE) -> np.ndarray:
    return np.column_stack([smooth_field((side, side), scale, rng).ravel() for _ in range(count)])


def _correlated(rng: np.random.Generator) -> np.ndarray:
    return _standard(np.sqrt(0.7) * _fields(rng, 1) + np.sqrt(0.3) * _fields(rng, PREDICTORS))


def _noise(rng: np.random.Generator, side: int = SIDE) -> np.ndarray:
    """Half of the variance is as smooth as the predictors, and half is independent."""
    smooth = _fields(rng, 1, side=side)[:, 0]
    return NOISE * (smooth + rng.standard_normal(side**2)) / np.sqrt(2)


def _other_effects(predictors: np.ndarray) -> np.ndarray:
    return -0.4 * predictors[:, 1] + 0.3 * predictors[:, 2]


def _standard(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)
