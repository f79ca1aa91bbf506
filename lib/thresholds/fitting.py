"""From a caller's table to an effect curve and its break test."""

from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from lib.thresholds.curve import EffectCurve
from lib.thresholds.model import MixedModel
from lib.thresholds.table import Measured
from lib.thresholds.verdicts import BreakTest


def effect_curve(
    X: pd.DataFrame,
    y: ArrayLike,
    feature: str,
    xy: Any,
    clusters: Any = None,
    seed: int = 0,
    reach: float | None = None,
    measured: Measured = (),
) -> EffectCurve:
    """How the response changes with one predictor, with a band, a slope and a test for a break.

    The effect is in the response's units and averages 0 over the rows. It holds the other
    predictors fixed, in the cell and around it. `slope` is for a change in a cell alone, and
    `area_slope` for a change in the cell and all within `reach`. Both are associations, not causes.
    For several predictors of one table, `examine` or a `MixedModel` fits only once.

    Parameters
    ----------
    X
        The predictors, one row per cell. The others may be categories, with any number of levels.
        Rows with a gap are not fitted, but one that lacks only `y` still counts as surroundings.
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
    reach
        The metres within which a cell's surroundings may act on it: by default four times the
        usual distance between cells. 0 declares that nothing spills over. Where places repeat,
        the surroundings are the rows of the same cluster, and without clusters there are none.
    measured
        Values that look like codes for no data, such as -99, but are real. "all" passes any.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"canopy": rng.uniform(0, 60, 400)})
    >>> y = -0.05 * X.canopy.clip(upper=40) + rng.normal(0, 0.2, 400)
    >>> curve = effect_curve(X, y, "canopy", xy=None)
    >>> change = curve.change(10, 30)
    >>> bool(change.low < -1 < change.high), curve.test.verdict, round(curve.test.location, -1)
    (True, 'break', 40.0)
    """
    return MixedModel(_first(X, feature), y, xy, clusters, reach, measured).curve(feature, seed)


def break_test(
    X: pd.DataFrame,
    y: ArrayLike,
    feature: str,
    xy: Any,
    seed: int = 0,
    clusters: Any = None,
    reach: float | None = None,
    measured: Measured = (),
) -> BreakTest:
    """Test whether `y` is a straight line in `feature`, and locate a break or jump if it is not.

    The arguments are those of `effect_curve`, whose `test` this is.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"height": rng.uniform(0, 50, 400)})
    >>> y = (X.height > 20) + rng.normal(0, 0.3, 400)
    >>> test = break_test(X, y, "height", xy=rng.uniform(0, 9000, (400, 2)))
    >>> test.verdict, round(test.location)
    ('jump', 20)
    """
    return MixedModel(_first(X, feature), y, xy, clusters, reach, measured).test(feature, seed)


def _first(X: Any, feature: str) -> Any:
    """Of two columns that say the same, the model keeps the first."""
    if not isinstance(X, pd.DataFrame):
        return X
    return X.iloc[:, (X.columns != feature).argsort(kind="stable")]
