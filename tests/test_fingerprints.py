"""A change to the code or to any part of a file counts as a change."""

import shutil

import pytest

from lib.project import LIB
from lib.store import fingerprints


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("geo/grids.py", True),
        ("draw/__init__.pyi", True),
        ("draw/book.mplstyle", True),
        ("geo/grids.pyc", False),
    ],
)
def test_code_and_style_count_but_not_what_python_compiles(tmp_path, monkeypatch, name, counts):
    copy = shutil.copytree(LIB, tmp_path / "lib", ignore=shutil.ignore_patterns("__pycache__"))
    before = fingerprints.code_digest()
    monkeypatch.setattr(fingerprints, "LIB", copy)
    with (copy / name).open("a") as file:
        file.write("# edited")
    assert (fingerprints.code_digest.__wrapped__() != before) == counts


def test_side_cars_count_as_part_of_a_file(tmp_path):
    for name in ("a.shp", "a.dbf", "a.prj", "a.png", "ab.dbf"):
        (tmp_path / name).touch()
    files = fingerprints.with_sidecars(tmp_path / "a.shp")
    assert [path.name for path in files] == ["a.dbf", "a.prj", "a.shp"]
