"""CPU time of one break test, beside one exact spatial GLS fit in statsmodels.

The peer is given its covariance and its break, so it does far less; it needs a dense matrix, so it
is left out above 5,000 cells. Run `OMP_NUM_THREADS=1 python -m benchmarks.break_test`.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.spatial.distance import cdist

from lib.inputs.simulate.fields import flattening, smooth_field
from lib.thresholds import break_test

# Side of the grid, predictors, and side of the blocks of cells that share their values.
SIZES = [
    (21, 25, 1),
    (43, 10, 1),
    (70, 10, 1),
    (142, 10, 1),
    (308, 3, 1),
    (144, 2, 8),
    (1000, 2, 8),
]
PEER_LIMIT = 5000


def study(side: int, predictors: int, block: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    coarse = (smooth_field((side // block,) * 2, 4, rng) for _ in range(predictors))
    X = pd.DataFrame(
        {f"x{i}": np.kron(field, np.ones((block, block))).ravel() for i, field in enumerate(coarse)}
    )
    noise = smooth_field((side, side), 4, rng).ravel() + rng.standard_normal(side**2)
    y = 0.6 * flattening(X["x0"].to_numpy(), 0) + 0.35 * noise
    return X, y, 500.0 * np.indices((side, side)).reshape(2, -1).T


def exact_gls(X: pd.DataFrame, y: np.ndarray, xy: np.ndarray) -> object:
    covariance = np.eye(len(y)) + np.exp(-cdist(xy, xy) / 2000)
    design = sm.add_constant(X.assign(hinge=flattening(X["x0"].to_numpy(), 0)))
    return sm.GLS(y, design, sigma=covariance).fit()


def cpu_seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def main() -> None:
    rows = []
    for side, predictors, block in SIZES:
        X, y, xy = study(side, predictors, block)
        ours = cpu_seconds(partial(break_test, X, y, "x0", xy))
        peer = cpu_seconds(partial(exact_gls, X, y, xy)) if len(y) <= PEER_LIMIT else np.nan
        rows.append((len(y), predictors, block**2, ours, peer, ours / peer))
    columns = ["cells", "predictors", "cells per value", "break_test s", "GLS s", "ratio"]
    print(pd.DataFrame(rows, columns=columns).to_string(index=False, float_format="%.2f"))


if __name__ == "__main__":
    main()
