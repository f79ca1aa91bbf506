"""The calibrated test's error rates in each scenario, and what we require of them."""

from collections.abc import Iterable
from functools import partial
from itertools import product
from zlib import crc32

import numpy as np
import pandas as pd

from lib.audit.answers import answer_of_test
from lib.audit.rates import rates
from lib.audit.scenarios import FEATURE, SCENARIOS, simulate
from lib.parallel import parallel_map
from lib.thresholds import break_test

TRUTHS = ("straight", "curved", "broken")  # the shapes that each scenario is run with
SLICE = 2  # the first runs of each row, whose means are stored so that they can be checked quickly

# What a trustworthy test must do: measure, truth, column, and the least and most allowed.
REQUIREMENTS = [
    ("false alarms", "straight", "reported", 0.0, 0.08),
    ("power", "broken", "reported", 0.80, 1.0),
    ("coverage", "broken", "coverage", 0.90, 1.0),
    ("median width", "broken", "width", 0.0, 0.7),
    ("break called break", "broken", "called_break", 0.50, 1.0),
    ("parabola called break", "curved", "called_break", 0.0, 0.15),
]


def run_once(task: tuple[str, str, int], seed: int) -> dict[str, object]:
    """Simulate and test one (scenario, truth, run). No other run affects its random numbers."""
    scenario, truth, run = task
    rng = np.random.default_rng([seed, crc32(f"{scenario}/{truth}".encode()), run])
    data = simulate(scenario, truth, rng)
    test = break_test(data.X, data.y, FEATURE, data.xy, int(rng.integers(2**32)))
    about = {"scenario": scenario, "truth": truth, "run": run}
    return (
        about | answer_of_test(FEATURE, test)._asdict() | {"planted": data.truths[FEATURE].location}
    )


def run_many(
    runs: int,
    seed: int,
    scenarios: Iterable[str] = tuple(SCENARIOS),
    truths: Iterable[str] = TRUTHS,
) -> pd.DataFrame:
    """One row per run. Locations are in standard deviations of the predictor."""
    tasks = product(scenarios, truths, range(runs))
    return pd.DataFrame(parallel_map(partial(run_once, seed=seed), tasks))


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """The `rates` by scenario and truth, the share left untested, and the means of the slice."""
    keys = ["scenario", "truth"]
    first = runs[runs["run"] < SLICE]
    checks = runs[keys].assign(
        too_few=runs["verdict"] == "too few",
        slice_log_p=np.log10(first["evidence"]),
        slice_location=first["location"],
        slice_width=first["high"] - first["low"],
    )
    return rates(runs, keys).join(checks.groupby(keys).mean(), on=keys)


def against_requirements(summary: pd.DataFrame) -> pd.DataFrame:
    """One row per scenario and requirement: value, error, bounds and whether it is `met`."""
    return pd.DataFrame(
        {
            "scenario": row["scenario"],
            "measure": measure,
            "value": row[column],
            "se": row[f"{column}_se"],
            "least": least,
            "most": most,
            "met": least <= row[column] <= most,
        }
        for measure, truth, column, least, most in REQUIREMENTS
        for row in summary[summary["truth"] == truth].to_dict("records")
    )
