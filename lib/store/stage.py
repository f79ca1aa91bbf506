"""One notebook's private folder: its exhibits, what it hands on, and a record of its run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import joblib

from lib.store.output import Output, files_under, read_json, write_json

Record = TypeVar("Record")


@dataclass(frozen=True)
class Stage:
    """The record's `finished` key is set last, so a broken-off notebook counts as not run."""

    output: Output
    notebook: str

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

    def update(self, **entries: Any) -> None:
        """Add to the record."""
        write_json(self.folder / "record.json", self.record() | entries)

    def keep(self, record: Any) -> None:
        """Store the dataclass that the notebook hands on."""
        joblib.dump(vars(record), self.folder / f"{type(record).__name__}.pickle")

    def files(self) -> dict[str, Path]:
        """The public files, by their names in the output folder."""
        return files_under(self.public)


def kept_record(stages: list[Stage], kind: type[Record]) -> Record | None:
    """The record of a kind that one of the stages kept, or None if its notebook was left out."""
    for stage in stages:
        if (path := stage.folder / f"{kind.__name__}.pickle").exists():
            return kind(**joblib.load(path))
    return None
