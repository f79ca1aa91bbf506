"""Two things that can pass for a bend or bias a slope: neighbours' values, and an interaction."""

import numpy as np

from lib.thresholds.regression import Regression
from lib.thresholds.rivals import CLEAR
from lib.thresholds.shapes import bend_basis, hinges, span, unit

SPILL_LEAD = 9.2  # a 1% chi-square for the two rings


def spills_over(model: Regression) -> bool:
    """Whether the feature's values around a cell clearly add to a free curve in its own."""
    bends = span(model.directions(bend_basis(model.cells.x))[0])
    spill = model.directions(model.spill)[0]
    spill = span(spill - bends @ (bends.T @ spill))
    noise = model.variance_along(spill, np.hstack([bends, spill]))
    return bool(np.sum((model.y @ spill) ** 2 / noise) > SPILL_LEAD)


def interaction(model: Regression, locations: np.ndarray) -> tuple[np.ndarray, bool]:
    """The product with another predictor that adds most to the best hinge, and if clearly so.

    Where the two are correlated, a slope that depends on the other looks like a bend.
    """
    cells = model.cells
    hinge = model.directions(hinges(cells.x, locations))[0]
    hinge = hinge[:, [np.abs(model.y @ hinge).argmax()]]
    products = cells.x[:, None] * cells.others
    directions = model.directions(products)[0]
    beyond = directions - hinge @ (hinge.T @ directions)
    gains = (model.y @ beyond) ** 2 / np.maximum((beyond**2).sum(axis=0), 1e-12)
    strongest = unit(beyond[:, gains.argmax()])
    noise = model.variance_along(strongest, np.column_stack([hinge, strongest]))[0]
    return products[:, gains.argmax()], bool(gains.max() > CLEAR * noise)
