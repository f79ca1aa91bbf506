"""Remake the simulated tables in data/audit: `python -m lib.audit.simulation`.

Every run is kept in build/simulations as it finishes. So the same command carries on after a stop,
and more `--runs` add to those made, until `lib` changes.
"""

import argparse
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd

from lib.audit import calibration, no_effect, pooling, real_places, sensitivity, stations
from lib.audit.answers import rates
from lib.audit.pipelines import RULES, TESTS, beside_truth
from lib.audit.planted import data_sets
from lib.parallel import parallel_map
from lib.project import DATA, LIB, package_version
from lib.store.fingerprints import digest, file_checksum

SEED = 20261231
STAMPED_KEYS = ["paper", "method", "truth", "seed", "version"]
Case = tuple[str, ...]  # such as a scenario and a truth
OneRun = Callable[..., pd.DataFrame]  # from the words of a case, a `seed` and a `run`'s number


class Part(NamedTuple):
    """One simulation: the usual number of `runs` of each case, and the table made of them all.

    New rows replace the file's old ones that have the same `keys`, or all of them without any.
    """

    one_run: OneRun
    runs: Mapping[Any, int]  # by `Case`
    summarise: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame
    keys: tuple[str, ...] = ()
    file: str = ""  # if it is not named after the part


def pipeline_run(paper: str, part: str, seed: int, run: int) -> pd.DataFrame:
    """The paper's "rules" or the calibrated "tests" on one run's data. Both get the same data."""
    method = RULES[paper] if part == "rules" else TESTS[paper]
    return pd.DataFrame(
        {"paper": paper, "run": run} | beside_truth(data, answer)
        for data in data_sets(paper, run, seed)
        for answer in method(data)
    )


def seeded(one_run: Callable[..., pd.DataFrame], name: str = "") -> OneRun:
    """Give each run random numbers of its own, by its number and its case or `name`."""

    def with_own_numbers(*case: str, seed: int, run: int) -> pd.DataFrame:
        rng = np.random.default_rng([seed, crc32((name or "/".join(case)).encode()), run])
        return one_run(*case, rng).assign(run=run)

    return with_own_numbers


def _pipelines(part: str) -> Part:
    runs = dict.fromkeys(RULES, 100) | {"phenology": 50}  # its grid search is slow
    cases = {(paper, part): runs[paper] for paper in RULES}
    return Part(pipeline_run, cases, keys=("paper", "method"), file="pipeline-runs.csv")


PARTS = {
    "rules": _pipelines("rules"),
    "tests": _pipelines("tests"),
    "stations": Part(stations.one_run, {(): 50}, stations.summarise),
    "no-effect": Part(
        no_effect.one_run, {(name,): n for name, n in no_effect.RUNS.items()}, keys=("study",)
    ),
    "calibration": Part(
        seeded(calibration.one_run), dict.fromkeys(calibration.TRIALS, 200), calibration.summarise
    ),
    "real-places": Part(seeded(real_places.one_run), real_places.RUNS, real_places.summarise),
    "pooling": Part(seeded(pooling.one_run, "cities"), {(): 200}, pooling.summarise),
    "sensitivity": Part(seeded(sensitivity.one_run, "years"), {(): 200}, sensitivity.summarise),
}
# The papers' rules do not use the estimator, so they are remade only when named.
OF_THE_ESTIMATOR = [name for name in PARTS if name != "rules"]


def remake(
    name: str,
    out: Path,
    kept: Path,
    seed: int,
    runs: int | None = None,
    papers: Iterable[str] = RULES,
) -> None:
    """Make a part's missing runs in the folder `kept`, and write its table into `out`."""
    part, others = PARTS[name], set(RULES) - set(papers)
    cases = {case: runs or usual for case, usual in part.runs.items() if others.isdisjoint(case)}
    if not cases:
        return
    folder = kept / digest([file_checksum(path) for path in sorted(LIB.rglob("*.py"))])[:12]
    folder.mkdir(parents=True, exist_ok=True)
    tasks = [
        (part.one_run, case, seed, run, folder / f"{name}-{digest(case)[:12]}-{seed}-{run}.parquet")
        for run in range(max(cases.values()))
        for case, count in cases.items()
        if run < count
    ]
    table = part.summarise(pd.concat(parallel_map(_kept_run, tasks), ignore_index=True))
    table = table.assign(seed=seed, version=package_version())
    file = out / (part.file or f"{name}.csv")
    if part.keys and file.exists():
        old, keys = pd.read_csv(file, dtype={"version": str}), list(part.keys)
        table = pd.concat(
            [old[~old.set_index(keys).index.isin(table.set_index(keys).index)], table]
        )
        table = table.sort_values([*keys, "run"], kind="stable")
    table.to_csv(file, index=False, float_format="%.4g")
    if part.file == "pipeline-runs.csv":
        stored = pd.read_csv(file, dtype={"version": str})  # so that both round alike
        rates(stored, STAMPED_KEYS).to_csv(out / "pipelines.csv", index=False, float_format="%.4f")
    print(f"Wrote {file.name} from {len(tasks):,} runs.", flush=True)


def _kept_run(task: tuple[OneRun, Case, int, int, Path]) -> pd.DataFrame:
    one_run, case, seed, run, path = task
    if not path.exists():
        unfinished = path.with_suffix(".part")
        one_run(*case, seed=seed, run=run).to_parquet(unfinished, index=False)
        unfinished.replace(path)
    return pd.read_parquet(path)


def main() -> None:
    parser = argparse.ArgumentParser(description="Rerun the audit's simulations.")
    parser.add_argument("--part", nargs="+", choices=list(PARTS), default=OF_THE_ESTIMATOR)
    parser.add_argument("--paper", nargs="+", choices=list(RULES), default=list(RULES))
    parser.add_argument("--runs", "--scenario-runs", type=int, help="by default as many as stored")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--out", type=Path, default=DATA / "audit", help="a folder")
    options = parser.parse_args()
    if (options.runs is not None and options.runs < 1) or options.seed < 0:
        parser.error("--runs must be at least 1, and --seed at least 0")
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.part:
        remake(
            name, options.out, Path("build/simulations"), options.seed, options.runs, options.paper
        )


if __name__ == "__main__":
    main()
