"""The files of a Zenodo record."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote

from lib.errors import InputError, nearest_choice
from lib.inputs.fetch.cache import Cache
from lib.inputs.fetch.web import Web

RECORDS = "https://zenodo.org/api/records"


class Listed(NamedTuple):
    """One file, as its record lists it."""

    record: int
    name: str
    checksum: str | None
    size: int

    @property
    def url(self) -> str:
        """Where its content is."""
        return f"{RECORDS}/{self.record}/files/{quote(self.name)}/content"

    @property
    def cached_as(self) -> str:
        """Its name in a source's cache."""
        name = PurePosixPath(self.name.replace("\\", "/")).name
        return f"{self.record}/{name}"

    def fetched(self, cache: Cache, kind: str) -> Path:
        """The whole file, checked against the record's checksum."""
        return cache.file(self.url, self.cached_as, kind, checksum=self.checksum)


def listing(json_at: Callable[[str], Any], record: int) -> dict[str, Listed]:
    """A record's files by name. `json_at` asks a cache, or the service itself."""
    return {
        file["key"]: Listed(record, file["key"], file.get("checksum"), file.get("size", 0))
        for file in json_at(f"{RECORDS}/{record}")["files"]
    }


def sample(record: int, web: Web) -> None:
    """Read the first bytes of a record's largest file."""
    files = listing(web.json, record)
    if not files:
        raise InputError(f"The Zenodo record {record} lists no file.")
    largest = max(files.values(), key=lambda file: file.size)
    kinds = {".zip": "zip", ".tif": "TIFF"}
    web.sample(largest.url, kinds.get(PurePosixPath(largest.name).suffix, "data"))


def named(files: dict[str, Listed], name: str) -> Listed:
    """One file of a listing."""
    if name not in files:
        raise InputError(f"The Zenodo record has no file {name}. {nearest_choice(name, files)}")
    return files[name]
