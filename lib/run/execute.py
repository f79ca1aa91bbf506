"""Execute notebooks through papermill: studies side by side, within the allowed cores."""

import logging
import shutil
import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass

from lib.errors import InputError, SourceFailed
from lib.parameters import values_for
from lib.project import (
    JOBS_VARIABLE,
    MIRROR_VARIABLE,
    PLAIN_VARIABLE,
    RUNNER_VARIABLE,
    SCHEDULER_VARIABLE,
    notebook_folder,
)
from lib.run.kernels import begin_imports, kernel_settings
from lib.run.plan import Plan
from lib.store.output import emptied
from lib.store.stage import Stage

Chain = deque[tuple[Stage, str]]


class NotebookFailed(RuntimeError):
    """A failure that is not a mistake in the user's input."""


def stop_children() -> None:
    """End every kernel and worker that this process started."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()


def _environment(plan: Plan, stage: Stage, cores: int, current: list[str]) -> dict[str, str]:
    """What a notebook's kernel is told of the run."""
    return {
        JOBS_VARIABLE: str(cores),
        MIRROR_VARIABLE: plan.mirror,
        PLAIN_VARIABLE: "1" if plan.plain else "",
        SCHEDULER_VARIABLE: plan.scheduler,
        RUNNER_VARIABLE: ",".join([*current, stage.study]),
    }


def _execute(plan: Plan, stage: Stage, key: str, environment: dict[str, str]) -> None:
    import papermill
    from nbclient.exceptions import DeadKernelError

    source, started = notebook_folder() / f"{stage.notebook}.ipynb", time.monotonic()
    values = values_for(source, plan.overrides, plan.quick)
    settings = {"case": str(plan.case_file), "out": str(plan.output.root), "quick": plan.quick}
    emptied(stage.executed.parent)
    try:
        # papermill fills braces in a path with parameters, so real ones are doubled.
        paths = [
            str(path).replace("{", "{{").replace("}", "}}") for path in (source, stage.executed)
        ]
        papermill.execute_notebook(
            *paths, settings | values, **kernel_settings(environment), progress_bar=False,
            request_save_on_cell_execute=False, start_timeout=300,
        )  # fmt: skip
    except papermill.PapermillExecutionError as error:
        if error.ename == SourceFailed.__name__:
            raise SourceFailed(error.evalue) from None
        if error.ename == InputError.__name__:
            # Open data may arrive whole and still not serve, like stations that are mostly gaps.
            kind = SourceFailed if plan.case.wanted(stage.study) else InputError
            raise kind(f"{error.evalue} (in {source.name})") from None
        raise NotebookFailed(
            f"{source.name} failed in cell {error.exec_count}: {error.ename}: {error.evalue}\n"
            f"The notebook up to that cell is {stage.executed}"
        ) from None
    except (DeadKernelError, EOFError):
        raise NotebookFailed(f"{source.name}: Python was killed, most often for memory.") from None
    if not stage.record().get("finished"):
        raise NotebookFailed(f"{source.name} ended before `study.conclude`.")
    stage.update(key=key, seconds=round(time.monotonic() - started, 1))
    plan.output.refuse_foreign(stage.files())  # now, and not after all the others


@dataclass
class _Running:
    chain: Chain
    stage: Stage
    cores: int
    lines_shown: int = 0

    def relay(self) -> None:
        path = self.stage.announcements
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        for line in lines[self.lines_shown :]:
            print(f"        {self.stage.notebook}: {line}", flush=True)
        self.lines_shown = len(lines)

    def report(self, count: str) -> None:
        record = self.stage.record()
        note = f" Left out: {record['left_out']}" if "left_out" in record else ""
        print(f"{count:7} {self.stage.notebook} {record['seconds']:.0f} s.{note}", flush=True)


def _turn(chain: Chain) -> tuple[bool, int, str]:
    """The two slow studies never wait. The others end together."""
    return chain[0][0].study not in ("heat", "phenology"), -len(chain), chain[0][0].notebook


def execute(plan: Plan, work: list[list[tuple[Stage, str]]], current: list[str]) -> dict[str, str]:
    """Run each list of stages in order, the lists side by side.

    A source that fails ends only its own study, and is returned under that study's name. Any other
    failure stops all.
    """
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    waiting = [deque(chain) for chain in work if chain]
    stages = [stage for chain in waiting for stage, _ in chain]
    if stages:
        begin_imports()
    for stage in reversed(stages):
        (stage.folder / "record.json").unlink(missing_ok=True)
        shutil.rmtree(stage.folder, ignore_errors=True)
    running: dict[Future[None], _Running] = {}
    done, failed = 0, {}
    with ThreadPoolExecutor(plan.jobs) as pool:
        try:
            while waiting or running:
                free = plan.jobs - sum(job.cores for job in running.values())
                while waiting and free:
                    cores = max(1, free // len(waiting))
                    free -= cores
                    chain = waiting.pop(0)
                    stage, key = chain.popleft()
                    print(f"        {stage.notebook} ...", flush=True)
                    environment = _environment(plan, stage, cores, current)
                    future = pool.submit(_execute, plan, stage, key, environment)
                    running[future] = _Running(chain, stage, cores)
                finished = wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done
                for job in running.values():
                    job.relay()
                for future in finished:
                    job = running.pop(future)
                    try:
                        future.result()
                    except SourceFailed as error:
                        failed[job.stage.study] = str(error)
                        print(f"        {job.stage.notebook} stopped. {error}", flush=True)
                        continue
                    done += 1
                    job.report(f"[{done}/{len(stages)}]")
                    if job.chain:
                        waiting.append(job.chain)
                waiting.sort(key=_turn)
        finally:
            # Repeated, since a kernel that is only just starting escapes the first attempt.
            while not all(future.done() for future in running):
                logging.disable()
                stop_children()
                wait(running, timeout=0.5)
    return failed
