"""One notebook's private folder: its exhibits, what it hands on, and a record of its run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from lib.project import study_of
from lib.store.output import Output, files_under, read_json, write_json

Kind = TypeVar("Kind")

# Raise this when the working files change so that an earlier version's cannot be read.
LAYOUT = 3


@dataclass(frozen=True)
class Stage:
    """The record's `finished` key is set last, so a broken-off notebook counts as not run.

    Its `stamp` is the time of its results, and `built_on` is the stamp of the notebook before it.
    """

    output: Output
    notebook: str

    @property
    def study(self) -> str:
        """The study that the notebook belongs to."""
        return study_of(self.notebook)

    @property
    def folder(self) -> Path:
        """Everything that the notebook wrote."""
        return self.output.private / "stages" / self.notebook

    @property
    def public(self) -> Path:
        """The part that is copied into the output folder."""
        return self.folder / "public"

    @property
    def executed(self) -> Path:
        """The notebook with its outputs."""
        return self.public / "notebooks" / f"{self.notebook}.ipynb"

    @property
    def announcements(self) -> Path:
        """Lines that the notebook wants shown while it runs."""
        return self.folder / "announcements.txt"

    def record(self) -> dict[str, Any]:
        """Parameters, facts, findings and exhibits, as far as the notebook got."""
        return read_json(self.folder / "record.json")

    def stamp(self) -> int:
        """What tells these results from those of any other run of the notebook."""
        return self.record().get("stamp", 0)

    def update(self, **entries: Any) -> None:
        """Add to the record."""
        write_json(self.folder / "record.json", self.record() | entries)

    def keep(self, record: Any) -> None:
        """Store the record that the notebook hands on."""
        pd.to_pickle(vars(record), self.folder / f"{type(record).__name__}.pickle")

    def files(self) -> dict[str, Path]:
        """The public files, by their names in the output folder."""
        return files_under(self.public)


def stages_in(output: Output) -> list[Stage]:
    """Every notebook that has been started in an output folder, in running order."""
    return [Stage(output, folder.name) for folder in sorted(output.private.glob("stages/[0-9]*"))]


def finished_stages(notebooks: list[Path], outputs: list[Output], inputs: Any) -> list[Stage]:
    """The latest results of each notebook in turn, as far as they build on these very inputs."""
    stages: list[Stage] = []
    for notebook in notebooks:
        built_on = stages[-1].stamp() if stages else 0
        wanted = {"layout": LAYOUT, "inputs": inputs, "built_on": built_on, "finished": True}
        found = [Stage(output, notebook.stem) for output in outputs]
        if not (found := [stage for stage in found if wanted.items() <= stage.record().items()]):
            break
        stages.append(max(found, key=Stage.stamp))
    return stages


def kept_record(stages: list[Stage], kind: type[Kind]) -> Kind | None:
    """The record of a kind that one of the stages kept, or None if its notebook was left out."""
    for stage in stages:
        path = stage.folder / f"{kind.__name__}.pickle"
        if path.exists():
            return kind(**pd.read_pickle(path))
    return None
