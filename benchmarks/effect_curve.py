"""The mixed model: a whole table beside R's mgcv on the same planted data, and at scale.

`against_mgcv` needs Rscript with mgcv, such as Debian's r-cran-mgcv. Times are CPU seconds.
"""

import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from lib.audit.planting import Planted, square_grid
from lib.audit.scenarios import FEATURE, simulate
from lib.inputs.simulate.fields import smooth_field
from lib.thresholds import effect_curve, examine, scenario

RUNS = 3
TRUTHS = ["straight", "broken", "S-curve"]
# Side of the grid, predictors, and side of the blocks of cells that share their values.
SIZES = [(21, 25, 1), (70, 10, 1), (142, 10, 1), (308, 3, 1), (1000, 2, 8)]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def whole_table(data: Planted, reach: float | None) -> pd.DataFrame:
    """Every predictor's curve, band and test, of which the first's band is returned."""
    curves = examine(data.X, data.y, data.xy, reach=reach).curves
    return {name: curve.table for name, curve in curves.items()}[FEATURE]


def marks(table: pd.DataFrame, seconds: float, data: Planted) -> dict[str, float]:
    effect = data.effects[FEATURE]
    truth = effect(table["x"].to_numpy()) - effect(data.X[FEATURE].to_numpy()).mean()
    return {
        "band holds": ((table["low"] <= truth) & (truth <= table["high"])).all(),
        "width": (table["high"] - table["low"]).mean(),
        "error": np.sqrt(np.mean((table["effect"] - truth) ** 2)),
        "seconds": seconds,
    }


def against_mgcv() -> None:
    rng = np.random.default_rng(5)
    data_sets = [simulate("smooth fields", truth, rng) for truth in TRUTHS for _ in range(RUNS)]
    whole_table(data_sets[0], None)  # so that imports are not timed
    rows = []
    with TemporaryDirectory() as folder:
        for number, data in enumerate(data_sets):
            cells = data.X.assign(y=data.y, east=data.xy[:, 0], north=data.xy[:, 1])
            cells.to_csv(Path(folder, f"{number}.cells"), index=False)
        subprocess.run(["Rscript", Path(__file__).with_name("mgcv.R"), folder], check=True)
        for number, data in enumerate(data_sets):
            fits = {"examine": timed(partial(whole_table, data, None))}
            fits["examine, reach=0"] = timed(partial(whole_table, data, 0))
            for method in ("bam", "discrete"):
                table = pd.read_csv(Path(folder, f"{number}.cells.{method}"))
                fits[method] = table, table["seconds"].iloc[0]
            rows += [{"method": name} | marks(*fit, data) for name, fit in fits.items()]
    print(pd.DataFrame(rows).groupby("method", sort=False).mean().round(3))


def at_scale() -> None:
    rng, rows = np.random.default_rng(0), []
    for side, predictors, block in SIZES:
        coarse = (smooth_field((side // block,) * 2, 4, rng) for _ in range(predictors))
        columns = [np.kron(field, np.ones((block, block))).ravel() for field in coarse]
        X = pd.DataFrame({f"x{number}": column for number, column in enumerate(columns, 1)})
        noise = smooth_field((side, side), 4, rng).ravel() + rng.standard_normal(side**2)
        table = X, 0.6 * np.minimum(columns[0], 0) + 0.35 * noise
        xy = square_grid(side, 500)
        calls = [
            partial(effect_curve, *table, FEATURE, xy),
            partial(examine, *table, xy),
            partial(scenario, *table, xy, {FEATURE: X[FEATURE] + 0.1}),
        ]
        rows.append((len(X), predictors, block**2, *(timed(call)[1] for call in calls)))
    names = ["cells", "predictors", "cells per value", "effect_curve", "examine", "scenario"]
    print(pd.DataFrame(rows, columns=names).to_string(index=False, float_format="%.2f"))
