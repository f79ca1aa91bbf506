"""What a paper's rule or the calibrated test says of one predictor of a planted data set."""

from typing import NamedTuple

import numpy as np

from lib.thresholds import BreakTest
from lib.thresholds.verdicts import LEVEL

CALIBRATED = "calibrated test"


class Answer(NamedTuple):
    """What a method says of one predictor. `evidence` is ΔBIC or a p-value, where there is one."""

    method: str
    feature: str
    reported: bool
    location: float
    low: float = np.nan
    high: float = np.nan
    evidence: float = np.nan
    verdict: str = ""


def answer_of_test(feature: str, test: BreakTest) -> Answer:
    """The calibrated test's answer: it reports a threshold where it rejects a straight line."""
    place = test.location, test.low, test.high
    return Answer(CALIBRATED, feature, test.p_value <= LEVEL, *place, test.p_value, test.verdict)
