"""The output folder. A ledger lists what the product wrote there; nothing else is touched."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lib.errors import InputError
from lib.store.fingerprints import file_checksum


def read_json(path: Path) -> Any:
    """A file's content, or an empty mapping if it is not there yet."""
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def write_json(path: Path, content: Any) -> None:
    """Write a file whole or not at all."""
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(json.dumps(content, indent=1, ensure_ascii=False), encoding="utf-8")
    partial.replace(path)


def emptied(folder: Path) -> Path:
    """A private folder, cleared."""
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder


def files_under(folder: Path, prefix: str = "") -> dict[str, Path]:
    """Every file below a folder, by its relative name."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {prefix + path.relative_to(folder).as_posix(): path for path in files}


def _matches(path: Path, checksums: list[str]) -> bool:
    return path.is_file() and file_checksum(path) in checksums


@dataclass(frozen=True)
class Output:
    """Work is done in a private subfolder and copied out only when it is complete."""

    root: Path

    @property
    def private(self) -> Path:
        """The product's own subfolder. Deleting it only costs a full rerun."""
        return self.root / ".urban-thresholds"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder. The system frees the lock however the process ends."""
        try:
            self.private.mkdir(parents=True, exist_ok=True)
        except (NotADirectoryError, FileExistsError, PermissionError) as error:
            raise InputError(f"Cannot write to {self.root}: {error.strerror}.") from None
        try:
            held = FileLock(self.private / "lock").acquire(timeout=2)
        except Timeout:
            raise InputError(f"Another run is using {self.root}. Wait, or change --out.") from None
        with held:
            yield

    @property
    def _ledger(self) -> Path:
        # Beside the results, so that it outlives the private folder.
        return self.root / ".urban-thresholds.json"

    def ledger(self) -> dict[str, list[str]]:
        """The checksums that each of the product's files may have, by its name in the folder."""
        return read_json(self._ledger)

    def is_unedited(self, name: str) -> bool:
        """Whether a file is there, and as the product wrote it."""
        return _matches(self.root / name, self.ledger().get(name, []))

    def written(self) -> set[Path]:
        """The files that the product has put in the folder."""
        return {(self.root / name).resolve() for name in self.ledger()}

    def refuse_foreign(self, wanted: Mapping[str, str | None]) -> None:
        """Stop if writing these names, with these checksums, would replace someone else's file."""
        ledger = self.ledger()
        for name, checksum in wanted.items():
            path = self.root / name
            blocked = [folder for folder in path.parents if folder.is_file()]
            ours = [*ledger.get(name, []), checksum]
            if blocked or path.is_dir() or (path.exists() and file_checksum(path) not in ours):
                raise InputError(
                    f"{(blocked or [path])[0]} is in the way of a result, and was not written by "
                    "an earlier run or has been edited since. Move it, or change --out."
                )

    def publish(self, files: Mapping[str, Path], *, complete: bool) -> None:
        """Copy files out. If they are the `complete` results, our other files are removed."""
        checksums = {name: file_checksum(source) for name, source in files.items()}
        self.refuse_foreign(checksums)
        # Everything that needs disk space comes first, so a full disk leaves the old results.
        pending, moves = emptied(self.private / "pending"), {}
        for number, (name, source) in enumerate(files.items()):
            target = self.root / name
            if not target.exists() or file_checksum(target) != checksums[name]:
                target.parent.mkdir(parents=True, exist_ok=True)
                moves[Path(shutil.copyfile(source, pending / str(number)))] = target
        ledger = self.ledger()
        # Until the moves are over, either version of a file is ours.
        either = {name: [*ledger.get(name, []), checksums[name]] for name in files}
        write_json(self._ledger, ledger | either)
        for copy, target in moves.items():
            copy.replace(target)
        write_json(self._ledger, ledger | {name: [checksums[name]] for name in files})
        if complete:
            self.withdraw(ledger.keys() - files.keys())

    def withdraw(self, names: Iterable[str]) -> list[str]:
        """Remove files of the ledger. Returns those that stay, because the user has edited them."""
        ledger, edited = self.ledger(), []
        for name in names:
            path = self.root / name
            if _matches(path, ledger.pop(name)):
                path.unlink()
                with suppress(OSError):  # only empty folders go
                    os.removedirs(path.parent)
            elif path.exists():
                edited.append(name)
        write_json(self._ledger, ledger)
        return edited
