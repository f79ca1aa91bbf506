"""The effect curve with its test: beside R's mgcv on the same planted data, and at scale.

`against_mgcv` needs Rscript with mgcv, such as Debian's r-cran-mgcv. Times are CPU seconds.
"""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from lib.audit.planting import Planted, square_grid
from lib.audit.scenarios import FEATURE, simulate
from lib.inputs.simulate.fields import flattening, smooth_field
from lib.thresholds import effect_curve

RUNS = 50
TRUTHS = ["straight", "broken", "S-curve"]
# Side of the grid, predictors, and side of the blocks of cells that share their values.
SIZES = [(21, 25, 1), (70, 10, 1), (142, 10, 1), (308, 3, 1), (1000, 2, 8)]


def timed_curve(X: pd.DataFrame, y: np.ndarray, xy: np.ndarray) -> pd.DataFrame:
    start = time.process_time()
    table = effect_curve(X, y, FEATURE, xy).table
    return table.assign(seconds=time.process_time() - start)


def marks(table: pd.DataFrame, data: Planted) -> dict[str, float]:
    effect = data.effects[FEATURE]
    truth = effect(table["x"].to_numpy()) - effect(data.X[FEATURE].to_numpy()).mean()
    return {
        "band holds": ((table["low"] <= truth) & (truth <= table["high"])).all(),
        "width": (table["high"] - table["low"]).mean(),
        "error": np.sqrt(np.mean((table["effect"] - truth) ** 2)),
        "seconds": table["seconds"].iloc[0],
    }


def against_mgcv() -> None:
    rng = np.random.default_rng(5)
    data_sets = [simulate("smooth fields", truth, rng) for truth in TRUTHS for _ in range(RUNS)]
    rows = []
    with TemporaryDirectory() as folder:
        for number, data in enumerate(data_sets):
            cells = data.X.assign(y=data.y, east=data.xy[:, 0], north=data.xy[:, 1])
            cells.to_csv(Path(folder, f"{number}.cells"), index=False)
        subprocess.run(["Rscript", Path(__file__).with_name("mgcv.R"), folder], check=True)
        for number, data in enumerate(data_sets):
            tables = {"effect_curve": timed_curve(data.X, data.y, data.xy)}
            for method in ("bam", "discrete"):
                tables[method] = pd.read_csv(Path(folder, f"{number}.cells.{method}"))
            about = {"truth": data.truths[FEATURE].shape}
            rows += [about | {"method": name} | marks(tables[name], data) for name in tables]
    print(pd.DataFrame(rows).groupby(["method", "truth"], sort=False).mean().round(3).sort_index())


def at_scale() -> None:
    rng, rows = np.random.default_rng(0), []
    for side, predictors, block in SIZES:
        coarse = (smooth_field((side // block,) * 2, 4, rng) for _ in range(predictors))
        columns = [np.kron(field, np.ones((block, block))).ravel() for field in coarse]
        X = pd.DataFrame({f"x{number}": column for number, column in enumerate(columns, 1)})
        noise = smooth_field((side, side), 4, rng).ravel() + rng.standard_normal(side**2)
        y = 0.6 * flattening(columns[0], 0) + 0.35 * noise
        seconds = timed_curve(X, y, square_grid(side, 500))["seconds"].iloc[0]
        rows.append((len(y), predictors, block**2, seconds))
    table = pd.DataFrame(rows, columns=["cells", "predictors", "cells per value", "seconds"])
    print(table.to_string(index=False, float_format="%.2f"))
