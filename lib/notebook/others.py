"""The results of a run's other studies, for the audit to read."""

import os
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lib.inputs.prepare import settings_digest
from lib.notebook.study import Study
from lib.project import RUNNER_VARIABLE, STUDIES, notebooks_of
from lib.store.stage import Record, Stage, kept_record

_NAMES = dict.fromkeys(["group", "feature", "response", "city", "zone"], str)


@dataclass(frozen=True)
class Results:
    """What a finished study left. Asking for what it left out raises `KeyError`."""

    name: str
    kind: str
    stages: list[Stage]

    @property
    def facts(self) -> dict[str, Any]:
        """All that its notebooks handed on as facts."""
        return {k: v for stage in self.stages for k, v in stage.record().get("facts", {}).items()}

    def take(self, kind: type[Record]) -> Record | None:
        """One notebook's record, or None if the study ended before it."""
        return kept_record(self.stages, kind)

    def table(self, name: str) -> pd.DataFrame:
        """An exported table, such as "thresholds"."""
        files = {key: path for stage in self.stages for key, path in stage.files().items()}
        return pd.read_csv(files[f"tables/{self.name}-{name}.csv"], converters=_NAMES)


def other_studies(study: Study) -> dict[str, Results]:
    """The studies of this case that have run to their end, and whose results are current."""
    found = {}
    for name in STUDIES:
        if not study.case.inputs(name):
            continue
        stages = [Stage(study.stage.output, path.stem) for path in notebooks_of(name)]
        if by_runner := os.environ.get(RUNNER_VARIABLE):
            current = name in by_runner.split(",")
        else:
            settings, records = settings_digest(study.case, name), map(Stage.record, stages)
            current = all(one.get("finished") and one["settings"] == settings for one in records)
        if stages and current:
            found[name] = Results(name, study.case.kind_of(name), stages)
    return found
