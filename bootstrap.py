"""Install the locked dependencies into .venv, then run its Python with the given arguments.

    python bootstrap.py run_all.py
    python bootstrap.py -m pytest

Any Python from 3.8 can run this file. If the lock has no wheels for it, uv finds or downloads one
that it has wheels for.
"""

from __future__ import annotations

import ast
import os
import platform
import signal
import subprocess
import sys
import venv
from importlib import metadata, util
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
LOCK = "requirements.lock"
UV_VERSION = "0.14.0"

# What the lock has wheels for. `.ci/wheels.py` proves it.
OLDEST_MACOS, OLDEST_GLIBC = 14, (2, 28)
PYTHONS = {
    "Linux": ["3.11", "3.12", "3.13", "3.14"],
    "Windows": ["3.11", "3.12", "3.13", "3.14"],
    "Darwin": ["3.12", "3.13", "3.14"],  # XGBoost's wheel for 3.11 needs a libomp that macOS lacks
}

# Prints a Python's version, if it is the usual build.
DESCRIBE = """import sys, sysconfig as c
if sys.implementation.name == "cpython" and not c.get_config_var("Py_GIL_DISABLED"):
    if c.get_platform() not in ("win32", "win-arm64"): print(*sys.version_info[:2], sep=".")"""

USERS_MODULES = ("jupyterlab", "papermill", "pip", "lib.")  # other modules get the `dev` extra
CONDA = """Install Miniforge, and run these before the same command:

    conda env create -f environment.yml
    conda activate urban-thresholds"""


def program(environment: Path, name: str) -> str:
    """A program of a virtual environment."""
    return str(environment / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}"))


def without_wheels() -> str:
    """This computer in words, if the lock cannot be installed on it."""
    system, machine = platform.system(), platform.machine()
    if system == "Windows":
        return "32-bit Windows" if machine == "x86" else ""
    if system == "Darwin":
        release = platform.mac_ver()[0]
        if machine != "arm64":
            return "an Intel Mac, or Intel's Python on Apple silicon"
        return f"macOS {release}" if int(release.split(".")[0]) < OLDEST_MACOS else ""
    if (system, machine) != ("Linux", "x86_64"):
        return f"{system} on {machine}"
    library, version = platform.libc_ver()
    if library != "glibc" or tuple(map(int, version.split(".")[:2])) < OLDEST_GLIBC:
        return "a Linux without glibc {}.{} or later".format(*OLDEST_GLIBC)
    return ""


def serves(python: str) -> bool:
    """Whether a Python exists, and is one that the lock has wheels for."""
    try:
        version = subprocess.check_output([python, "-c", DESCRIBE], text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        return False
    # Before 3.13, Python on Windows reads the path to `lib` in a code page that may not spell it.
    garbled = platform.system() == "Windows" and not str(ROOT).isascii() and version < "3.13"
    return version in PYTHONS[platform.system()] and not garbled


def python_request() -> str:
    """This Python if it serves, and otherwise uv's words for one that does."""
    versions = PYTHONS[platform.system()]
    if serves(sys.executable):
        return sys.executable
    if platform.system() == "Windows":  # which may hold a 32-bit or an Arm Python of that version
        return f"cpython-{versions[-1]}-windows-x86_64-none"
    return f"cpython>={versions[0]},<={versions[-1]}.99"


def installer() -> list[str]:
    """The command for uv, which pip fetches once. It is told of pip's mirror and certificates."""
    home = ROOT / ".uv" / UV_VERSION
    pip = [program(home, "python"), "-m", "pip"]
    if not Path(program(home, "uv")).exists():
        venv.create(home, clear=True, with_pip=True, symlinks=os.name != "nt")
        if subprocess.call([*pip, "install", "-q", "--only-binary=:all:", f"uv=={UV_VERSION}"]):
            sys.exit("pip could not fetch the installer. Check the network, and run this again.")
    settings = subprocess.run([*pip, "config", "list"], capture_output=True, text=True).stdout
    names = {"index-url": "UV_DEFAULT_INDEX", "cert": "SSL_CERT_FILE", "proxy": "ALL_PROXY"}
    for section in (":env:", "install", "global"):  # the first has the last word, as in pip
        for key, _, value in (line.partition("=") for line in settings.splitlines()):
            for name, variable in names.items():
                if key == f"{section}.{name}":
                    os.environ.setdefault(variable, ast.literal_eval(value))
    return [program(home, "uv"), "--system-certs", "--directory", str(ROOT)]


def install(developer: bool) -> None:
    """Bring .venv in line with the lock, unless it already is."""
    stamp, python = HOME / "installed.stamp", program(HOME, "python")
    wanted = b"".join([bytes(ROOT), *((ROOT / it).read_bytes() for it in (LOCK, "pyproject.toml"))])
    found = stamp.read_bytes() if stamp.exists() and Path(python).exists() else b""
    if found == wanted + b"dev" or (found == wanted and not developer):
        return
    if computer := without_wheels():
        sys.exit(f"Some dependencies have no wheels for {computer}. {CONDA}")
    print("Installing the dependencies into .venv, once.", flush=True)
    uv = [*installer(), "--quiet"]
    stamp.unlink(missing_ok=True)
    create = [*uv, "venv", str(HOME), "--clear", "--seed", "--python"]
    if not serves(python) and subprocess.call([*create, python_request()]):
        newest = PYTHONS[platform.system()][-1]
        sys.exit(f"Install Python {newest}, and run this again with it. Or use conda. {CONDA}")
    options = ["--python", python, "--only-binary", ":all:", "-c", LOCK, "-b", LOCK]
    if sys.dont_write_bytecode:  # otherwise each module is compiled once, if it is ever imported
        options.append("--compile-bytecode")
    project = ".[dask,dev]" if developer else ".[dask]"
    if subprocess.call([*uv, "pip", "install", *options, "--editable", project]):
        sys.exit(f"The installation failed, as said above. Run this again, or use conda. {CONDA}")
    stamp.write_bytes(wanted + b"dev" * developer)


def is_in_conda() -> bool:
    """Whether this is the Python of a conda environment that holds the project."""
    installed = any(metadata.distributions(name="urban_thresholds"))
    return installed and Path(sys.prefix, "conda-meta").is_dir()


def main(arguments: list[str]) -> None:
    """Set up, and hand over."""
    python, module = sys.executable, "".join(arguments[1:2]) if arguments[:1] == ["-m"] else ""
    developer = bool(module) and not module.startswith(USERS_MODULES)
    if not is_in_conda():
        install(developer)
        python = program(HOME, "python")
    elif developer and not util.find_spec("pytest"):
        subprocess.check_call([python, "-m", "pip", "install", "-qe", ".[dask,dev]"], cwd=ROOT)
    if arguments and os.name == "nt":  # Windows has no true exec
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches the child, which tidies up
        sys.exit(subprocess.call([python, *arguments]))
    if arguments:
        os.execv(python, [python, *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
