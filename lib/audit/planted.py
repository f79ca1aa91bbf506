"""Small simulated studies, one design for each paper, in which every effect's shape is known.

A data set carries several shapes at once, each in its own predictor, so that one refit of a
paper's model serves them all. Effects are as strong as in `lib.inputs.simulate.scenarios`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pandas as pd

from lib.inputs.simulate.fields import smooth_field
from lib.inputs.simulate.scenarios import NOISE, effect

SHAPES = ("none", "straight", "curved", "broken")
YEARS = np.arange(2001, 2024)


@dataclass(frozen=True)
class Planted:
    """One data set. `truths` gives a tested predictor's shape and its break, or NaN.

    `y` has a value a cell, or for phenology a yearly series a cell. Curves are drawn, and the
    calibrated test is run, on the `examined` cells.
    """

    X: pd.DataFrame
    y: np.ndarray
    xy: np.ndarray
    truths: dict[str, tuple[str, float]]
    examined: np.ndarray
    seed: int


def heat_city(shapes: Sequence[str], rng: np.random.Generator, side: int = 21) -> Planted:
    """Cells of 1 km with ten smooth predictors. Those without a shape have no effect."""
    X = pd.DataFrame({f"x{number}": _field(side, 4, rng) for number in range(10)})
    return _with_effects(X, _noise(side, rng), _grid(side, 1000), shapes, rng)


def phenology_cities(shapes: Sequence[str], rng: np.random.Generator) -> Planted:
    """Three cities of 10 × 10 climate pixels with 16 cells each, and 23 years of green-up.

    Their mean climates differ a little. One model is fitted to all, and the first is examined.
    """
    pixels, fine, cities = 10, 4, 3
    side = pixels * fine
    pixel = np.kron(np.arange(pixels**2).reshape(pixels, -1), np.ones((fine, fine), int)).ravel()
    X = pd.DataFrame(
        {
            name: np.concatenate(
                [_field(pixels, 3, rng)[pixel] + rng.normal(0, 0.5) for _ in range(cities)]
            )
            for name in ("tem_slope", "pre_slope")
        }
    )
    xy = np.vstack([_grid(side, 500) + 5e5 * city for city in range(cities)])
    # Lasting local causes and yearly weather each give half the variance of the noise in a slope.
    local = np.concatenate([_noise(side, rng) for _ in range(cities)]) / np.sqrt(2)
    elapsed = YEARS - YEARS.mean()
    weather = rng.normal(0, NOISE * np.sqrt(elapsed @ elapsed / 2), (len(X), len(YEARS)))
    first = np.arange(len(X)) < side**2
    trend = _with_effects(X, local, xy, shapes, rng, first)
    slope = trend.y - trend.y.mean() - 0.8  # the paper's mean advance, in days a year
    return Planted(X, 100 + np.outer(slope, elapsed) + weather, xy, trend.truths, first, trend.seed)


def risk_region(shapes: Sequence[str], rng: np.random.Generator, side: int = 35) -> Planted:
    """Cells of 1 km with skewed land-use shares in percent, whose effects go into the hazard."""
    typical = {"BuiltPct": 0.0, "GreenPct": 0.3, "WaterPct": -1.5, "other": 0.5}
    odds = pd.DataFrame(
        {name: np.exp(level + _field(side, 4, rng)) for name, level in typical.items()}
    )
    X = 100 * odds.div(odds.sum(axis=1), axis=0).drop(columns="other")
    return _with_effects(X, _noise(side, rng), _grid(side, 1000), shapes, rng)


# Each paper's design, and how many shapes one of its data sets carries.
DESIGNS: dict[str, tuple[Callable[[Sequence[str], np.random.Generator], Planted], int]] = {
    "heat": (heat_city, 4),
    "phenology": (phenology_cities, 2),
    "risk": (risk_region, 2),
}


def data_sets(paper: str, run: int, seed: int) -> list[Planted]:
    """One run's data sets, which between them hold each shape once, in a random predictor."""
    rng = np.random.default_rng([seed, crc32(paper.encode()), run])
    design, carried = DESIGNS[paper]
    return [design(shapes, rng) for shapes in rng.permutation(SHAPES).reshape(-1, carried).tolist()]


def _with_effects(
    X: pd.DataFrame,
    noise: np.ndarray,
    xy: np.ndarray,
    shapes: Sequence[str],
    rng: np.random.Generator,
    examined: np.ndarray | None = None,
) -> Planted:
    """Plant the shapes in the first columns, with a break near the examined cells' median."""
    examined = np.ones(len(X), bool) if examined is None else examined
    y, truths = noise, {}
    for name, shape in zip(X, shapes, strict=False):
        x = X[name].to_numpy()
        centre, spread = x[examined].mean(), x[examined].std()
        location = float(np.quantile(x[examined], rng.uniform(0.35, 0.65)))
        if shape != "none":
            y = y + effect((x - centre) / spread, shape, (location - centre) / spread)
        truths[name] = (shape, location if shape == "broken" else np.nan)
    return Planted(X, y, xy, truths, examined, int(rng.integers(2**31)))


def _field(side: int, scale: float, rng: np.random.Generator) -> np.ndarray:
    return smooth_field((side, side), scale, rng).ravel()


def _noise(side: int, rng: np.random.Generator) -> np.ndarray:
    return NOISE * (_field(side, 4, rng) + rng.standard_normal(side**2)) / np.sqrt(2)


def _grid(side: int, metres: float) -> np.ndarray:
    return metres * np.indices((side, side), dtype=float).reshape(2, -1).T
