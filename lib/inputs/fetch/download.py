"""Download a whole file. It goes on where it broke off, and appears only when complete."""

import logging
from collections.abc import Callable
from pathlib import Path

import pooch
from filelock import FileLock

from lib.errors import InputError
from lib.inputs.fetch.progress import Progress, in_bytes
from lib.inputs.fetch.web import BROKEN, TransientError, Web, describe, refuse_wrong_kind, shown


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
        new_tag = reply.get("ETag", "W/")
        new_tag = reply.get("Last-Modified", "") if new_tag.startswith("W/") else new_tag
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


def download(
    web: Web,
    url: str,
    target: Path,
    kind: str | None,
    checksum: str | None = None,
    check: Callable[[Path], None] = lambda path: None,
) -> None:
    """Fetch a file, unless `target` is there and has the checksum (SHA-256, or "md5:...").

    A file that is not of its `kind`, or at which `check` raises, is not kept.
    """
    part = beside(target, "part")

    def attempt() -> None:
        resumed = part.exists()
        _continue(web, url, target, kind, bool(checksum))
        try:
            right = pooch.hashes.hash_matches(str(part), checksum)
            if not (checksum and right):
                with part.open("rb") as file:
                    refuse_wrong_kind(file.read(512), kind or "data", url)
            if resumed and not right:
                raise TransientError("the resumed file is damaged")
            check(part)
        except (InputError, TransientError):
            part.unlink()
            raise

    def downloader(_url: str, temporary: str, _pooch: object) -> None:
        web.persist(attempt, url)
        part.replace(temporary)
        beside(target, "tag").unlink()

    pooch.get_logger().setLevel(logging.WARNING)
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(beside(target, "lock")):
        try:
            pooch.retrieve(url, checksum, target.name, target.parent, downloader=downloader)
        except InputError:
            raise
        except ValueError:
            name = "MD5" if str(checksum).startswith("md5:") else "SHA-256"
            raise InputError(
                f"{shown(url)} does not have the {name} that is on record for it."
            ) from None
