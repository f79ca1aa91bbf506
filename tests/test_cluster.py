"""Fits and replicates on a real Dask scheduler with two worker processes, all on loopback."""

import os
import signal
import socket
from functools import partial

import dask
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

from lib.errors import InputError
from lib.inputs.simulate.effects import simulate_city
from lib.models.banded import Design, local_xgboost
from lib.models.folds import band_folds
from lib.models.screening import screen
from lib.parallel import parallel_map
from lib.project import JOBS_VARIABLE, SCHEDULER_VARIABLE
from lib.thresholds import cities_table, city_curves
from lib.thresholds.rules.crossings import CrossingRule, Dependence


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster:
        yield cluster


@pytest.fixture
def here_and_there(cluster, monkeypatch):
    def both(work):
        monkeypatch.setenv(JOBS_VARIABLE, "1")
        here = work()
        monkeypatch.setenv(SCHEDULER_VARIABLE, cluster.scheduler_address)
        return here, work()

    return both


def test_local_fits_are_equal(here_and_there):
    rng = np.random.default_rng(0)
    xy = 1000.0 * np.indices((12, 12)).reshape(2, -1).T
    X = pd.DataFrame(rng.normal(size=(144, 3)), columns=list("abc"))
    folds = band_folds(xy)
    design = Design(
        X, (X.a + X.b**2).to_numpy(), xy, folds, [screen(X.iloc[f.train]) for f in folds]
    )
    here, there = here_and_there(lambda: local_xgboost(design, {"n_estimators": 10}, 40).shap)
    assert np.ptp(np.asarray(here)) > 0
    np.testing.assert_array_equal(here, there)


def test_cities_are_equal(here_and_there):
    rng = np.random.default_rng(0)
    cells = pd.concat([simulate_city(60, rng).cells for _ in range(3)], ignore_index=True)
    arguments = cells[["canopy"]], cells.air, ["canopy"], cells[["x", "y"]], cells.index // 60
    here, there = here_and_there(lambda: cities_table(city_curves(*arguments)["canopy"]))
    assert here.slope.notna().all()
    pd.testing.assert_frame_equal(here, there)


def test_replicates_are_equal_when_a_worker_is_killed(here_and_there, tmp_path):
    x = np.linspace(-1, 1, 80)
    plot, parent = Dependence.of(x, x + np.sin(40 * x) / 3), os.getpid()

    def replicate(marker, seed):
        if seed == 5 and os.getpid() != parent and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return plot.bootstrap(CrossingRule(), 20, seed)

    task = partial(replicate, tmp_path / "killed")
    here, there = here_and_there(lambda: parallel_map(task, range(12)))
    assert (tmp_path / "killed").exists()
    np.testing.assert_array_equal(here, there)


def test_unreachable_scheduler_is_named(monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv(SCHEDULER_VARIABLE, f"tcp://127.0.0.1:{unused.getsockname()[1]}")
        with (
            dask.config.set({"distributed.comm.timeouts.connect": 1}),
            pytest.raises(InputError, match="scheduler"),
        ):
            parallel_map(abs, [1])
