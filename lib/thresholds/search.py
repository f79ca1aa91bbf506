"""One p-value for a whole search over break locations."""

import numpy as np
from scipy import special

from lib.thresholds.estimates import normals

DRAWS = 4000
EXPECTED_T = 3.0  # the test is most powerful against breaks of about this size


def search_p_value(
    t: np.ndarray,
    correlation: np.ndarray,
    information: np.ndarray,
    freedom: float,
    seed: int,
) -> float:
    """The chance that a straight line gives as much evidence, averaged over the locations.

    `t` is the statistic at each location, and `information` its squared size for a unit change of
    slope. The average of the likelihood ratios has more power than their maximum, which spends
    its false alarms in the tails, where no break could be seen.

    The null is simulated by importance sampling: draws come from the breaks themselves and are
    weighted back, so small p-values are as precise as large ones.
    """
    signal = (EXPECTED_T**2 * information / information.max()).astype(np.float32)

    def log_ratio(z: np.ndarray) -> np.ndarray:
        each = (z**2 * (signal / (1 + signal))[:, None] - np.log1p(signal)[:, None]) / 2
        top = each.max(axis=0)
        return top + np.log(np.exp(each - top).mean(axis=0))

    values, vectors = np.linalg.eigh(correlation)
    root = (vectors * np.sqrt(np.maximum(values - 1e-9, 0))) @ vectors.T
    normal, planted = normals(seed, len(t) + 1, DRAWS), np.arange(DRAWS) % len(t)
    breaks = (correlation * np.sqrt(signal)).astype(np.float32)[:, planted]
    draws = root.astype(np.float32) @ normal[1:] + normal[0] * breaks

    z = special.ndtri(np.maximum(special.stdtr(freedom, -np.abs(t)), 1e-200))
    observed = log_ratio(z[:, None])[0]
    simulated = log_ratio(draws)
    # Counting the data among the draws keeps the p-value valid beyond the largest of them.
    weights = np.exp(-np.append(simulated[simulated >= observed], observed))
    return float(min(1.0, weights.sum() / (DRAWS + 1)))
