"""What a paper's rule or the calibrated test says of one predictor of a planted data set."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.audit.shapes import Effect
from lib.models.lowess import Curve
from lib.thresholds import BreakTest
from lib.thresholds.rules.crossings import zero_crossings
from lib.thresholds.verdicts import LEVEL

CALIBRATED = "calibrated test"


class Answer(NamedTuple):
    """What a method says of one predictor. `evidence` is ΔBIC or a p-value, where there is one.

    A rule that looks for a zero crossing carries the true `crossing`, to be marked against.
    """

    method: str
    feature: str
    reported: bool
    location: float
    low: float = np.nan
    high: float = np.nan
    evidence: float = np.nan
    verdict: str = ""
    crossing: float = np.nan


def answer_of_test(feature: str, test: BreakTest) -> Answer:
    """The calibrated test's answer: it reports a threshold where it rejects a straight line."""
    place = test.location, test.low, test.high
    return Answer(CALIBRATED, feature, test.p_value <= LEVEL, *place, test.p_value, test.verdict)


def true_crossing(effect: Effect, x: pd.Series, reported: float) -> float:
    """Where a true effect passes its mean over a model's cells `x`, as its exact SHAP value would.

    Of a parabola's two crossings, the one nearer to that `reported` is taken. No effect has none.

    >>> round(true_crossing(lambda x: np.minimum(x, 2), pd.Series([0.0, 1, 2, 9]), 5.0), 3)
    1.25
    """
    grid = np.linspace(x.min(), x.max(), 2001)
    crossings = zero_crossings(Curve(grid, effect(grid) - effect(x.to_numpy()).mean()))
    return float(min(crossings, key=lambda place: abs(place - reported), default=np.nan))
