"""Download whole files. Each goes on where it broke off, and appears only when complete."""

import shutil
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from filelock import FileLock

from lib.errors import InputError, SourceFailed
from lib.inputs.case.files import Download
from lib.inputs.fetch.progress import Progress, in_bytes
from lib.inputs.fetch.web import (
    BROKEN,
    TransientError,
    Web,
    describe,
    refuse_wrong_kind,
    shown,
    state_of,
)
from lib.store.fingerprints import file_checksum


def beside(target: Path, ending: str) -> Path:
    """A hidden working file of a cached one."""
    return target.with_name(f".{target.name}.{ending}")


def _continue(web: Web, url: str, target: Path, kind: str | None, pinned: bool) -> None:
    part, tag_file = beside(target, "part"), beside(target, "tag")
    tag = tag_file.read_text(encoding="utf-8") if tag_file.exists() else ""
    # Without a tag or a checksum, nothing would show that the two halves are of one file.
    have = part.stat().st_size if part.exists() and (tag or pinned) else 0
    headers = {"Accept-Encoding": "identity"}
    if have:
        headers |= {"Range": f"bytes={have}-"} | ({"If-Range": tag} if tag else {})
    with web.send(url, headers=headers) as response:
        reply, partial = response.headers, response.status_code in (206, 416)
        new_tag = state_of(response)
        fits = reply.get("Content-Range", "").startswith(f"bytes {have}-")
        if partial and (not fits or (have and tag and new_tag and new_tag != tag)):
            part.unlink(missing_ok=True)
            raise TransientError("the file has changed")
        start = have if partial else 0
        total = start + int(reply.get("Content-Length", 0))
        progress = web.progress or Progress(web.tell, target.name, total if total > start else 0)
        if start:
            web.tell(f"{target.name}: resuming at {in_bytes(start)}")
        with part.open("ab" if start else "wb") as file:
            tag_file.write_text(new_tag, encoding="utf-8")
            try:
                for chunk in response.raw.stream(1 << 16, decode_content=kind != "gzip"):
                    file.write(chunk)
                    progress.advance(target.name, file.tell(), len(chunk))
            except BROKEN as error:
                raise TransientError(describe(error), advanced=0 < start < file.tell()) from None
        full_size = reply.get("Content-Range", "").rpartition("/")[2]  # "*" if it is not known
        if partial and full_size not in ("*", str(part.stat().st_size)):
            raise TransientError("a short reply", advanced=part.stat().st_size > start)


def has_checksum(path: Path, checksum: str) -> bool:
    """Whether a file is there and has this SHA-256, or this "md5:..."."""
    algorithm, _, expected = checksum.lower().rpartition(":")
    return path.is_file() and file_checksum(path, algorithm or "sha256") == expected


def download(
    web: Web,
    url: str,
    target: Path,
    kind: str | None,
    checksum: str | None = None,
    check: Callable[[Path], None] = lambda path: None,
) -> None:
    """Fetch a file. One that is not of its `kind`, or at which `check` raises, is not kept."""
    part = beside(target, "part")

    def attempt() -> None:
        resumed = part.exists()
        _continue(web, url, target, kind, bool(checksum))
        try:
            if not (checksum and has_checksum(part, checksum)):
                with part.open("rb") as file:
                    refuse_wrong_kind(file.read(512), kind or "data", url)
                if checksum and resumed:
                    raise TransientError("the resumed file is damaged")
                if checksum:
                    name = "MD5" if checksum.startswith("md5:") else "SHA-256"
                    raise InputError(f"{shown(url)} does not have the {name} that is on record.")
            check(part)
        except (InputError, TransientError):
            part.unlink()
            raise

    web.persist(attempt, url)
    part.replace(target)
    beside(target, "tag").unlink()


def located(pinned: Download, name: str, mirror: str) -> str:
    """Where a file is taken from. A `mirror`, a folder or another host, stands in for its host."""
    path = urlsplit(pinned.address(name)).path
    if "://" in mirror:
        return mirror.rstrip("/") + path
    return str(Path(mirror) / unquote(path).lstrip("/")) if mirror else pinned.address(name)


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
