"""Keep the output folder true while a notebook is run in JupyterLab or by plain papermill.

The runner publishes a whole run at once. A notebook run by hand publishes as it goes, so whatever
was built on its earlier results has to go.
"""

import shutil
from copy import deepcopy
from pathlib import Path
from typing import Any
from uuid import uuid4

from lib.errors import InputError
from lib.inputs.case.load import Case
from lib.inputs.prepare import settings_digest
from lib.notebook import show
from lib.project import PAPER_STUDIES, STUDIES
from lib.prose import listing
from lib.store.fingerprints import file_checksum
from lib.store.output import emptied, read_json, write_json
from lib.store.stage import LAYOUT, Stage, run_entries, stages_in


class HandRun:
    """One notebook's run, from `open_study` on. `namespace` is the notebook's `globals()`."""

    def __init__(self, stage: Stage, case: Case, case_file: Path, namespace: dict[str, Any]):
        self.stage, self.output = stage, stage.output
        self.case, self.case_file, self.namespace = case, case_file, namespace
        self.token = uuid4().hex
        self.values: dict[str, Any] = {}

    def begin(self, record: dict[str, Any], values: dict[str, Any]) -> None:
        """Start the notebook's record afresh. `values` must not change while it runs."""
        self.values = deepcopy(values)
        with self.output.locked():
            emptied(self.stage.folder)
            self.stage.update(**record, by_hand=True, token=self.token)
            self._withdraw([*self._dependents(), *self._of_other_settings()])
            self._correct_run_record()

    def check(self) -> None:
        """Refuse a result that would not fit the record of this run."""
        if self.stage.record().get("token") != self.token:
            raise InputError(
                "This notebook or an earlier one has been run again since this one was opened. "
                "Run all its cells again."
            )
        for name, value in self.values.items():
            if self.namespace[name] != value:
                raise InputError(
                    f"{name} is now {self.namespace[name]!r}, but this notebook was opened with "
                    f"{value!r}. Type new values in the parameters cell, and run all cells again."
                )

    def publish(self, paths: list[Path]) -> None:
        """Copy new files out, and bring the rest of the folder in line with the record."""
        files = {path.relative_to(self.stage.public).as_posix(): path for path in paths}
        with self.output.locked():
            dependents = self._dependents()
            if dependents:  # run since this notebook was opened
                self._withdraw(dependents)
            self.output.publish(files, complete=False)
            self._correct_run_record()

    def _dependents(self) -> list[Stage]:
        """The study's later notebooks, and the audit from where it reads other studies' results."""
        dependents, has_read = [], False
        for stage in stages_in(self.output):
            if stage.study == self.stage.study:
                if stage.notebook > self.stage.notebook:
                    dependents.append(stage)
            elif stage.study == "audit" and self.stage.study in PAPER_STUDIES:
                has_read = has_read or stage.record().get("reads_other_studies", False)
                if has_read:
                    dependents.append(stage)
        return dependents

    def _of_other_settings(self) -> list[Stage]:
        """Notebooks that ran on another case, or in a version with other working files."""
        settings = {study: settings_digest(self.case, study) for study in STUDIES}
        return [
            stage
            for stage in stages_in(self.output)
            if stage.record().get("layout") != LAYOUT
            or stage.record().get("settings") != settings[stage.study]
        ]

    def _withdraw(self, stages: list[Stage]) -> None:
        """Forget these notebooks, and remove the book and all that no remaining notebook made."""
        for stage in set(stages):
            shutil.rmtree(stage.folder)
        made = {
            name: path for stage in stages_in(self.output) for name, path in stage.files().items()
        }
        stale = [
            name
            for name, checksums in self.output.ledger().items()
            if name != "run.json" and not (name in made and file_checksum(made[name]) in checksums)
        ]
        edited = self.output.withdraw(stale)
        notes = []
        if stages or "book/index.html" in stale:
            notes.append(
                "Results that may no longer match were removed from the output folder: those of "
                "later notebooks, the scorecard and the book. A whole run makes them again."
            )
        if edited:
            notes.append(f"Kept because you edited them, but out of date: {listing(edited)}.")
        if notes:
            show.paragraphs(tuple(notes), "label")

    def _correct_run_record(self) -> None:
        """Make a whole run's `run.json` describe the notebooks that the folder now holds."""
        if not self.output.is_unedited("run.json"):
            return
        run, stages = read_json(self.output.root / "run.json"), stages_in(self.output)
        # Only a study's first notebook reads its input files, and only the runner lists them.
        first = {stage.study: stage.record() for stage in reversed(stages)}
        listed = [study for study, record in first.items() if not record.get("by_hand")]
        simulations = [f"{study}.simulate" for study in listed]
        entries = run_entries(stages)
        entries["seeds"] |= {
            name: run["seeds"][name] for name in simulations if name in run["seeds"]
        }
        for key in ("inputs", "stand_ins"):
            entries[key] = {study: files for study, files in run[key].items() if study in listed}
        run |= entries | {
            "case": self.case_file.name,
            "title": self.case.title,
            "quick": any(stage.record().get("quick") for stage in stages),
            "studies": {stage.study: self.case.kind_of(stage.study) for stage in stages},
        }
        write_json(self.output.private / "run.json", run)
        self.output.publish({"run.json": self.output.private / "run.json"}, complete=False)
