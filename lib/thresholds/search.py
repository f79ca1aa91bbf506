"""One p-value for a whole search over break locations."""

import numpy as np
from scipy import special

DRAWS = 6000
EXPECTED_T = 3.0  # the test is most powerful against breaks of about this size


def search_p_value(
    t: np.ndarray,
    correlation: np.ndarray,
    information: np.ndarray,
    freedom: float,
    rng: np.random.Generator,
) -> float:
    """The chance that a straight line gives as much evidence, averaged over the locations.

    `t` is the statistic at each location, and `information` its squared size for a unit change of
    slope. The average of the likelihood ratios has more power than their maximum, which spends
    its false alarms in the tails, where no break could be seen.

    The null is simulated by importance sampling: draws come from the breaks themselves and are
    weighted back, so small p-values are as precise as large ones.
    """
    signal = EXPECTED_T**2 * information / information.max()

    def log_ratio(z: np.ndarray) -> np.ndarray:
        each = (z**2 * (signal / (1 + signal)) - np.log1p(signal)) / 2
        top = each.max(axis=-1)
        return top + np.log(np.exp(each - top[..., None]).mean(axis=-1))

    values, vectors = np.linalg.eigh(correlation)
    root = (vectors * np.sqrt(np.maximum(values - 1e-9, 0))) @ vectors.T
    planted = np.arange(DRAWS) % len(t)
    size = rng.standard_normal(DRAWS) * np.sqrt(signal[planted])
    draws = rng.standard_normal((DRAWS, len(t))) @ root + size[:, None] * correlation[planted]

    observed = log_ratio(special.ndtri(np.maximum(special.stdtr(freedom, -np.abs(t)), 1e-200)))
    simulated = log_ratio(draws)
    # Counting the data among the draws keeps the p-value valid beyond the largest of them.
    weights = np.exp(-np.append(simulated[simulated >= observed], observed))
    return float(min(1.0, weights.sum() / (DRAWS + 1)))
