"""How a case names files: by a path or a pattern, or inside a set of pinned downloads."""

import glob
import hashlib
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, ClassVar
from urllib.parse import quote

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from lib.errors import nearest_choice, refuse_unknown

CACHE_VARIABLE = "URBAN_THRESHOLDS_CACHE"
BACKSLASH = "Between double quotes, \\ begins a special character. Write paths with /."


def cache_folder() -> Path:
    """Where downloads are kept between runs."""
    default = platformdirs.user_cache_dir("urban-thresholds")
    return Path(os.environ.get(CACHE_VARIABLE) or default).absolute()


class Section(BaseModel):
    """A block of a case file. A key that it does not know is an error."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    replaces: ClassVar[dict[str, list[str]]] = {}  # keys that stand in place of others
    required: ClassVar[list[list[str]]] = []  # one key of each list, unless it is replaced
    needs: ClassVar[dict[str, str]] = {}  # keys that have no use without another

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, block: Any) -> Any:
        if isinstance(block, dict):
            refuse_unknown(block, cls.model_fields, "unknown key")
        return block

    @model_validator(mode="after")
    def _keys_go_together(self) -> "Section":
        given = {key for key, value in self if value}
        for key, others in self.replaces.items():
            if key in given and (both := given.intersection(others)):
                raise ValueError(f"give either '{key}' or '{min(both)}', not both")
        for key, other in self.needs.items():
            if key in given and other not in given:
                raise ValueError(f"'{key}' needs '{other}'")
        for keys in () if "simulate" in given else self.required:
            instead = [key for key, others in self.replaces.items() if keys[0] in others]
            if given.isdisjoint(keys + instead):
                what = f"at least one of {', '.join(keys)}" if keys[1:] else f"'{keys[0]}'"
                raise ValueError(f"{what} is needed" + "".join(f", or else '{k}'" for k in instead))
        return self


def _stay_inside(name: str) -> str:
    if PurePosixPath(name).is_absolute() or ".." in name.split("/") or set(name) & set("\\:"):
        raise ValueError(f"'{name}' must be a plain path below the set's address")
    return name


class Download(Section):
    """Files under one address, each pinned by its checksum."""

    url: str = Field(pattern=r"^https?://")
    """The address that the files' names are relative to."""
    credit: str = ""
    """Who produced the data. The book prints it."""
    files: dict[
        Annotated[str, AfterValidator(_stay_inside)],
        Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")],
    ]
    """Each file's name and SHA-256. List side-car files (.prj, .hdr) too."""

    @property
    def folder(self) -> Path:
        """Where the set is cached."""
        return cache_folder() / hashlib.sha256(self.url.encode()).hexdigest()[:16]

    def address(self, name: str) -> str:
        """Where one of its files is published."""
        return f"{self.url.rstrip('/')}/{quote(name)}"


def _matches(name: Any, info: ValidationInfo) -> list[Path]:
    """The files that one entry names. Downloads need not be there yet."""
    if isinstance(name, Path):
        return [name]
    if not isinstance(name, str):
        raise ValueError(f"expected a file name, found {name!r}")
    context = info.context or {}
    label, _, pattern = name.partition(":")
    if download := context.get("downloads", {}).get(label):
        paths = [download.folder / file for file in download.files if fnmatchcase(file, pattern)]
        if not paths:
            hint = nearest_choice(pattern, download.files)
            raise ValueError(f"the download set '{label}' has no file '{pattern}'. {hint}")
        return sorted(paths)
    if "://" in name:
        raise ValueError("list an address under 'downloads', with its checksum")
    folder = Path(context.get("folder", "."))
    if not (folder / name).exists():
        name = name.replace("\\", "/")  # as typed on Windows
    path = folder / Path(name).expanduser()
    if path.is_file():
        return [path.absolute()]
    if path.is_dir():
        raise ValueError(
            f"'{name}' is a folder. Name its files, as in '{name.rstrip('/')}/*.tif', or zip it if "
            "it is a file geodatabase"
        )
    pattern = str(Path(name).expanduser())
    paths = [folder / match for match in glob.glob(pattern, root_dir=folder, recursive=True)]  # noqa: PTH207
    if not (paths := [match.absolute() for match in paths if match.is_file()]):
        if not name.isprintable():
            raise ValueError(f"no file matches {name!r}. {BACKSLASH}")
        beside = (other.name for other in path.parent.glob("*") if other.is_file())
        raise ValueError(f"no file matches '{name}'. {nearest_choice(path.name, beside)}".strip())
    return sorted(paths)


def _one_file(name: Any, info: ValidationInfo) -> Path:
    paths = _matches(name, info)
    if len(paths) > 1:
        raise ValueError(f"'{name}' matches {len(paths)} files, where one is needed")
    return paths[0]


def _many_files(names: Any, info: ValidationInfo) -> list[Path]:
    entries = names if isinstance(names, list) else [names]
    return list(dict.fromkeys(path for name in entries for path in _matches(name, info)))


File = Annotated[Path, BeforeValidator(_one_file)]
Files = Annotated[list[Path], BeforeValidator(_many_files), Field(min_length=1)]


def walk(block: Any) -> Iterator[Any]:
    """A block and everything inside it, at any depth."""
    yield block
    if isinstance(block, BaseModel):
        block = dict(block)
    if isinstance(block, dict):
        block = list(block.values())
    for inner in block if isinstance(block, list | tuple) else ():
        yield from walk(inner)


def files_in(block: Any) -> list[Path]:
    """Every file that a block names."""
    return sorted({item for item in walk(block) if isinstance(item, Path)})
