"""What set-up decides before it installs anything. `.ci/run` does the installing."""

import os
import re
import sys
import tomllib

import numpy as np
import pytest
import xarray as xr
import yaml

import bootstrap
from lib.errors import InputError
from lib.inputs.read import netcdf


def pretend(monkeypatch, system, machine, release):
    answers = {"system": system, "machine": machine, "mac_ver": (release,), "libc_ver": release}
    for name, answer in answers.items():
        monkeypatch.setattr(bootstrap.platform, name, lambda answer=answer: answer)


@pytest.mark.parametrize(
    ("computer", "refusal"),
    [
        (("Darwin", "x86_64", "15.1"), "Intel Mac"),
        (("Darwin", "arm64", "13.6"), "macOS 13.6"),
        (("Linux", "aarch64", ("glibc", "2.39")), "Linux on aarch64"),
        (("Linux", "x86_64", ("glibc", "2.17")), "glibc 2.28"),
        (("Linux", "x86_64", ("", "")), "glibc 2.28"),
    ],
)
def test_a_computer_without_wheels_is_sent_to_conda_at_once(
    monkeypatch, tmp_path, computer, refusal
):
    pretend(monkeypatch, *computer)
    monkeypatch.setattr(bootstrap, "HOME", tmp_path / ".venv")
    monkeypatch.delattr(bootstrap, "installer")
    with pytest.raises(SystemExit, match=f"(?s){refusal}.*conda env create"):
        bootstrap.install(developer=False)


@pytest.mark.parametrize(
    "computer",
    [("Darwin", "arm64", "14.0"), ("Windows", "AMD64", ""), ("Linux", "x86_64", ("glibc", "2.28"))],
)
def test_the_oldest_computers_with_wheels_are_accepted(monkeypatch, computer):
    pretend(monkeypatch, *computer)
    assert not bootstrap.without_wheels()


def test_a_python_without_wheels_is_not_used(monkeypatch, tmp_path):
    assert bootstrap.python_request() == sys.executable
    assert not bootstrap.serves(str(tmp_path / "python"))
    monkeypatch.setitem(bootstrap.PYTHONS, bootstrap.platform.system(), ["3.1", "3.2"])
    assert re.match(r"cpython.*3\.2", bootstrap.python_request())


@pytest.mark.parametrize(
    ("system", "folder", "version", "serves"),
    [
        ("Windows", "天津", "3.12", False),
        ("Windows", "天津", "3.13", True),
        ("Windows", "Tianjin", "3.11", True),
        ("Linux", "天津", "3.11", True),
    ],
)
def test_an_older_python_on_windows_needs_an_ascii_folder(
    monkeypatch, tmp_path, system, folder, version, serves
):
    pretend(monkeypatch, system, "", "")
    monkeypatch.setattr(bootstrap, "ROOT", tmp_path / folder)
    monkeypatch.setattr(bootstrap, "DESCRIBE", f"print({version!r})")
    assert bootstrap.serves(sys.executable) == serves


def test_conda_asks_for_the_projects_own_bounds(root):
    project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    _, *libraries, _, _ = yaml.safe_load((root / "environment.yml").read_bytes())["dependencies"]
    assert {name.replace("-base", "") for name in libraries} <= set(project["dependencies"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT"])
def test_netcdf_is_read_under_a_path_that_its_library_cannot_open(tmp_path, kind):
    """A name that is not UTF-8 fails here as one that is not ASCII does on Windows."""
    xr.Dataset({"rain": ("x", np.arange(5.0))}, attrs={"note": "x" * 400}).to_netcdf(
        tmp_path / "a.nc", format=kind
    )
    path = (tmp_path / "a.nc").rename(tmp_path / os.fsdecode(b"S\xe3o.nc"))
    with netcdf.opened(path) as data:
        assert data["rain"][:].tolist() == list(range(5))
    for content in (b"", b"<html>"):
        path.write_bytes(content)
        with pytest.raises(InputError, match="cannot be read as NetCDF"):
            netcdf.opened(path)
