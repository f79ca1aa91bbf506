"""Whether values at nearby places resemble each other."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree


def morans_i(
    values: ArrayLike, xy: np.ndarray, neighbours: int = 8, permutations: int = 199, seed: int = 0
) -> tuple[float, float]:
    """Moran's I over each cell's nearest neighbours, and its one-sided permutation p-value."""
    z = np.asarray(values, dtype=float)
    z = z - z.mean()
    if not z.any():
        return np.nan, np.nan
    near = KDTree(xy).query(xy, min(neighbours + 1, len(z)))[1][:, 1:]

    def statistic(z: np.ndarray) -> float:
        return float(z @ z[near].mean(axis=1) / (z @ z))

    rng, observed = np.random.default_rng(seed), statistic(z)
    as_large = sum(statistic(rng.permutation(z)) >= observed for _ in range(permutations))
    return observed, (1 + as_large) / (1 + permutations)
