import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"

# Tests run side by side, so threads inside one would only compete.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


def _without_skips(report):
    """CI with ../shared has all that the tests need, so there a skip hides a fault."""
    if report.skipped and os.environ.get("CI") and SHARED.is_dir():
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped where ../shared exists: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _without_skips((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_skips((yield))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's download cache."""
    os.environ["URBAN_THRESHOLDS_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """Genuine files and outside answers, which carry no licence to be copied in."""
    if not SHARED.is_dir():
        pytest.skip("../shared is absent")
    return SHARED


@pytest.fixture(scope="session")
def run_all():
    def run(*arguments, **options):
        command = [sys.executable, ROOT / "run_all.py", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run


def _built(run_all, tmp_path_factory, case, *arguments):
    """Built once, by whichever test process asks first."""
    base = tmp_path_factory.getbasetemp()
    out = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / case
    failure = out.with_suffix(".stderr")
    with FileLock(out.with_suffix(".lock")):
        if not out.exists():
            result = run_all(case, *arguments, "--quick", "--out", out)
            if result.returncode:
                failure.write_text(result.stderr, encoding="utf-8")
    assert not failure.exists(), failure.read_text(encoding="utf-8")
    return out


@pytest.fixture(scope="session")
def quick_run(run_all, tmp_path_factory):
    """The output folder of the whole simulated book."""
    return _built(run_all, tmp_path_factory, "simulated")


@pytest.fixture(scope="session")
def observed_run(run_all, shared, tmp_path_factory):
    """The output folder of the whole observed book."""
    return _built(run_all, tmp_path_factory, "observed", "--mirror", shared / "mirror")
