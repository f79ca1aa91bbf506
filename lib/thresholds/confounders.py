"""Two things that can pass for a bend or bias a slope: neighbours' values, and interactions.

Each is let in by degrees as its evidence grows. An all-or-nothing choice would make the curve leap
when a few rows change.
"""

import numpy as np

from lib.thresholds.regression import Regression
from lib.thresholds.shapes import bend_basis, hinges, span

# The chi-squares between which a term goes from left out to fully allowed for.
SPILL = (5.0, 14.0)
STRONGEST_PRODUCT = (3.0, 5.0)
ANY_PRODUCT = (10.0, 25.0)
# Shares that exclude each other make a product that is all but a line, and would swallow the slope.
MOST_DOUBT = 3.0


def with_spill_over(model: Regression) -> Regression:
    """Allow for the feature's values around a cell, where they add to a free curve in its own."""
    if not model.spill.size:
        return model
    bends = span(model.directions(bend_basis(model.cells.x))[0])
    spill = model.directions(model.spill)[0]
    spill = span(spill - bends @ (bends.T @ spill))
    noise = model.variance_along(spill, np.hstack([bends, spill]))
    evidence = np.sum((model.y @ spill) ** 2 / noise)
    return model.allowing(model.spill, np.full(model.spill.shape[1], _ramp(evidence, SPILL)))


def with_interactions(model: Regression, locations: np.ndarray) -> tuple[Regression, Regression]:
    """Allow for the feature times other predictors: a model for the test, and one for the curve.

    Where two predictors are correlated, a slope that depends on the other looks like a bend. A
    doubtful product would cost the test its power, but the curve's band must allow for it.
    """
    cells = model.cells
    if not cells.others.size:
        return model, model
    hinge = model.directions(hinges(cells.x, locations))[0]
    hinge = hinge[:, [np.abs(model.y @ hinge).argmax()]]
    products = cells.x[:, None] * cells.others
    beyond = model.directions(products)[0]
    beyond -= hinge @ (hinge.T @ beyond)
    beyond /= np.linalg.norm(beyond, axis=0).clip(1e-6)
    scores = model.y @ beyond
    noise = model.variance_along(beyond, np.hstack([hinge, beyond[:, [np.abs(scores).argmax()]]]))
    evidence = scores**2 / noise
    strongest = np.exp(evidence - evidence.max())
    clear = _ramp(evidence, ANY_PRODUCT)
    tested = np.maximum(strongest * _ramp(evidence, STRONGEST_PRODUCT), clear)
    doubtful = np.minimum(strongest, MOST_DOUBT / _cost_to_slope(model, products))
    return model.allowing(products, tested), model.allowing(products, np.maximum(doubtful, clear))


def _cost_to_slope(model: Regression, columns: np.ndarray) -> np.ndarray:
    """How much each column would add to the variance of the slope, as a multiple of it."""
    beyond_line = model.directions(columns)[1] ** 2
    in_all = (model.beyond_others(columns) ** 2).sum(axis=0)
    return (in_all / beyond_line.clip(1e-12) - 1).clip(1e-12)


def _ramp(evidence: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    return np.interp(evidence, ends, (0, 1))
