"""The finished studies of a run, for the audit to read."""

import os
from dataclasses import dataclass
from typing import Any

import joblib
import pandas as pd

from lib.inputs.prepare import settings_digest
from lib.notebook.study import Study
from lib.project import PAPER_STUDIES, RUNNER_VARIABLE, notebooks_of
from lib.store.stage import Record, Stage, kept_record

_TEXT_COLUMNS = dict.fromkeys(["group", "feature", "partner", "response", "city", "zone"], str)


@dataclass(frozen=True)
class FinishedStudy:
    """What a study left in the output folder. `kind` is its kind of data."""

    name: str
    kind: str
    stages: list[Stage]

    @property
    def inputs(self) -> Any:
        """The study's block of the case, as its notebooks had it."""
        return joblib.load(self.stages[0].folder / "inputs.pickle")

    def take(self, kind: type[Record]) -> Record | None:
        """One notebook's record, or None if that notebook was left out."""
        return kept_record(self.stages, kind)

    def table(self, name: str) -> pd.DataFrame:
        """An exported table, such as "thresholds"."""
        files = {key: path for stage in self.stages for key, path in stage.files().items()}
        return pd.read_csv(files[f"tables/{self.name}-{name}.csv"], converters=_TEXT_COLUMNS)


def finished_studies(study: Study) -> dict[str, FinishedStudy]:
    """The papers' studies that have run to their end, and whose results are current."""
    study.stage.update(reads_other_studies=True)  # so that a hand run of theirs withdraws this one
    finished = {}
    for name in filter(study.case.inputs, PAPER_STUDIES):
        stages = [Stage(study.stage.output, path.stem) for path in notebooks_of(name)]
        if run_by_runner := os.environ.get(RUNNER_VARIABLE):
            current = name in run_by_runner.split(",")
        else:
            settings = settings_digest(study.case, name)
            current = all(
                record.get("finished") and record["settings"] == settings
                for record in map(Stage.record, stages)
            )
        if stages and current:
            finished[name] = FinishedStudy(name, study.case.kind_of(name), stages)
    return finished
