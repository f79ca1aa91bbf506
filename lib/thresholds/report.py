"""One call for a researcher's own table: every effect, as a table, a figure and a paragraph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import pandas as pd
from numpy.typing import ArrayLike

from lib.errors import InputError, refuse_unknown
from lib.prose import ALL_CITIES
from lib.thresholds.collinear import EXACT
from lib.thresholds.curve import EffectCurve
from lib.thresholds.effects import effects_table
from lib.thresholds.freeing import range_when_freed, set_free
from lib.thresholds.methods import methods_paragraph
from lib.thresholds.model import MIN_SPARE_ROWS, MixedModel
from lib.thresholds.pooling.cities import cities_table, city_curves
from lib.thresholds.pooling.curves import pooled_curve
from lib.thresholds.table import Measured, aligned, is_category
from lib.thresholds.verdicts import SHARP

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lib.models.lowess import Curve

MOST_COMPARED = 30  # levels of a category that is examined; any number can be held fixed


@dataclass(frozen=True, eq=False)
class Report:
    """What `examine` found.

    Attributes
    ----------
    table
        A row for each feature, or for each feature and city with `All cities` last. `slope`, `low`
        and `high` are the average change from `start` to `end` for one unit in a cell alone.
        `area_slope`, `area_low` and `area_high` are for one unit in the cell and all within `reach`
        metres. `verdict` says whether the effect bends, and `location` where, under `break` and
        `jump`; a `curve` bends most from `bend_start` to `bend_end`. A small `p_varies` says that
        the slope differs over the map. Given a model, the papers' rules add `shap_breakpoint` and
        `shap_zero_crossing`, beside the predictor's `mean`.
    curves
        Each `EffectCurve`, by feature. Given cities, each feature has one for each city.
    """

    table: pd.DataFrame
    curves: dict[str, Any] = field(repr=False)
    _response: str = field(repr=False)
    _model: MixedModel | None = field(repr=False)
    _shap: dict[str, "Curve"] = field(repr=False)

    @cached_property
    def methods(self) -> str:
        """A paragraph for a paper, with this run's terms, numbers and references."""
        if self._model:
            return methods_paragraph(self.table, [self._model.fitted], self._response)
        fits = [curve.fitted for curve in next(iter(self.curves.values())).values()]
        return methods_paragraph(
            self.table, fits, self._response, family="the cities of each predictor"
        )

    @cached_property
    def set_free(self) -> pd.DataFrame:
        """Each slope's range when one other predictor at a time is no longer held fixed.

        `moved_by` names the one that moves it most, where the range leaves the slope's interval.
        This fits the model again for each predictor.
        """
        if self._model is None:
            raise InputError(
                "`set_free` is for one city. With `cities`, drop a column and examine again."
            )
        return range_when_freed(
            set_free(self._model, list(self.curves)), self.table.set_index("feature")
        )

    def figure(self, labels: dict[str, str] | None = None) -> "Figure":
        """The curves with their bands. `labels` renames features and the response on the axes."""
        from lib.draw import reports  # only a figure pays for matplotlib

        table, response = self.table.set_index("feature"), self._response
        if "city" not in table:
            return reports.effects_figure(table, self.curves, self._shap, response, labels or {})
        pooled = {
            name: (pooled_curve(curves), {city: curve.table for city, curve in curves.items()})
            for name, curves in self.curves.items()
        }
        return reports.cities_figure(table, pooled, self._shap, response, labels or {})


def examine(
    X: pd.DataFrame,
    y: ArrayLike,
    xy: Any = None,
    features: Sequence[str] | str | None = None,
    model: Any = None,
    cities: Any = None,
    clusters: Any = None,
    reach: float | None = None,
    measured: Measured = (),
) -> Report:
    """Estimate each predictor's effect, and test it for a threshold.

    Parameters
    ----------
    X, y, xy, clusters, reach, measured
        As for `effect_curve`. Columns of text or of pandas categories are categories.
    features
        The columns to examine; by default all the numeric ones. The rest are held fixed. A
        category that is named gets a row for each level, against its commonest level.
    model
        A fitted XGBoost, LightGBM or scikit-learn tree model of `y`. Its SHAP curve, and what the
        papers' rules read off it, are set beside each effect curve.
    cities
        A label for each row. Each city is fitted alone, and their slopes are pooled.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"canopy": rng.uniform(0, 60, 300), "paved": rng.uniform(0, 90, 300)})
    >>> y = -0.05 * X.canopy.clip(upper=30) + 0.02 * X.paved + rng.normal(0, 0.2, 300)
    >>> examine(X, y).table[["feature", "slope", "verdict"]].round(2)
      feature  slope      verdict
    0  canopy  -0.02        break
    1   paved   0.02  no evidence
    """
    if not isinstance(X, pd.DataFrame):
        raise InputError(f"X must be a pandas DataFrame, not {type(X).__name__}.")
    if X.columns.has_duplicates:
        raise InputError(f"Two predictors are called '{X.columns[X.columns.duplicated()][0]}'.")
    y = aligned(y, X.index, "The response")
    _refuse_unusable(X)
    predictors, names = _with_levels(X, _chosen(X, features))
    rules = pd.DataFrame()
    shap: dict[str, Curve] = {}
    if model is not None:  # first, so that a model that does not fit the table is refused at once
        from lib.thresholds.rules.beside import rules_on_model

        rules, shap = rules_on_model(model, X, y, [name for name in names if name in X])
    curves: dict[str, Any]
    fit = None
    if cities is None:
        fit = MixedModel(predictors, y, xy, clusters, reach, measured)
        curves = {name: fit.curve(name) for name in names}
        table = _table(curves)
    else:
        curves = city_curves(
            predictors, y, names, xy, cities, clusters, reach=reach, measured=measured
        )
        table = pd.concat({name: cities_table(curves[name]) for name in names}, names=["feature"])
    table = table.reset_index()
    if len(rules):
        table = table.join(rules, on="feature")
        if cities is not None:  # the model is one of all the rows
            table.loc[table["city"] != ALL_CITIES, rules.columns] = None
    return Report(table, curves, str(getattr(y, "name", None) or "the response"), fit, shap)


def _chosen(X: pd.DataFrame, features: Sequence[str] | str | None) -> list[str]:
    if features is None:
        features = [name for name in X if not is_category(X[name])]
    names = [features] if isinstance(features, str | int) else list(dict.fromkeys(features))
    refuse_unknown(names, X, "No predictor is called")
    if not names:
        raise InputError("There is nothing to examine. Name some columns of X in `features`.")
    return names


def _with_levels(X: pd.DataFrame, features: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Replace each category among the features by columns of 0 and 1, less its commonest level."""
    names = []
    for feature in features:
        column = X[feature]
        if not is_category(column):
            names.append(feature)
            continue
        if not 2 <= column.nunique() <= MOST_COMPARED:
            raise InputError(
                f"'{feature}' has {column.nunique()} levels, and 2 to {MOST_COMPARED} can be "
                "compared. Leave it out of `features`, and it is held fixed."
            )
        usual = column.mode().iloc[0]
        levels = {
            f"{feature}: {level} against {usual}": (column == level).mask(column.isna())
            for level in sorted(set(column.dropna()) - {usual}, key=str)
        }
        X = X.drop(columns=feature).assign(**levels)
        names += levels
    return X, names


def _refuse_unusable(X: pd.DataFrame) -> None:
    """Stop at columns that would be passed over in silence, or would take all the credit."""
    for name, column in X.items():
        if is_category(column) and column.nunique() == column.count() > 2:
            raise InputError(f"'{name}' has a different label in every row. Drop it from X.")
    copies = X.select_dtypes(["number", "bool"]).corr(min_periods=MIN_SPARE_ROWS).abs() > 1 - EXACT
    for first, second in combinations(copies.columns, 2):
        if copies.loc[first, second]:
            raise InputError(f"'{first}' and '{second}' say the same thing. Drop one from X.")


def _table(curves: dict[str, EffectCurve]) -> pd.DataFrame:
    table = effects_table({("", name): curve for name, curve in curves.items()})
    tests = [curve.test for curve in curves.values()]
    places = [(test.location, test.low, test.high) for test in tests]
    of_test = pd.DataFrame(places, table.index, ["location", "location_low", "location_high"])
    of_test = of_test.where(table["verdict"].isin(SHARP))
    of_test["p_value"] = [test.p_value for test in tests]
    parts = [table.loc[:, "slope":"verdict"], of_test, table.loc[:, "area_slope":]]
    return pd.concat(parts, axis="columns").droplevel("group")
