"""Is a bend sharper than a smooth curve would be?"""

import numpy as np

from lib.thresholds.shapes import cubic_spline, hinges, piles, smooth_families, span, unit
from lib.thresholds.straight import Straight

CLEAR = 4.0  # about a 5% chi-square, and what a rival pays for one more parameter
TAIL_PIECES = 6


def corner_evidence(model: Straight, locations: np.ndarray, best: float) -> float:
    """Twice the log Bayes factor of two joined lines against the families of smooth curves.

    Each side's likelihood is averaged over its shapes, so neither gains by having many. Every
    shape is drawn as short straight pieces, so that one set of hinges serves them all.
    """
    x = model.x
    hinge = model.directions(hinges(x, np.array([best])))[0]
    noise = model.variance_along(hinge, hinge)[0]
    tails = np.linspace([x.min(), locations[-1]], [locations[0], x.max()], TAIL_PIECES + 1)
    knots = np.unique(np.r_[locations, best, tails.ravel()])
    pieces = model.beyond_others(hinges(x, knots[:-1]))
    gram, scores, overlap = pieces.T @ pieces, model.y_with_lines @ pieces, model.lines.T @ pieces
    of_lines = model.y_with_lines @ model.lines

    def log_likelihood(family: np.ndarray) -> float:
        """The mean over a family's shapes, each alone and with the lines added at a cost."""
        slopes = np.diff(family, axis=0) / np.diff(knots)[:, None]
        weights = np.diff(slopes, axis=0, prepend=0)
        score, shared = scores @ weights, overlap @ weights
        size = (weights * (gram @ weights)).sum(axis=0) + 1e-9
        left = np.maximum(size - (shared**2).sum(axis=0), 1e-9 * size)
        with_lines = of_lines @ of_lines + (score - of_lines @ shared) ** 2 / left
        gains = np.r_[score**2 / size, with_lines - CLEAR * noise * min(len(of_lines), 2)]
        return np.logaddexp.reduce(gains / (2 * noise)) - np.log(len(gains))

    corners = hinges(knots, np.r_[locations, best])
    sharp = log_likelihood(np.hstack([corners, corners - knots[:, None]]))
    smooth = [np.log(weight) + log_likelihood(family) for weight, family in smooth_families(knots)]
    return float(2 * (sharp - np.logaddexp.reduce(smooth)))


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
