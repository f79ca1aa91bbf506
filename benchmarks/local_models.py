"""The local fits with SHAP and interactions, against a plain loop and against geoxgboost.

    python -m benchmarks.local_models [--geoxgboost PATH/TO/python]

geoxgboost pins an old XGBoost, so it lives in an environment of its own:

    python -m venv /tmp/geoxgboost && /tmp/geoxgboost/bin/pip install geoxgboost
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import shap
from xgboost import XGBRegressor

from lib.audit.pipelines.heat import model_settings
from lib.inputs.simulate.fields import smooth_field
from lib.models.banded import Design, bisquare, local_xgboost, screened_design, thinned
from lib.models.folds import band_folds
from lib.parallel import cores
from lib.parameters import defaults_of

DEFAULT, SETTINGS = defaults_of("heat"), model_settings()
SIDE, PREDICTORS, BANDWIDTH = 21, 24, DEFAULT.bandwidth
PLAIN_CELLS, PEER_CELLS = 110, BANDWIDTH + 5  # the slower ways are timed on fewer cells

PEER = """
import contextlib, io, json, sys, time
import geoxgboost, pandas as pd
cells, settings = pd.read_csv("cells.csv"), json.loads(sys.argv[1]) | {"reg_alpha": 0}
X, y, xy = cells.iloc[:, :-3], cells[["response"]], cells[["x", "y"]]
start = time.perf_counter()
with contextlib.redirect_stdout(io.StringIO()):
    geoxgboost.gxgb(X, y, xy, settings, int(sys.argv[2]), spatial_weights=True)
print(time.perf_counter() - start)
"""


def city() -> Design:
    """A grid of the paper's size, with about as many predictors as its screening keeps."""
    rng = np.random.default_rng(0)
    fields = {f"p{at:02}": smooth_field((SIDE, SIDE), 2, rng).ravel() for at in range(PREDICTORS)}
    X, xy = pd.DataFrame(fields), 1000.0 * np.indices((SIDE, SIDE)).reshape(2, -1).T
    y = 30 + X["p00"] - 0.5 * X["p01"] + rng.normal(0, 0.5, len(X))
    folds = band_folds(xy, DEFAULT.bands, DEFAULT.buffer)
    return screened_design(X, y, xy, folds, DEFAULT.max_correlation, DEFAULT.max_vif)


def plain_loop(design: Design, cells: np.ndarray) -> None:
    """`XGBRegressor` and `TreeExplainer` for each cell in turn, as one would first write it."""
    for (train, test), kept in zip(design.folds, design.screens, strict=True):
        X = kept.apply(design.X)
        for cell in test[cells[test]]:
            distance = np.linalg.norm(design.xy[train] - design.xy[cell], axis=1)
            near = np.argsort(distance)[:BANDWIDTH]
            model, row = XGBRegressor(**SETTINGS, n_jobs=1), X.iloc[[cell]]
            weights = bisquare(distance[near])
            model.fit(X.iloc[train[near]], design.y[train[near]], sample_weight=weights)
            model.predict(row)
            explainer = shap.TreeExplainer(model)
            explainer.shap_values(row)
            explainer.shap_interaction_values(row)


def _cpu_seconds() -> float:
    parent = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in [parent, *parent.children(True)])


def per_cell(work: Callable[[np.ndarray], object], cells: int) -> np.ndarray:
    """Milliseconds of wall clock and of CPU for each cell, after a run that starts the workers."""
    work(thinned(SIDE**2, cells // 4))
    before = time.perf_counter(), _cpu_seconds()
    work(thinned(SIDE**2, cells))
    return 1000 * np.subtract((time.perf_counter(), _cpu_seconds()), before) / cells


def geoxgboost_per_cell(python: str, design: Design) -> float:
    """Milliseconds for each cell. It cross-validates every local model, and computes no SHAP."""
    cells = design.X.assign(response=design.y, x=design.xy[:, 0], y=design.xy[:, 1])
    with tempfile.TemporaryDirectory() as folder:
        cells[:PEER_CELLS].to_csv(Path(folder) / "cells.csv", index=False)
        command = [str(Path(python).absolute()), "-c", PEER, json.dumps(SETTINGS), str(BANDWIDTH)]
        printed = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
    return 1000 * float(printed.split()[-1]) / PEER_CELLS


def main(geoxgboost: str | None = None) -> None:
    """Print each way's cost for a cell, and the ratios."""
    design = city()
    ours = per_cell(
        lambda cells: local_xgboost(design, SETTINGS, BANDWIDTH, pairs=True, cells=cells), SIDE**2
    )
    plain = per_cell(lambda cells: plain_loop(design, cells), PLAIN_CELLS)
    print(f"local_xgboost on {cores()} cores: {ours[0]:.1f} ms a cell, {ours[1]:.1f} ms of CPU")
    print(f"plain loop: {plain[0]:.1f} ms a cell, {plain[1]:.1f} ms of CPU")
    print("speed against the plain loop: {:.1f}x, or {:.1f}x in CPU time".format(*plain / ours))
    if geoxgboost:
        peer = geoxgboost_per_cell(geoxgboost, design)
        print(f"geoxgboost: {peer:.0f} ms a cell\nspeed against geoxgboost: {peer / ours[0]:.1f}x")
    else:
        print("geoxgboost: not timed; name its Python with --geoxgboost")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time the local models against their peers.")
    parser.add_argument("--geoxgboost", help="the Python of an environment that has geoxgboost")
    main(parser.parse_args().geoxgboost)
