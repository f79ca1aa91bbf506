"""The audit's full simulation: `python -m lib.audit.simulation` rewrites data/audit/.

pipeline-runs.csv has one row for each paper, run, truth and method. pipelines.csv has their
rates, and calibration.csv the calibrated test's own.
"""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd

from lib.audit.answers import CALIBRATED
from lib.audit.calibration import package_version
from lib.audit.pipelines import RULES, TESTS, marked
from lib.audit.planted import data_sets
from lib.audit.rates import rates
from lib.parallel import parallel_map
from lib.project import DATA

RUNS = 100
SEED = 20261231
PARTS = ("rules", "tests", "calibration")


def one_run(paper: str, part: str, seed: int, run: int) -> pd.DataFrame:
    """The paper's "rules" or the calibrated "tests" on one run's data. Both get the same data."""
    method = RULES[paper] if part == "rules" else TESTS[paper]
    return pd.DataFrame(
        {"paper": paper, "run": run} | marked(data, answer)
        for data in data_sets(paper, run, seed)
        for answer in method(data)
    )


def update(folder: Path, paper: str, part: str, runs: int, seed: int) -> None:
    """Simulate one paper's part, and replace its rows in the folder's two tables."""
    found = pd.concat(parallel_map(partial(one_run, paper, part, seed), range(runs)))
    found = found.assign(seed=seed, version=package_version())
    path = folder / "pipeline-runs.csv"
    if path.exists():
        old = pd.read_csv(path, dtype={"version": str})
        replaced = (old["paper"] == paper) & ((old["method"] == CALIBRATED) == (part == "tests"))
        found = pd.concat([old[~replaced], found])
    found = found.sort_values(["paper", "method", "run", "truth"])
    found.to_csv(path, index=False, float_format="%.4g")
    stamped = pd.read_csv(path, dtype={"version": str})  # so that both tables round alike
    rates(stamped, ["seed", "version"]).to_csv(
        folder / "pipelines.csv", index=False, float_format="%.4f"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Rerun the audit's simulations.")
    parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--paper", nargs="+", choices=list(RULES), default=list(RULES))
    parser.add_argument("--runs", type=int, default=RUNS, help="of each paper's pipeline")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--out", type=Path, default=DATA / "audit", help="a folder")
    options = parser.parse_args()
    if options.runs < 1 or options.seed < 0:
        parser.error("--runs must be at least 1, and --seed at least 0")
    options.out.mkdir(parents=True, exist_ok=True)
    for part in options.part:
        if part == "calibration":
            target = ["--seed", str(options.seed), "--out", str(options.out / "calibration.csv")]
            subprocess.run([sys.executable, "-m", "lib.audit.calibration", *target], check=True)
            continue
        for paper in options.paper:
            update(options.out, paper, part, options.runs, options.seed)
            print(f"Wrote {options.runs} runs of the {part} for {paper}.", flush=True)


if __name__ == "__main__":
    main()
