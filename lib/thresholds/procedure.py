"""The break test: is the response straight, is a bend sharp, and where is it?"""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from lib.thresholds.cells import Cells, complete_cells, pooled, standardised
from lib.thresholds.regression import Regression
from lib.thresholds.search import search_p_value
from lib.thresholds.shapes import candidate_locations, hinges, rival_families, span
from lib.thresholds.verdicts import LEVEL, BreakTest, Verdict
from lib.thresholds.whitening import EXACT_UP_TO

MIN_VALUES = 10
MIN_SPARE_ROWS = 20
POOLED_ROWS = 1500
MAX_ROWS = 30_000
# A break must lead the parabola by about a 5% chi-square, and at least match the curves that,
# like it, have one parameter more.
SHARP = PARAMETER_COST = 4.0
REFINEMENTS = 3
POWER = 0.8
SEARCH_LEVEL = LEVEL / 2  # the search costs about as much as a second test


def break_test(
    X: pd.DataFrame, y: ArrayLike, feature: str, xy: ArrayLike, seed: int = 0
) -> BreakTest:
    """Test whether `y` is a straight line in `feature`, and locate a break if it is not.

    The test allows for bends in the other predictors, an interaction with one of them, spill-over
    from neighbouring cells, spatial dependence, slopes that vary over space, uneven noise, cells
    that share a value, and its own search over locations.

    Parameters
    ----------
    X
        The predictors, one row per cell. Rows with a gap in `X`, `y` or `xy` are left out.
    y
        The observed response, in the order of `X`. Neither SHAP values nor predictions, and not
        cells chosen by their response: that choice can itself make a bend.
    feature
        The column of `X` to test.
    xy
        Two columns of projected coordinates in metres, in the order of `X`.
    seed
        For the simulated null, and the order in which more than 600 cells are taken.
    """
    given = complete_cells(X, y, feature, xy)
    if (values := len(np.unique(given.x))) < MIN_VALUES:
        reason = f"{values} distinct values of {feature}; the test needs {MIN_VALUES}"
        return BreakTest(cells=len(given), reason=reason)
    cells = standardised(given)
    if len(cells) > EXACT_UP_TO:
        cells = pooled(cells, POOLED_ROWS)
    rng = np.random.default_rng(seed)
    if len(cells) > EXACT_UP_TO:
        cells = cells[rng.permutation(len(cells))[:MAX_ROWS]]
    found = _test(cells, rng)
    centre, spread = float(given.x.mean()), float(given.x.std())
    slope_unit = float(given.y.std()) / spread
    return replace(
        found,
        location=centre + spread * found.location,
        low=centre + spread * found.low,
        high=centre + spread * found.high,
        slope_below=slope_unit * found.slope_below,
        slope_above=slope_unit * found.slope_above,
        detectable=slope_unit * found.detectable,
        cells=len(given),
    )


def _test(cells: Cells, rng: np.random.Generator) -> BreakTest:
    """The test on standardised cells."""
    x = cells.x
    lines = span(np.column_stack([np.ones(len(cells)), x, cells.others]))
    if len(cells) < (needed := lines.shape[1] + MIN_SPARE_ROWS):
        return BreakTest(reason=f"{len(cells)} rows; with these predictors the test needs {needed}")
    locations = candidate_locations(x)
    if not len(locations):
        return BreakTest(reason="almost all cells have the same value")
    if np.std(cells.y - lines @ (lines.T @ cells.y)) < 1e-6:
        return BreakTest(p_value=1.0, verdict="no evidence")

    model = Regression(cells)
    if (product := _interaction(model, cells, locations)) is not None:
        model.allow(product)
    directions, lengths = model.directions(hinges(x, locations))
    if not (usable := lengths > 0).any():
        return BreakTest(reason="the other predictors already describe every bend")
    locations, directions, lengths = locations[usable], directions[:, usable], lengths[usable]
    freedom = min(model.freedom, model.residual_freedom - 1, len(np.unique(x)) - 3)
    scores = model.y @ directions
    noise = np.sqrt(model.variance_along(directions, directions[:, [np.abs(scores).argmax()]]))
    p_value = search_p_value(scores / noise, directions.T @ directions, lengths**2, freedom, rng)
    middle = np.abs(locations - np.median(np.unique(x))).argmin()
    needed = special.stdtrit(freedom, [1 - SEARCH_LEVEL / 2, POWER]).sum()
    detectable = float(needed * noise[middle] / lengths[middle])

    location, low, high = _locate(model, x, locations, scores**2, freedom)
    sharpness = _sharpness(model, x, location)
    # An open interval leaves room for a few odd cells at that end, with no threshold before them.
    bracketed = x.min() < low and high < x.max()
    verdict: Verdict = "break" if sharpness > SHARP and bracketed else "curve"
    if p_value > LEVEL:
        verdict = "no evidence"
    below, above = _slopes(model, cells, location)
    return BreakTest(p_value, location, low, high, verdict, below, above, sharpness, detectable)


def _interaction(model: Regression, cells: Cells, locations: np.ndarray) -> np.ndarray | None:
    """The feature times another predictor, if that clearly adds to the best hinge.

    Where the two are correlated, a slope that depends on the other looks like a bend.
    """
    if not cells.others.size:
        return None
    hinge = model.directions(hinges(cells.x, locations))[0]
    hinge = hinge[:, [np.abs(model.y @ hinge).argmax()]]
    products = cells.x[:, None] * cells.others
    directions = model.directions(products)[0]
    beyond = directions - hinge @ (hinge.T @ directions)
    gains = (model.y @ beyond) ** 2 / np.maximum((beyond**2).sum(axis=0), 1e-12)
    strongest = _unit(beyond[:, gains.argmax()])
    noise = model.variance_along(strongest, np.column_stack([hinge, strongest]))[0]
    return products[:, gains.argmax()] if gains.max() > SHARP * noise else None


def _locate(
    model: Regression, x: np.ndarray, locations: np.ndarray, gains: np.ndarray, freedom: float
) -> tuple[float, float, float]:
    """The best location and its profile interval, on a grid that is refined around both."""
    for refinement in range(REFINEMENTS + 1):
        best = int(gains.argmax())
        at_best = hinges(x, locations[[best]])
        # Moving a hinge adds a step, so the noise along that step decides how far it can move.
        hinge, step = model.directions(np.column_stack([at_best, x > locations[best]]))[0].T
        shift = _unit(step - hinge * (hinge @ step))
        variance = model.variance_along(shift, hinge[:, None])[0]
        cut = gains[best] - variance * special.stdtrit(freedom, 1 - LEVEL / 2) ** 2
        first, last = np.flatnonzero(gains >= cut)[[0, -1]]
        if refinement < REFINEMENTS:
            gaps = np.unique(np.clip([first - 1, best - 1, best, last], 0, len(locations) - 2))
            extra = np.linspace(locations[gaps], locations[gaps + 1], 6)[1:-1].ravel()
            more = (model.y @ model.directions(hinges(x, extra))[0]) ** 2
            locations, order = np.unique(np.r_[locations, extra], return_index=True)
            gains = np.r_[gains, more][order]
    # An interval that reaches the end of the search is open on that side.
    bounds = np.r_[x.min(), locations, x.max()]
    return float(locations[best]), float(bounds[first]), float(bounds[last + 2])


def _sharpness(model: Regression, x: np.ndarray, location: float) -> float:
    """How much better a hinge fits than its best rival, which pays for its parameters."""
    columns, families = rival_families(x)
    directions, _ = model.directions(np.column_stack([columns, hinges(x, np.array([location]))]))
    hinge = directions[:, -1:]
    hinge_fit = hinge @ (model.y @ hinge)
    leads = []
    for members, parameters in families:
        curve = span(directions[:, members])
        curve_fit = curve @ (model.y @ curve)
        lead = hinge_fit @ hinge_fit - curve_fit @ curve_fit
        better = hinge if lead > 0 else curve
        variance = model.variance_along(_unit(hinge_fit - curve_fit), better)[0]
        leads.append(lead / variance + PARAMETER_COST * parameters)
    return float(min(leads))


def _slopes(model: Regression, cells: Cells, location: float) -> tuple[float, float]:
    if not model.has_slope:
        return np.nan, np.nan
    columns = np.column_stack([cells.x, hinges(cells.x, np.array([location])), cells.y])
    white = model.beyond_others(columns)
    below, change = np.linalg.lstsq(white[:, :2], white[:, 2])[0]
    return float(below), float(below + change)


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector[:, None] / (np.linalg.norm(vector) or 1.0)
