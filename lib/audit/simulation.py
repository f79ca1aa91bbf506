"""Remake the simulated tables in data/audit: `python -m lib.audit.simulation`.

Every run is kept in build/simulations as it finishes. So the same command carries on after a stop,
and more `--runs` add to those made, until `lib` changes.
"""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple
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
OneRun = Callable[[int, int], pd.DataFrame]  # from a seed and a run's number


class Part(NamedTuple):
    """One simulation: its cases with their usual number of runs, and the table made of them all.

    New rows replace the file's old ones that have the same `keys`, or all of them without any.
    """

    cases: dict[str, tuple[OneRun, int]]
    file: str
    summarise: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame
    keys: tuple[str, ...] = ()


def pipeline_run(paper: str, part: str, seed: int, run: int) -> pd.DataFrame:
    """The paper's "rules" or the calibrated "tests" on one run's data. Both get the same data."""
    method = RULES[paper] if part == "rules" else TESTS[paper]
    return pd.DataFrame(
        {"paper": paper, "run": run} | beside_truth(data, answer)
        for data in data_sets(paper, run, seed)
        for answer in method(data)
    )


def seeded(name: str, one_run: Callable[..., pd.DataFrame], seed: int, run: int) -> pd.DataFrame:
    """A run with random numbers of its own, which no other run affects."""
    return one_run(np.random.default_rng([seed, crc32(name.encode()), run])).assign(run=run)


def _cases(
    runs: Iterable[tuple[str, Callable[..., pd.DataFrame], int]],
) -> dict[str, tuple[OneRun, int]]:
    return {name: (partial(seeded, name, one_run), count) for name, one_run, count in runs}


def _pipelines(part: str) -> Part:
    runs = dict.fromkeys(RULES, 100) | {"phenology": 50}  # its grid search is slow
    cases: dict[str, tuple[OneRun, int]] = {
        paper: (partial(pipeline_run, paper, part), runs[paper]) for paper in RULES
    }
    return Part(cases, "pipeline-runs.csv", keys=("paper", "method"))


PARTS = {
    "rules": _pipelines("rules"),
    "tests": _pipelines("tests"),
    "stations": Part({"networks": (stations.one_run, 50)}, "stations.csv", stations.summarise),
    "no-effect": Part(
        {name: (partial(no_effect.one_run, name), runs) for name, runs in no_effect.RUNS.items()},
        "no-effect.csv",
        keys=("study",),
    ),
    "calibration": Part(
        _cases(("/".join(t), partial(calibration.one_run, *t), 200) for t in calibration.TRIALS),
        "calibration.csv",
        calibration.summarise,
    ),
    "real-places": Part(
        _cases(
            ("/".join(t), partial(real_places.one_run, *t), n) for t, n in real_places.RUNS.items()
        ),
        "real-places.csv",
        real_places.summarise,
    ),
    "pooling": Part(_cases([("cities", pooling.one_run, 200)]), "pooling.csv", pooling.summarise),
    "sensitivity": Part(
        _cases([("years", sensitivity.one_run, 200)]), "sensitivity.csv", sensitivity.summarise
    ),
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
    cases = {
        case: (one, runs or usual)
        for case, (one, usual) in part.cases.items()
        if case not in others
    }
    if not cases:
        return
    folder = kept / digest([file_checksum(path) for path in sorted(LIB.rglob("*.py"))])[:12]
    folder.mkdir(parents=True, exist_ok=True)
    tasks = [
        (one_run, seed, run, folder / f"{name}-{crc32(case.encode())}-{seed}-{run}.parquet")
        for run in range(max(count for _, count in cases.values()))
        for case, (one_run, count) in cases.items()
        if run < count
    ]
    table = part.summarise(pd.concat(parallel_map(_kept_run, tasks), ignore_index=True))
    table = table.assign(seed=seed, version=package_version())
    if part.keys and (out / part.file).exists():
        old, keys = pd.read_csv(out / part.file, dtype={"version": str}), list(part.keys)
        table = pd.concat(
            [old[~old.set_index(keys).index.isin(table.set_index(keys).index)], table]
        )
        table = table.sort_values([*keys, "run"], kind="stable")
    table.to_csv(out / part.file, index=False, float_format="%.4g")
    if part.file == "pipeline-runs.csv":
        stored = pd.read_csv(out / part.file, dtype={"version": str})  # so that both round alike
        rates(stored, STAMPED_KEYS).to_csv(out / "pipelines.csv", index=False, float_format="%.4f")
    print(f"Wrote {part.file} from {len(tasks):,} runs.", flush=True)


def _kept_run(task: tuple[OneRun, int, int, Path]) -> pd.DataFrame:
    one_run, seed, run, path = task
    if not path.exists():
        one_run(seed, run).to_parquet(unfinished := path.with_suffix(".part"), index=False)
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
