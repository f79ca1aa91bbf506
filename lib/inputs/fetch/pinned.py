"""Fetch a set of pinned files into the cache."""

import shutil
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from filelock import FileLock

from lib.errors import InputError, SourceFailed
from lib.inputs.case.files import Download
from lib.inputs.fetch.download import beside, download
from lib.inputs.fetch.web import Web
from lib.store.fingerprints import file_checksum


def address(pinned: Download, name: str) -> str:
    """Where one file of a set is published."""
    return f"{pinned.url.rstrip('/')}/{quote(name)}"


def located(pinned: Download, name: str, mirror: str) -> str:
    """Where a file is taken from. A `mirror`, a folder or another host, stands in for its host."""
    path = urlsplit(address(pinned, name)).path
    if "://" in mirror:
        return mirror.rstrip("/") + path
    return str(Path(mirror) / unquote(path).lstrip("/")) if mirror else address(pinned, name)


def fetch(pinned: Download, mirror: str = "", tell: Callable[[str], None] = print) -> None:
    """Cache each file that is absent or damaged. A file appears only once its checksum is right."""
    web = Web(tell)
    for number, (name, checksum) in enumerate(pinned.files.items(), start=1):
        source, target = located(pinned, name, mirror), pinned.folder / name
        if target.exists() and file_checksum(target) == checksum.lower():
            continue
        try:
            if "://" in source:
                tell(f"downloading {number} of {len(pinned.files)}: {target.name}")
                download(web, source, target, None, checksum.lower())
            else:
                _copy(Path(source), target, checksum.lower())
        except InputError as error:
            kind = SourceFailed if "://" in source else InputError
            raise kind(f"{error} --mirror can name another folder or host.") from None


def _copy(source: Path, target: Path, checksum: str) -> None:
    if not source.is_file():
        raise InputError(f"Could not fetch {source}: there is no such file.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(beside(target, "lock")):
        draft = shutil.copyfile(source, beside(target, "copy"))
        if file_checksum(draft) != checksum:
            draft.unlink()
            raise InputError(f"{source} does not have the SHA-256 that the case pins.")
        draft.replace(target)
