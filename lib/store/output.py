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
from lib.store.fingerprints import file_checksum, with_sidecars

LEDGER = ".urban-thresholds.json"  # beside the results, so that it outlives the private folder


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
    def owner(self) -> Path:
        """The file that names the case of the last whole run, finished or not."""
        return self.private / "case.json"

    def holds_whole_run(self) -> bool:
        """Whether the runner has used this folder."""
        return self.owner.exists() or (self.root / "run.json").exists()

    def ledger(self) -> dict[str, list[str]]:
        """The checksums that each of the product's files may have, by its name in the folder."""
        return read_json(self.root / LEDGER)

    def input_checksums(self, files: list[Path], study: str) -> dict[str, str]:
        """Checksums of files and their side-cars. A large file is read only when it has changed."""
        kept = self.private / f"checksums-{study}.json"
        before = read_json(kept)
        memory, checksums = dict(before), {}
        for path in (part for file in files for part in with_sidecars(file) if part.is_file()):
            name, status = str(path), path.stat()
            stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
            if memory.get(name, [None])[0] != stamp:
                memory[name] = [stamp, file_checksum(path)]
            checksums[name] = memory[name][1]
        if memory != before:
            write_json(kept, memory)
        return checksums

    def refuse_as_inputs(self, files: Iterable[Path]) -> None:
        """Stop a run that would replace its own input."""
        written = {(self.root / name).resolve() for name in self.ledger()}
        for path in map(Path.resolve, files):
            if path in written or path.is_relative_to(self.private.resolve()):
                raise InputError(
                    f"{path.name} is an earlier result in {self.root}, and this run would replace "
                    "it. Copy it elsewhere, or change --out."
                )

    def refuse_foreign(self, files: Mapping[str, Path | None]) -> None:
        """Stop if these files, by their names in the folder, would replace someone else's."""
        ledger = self.ledger()
        for name, source in files.items():
            path = self.root / name
            blocked = [folder for folder in path.parents if folder.is_file()]
            if path.exists() and not _matches(path, ledger.get(name, [])):
                blocked += [] if source and _matches(path, [file_checksum(source)]) else [path]
            if blocked:
                raise InputError(
                    f"{blocked[0]} is in the way of the results, and was not written by "
                    "an earlier run or has been edited since. Move it, or change --out."
                )

    def publish(self, files: Mapping[str, Path], *, complete: bool) -> list[str]:
        """Copy files out. If they are the `complete` results, our other files are removed.

        Returns those of them that stay, because the user has edited them.
        """
        self.refuse_foreign(files)
        checksums = {name: [file_checksum(source)] for name, source in files.items()}
        # Everything that needs disk space comes first, so a full disk leaves the old results.
        pending, moves = emptied(self.private / "pending"), {}
        for number, (name, source) in enumerate(files.items()):
            if not _matches(target := self.root / name, checksums[name]):
                target.parent.mkdir(parents=True, exist_ok=True)
                moves[Path(shutil.copyfile(source, pending / str(number)))] = target
        ledger = self.ledger()
        # Until the moves are over, either version of a file is ours.
        either = {name: ledger.get(name, []) + checksums[name] for name in files}
        write_json(self.root / LEDGER, ledger | either)
        for copy, target in moves.items():
            copy.replace(target)
        dropped = sorted(ledger.keys() - files.keys()) if complete else []
        for name in dropped:
            if _matches(path := self.root / name, ledger.pop(name)):
                path.unlink()
                with suppress(OSError):  # only empty folders go
                    os.removedirs(path.parent)
        write_json(self.root / LEDGER, ledger | checksums)
        return [name for name in dropped if (self.root / name).exists()]
