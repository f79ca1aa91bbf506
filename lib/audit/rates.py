"""Error rates from simulated runs, each with its Monte Carlo error."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.stats.proportion import proportion_confint

from lib.thresholds.verdicts import SHARP, VERDICTS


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
