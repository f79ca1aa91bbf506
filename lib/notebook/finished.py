"""The finished studies of a run, for the audit to read."""

import os
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lib.inputs.prepare import fingerprint
from lib.notebook.study import Study
from lib.project import PAPER_STUDIES, RUNNER_VARIABLE, foundations_of
from lib.store.stage import Kind, Stage, finished_stages, kept_record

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
        return pd.read_pickle(self.stages[0].folder / "inputs.pkl")

    def take(self, kind: type[Kind]) -> Kind | None:
        """One notebook's record, or None if that notebook was left out."""
        return kept_record(self.stages, kind)

    def results(self) -> dict[str, Any]:
        """The fields and facts of all its records, by name."""
        kept = (path for stage in self.stages for path in stage.folder.glob("*.pickle"))
        return {name: value for path in kept for name, value in pd.read_pickle(path).items()}

    def table(self, name: str) -> pd.DataFrame:
        """An exported table, such as "thresholds"."""
        files = {key: path for stage in self.stages for key, path in stage.files().items()}
        return pd.read_csv(files[f"tables/{self.name}-{name}.csv"], converters=_TEXT_COLUMNS)


def finished_studies(study: Study) -> dict[str, FinishedStudy]:
    """The papers' studies that have run to their end, and whose results are current."""
    # The runner names them, since only it knows which parameters this run has changed.
    current = os.environ.get(RUNNER_VARIABLE, ",".join(PAPER_STUDIES)).split(",")
    finished = {}
    for name in filter(study.case.inputs, PAPER_STUDIES):
        if name in current and (notebooks := foundations_of(name)):
            inputs = fingerprint(study.case, name, study.stage.output)
            stages = finished_stages(notebooks, study.outputs, inputs)
            if len(stages) == len(notebooks):
                finished[name] = FinishedStudy(name, study.case.kind_of(name), stages)
    return finished
