"""The files of a Zenodo record."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from lib.errors import InputError, nearest_choice
from lib.inputs.fetch.cache import Cache

RECORDS = "https://zenodo.org/api/records"


class Listed(NamedTuple):
    """One file, as its record lists it."""

    record: int
    name: str
    checksum: str | None

    @property
    def url(self) -> str:
        """Where its content is."""
        return f"{RECORDS}/{self.record}/files/{quote(self.name)}/content"

    def fetched(self, cache: Cache, kind: str) -> Path:
        """The whole file, checked against the record's checksum."""
        name = PurePosixPath(self.name.replace("\\", "/")).name
        return cache.file(self.url, f"{self.record}/{name}", kind, self.checksum)


def listing(cache: Cache, record: int) -> dict[str, Listed]:
    """A record's files by name."""
    files = cache.reply(f"{RECORDS}/{record}")["files"]
    return {file["key"]: Listed(record, file["key"], file.get("checksum")) for file in files}


def named(files: dict[str, Listed], name: str) -> Listed:
    """One file of a listing."""
    if name not in files:
        raise InputError(f"The Zenodo record has no file {name}. {nearest_choice(name, files)}")
    return files[name]
