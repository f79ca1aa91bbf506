"""The one generator of planted data: a `Setting`, plus effects of known shape."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.audit.shapes import SHAPES, WITH_THRESHOLD, Effect
from lib.errors import refuse_unknown
from lib.inputs.simulate.fields import smooth_field

NOISE = 0.5  # its standard deviation
Observe = Callable[[np.ndarray], np.ndarray]


class Truth(NamedTuple):
    """A predictor's shape, and the place of its threshold or NaN."""

    shape: str
    location: float


@dataclass(frozen=True)
class Setting:
    """All of a simulated study but the effects under test.

    `rest` is the response without those effects. `observe` turns the true response into the
    measured one, with NaN for the cells that it drops. `examined` defaults to all cells.

    A planted break rises and then turns flat. With `harmful`, it is flat and then rises, towards
    higher (1) or lower (-1) values of each predictor.
    """

    X: pd.DataFrame
    xy: np.ndarray
    rest: np.ndarray
    observe: Observe = np.asarray
    examined: np.ndarray | None = None
    harmful: Mapping[str, int] | None = None


@dataclass(frozen=True)
class Planted:
    """One data set, with the `truths` and true `effects` of the predictors under test.

    An effect takes values in the predictor's units, and gives their part of the response, up to a
    constant. `y` has a value a cell, or a yearly series a cell whose slope is the response. Curves
    are drawn, and the calibrated test is run, on the `examined` cells. `seed` is for the methods.
    """

    X: pd.DataFrame
    y: np.ndarray
    xy: np.ndarray
    truths: dict[str, Truth]
    effects: dict[str, Effect]
    examined: np.ndarray
    seed: int = 0


def plant(
    setting: Setting, shapes: Sequence[str], rng: np.random.Generator, above_minimum: bool = False
) -> Planted:
    """Plant the shapes in the first predictors, each located near the examined cells' median.

    With `above_minimum`, that median leaves out the lowest value, at which cells may pile up.
    """
    X = setting.X
    examined = np.ones(len(X), bool) if setting.examined is None else setting.examined
    response, truths, effects = setting.rest, {}, {}
    for name, shape in zip(X.columns[: len(shapes)], shapes, strict=True):
        x = X[name].to_numpy()[examined]
        candidates = x[x > x.min()] if above_minimum else x
        location = float(np.quantile(candidates, rng.uniform(0.35, 0.65)))
        # Turning a shape half round, through its axes' signs, puts its flat part first.
        sign, spread = (-1, -setting.harmful[name] * x.std()) if setting.harmful else (1, x.std())
        effects[name] = _effect(shape, X[name].to_numpy(), x.mean(), spread, location, sign)
        truths[name] = Truth(shape, location if shape in WITH_THRESHOLD else np.nan)
        response = response + effects[name](X[name].to_numpy())
    y = setting.observe(response)
    kept = np.isfinite(y).reshape(len(y), -1).all(axis=1)
    X = X[kept].reset_index(drop=True)
    return Planted(X, y[kept], setting.xy[kept], truths, effects, examined[kept])


def _effect(
    shape: str, x: np.ndarray, centre: float, spread: float, location: float, sign: int
) -> Effect:
    """A shape, moved from standard deviations to the predictor's own units."""
    refuse_unknown([shape], SHAPES, "Unknown shape")
    standard = SHAPES[shape]((x - centre) / spread, (location - centre) / spread)
    return lambda values: sign * standard((np.asarray(values) - centre) / spread)


def smooth_columns(side: int, count: int, rng: np.random.Generator, scale: float = 4) -> np.ndarray:
    """Independent smooth maps of a square grid, one a column, each with mean 0 and SD 1."""
    return np.column_stack([smooth_field((side, side), scale, rng).ravel() for _ in range(count)])


def correlated_noise(side: int, rng: np.random.Generator) -> np.ndarray:
    """Half of the variance is as smooth as the predictors, and half is independent."""
    smooth = smooth_columns(side, 1, rng)[:, 0]
    return NOISE * (smooth + rng.standard_normal(side**2)) / np.sqrt(2)


def square_grid(side: int, metres: float) -> np.ndarray:
    """The coordinates of `side` × `side` cells."""
    return metres * np.indices((side, side), dtype=float).reshape(2, -1).T


def coarse_pixels(pixels: int, cells: int) -> np.ndarray:
    """Each cell's pixel, on a square of `pixels` a side that each span `cells` a side."""
    numbers = np.arange(pixels**2).reshape(pixels, pixels)
    return np.kron(numbers, np.ones((cells, cells), int)).ravel()


def yearly_series(cells: int, years: np.ndarray, rng: np.random.Generator) -> Observe:
    """A function from each cell's trend to its yearly values.

    The weather gives half of the variance of the noise in a slope. A setting adds the other half
    as lasting local causes.
    """
    elapsed = years - years.mean()
    weather = rng.normal(0, NOISE * np.sqrt(elapsed @ elapsed / 2), (cells, len(years)))
    return lambda trend: 100 + np.outer(trend, elapsed) + weather
