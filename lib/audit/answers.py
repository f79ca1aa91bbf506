"""What a method says of one predictor of a planted data set, and how often that is right."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.stats.proportion import proportion_confint

from lib.audit.planted import PAPER_STATIONS, YEARS, Planted, station_cells
from lib.audit.shapes import Effect
from lib.models.lowess import Curve
from lib.thresholds import BreakTest, Estimate, MixedModel
from lib.thresholds.rules.crossings import zero_crossings
from lib.thresholds.verdicts import LEVEL, SHARP, VERDICTS
from lib.trends import mann_kendall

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


def answers_of_test(data: Planted, reach: float | None = None) -> Iterator[Answer]:
    """The calibrated test on the examined cells' response itself, or on its Sen slopes."""
    X, y, xy = (part[data.examined] for part in (data.X, data.y, data.xy))
    y = mann_kendall(y, YEARS, measured="all")["slope"].to_numpy() if y.ndim == 2 else y
    model = MixedModel(X, y, xy, reach=reach, measured="all")
    for name in data.truths:
        yield answer_of_test(name, model.test(name, data.seed))


def answers_at_stations(data: Planted, count: int = PAPER_STATIONS) -> Iterator[Answer]:
    """The test on the cells that hold a station, as the risk study runs it on such a hazard."""
    stations = np.isin(np.arange(len(data.y)), station_cells(data, count))
    return answers_of_test(replace(data, examined=stations), reach=0)


def true_crossing(effect: Effect, x: pd.Series, reported: float) -> float:
    """Where a true effect passes its mean over a model's cells `x`, as its exact SHAP value would.

    Of a parabola's two crossings, the one nearer to that `reported` is taken. No effect has none.

    >>> round(true_crossing(lambda x: np.minimum(x, 2), pd.Series([0.0, 1, 2, 9]), 5.0), 3)
    1.25
    """
    grid = np.linspace(x.min(), x.max(), 2001)
    crossings = zero_crossings(Curve(grid, effect(grid) - effect(x.to_numpy()).mean()))
    return float(min(crossings, key=lambda place: abs(place - reported), default=np.nan))


def holds(estimate: Estimate, truth: float | np.ndarray) -> float:
    """The share of intervals that hold their truth."""
    return float(np.mean((estimate.low <= truth) & (truth <= estimate.high)))


def rates(runs: pd.DataFrame, by: Sequence[str] = ("paper", "method", "truth")) -> pd.DataFrame:
    """One row for each group of runs. A `_se` column is a standard error.

    A run is an `Answer` with the `planted` place. `reported` is the false-alarm rate where the
    truth is none or straight, and the power where it is broken. Coverage and width count every
    planted break, whatever its verdict. A run that gives no interval misses, unless the method
    never gives one.
    """
    return pd.DataFrame(
        dict(zip(by, key, strict=True)) | {"runs": len(group)} | _measures(group)
        for key, group in runs.groupby(list(by), sort=False)
    )


def wilson(share: ArrayLike, runs: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a rate. Unlike a standard error, it stays open at 0% and 100%."""
    share, runs = np.asarray(share, dtype=float), np.asarray(runs)
    low, high = proportion_confint(share * runs, runs, method="wilson")
    return np.minimum(low, share), np.maximum(high, share)


def _measures(runs: pd.DataFrame) -> dict[str, float]:
    reports = runs[runs["reported"]]
    gives_intervals = runs["low"].notna().any()
    breaks = runs[runs["planted"].notna() & gives_intervals]
    verdicts = runs["verdict"][runs["verdict"].isin(VERDICTS)]  # a paper's rule gives none
    return (
        _share("reported", runs["reported"])
        | _share("called_break", verdicts.isin(SHARP))
        | _share("coverage", breaks["planted"].between(breaks["low"], breaks["high"]))
        | _median("width", breaks["high"] - breaks["low"])
        | _median("from_break", (reports["location"] - reports["planted"]).abs())
        | _median("from_mean", reports["location"].abs())
    )


def _share(name: str, happened: pd.Series) -> dict[str, float]:
    share = happened.mean()
    return {name: share, f"{name}_se": np.sqrt(share * (1 - share) / max(len(happened), 1))}


def _median(name: str, values: pd.Series) -> dict[str, float]:
    # The rank of a median is binomial, so these quantiles lie one standard error on each side.
    margin = 0.5 / np.sqrt(max(values.count(), 1))
    lower, median, upper = values.quantile([0.5 - margin, 0.5, 0.5 + margin])
    return {name: median, f"{name}_se": (upper - lower) / 2}
