"""One curve from the cities' curves, over the values that enough of them cover."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from lib.thresholds.curve import EffectCurve
from lib.thresholds.estimates import band_margin, simulated_errors
from lib.thresholds.pooling.means import pooled_slope

STEPS = 24
FEWEST_CITIES = 3


def covered_range(
    curves: Mapping[str, EffectCurve], share: float = 0.5
) -> tuple[float, float] | None:
    """The longest stretch of values of which each lies within the spans of `share` of the cities.

    It takes at least three cities. None if there is no such stretch.
    """
    spans = np.array([curve.span for curve in curves.values() if curve.spline is not None])
    edges = np.unique(spans)
    if len(edges) < 2:
        return None
    middles = (edges[:-1] + edges[1:]) / 2
    covering = ((spans[:, :1] < middles) & (middles < spans[:, 1:])).sum(axis=0)
    enough = covering >= max(FEWEST_CITIES, math.ceil(share * len(spans)))
    stretches = edges[np.flatnonzero(np.diff(np.r_[0, enough, 0]))].reshape(-1, 2)
    if not len(stretches):
        return None
    start, end = stretches[np.diff(stretches).argmax()]
    return float(start), float(end)


def pooled_curve(curves: Mapping[str, EffectCurve], share: float = 0.5) -> pd.DataFrame:
    """`x`, `effect`, a simultaneous band from `low` to `high`, and the `cities` behind each step.

    Each city's curve is centred on its own data, so their heights cannot be compared, but their
    rises can. The `covered_range` is cut into steps, the rise over each is averaged over the
    cities that cover it, and the rises are added up. The result averages 0 over that range.
    Where cities with unlike slopes enter or leave, it can bend although no city's curve does.
    """
    covered = covered_range(curves, share)
    if covered is None:
        return pd.DataFrame(columns=["x", "effect", "low", "high", "cities"], dtype=float)
    x = np.linspace(*covered, STEPS + 1)
    middles = (x[:-1] + x[1:]) / 2
    pooled = pooled_slope(curves)
    shares = pooled.weights
    steps, roots, covers = [], [], []
    for city in shares.index:
        spline, (start, end) = curves[city].spline, curves[city].span
        assert spline is not None
        contrasts = np.diff(spline.basis(x), axis=0)
        steps.append(contrasts @ spline.coefficients.mean)
        roots.append(spline.coefficients.root(contrasts))
        covers.append((start <= middles) & (middles <= end))
    weights = np.array(covers) * shares.to_numpy()[:, None]
    weights /= weights.sum(axis=0)
    rises = (weights * steps).sum(axis=0)
    add_up = np.tri(STEPS + 1, STEPS, -1)
    add_up -= add_up.mean(axis=0)

    # Two views of the error: how the cities scatter, and what their own bands imply.
    between = add_up @ (weights * (steps - rises) / np.sqrt(1 - weights.clip(max=0.99))).T
    own = [weight[:, None] * root for weight, root in zip(weights, roots, strict=True)]
    within = add_up @ np.hstack(own)
    cities = np.sum(covers, axis=0)
    margins = [_margin(root, cities.mean() - 1) for root in (between, within)]
    margin = max(pooled.widening, 1) * np.maximum(*margins)
    effect = add_up @ rises
    band = {"low": effect - margin, "high": effect + margin}
    return pd.DataFrame({"x": x, "effect": effect, **band, "cities": np.r_[cities[0], cities]})


def _margin(root: np.ndarray, freedom: float) -> np.ndarray:
    """Half the width of a simultaneous band, for errors with the covariance `root @ root.T`."""
    root = np.asarray(np.linalg.qr(root.T, mode="r")).T
    return band_margin(simulated_errors(root, freedom), np.linalg.norm(root, axis=1))
