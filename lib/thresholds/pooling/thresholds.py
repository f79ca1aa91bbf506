"""Whether the cities whose curves bend could all bend at one value."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan
from typing import Literal

import numpy as np
from scipy import special

from lib.thresholds.curve import EffectCurve
from lib.thresholds.estimates import NOTHING, Estimate
from lib.thresholds.verdicts import BENT, LEVEL, SHARP, verdict_table

SHARP_SHARE = 1 / 3  # the break test calls about half of true breaks sharp, and few smooth bends
CANDIDATES = 2001
# A city's interval is credited only with the coverage that the audit requires of it. Taken at 95%,
# a small shortfall in each city adds up, and rejects a common threshold too often.
COVERAGE = 0.9


@dataclass(frozen=True)
class CommonThreshold:
    """What `common_threshold` found.

    Attributes
    ----------
    verdict
        `shared`: one threshold fits all the cities that bend, which does not prove that theirs
        are equal. `differs`: no one value fits them. `not sharp`: they bend, but too few of them
        at a sharp point. `too few`: fewer than two cities bend, so there is nothing to compare.
    p_value
        Against one location in all the cities that bend.
    location
        That location, under the verdict `shared`.
    bent, sharp
        The cities that bend, and those of them with a break or a jump.
    """

    verdict: Literal["shared", "differs", "not sharp", "too few"]
    bent: tuple[str, ...]
    sharp: tuple[str, ...]
    p_value: float = nan
    location: Estimate = NOTHING


def common_threshold(curves: Mapping[str, EffectCurve], level: float = LEVEL) -> CommonThreshold:
    """Compare the thresholds of the cities that bend, at the false-discovery `level`.

    A straight curve has no threshold, so its city has no say. Locations are far from normal and
    are not averaged: the cities' deviances are added, and the least sum is a chi-square statistic.
    """
    verdicts = verdict_table({(city, ""): curve.test for city, curve in curves.items()}, level)
    verdicts = verdicts["verdict"].droplevel("feature")
    bent, sharp = (tuple(verdicts.index[verdicts.isin(kinds)]) for kinds in (BENT, SHARP))
    if len(bent) < 2:
        return CommonThreshold("too few", bent, sharp)
    tests = [curves[city].test for city in bent]
    x = np.linspace(min(test.low for test in tests), max(test.high for test in tests), CANDIDATES)
    x = np.union1d(x, [test.location for test in tests])
    deviance = np.sum([_deviance(curves[city], x) for city in bent], axis=0)
    p_value = float(special.chdtrc(len(bent) - 1, deviance.min()))
    if len(sharp) < max(2, SHARP_SHARE * len(bent)):
        return CommonThreshold("not sharp", bent, sharp, p_value)
    if p_value <= LEVEL:
        return CommonThreshold("differs", bent, sharp, p_value)
    # As in Hartung and Knapp's interval, scatter beyond the cities' own errors widens it.
    scatter = max(1.0, deviance.min() / (len(bent) - 1))
    critical = scatter * special.stdtrit(len(bent) - 1, 1 - LEVEL / 2) ** 2
    near = x[deviance <= deviance.min() + critical]
    location = Estimate(float(x[deviance.argmin()]), float(near[0]), float(near[-1]))
    return CommonThreshold("shared", bent, sharp, p_value, location)


def _deviance(curve: EffectCurve, x: np.ndarray) -> np.ndarray:
    """How much worse a city's data fit a threshold at each `x` than at its best location.

    Each side is the parabola through that end of the interval. Beyond it the rise is only
    logarithmic, because a location that misses can miss by far. It stops at the evidence for the
    bend, since a misplaced threshold fits no worse than none, and stays low on an open side.
    """
    test, critical = curve.test, special.chdtri(1, 1 - COVERAGE)
    above = x > test.location
    reach = np.where(above, test.high - test.location, test.location - test.low)
    is_open = np.where(above, test.high >= curve.ends[1], test.low <= curve.ends[0])
    evidence = max(special.chdtri(1, max(test.p_value, 1e-300)), critical)
    distance = np.abs(x - test.location) / np.maximum(reach, 1e-12)
    deviance = critical * (np.minimum(distance, 1) ** 2 + 2 * np.log(np.maximum(distance, 1)))
    return np.minimum(deviance, np.where(is_open, critical, evidence))
