"""The cache of open data. A file counts only with its record, which says where it came from."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock

from lib.inputs.fetch.download import beside, download
from lib.inputs.fetch.web import Absent, Damaged, Web, shown
from lib.inputs.fetch.windows import Bounds, Elsewhere, NoRanges, RemoteFile, cut
from lib.store.fingerprints import digest, file_checksum
from lib.store.output import read_json, write_json

Origin = dict[str, Any]


class NotCached(Exception):
    """An offline cache was asked for something that it lacks."""


@dataclass
class Cache:
    """One source's folder. Without `web` it is offline. `origins` gathers all that was used."""

    folder: Path
    web: Web | None
    origins: list[Origin] = field(default_factory=list)
    bytes_held: int = 0
    _absences: list[Path] = field(default_factory=list)

    @property
    def online(self) -> Web:
        """The connection."""
        if self.web is None:
            raise NotCached
        return self.web

    def _entry(self, name: str, write: Callable[[Path], Origin | None]) -> Path:
        path, first = self.folder / name, len(self.origins)
        note = beside(path, "json")
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(beside(path, "entry")):
            record = read_json(note)
            if "absent" in record:
                self._absences.append(note)
                raise (Elsewhere if record["elsewhere"] else Absent)(record["absent"])
            if not (record and path.exists() and file_checksum(path) == record["sha256"]):
                note.unlink(missing_ok=True)
                path.unlink(missing_ok=True)
                try:
                    origin = write(path)
                except NotCached:
                    part = beside(path, "part")
                    self.bytes_held += part.stat().st_size if part.exists() else 0
                    raise
                except Absent as error:
                    write_json(note, {"absent": str(error), "elsewhere": type(error) is Elsewhere})
                    self._absences.append(note)
                    raise
                checksum = file_checksum(path)
                origins = [origin | {"sha256": checksum}] if origin else self.origins[first:]
                write_json(note, record := {"sha256": checksum, "origins": origins})
        self.origins[first:] = record["origins"]
        self.bytes_held += path.stat().st_size
        return path

    def join(self, other: "Cache") -> None:
        """Take over what was used through another connection to the same folder."""
        self.origins += other.origins
        self.bytes_held += other.bytes_held
        self._absences += other._absences

    def forget_absences(self) -> None:
        """After a failure: "no such file" may have meant a service that was down or has moved."""
        for note in self._absences:
            note.unlink(missing_ok=True)

    def confirm_absences(self, check: Callable[[Web], object]) -> None:
        """Raise unless the service passed its check when those files were not there."""
        if self._absences:
            names = sorted(note.name for note in self._absences)
            self.reply("check", lambda web: bool(check(web)), names)

    def file(self, url: str, name: str, kind: str, **checks: Any) -> Path:
        """`download` a file under a `name` that is its alone. Raises `Absent` if there is none."""

        def write(path: Path) -> Origin:
            download(self.online, url, path, kind, **checks)
            return {"url": shown(url)}

        return self._entry(name, write)

    def made(self, name: str, inputs: Any, make: Callable[[Path], Origin | None]) -> Path:
        """A file that `make` writes, once for these `inputs`.

        Its origins are what `make` returns, or else the cached files that `make` used.
        """

        def write(path: Path) -> Origin | None:
            draft = path.with_name(f".draft{path.suffix}")
            draft.unlink(missing_ok=True)
            try:
                origin = make(draft)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
            return origin

        return self._entry(f"{digest(name, inputs)[:16]}/{name}", write)

    def reply(self, url: str, ask: Callable[[Web], Any] | None = None, about: Any = None) -> Any:
        """The JSON at an address, or what `ask` makes of it. `about` tells questions apart."""

        def make(path: Path) -> Origin:
            content = ask(self.online) if ask else self.online.json(url)
            path.write_text(json.dumps(content), encoding="utf-8")
            return {"url": shown(url)}

        return read_json(self.made("reply.json", [url, about], make))

    def window(
        self,
        url: str,
        name: str,
        bounds: Bounds,
        sign: Callable[[str], str] = str,
        replaceable: bool = False,
    ) -> Path:
        """The part of a GeoTIFF within bounds. Raises `Absent` if it or that part is missing.

        A `replaceable` file also counts as missing if it is damaged on the server.
        """
        whole = f"whole/{digest(url)[:8]}-{name}"

        def make(path: Path) -> Origin | None:
            try:
                if not (self.folder / whole).exists():
                    self.online.tell(f"reading {name}")
                    remote = RemoteFile(self.online, url, name, sign)
                    remote.cut(bounds, path)
                    tag = remote.state.strip('"')
                    return {"url": shown(url), "window": list(bounds), "etag": tag}
            except Damaged as error:
                raise Absent(str(error)) if replaceable else error from None
            except NoRanges:
                self.online.tell(f"{urlsplit(url).hostname} sends only whole files")
            cut(str(self.file(sign(url), whole, "TIFF")), bounds, path)
            return None

        return self.made(name, [url, bounds], make)
