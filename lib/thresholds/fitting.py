"""From a caller's table to an effect curve and its break test."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.prose import counted
from lib.thresholds.breaks import search_for_break
from lib.thresholds.cells import Cells, averaged, standardised, with_shocks
from lib.thresholds.confounders import with_interactions, with_spill_over
from lib.thresholds.curve import EffectCurve
from lib.thresholds.regression import Regression
from lib.thresholds.shapes import candidate_locations, span
from lib.thresholds.spline import fit_spline
from lib.thresholds.table import complete_cells
from lib.thresholds.verdicts import BreakTest
from lib.thresholds.whitening import EXACT_UP_TO

MIN_VALUES = 10
MIN_SPARE_ROWS = 20
AVERAGED_ROWS = 1500
MAX_ROWS = 50_000
SHOWN_POINTS = 2000


def effect_curve(
    X: pd.DataFrame, y: ArrayLike, feature: str, xy: Any, clusters: Any = None, seed: int = 0
) -> EffectCurve:
    """How the response changes with one predictor, with a band, a slope and a test for a break.

    The effect is in the response's units and averages 0 over the rows. It holds the other
    predictors fixed and lets them bend. It allows for spatial dependence, slopes that vary over
    the map, uneven noise, shared shocks and one interaction. It is an association, not a cause.

    Parameters
    ----------
    X
        The predictors, one row per cell. The others may be categories. Rows with a gap in any
        argument are left out.
    y
        The observed response: neither SHAP values nor predictions, and not rows chosen by their
        response, since that choice can itself make a bend. A pandas index is matched to that of
        `X`, here and for `xy` and `clusters`.
    feature
        The column of `X` whose effect is wanted.
    xy
        Two columns of coordinates in metres, a GeoSeries in any system, or None for rows that
        have no places.
    clusters
        A label for each row, such as its year, where rows share a shock. Several columns give
        several kinds. Rows that share a place or a value of `feature` need none.
    seed
        For the simulated null of the test. The curve does not depend on it.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"canopy": rng.uniform(0, 60, 400)})
    >>> y = -0.05 * X.canopy.clip(upper=40) + rng.normal(0, 0.2, 400)
    >>> curve = effect_curve(X, y, "canopy", xy=None)
    >>> change = curve.change(10, 30)
    >>> bool(change.low < -1 < change.high), curve.test.verdict, round(curve.test.location, -1)
    (True, 'break', 40.0)
    """
    given = complete_cells(X, y, feature, xy, clusters)
    values = len(np.unique(given.x))
    reason = f"{counted(values, 'distinct value')} of {feature}; the test needs {MIN_VALUES}"
    test = BreakTest(cells=len(given), reason=reason)
    if values < 2:
        return EffectCurve(test)
    cells = _prepared(given)
    lines = span(np.column_stack([np.ones(len(cells)), cells.x, cells.others]))
    if len(cells) < (needed := lines.shape[1] + MIN_SPARE_ROWS):
        reason = f"{len(cells)} rows; with these predictors the test needs {needed}"
        return EffectCurve(replace(test, reason=reason))
    if not np.ptp(given.y):
        return EffectCurve(replace(test, reason="the response is the same in every row"))

    model = with_spill_over(Regression(cells))
    locations = candidate_locations(cells.x) if values >= MIN_VALUES else np.empty(0)
    if np.std(cells.y - lines @ (lines.T @ cells.y)) < 1e-6:
        test = BreakTest(p_value=1.0, verdict="no evidence")
    elif len(locations):
        tested, model = with_interactions(model, locations)
        test = search_for_break(tested, locations, seed)
    elif values >= MIN_VALUES:
        test = BreakTest(reason="almost all cells have the same value")
    return _in_units(given, model, test)


def break_test(
    X: pd.DataFrame, y: ArrayLike, feature: str, xy: Any, seed: int = 0, clusters: Any = None
) -> BreakTest:
    """Test whether `y` is a straight line in `feature`, and locate a break or jump if it is not.

    The arguments are those of `effect_curve`, whose `test` this is.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"height": rng.uniform(0, 50, 400)})
    >>> y = (X.height > 20) + rng.normal(0, 0.3, 400)
    >>> test = break_test(X, y, "height", xy=rng.uniform(0, 9000, (400, 2)))
    >>> test.verdict, round(test.location)
    ('jump', 20)
    """
    return effect_curve(X, y, feature, xy, clusters, seed).test


def _prepared(given: Cells) -> Cells:
    """Standardised cells with their shocks: averaged or thinned if many, and then shuffled."""
    cells = standardised(given)
    if len(cells) > EXACT_UP_TO:
        cells = averaged(cells, AVERAGED_ROWS)
    if len(cells) > MAX_ROWS:
        # Chosen by their own values, so that a row stays chosen when others come or go.
        first = np.searchsorted(np.sort(cells.y), cells.y) if cells.count.max() > 1 else given.y
        cells = cells[np.sort(np.argsort(pd.util.hash_array(first), kind="stable")[:MAX_ROWS])]
    if len(cells) > EXACT_UP_TO:
        cells = cells[np.random.default_rng(0).permutation(len(cells))]
    return with_shocks(cells)


def _in_units(given: Cells, model: Regression, test: BreakTest) -> EffectCurve:
    """The test and the spline of standardised cells, in the units of the `given` ones."""
    centre, spread, size = float(given.x.mean()), float(given.x.std()), float(given.y.std())
    jumps = np.array([test.location] if test.verdict == "jump" else [])
    test = replace(
        test,
        location=centre + spread * test.location,
        low=centre + spread * test.low,
        high=centre + spread * test.high,
        slope_below=test.slope_below * size / spread,
        slope_above=test.slope_above * size / spread,
        jump=test.jump * size,
        detectable=test.detectable * size / spread,
        cells=len(given),
    )
    if not model.has_slope:
        return EffectCurve(replace(test, reason="the other predictors determine it; drop one"))
    spline, cells = fit_spline(model, jumps), model.cells
    left = model.beyond_others(cells.y - spline.basis(cells.x) @ spline.coefficients)
    surprises = size * model.whiten.surprises(left[: len(cells), 0])[:SHOWN_POINTS]
    spline = spline.in_units(centre, spread, size, given.x)
    x = centre + spread * cells.x[:SHOWN_POINTS]
    points = pd.DataFrame({"x": x, "adjusted": spline.centred(x) @ spline.coefficients + surprises})
    ends = float(given.x.min()), float(given.x.max())
    low, high = map(float, np.quantile(given.x, [0.05, 0.95]))
    return EffectCurve(test, (low, high) if low < high else ends, ends, points, spline)
