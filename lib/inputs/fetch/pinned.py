"""Fetch a set of pinned files into the cache."""

import shutil
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from filelock import FileLock

from lib.errors import InputError, SourceFailed
from lib.inputs.case.files import Download
from lib.inputs.fetch.download import beside, download, has_checksum
from lib.inputs.fetch.web import Web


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
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(beside(target, "lock")):
            if has_checksum(target, checksum):
                continue
            try:
                if "://" in source:
                    tell(f"downloading {number} of {len(pinned.files)}: {target.name}")
                    download(web, source, target, None, checksum)
                elif not Path(source).is_file():
                    raise InputError(f"Could not fetch {source}: there is no such file.")
                elif has_checksum(Path(source), checksum):
                    shutil.copyfile(source, beside(target, "copy")).replace(target)
                else:
                    raise InputError(f"{source} does not have the SHA-256 that the case pins.")
            except InputError as error:
                kind = SourceFailed if "://" in source else InputError
                raise kind(f"{error} --mirror can name another folder or host.") from None
