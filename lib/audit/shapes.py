"""The shapes of effect that can be planted. A new shape is one function and one row of `SHAPES`.

A shape is made from the predictor's values `z` and a `location`, both in standard deviations from
the mean. It returns the effect as a function, which also serves for values that no cell has.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import Polynomial

Effect = Callable[[np.ndarray], np.ndarray]
SLOPE = 0.6  # per standard deviation of the predictor


def no_effect(z: np.ndarray, location: float) -> Effect:
    """Zero everywhere."""
    return Polynomial([0])


def line(z: np.ndarray, location: float) -> Effect:
    """A straight line."""
    return Polynomial([0, SLOPE])


def broken_line(z: np.ndarray, location: float) -> Effect:
    """A line that turns flat at `location`."""
    return lambda values: SLOPE * np.minimum(values, location)


def parabola(z: np.ndarray, location: float) -> Effect:
    """A parabola with the same best straight line as `broken_line`, and as far from it."""
    broken = broken_line(z, location)(z)
    trend = _best_line(z, broken)
    bow = Polynomial([0, 0, -1]) - _best_line(z, -(z**2))
    return trend + bow * (broken - trend(z)).std() / bow(z).std()


def s_curve(z: np.ndarray, location: float) -> Effect:
    """A smooth rise that is steepest one SD below the mean, so that most cells see it level off."""
    return lambda values: 0.8 * np.tanh(values + 1)


def decay(z: np.ndarray, location: float) -> Effect:
    """An effect that fades exponentially."""
    return lambda values: -0.35 * np.exp(-0.8 * values)


def hump(z: np.ndarray, location: float) -> Effect:
    """A smooth peak at `location`."""
    return lambda values: 0.8 * np.exp(-((values - location) ** 2))


def rounded_corner(z: np.ndarray, location: float) -> Effect:
    """`broken_line` with its corner spread over about two SD."""
    return lambda values: -SLOPE * np.logaddexp(0, 2 * (location - values)) / 2


def two_breaks(z: np.ndarray, location: float) -> Effect:
    """Flat, rising around `location`, and flat again."""
    return lambda values: SLOPE * np.clip(values, location - 0.7, location + 0.7)


def jump(z: np.ndarray, location: float) -> Effect:
    """A step of twice the noise's standard deviation."""
    return lambda values: 1.0 * (values > location)


SHAPES = {
    "none": no_effect,
    "straight": line,
    "curved": parabola,
    "broken": broken_line,
    "S-curve": s_curve,
    "decay": decay,
    "hump": hump,
    "rounded corner": rounded_corner,
    "two breaks": two_breaks,
    "jump": jump,
}
WITH_THRESHOLD = ("broken", "jump")  # at their location


def _best_line(z: np.ndarray, values: np.ndarray) -> Polynomial:
    return Polynomial.fit(z, values, 1).convert()
