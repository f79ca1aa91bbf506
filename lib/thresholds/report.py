"""One call for a researcher's own table: every effect, as a table, a figure and a paragraph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import TYPE_CHECKING, Any

import pandas as pd
from numpy.typing import ArrayLike

from lib.errors import InputError, nearest_choice
from lib.thresholds.curve import EffectCurve
from lib.thresholds.effects import effects_table
from lib.thresholds.fitting import effect_curve
from lib.thresholds.methods import Design, methods_paragraph
from lib.thresholds.pooling import ALL_CITIES, cities_table, city_curves, pooled_curve
from lib.thresholds.table import MAX_LEVELS, aligned, is_category, labels_of
from lib.thresholds.verdicts import verdict_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lib.models.lowess import Curve

_PLACE = {"location": "location", "low": "location_low", "high": "location_high"}


@dataclass(frozen=True, eq=False)
class Report:
    """What `examine` found.

    Attributes
    ----------
    table
        A row for each feature, or for each feature and city with `All cities` last. `slope`, `low`
        and `high` are the average change for one unit from `start` to `end`. `verdict` says whether
        the effect bends, and `location` where, under `break` and `jump`. Given a model, the papers'
        rules add `shap_breakpoint` and `shap_zero_crossing`, beside the predictor's `mean`.
    methods
        A paragraph for a paper, with this run's numbers and references.
    curves
        Each `EffectCurve`, by feature. Given cities, each feature has one for each city.
    """

    table: pd.DataFrame
    methods: str
    curves: dict[str, Any] = field(repr=False)
    _design: Design = field(repr=False)
    _shap: dict[str, "Curve"] = field(repr=False)

    def figure(self, labels: dict[str, str] | None = None) -> "Figure":
        """The curves with their bands. `labels` renames features and the response on the axes."""
        from lib.draw import reports  # only a figure pays for matplotlib

        table, response = self.table.set_index("feature"), self._design.response
        if "city" not in table:
            drawn = {name: (curve.table, curve.points) for name, curve in self.curves.items()}
            table = table.assign(two_valued=table.index.isin(self._design.two_valued))
            return reports.effects_figure(table, drawn, self._shap, response, labels or {})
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
) -> Report:
    """Estimate each predictor's effect, and test it for a threshold.

    Parameters
    ----------
    X, y, xy, clusters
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
    _refuse_unusable(X, y)
    predictors, names = _with_levels(X, _chosen(X, features))
    rules = pd.DataFrame()
    shap: dict[str, Curve] = {}
    if model is not None:  # first, so that a model that does not fit the table is refused at once
        from lib.thresholds.rules.beside import rules_on_model

        rules, shap = rules_on_model(model, X, y, [name for name in names if name in X])
    curves: dict[str, Any]
    if cities is None:
        curves = {name: effect_curve(predictors, y, name, xy, clusters) for name in names}
        table = _table(curves)
    else:
        curves = city_curves(predictors, y, names, xy, cities, clusters)
        table = pd.concat({name: cities_table(curves[name]) for name in names}, names=["feature"])
    table = table.reset_index()
    if len(rules):
        table = table.join(rules, on="feature")
        if cities is not None:  # the model is one of all the rows
            table.loc[table["city"] != ALL_CITIES, rules.columns] = None
    design = Design(
        response=str(getattr(y, "name", None) or "the response"),
        rows=len(X),
        predictors=[str(name) for name in X if X[name].nunique() > 1],
        placed=xy is not None,
        clusters=labels_of(X, clusters, "clusters").nunique().tolist(),
        two_valued=[name for name in names if predictors[name].nunique() == 2],
    )
    return Report(table, methods_paragraph(table, design), curves, design, shap)


def _chosen(X: pd.DataFrame, features: Sequence[str] | str | None) -> list[str]:
    if features is None:
        features = [name for name in X if not is_category(X[name])]
    names = [features] if isinstance(features, str | int) else list(dict.fromkeys(features))
    if absent := [name for name in names if name not in X]:
        raise InputError(f"No predictor is called '{absent[0]}'. {nearest_choice(absent[0], X)}")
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
        if not 2 <= column.nunique() <= MAX_LEVELS:
            raise InputError(
                f"'{feature}' has {column.nunique()} levels; a category needs 2 to {MAX_LEVELS}."
            )
        usual = column.mode().iloc[0]
        levels = {
            f"{feature}: {level} against {usual}": (column == level).mask(column.isna())
            for level in sorted(set(column.dropna()) - {usual}, key=str)
        }
        X = X.drop(columns=feature).assign(**levels)
        names += levels
    return X, names


def _refuse_unusable(X: pd.DataFrame, y: Any) -> None:
    """Stop at columns that would be passed over in silence, or would take all the credit."""
    name = getattr(y, "name", None)
    if name is not None and name in X and X[name].equals(y):
        raise InputError(f"The response '{name}' is also a column of X. Drop it from X.")
    for name, column in X.items():
        if column.dtype.name == "geometry":
            raise InputError(f"'{name}' holds shapes. Pass it as `xy`, and drop it from X.")
        if is_category(column) and column.nunique() == column.count() > MAX_LEVELS:
            raise InputError(f"'{name}' has a different label in every row. Drop it from X.")
    copies = X.select_dtypes(["number", "bool"]).corr(min_periods=MAX_LEVELS).abs() > 1 - 1e-10
    for first, second in combinations(copies.columns, 2):
        if copies.loc[first, second]:
            raise InputError(f"'{first}' and '{second}' say the same thing. Drop one from X.")


def _table(curves: dict[str, EffectCurve]) -> pd.DataFrame:
    keyed = {("", name): curve for name, curve in curves.items()}
    tests = verdict_table({key: curve.test for key, curve in keyed.items()})
    table = effects_table(keyed).drop(columns="unit")
    after_verdict = table.columns.tolist().index("verdict") + 1
    of_test = tests[[*_PLACE, "p_value"]].rename(columns=_PLACE)
    parts = [table.iloc[:, :after_verdict], of_test, table.iloc[:, after_verdict:]]
    return pd.concat(parts, axis="columns").droplevel("group")
