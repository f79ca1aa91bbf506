"""Is a bend sharper than a smooth curve would be?"""

import numpy as np
from scipy import special

from lib.thresholds.shapes import cubic_spline, hinges, piles, smooth_families, span, unit
from lib.thresholds.straight import Straight

CLEAR = 4.0  # about a 5% chi-square, and what a rival pays for one more parameter


def corner_evidence(model: Straight, locations: np.ndarray, best: float) -> float:
    """Twice the log Bayes factor of two joined lines against the families of smooth curves.

    Each side's likelihood is averaged over its shapes, so neither gains by having many.
    """
    x = model.x
    values = np.unique(x[(x >= locations[0]) & (x <= locations[-1])])
    corners = hinges(x, np.r_[np.quantile(np.r_[values, best], np.linspace(0, 1, 41)), best])
    hinge = model.directions(corners[:, -1:])[0]
    noise = model.variance_along(hinge, hinge)[0]
    sharp = _log_likelihood(model, np.hstack([corners, corners - x[:, None]]), noise)
    weights, families = zip(*smooth_families(x), strict=True)
    smooth = [_log_likelihood(model, family, noise) for family in families]
    return float(2 * (sharp - special.logsumexp(smooth, b=weights)))


def stands_out(model: Straight, shape: np.ndarray) -> bool:
    """Whether a shape holds against a flexible spline, and beats a parabola and piles.

    Where cells pile up at an end, such as 0 or 100% cover, a hinge beside the pile would fit a
    level there too, but marks no threshold.
    """
    x = model.x
    spline = span(model.directions(cubic_spline(x))[0])
    simple = model.directions(np.column_stack([x**2, *piles(x)]))[0]
    leads = [lead(model, shape, rival[:, None]) for rival in simple.T]
    return min(leads) > CLEAR / 2 and lead(model, shape, spline) > -3 * CLEAR


def lead(model: Straight, shape: np.ndarray, rival: np.ndarray) -> float:
    """How much better one set of unit directions fits than another, as a chi-square."""
    fit, rival_fit = (columns @ (model.y @ columns) for columns in (shape, rival))
    gain = fit @ fit - rival_fit @ rival_fit
    return float(
        gain / model.variance_along(unit(fit - rival_fit), shape if gain > 0 else rival)[0]
    )


def _log_likelihood(model: Straight, family: np.ndarray, noise: float) -> float:
    """The mean likelihood of a family's shapes, each alone and with lines added at a cost."""
    shapes, y, lines = model.beyond_others(family), model.y_with_lines, model.lines
    scores, sizes, overlap = y @ shapes, (shapes**2).sum(axis=0) + 1e-9, lines.T @ shapes
    left = np.maximum(sizes - (overlap**2).sum(axis=0), 1e-9 * sizes)
    with_lines = ((y @ lines) ** 2).sum() + (scores - y @ lines @ overlap) ** 2 / left
    gains = np.r_[scores**2 / sizes, with_lines - CLEAR * noise * min(lines.shape[1], 2)]
    return float(special.logsumexp(gains / (2 * noise)) - np.log(len(gains)))
