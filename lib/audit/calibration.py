"""The break test's error rates on planted truths.

`python -m lib.audit.calibration` writes data/audit/calibration.csv.
"""

import argparse
import tomllib
from collections.abc import Iterable
from functools import partial
from importlib import metadata
from itertools import product
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd

from lib.inputs.simulate.scenarios import SCENARIOS, TRUTHS, simulate
from lib.parallel import parallel_map
from lib.project import DATA, ROOT
from lib.thresholds import break_test
from lib.thresholds.verdicts import LEVEL

TABLE = DATA / "audit" / "calibration.csv"
RUNS = 400
SEED = 20261231
SLICE = 2  # the first runs of each row, whose means are stored so that they can be checked quickly

# What a trustworthy test must do: measure, truth, column, and the least and most allowed.
REQUIREMENTS = [
    ("false alarms", "straight", "rejected", 0.0, 0.08),
    ("power", "broken", "rejected", 0.80, 1.0),
    ("coverage", "broken", "coverage", 0.90, 1.0),
    ("median width", "broken", "median_width", 0.0, 0.7),
    ("break called break", "broken", "called_break", 0.50, 1.0),
    ("parabola called break", "curved", "called_break", 0.0, 0.15),
]


def run_once(task: tuple[str, str, int], seed: int = SEED) -> dict[str, object]:
    """Simulate and test one (scenario, truth, run). No other run affects its random numbers."""
    scenario, truth, run = task
    rng = np.random.default_rng([seed, crc32(f"{scenario}/{truth}".encode()), run])
    sample = simulate(scenario, truth, rng)
    found = break_test(sample.X, sample.y, sample.feature, sample.xy, int(rng.integers(2**32)))
    return {
        "scenario": scenario,
        "truth": truth,
        "run": run,
        "p_value": found.p_value,
        "verdict": found.verdict,
        "planted": sample.location,
        "location": found.location,
        "low": found.low,
        "high": found.high,
    }


def run_many(
    runs: int = RUNS,
    seed: int = SEED,
    scenarios: Iterable[str] = tuple(SCENARIOS),
    truths: Iterable[str] = TRUTHS,
) -> pd.DataFrame:
    """One row per run. Locations are in standard deviations of the predictor."""
    tasks = product(scenarios, truths, range(runs))
    return pd.DataFrame(parallel_map(partial(run_once, seed=seed), tasks))


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """Rates by scenario and truth, each with its Monte Carlo standard error (`_se`).

    `rejected` is the false-alarm rate where the truth is straight, and the power elsewhere.
    Coverage and width count every run with a planted break, whatever its verdict.
    """
    groups = results.groupby(["scenario", "truth"], sort=False)
    return pd.DataFrame(
        {"scenario": scenario, "truth": truth, "runs": len(runs), **_rates(runs)}
        for (scenario, truth), runs in groups
    )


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


def _rates(runs: pd.DataFrame) -> dict[str, float]:
    broken = runs[runs["planted"].notna()]
    events = {
        "rejected": runs["p_value"] <= LEVEL,
        "called_break": runs["verdict"] == "break",
        "coverage": broken["planted"].between(broken["low"], broken["high"]),
    }
    rates: dict[str, float] = {}
    for name, happened in events.items():
        share = happened.mean()
        rates |= {name: share, f"{name}_se": np.sqrt(share * (1 - share) / len(runs))}
    # The rank of a median is binomial, so these quantiles lie one standard error on each side.
    margin = 0.5 / np.sqrt(len(runs))
    lower, median, upper = (broken["high"] - broken["low"]).quantile(
        [0.5 - margin, 0.5, 0.5 + margin]
    )
    first = runs[runs["run"] < SLICE]
    return rates | {
        "median_width": median,
        "median_width_se": (upper - lower) / 2,
        "too_few": (runs["verdict"] == "too few").mean(),
        "slice_log_p": np.log10(first["p_value"]).mean(),
        "slice_location": first["location"].mean(),
        "slice_width": (first["high"] - first["low"]).mean(),
    }


def package_version() -> str:
    """The version of this checkout, or else of the installed package."""
    if (project := ROOT / "pyproject.toml").is_file():
        return tomllib.loads(project.read_text(encoding="utf-8"))["project"]["version"]
    return metadata.version("urban-thresholds")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the break test's error rates.")
    parser.add_argument("--runs", type=int, default=RUNS, help="per scenario and truth")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--out", type=Path, default=TABLE)
    options = parser.parse_args()
    if options.runs < 1 or options.seed < 0:
        parser.error("--runs must be at least 1, and --seed at least 0")
    options.out.parent.mkdir(parents=True, exist_ok=True)
    stamp = {"seed": options.seed, "version": package_version()}
    summary = summarise(run_many(options.runs, options.seed)).assign(**stamp)
    summary.to_csv(options.out, index=False, float_format="%.4f")
    checked = against_requirements(summary)
    print(f"Wrote {options.out}. {checked['met'].sum()} of {len(checked)} requirements are met.")
    if not checked["met"].all():
        print(checked[~checked["met"]].to_string(index=False, float_format="%.3f"))


if __name__ == "__main__":
    main()
