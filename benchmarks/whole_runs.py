"""Time and peak memory of whole runs, each in a fresh folder."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

ROOT = Path(__file__).resolve().parents[1]


class Cost(NamedTuple):
    """Wall time, and the CPU time and peak memory of all the run's processes together."""

    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, {self.cpu_seconds:.0f} CPU s, {self.gigabytes:.2f} GB"


def measure(*arguments: object, jobs: int = 2, checkout: Path = ROOT) -> Cost:
    """Run the command line, and look at its processes four times a second."""
    start, peak = time.monotonic(), 0
    used: dict[int, float] = {}
    command = [sys.executable, checkout / "run_all.py", "--jobs", jobs, *arguments]
    run = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while run.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [run, *run.children(recursive=True)]
            peak = max(peak, sum(process.memory_info().rss for process in family))
            used |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
        time.sleep(0.25)
    if run.returncode:
        sys.exit(f"The run failed: {arguments}")
    return Cost(time.monotonic() - start, sum(used.values()), peak / 1e9)


def book(earlier: Path | None = None, out: Path | None = None) -> None:
    """The default book, an unchanged rerun and the quick book, beside an earlier checkout's."""
    with TemporaryDirectory() as scratch:
        full, quick = (out or Path(scratch)) / "default", (out or Path(scratch)) / "quick"
        costs = {
            "Default book": measure("--out", full),
            "Unchanged rerun": measure("--out", full),
            "Quick book": measure("--quick", "--out", quick),
        }
        before = earlier and measure("--out", Path(scratch) / "earlier", checkout=earlier)
        for name, cost in costs.items():
            share = f", {cost.seconds / before.seconds:.0%} of the earlier time" if before else ""
            print(f"{name}: {cost}{share}")
        if before:
            print(f"The earlier default book: {before}")
        runs = [json.loads((folder / "run.json").read_text()) for folder in (full, quick)]
        for name in runs[0]["notebooks"]:
            default_s, quick_s = (run["notebooks"][name]["seconds"] for run in runs)
            print(f"  {name}: {default_s:.0f} s, quick {quick_s:.0f} s")


def study(name: str, size: float = 1, jobs: int = 2) -> Cost:
    """One simulated study, without the book, at a multiple of its paper's number of cells."""
    with TemporaryDirectory() as folder:
        case = Path(folder) / "case.yml"
        case.write_text(f"title: Benchmark\n{name}: {{simulate: {{size: {size}}}}}")
        cost = measure(case, "--study", name, "--no-book", "--out", Path(folder) / "out", jobs=jobs)
    print(f"{name} at {size:g}×: {cost}", flush=True)
    return cost


def cities(count: int = 200, size: float = 10, out: Path | None = None, jobs: int = 2) -> None:
    """The effects study on many simulated cities, with 450 × `size` rows for each."""
    with TemporaryDirectory() as folder:
        case = Path(folder) / "case.yml"
        simulate = f"{{cities: {count}, size: {size}}}"
        case.write_text(f"title: Benchmark\neffects: {{simulate: {simulate}}}")
        cost = measure(case, "--no-book", "--out", out or Path(folder) / "out", jobs=jobs)
    print(f"{count} cities with {450 * size * count:,.0f} rows: {cost}")


def scale(name: str) -> None:
    """Ten times the usual size against the usual size, in CPU time on one core."""
    usual, large = study(name, 1, jobs=1), study(name, 10, jobs=1)
    print(f"{name}: {large.cpu_seconds / usual.cpu_seconds:.1f} times as long")
