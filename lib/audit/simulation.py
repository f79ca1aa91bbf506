"""The audit's full simulation: `python -m lib.audit.simulation` rewrites data/audit/.

pipeline-runs.csv has one row for each paper, run, truth and method. pipelines.csv has their
rates, and calibration.csv the calibrated test's rates by scenario. stations.csv has its rates by
the number of weather stations, and no-effect.csv whether each claim holds where nothing acts.
pooling.csv has the rates of the results pooled over cities.
"""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd

from lib.audit import calibration, no_effect, pooling, stations
from lib.audit.answers import CALIBRATED
from lib.audit.pipelines import RULES, TESTS, beside_truth
from lib.audit.planted import data_sets
from lib.audit.rates import rates
from lib.parallel import parallel_map
from lib.project import DATA, package_version

SEED = 20261231
PARTS = ("rules", "tests", "stations", "no-effect", "calibration", "pooling")
# Fewer runs where one is slow: green-up's grid search, and four seasons of heat.
RUNS = dict.fromkeys(RULES, 100) | {"phenology": 50}
NO_EFFECT_RUNS = {"heat": 12, "phenology": 50, "risk": 50}
STATION_RUNS = 50
STAMPED_KEYS = ["paper", "method", "truth", "seed", "version"]


def one_run(paper: str, part: str, seed: int, run: int) -> pd.DataFrame:
    """The paper's "rules" or the calibrated "tests" on one run's data. Both get the same data."""
    method = RULES[paper] if part == "rules" else TESTS[paper]
    return pd.DataFrame(
        {"paper": paper, "run": run} | beside_truth(data, answer)
        for data in data_sets(paper, run, seed)
        for answer in method(data)
    )


def update_pipelines(folder: Path, paper: str, part: str, runs: int, seed: int) -> None:
    """Simulate one paper's part, and replace its rows in the folder's two tables."""
    table = pd.concat(parallel_map(partial(one_run, paper, part, seed), range(runs)))
    table = table.assign(seed=seed, version=package_version())
    path = folder / "pipeline-runs.csv"
    if path.exists():
        old = pd.read_csv(path, dtype={"version": str})
        replaced = (old["paper"] == paper) & ((old["method"] == CALIBRATED) == (part == "tests"))
        table = pd.concat([old[~replaced], table])
    table = table.sort_values(["paper", "method", "run", "truth"])
    table.to_csv(path, index=False, float_format="%.4g")
    stored = pd.read_csv(path, dtype={"version": str})  # so that both tables round alike
    rates(stored, STAMPED_KEYS).to_csv(folder / "pipelines.csv", index=False, float_format="%.4f")
    print(f"Wrote {runs} runs of the {part} for {paper}.", flush=True)


def update_stations(folder: Path, runs: int, seed: int) -> None:
    """Simulate each network of stations, and write the calibrated test's rates."""
    table = pd.concat(parallel_map(partial(stations.one_run, seed), range(runs)))
    table = stations.summarise(table).assign(seed=seed, version=package_version())
    table.to_csv(folder / "stations.csv", index=False, float_format="%.4f")
    print(f"Wrote {runs} runs of each network of stations.", flush=True)


def update_no_effect(folder: Path, study: str, runs: int, seed: int) -> None:
    """Try one study's claims on data with no effect, and replace its rows."""
    table = pd.concat(parallel_map(partial(no_effect.one_run, study, seed), range(runs)))
    table = table.assign(seed=seed, version=package_version())
    if (path := folder / "no-effect.csv").exists():
        old = pd.read_csv(path, dtype={"version": str})
        table = pd.concat([old[old["study"] != study], table])
    table.sort_values(["study", "run"], kind="stable").to_csv(path, index=False)
    print(f"Wrote {runs} runs with no effect for {study}.", flush=True)


def update_calibration(folder: Path, runs: int, seed: int) -> None:
    """Simulate every scenario, write the rates, and print the requirements that they miss."""
    summary = calibration.summarise(calibration.run_many(runs, seed))
    summary = summary.assign(seed=seed, version=package_version())
    summary.to_csv(folder / "calibration.csv", index=False, float_format="%.4f")
    checked = calibration.against_requirements(summary)
    print(f"Wrote the calibration. {checked['met'].sum()} of {len(checked)} requirements are met.")
    if not checked["met"].all():
        print(checked[~checked["met"]].to_string(index=False, float_format="%.3f"))


def update_pooling(folder: Path, runs: int, seed: int) -> None:
    """Simulate sets of cities, and write the rates of the pooled results."""
    summary = pooling.summarise(pooling.run_many(runs, seed))
    summary = summary.assign(seed=seed, version=package_version())
    summary.to_csv(folder / "pooling.csv", index=False, float_format="%.4g")
    print(f"Wrote the pooling. {summary['met'].sum()} of {len(summary)} requirements are met.")


def main() -> None:
    parser = argparse.ArgumentParser(description="Rerun the audit's simulations.")
    parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--paper", nargs="+", choices=list(RULES), default=list(RULES))
    parser.add_argument("--runs", type=int, help="of each pipeline; by default as many as stored")
    parser.add_argument("--scenario-runs", type=int, default=400, help="of each scenario and truth")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--out", type=Path, default=DATA / "audit", help="a folder")
    options = parser.parse_args()
    if min(options.scenario_runs, options.runs or 1) < 1 or options.runs == 0 or options.seed < 0:
        parser.error("--runs and --scenario-runs must be at least 1, and --seed at least 0")
    options.out.mkdir(parents=True, exist_ok=True)
    for part in options.part:
        if part == "calibration":
            update_calibration(options.out, options.scenario_runs, options.seed)
        elif part == "pooling":
            update_pooling(options.out, options.scenario_runs, options.seed)
        elif part == "stations":
            update_stations(options.out, options.runs or STATION_RUNS, options.seed)
        elif part == "no-effect":
            for study in filter(NO_EFFECT_RUNS.get, options.paper):
                runs = options.runs or NO_EFFECT_RUNS[study]
                update_no_effect(options.out, study, runs, options.seed)
        else:
            for paper in options.paper:
                runs = options.runs or RUNS[paper]
                update_pipelines(options.out, paper, part, runs, options.seed)


if __name__ == "__main__":
    main()
