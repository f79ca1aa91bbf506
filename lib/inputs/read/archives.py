"""Look into archives."""

from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

from lib.errors import InputError

PACKED_SUFFIXES = {".zip", ".gz", ".bz2", ".xz", ".tar", ".tgz", ".7z", ".rar", ".zst"}


def zipped_files(path: Path) -> list[PurePosixPath]:
    """The files in a zip archive, without those that macOS adds."""
    try:
        with ZipFile(path) as archive:
            files = [PurePosixPath(item.filename) for item in archive.filelist if not item.is_dir()]
    except BadZipFile:
        raise InputError(f"{path.name} is no zip archive, or is cut short.") from None
    return [file for file in files if not file.name.startswith(".")]


def refuse_packed(path: Path) -> None:
    """Name the cause when a file could not be read, and it is an archive."""
    if path.suffix.lower() in PACKED_SUFFIXES:
        raise InputError(
            f"{path.name} cannot be read while it is packed. Unpack it, with any archive inside, "
            "and name the file that it holds."
        ) from None
