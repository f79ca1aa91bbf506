"""The command line."""

import argparse
import gc
import io
import os
import shutil
import signal
import sys
from pathlib import Path

from lib.errors import InputError
from lib.parameters import all_parameters
from lib.project import NOTEBOOKS_VARIABLE, ROOT, STUDIES
from lib.run.execute import NotebookFailed, stop_children
from lib.run.plan import make_plan
from lib.run.whole import run


def parser() -> argparse.ArgumentParser:
    """The options."""
    cli = argparse.ArgumentParser(
        prog="urban-thresholds", description="Run the studies on a case and build the book."
    )
    add = cli.add_argument
    add(
        "case", nargs="?", default="simulated", metavar="CASE", help="a bundled name or a YAML path"
    )
    add("--study", action="append", default=[], metavar="NAME", help=f"one of {', '.join(STUDIES)}")
    add("-p", action="append", default=[], nargs=2, dest="parameters",
        metavar=("STUDY.PARAMETER", "VALUE"), help="change a method parameter")  # fmt: skip
    add("--out", type=Path, metavar="DIR", help="where results go (default: build/CASE)")
    add("--jobs", type=int, metavar="N", help="cores to use (default: all)")
    add("--quick", action="store_true", help="smaller simulated data and fewer replicates")
    add("--no-book", action="store_true", help="write the results but no book")
    add("--plain-figures", action="store_true", help="no foot labels or published values")
    add("--mirror", default="", metavar="DIR_OR_URL", help="take pinned downloads from here")
    add("--dry-run", action="store_true", help="list what would be downloaded, and stop")
    add("--check-sources", action="store_true", help="read a little of each source, and stop")
    add("--scheduler", default="", metavar="ADDRESS", help="run fits on this Dask cluster")
    add("--sweep", nargs="+", metavar=("STUDY.PARAMETER", "VALUE"), help="compare several values")
    add("--notebooks", type=Path, metavar="DIR", help="run edited copies of the notebooks")
    add("--copy-notebooks", type=Path, metavar="DIR", help="copy the notebooks out, and stop")
    add("--list-parameters", action="store_true", help="list the method parameters, and stop")
    return cli


def copy_notebooks(folder: Path) -> None:
    """Copy the notebooks into a folder, replacing nothing."""
    sources = sorted((ROOT / "notebooks").glob("*.ipynb"))
    taken = [source.name for source in sources if (folder / source.name).exists()]
    if taken:
        raise InputError(f"{folder / taken[0]} exists already. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        shutil.copyfile(source, folder / source.name)
    print(f"Copied {len(sources)} notebooks. Run them with --notebooks {folder}")


def _dispatch(request: argparse.Namespace) -> None:
    if request.notebooks:
        if not any(request.notebooks.glob("[1-9][0-9]_*.ipynb")):
            raise InputError(f"{request.notebooks} holds no numbered notebooks.")
        os.environ[NOTEBOOKS_VARIABLE] = str(request.notebooks.absolute())
    if request.copy_notebooks:
        copy_notebooks(request.copy_notebooks)
    elif request.list_parameters:
        for label, parameter in all_parameters().items():
            print(f"{label} = {parameter.written!r}  {parameter.allowed} {parameter.help}")
    elif request.dry_run or request.check_sources:
        from lib.run import survey

        if request.dry_run:
            survey.dry_run(make_plan(request))
        if request.check_sources:
            survey.check_sources(make_plan(request))
    elif request.sweep:
        from lib.run.sweep import sweep

        sweep(make_plan(request), request.sweep[0], request.sweep[1:])
    else:
        run(make_plan(request))


def main(arguments: list[str] | None = None) -> int:
    """Returns 0 if everything ran, 2 for a mistake or a failed source, and otherwise 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows code page lacks most characters
        sys.stdout.reconfigure(errors="backslashreplace")
    request = parser().parse_args(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _dispatch(request)
    except (InputError, NotebookFailed, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        stop_children()
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        return 130
    gc.freeze()  # or the collector would search every library once more on the way out
    return 0
