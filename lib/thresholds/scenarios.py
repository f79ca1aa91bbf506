"""What the model expects in every cell if some predictors took new values."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.checks import USUAL_CODES, looks_like_codes
from lib.errors import InputError, refuse_unknown
from lib.thresholds.curve import across_jump
from lib.thresholds.estimates import NOTHING, Estimate
from lib.thresholds.model import MixedModel, one_thread
from lib.thresholds.places import districts
from lib.thresholds.support import why_unsupported
from lib.thresholds.table import Measured, aligned, as_numbers
from lib.thresholds.terms import AROUND, mean_of

CHUNK = 20_000
PAIRED = 1500  # cells, among which the fine field's correlations are added up


def scenario(
    X: pd.DataFrame,
    y: ArrayLike,
    xy: Any,
    changed: Any,
    free: Sequence[str] | str | None = None,
    clusters: Any = None,
    reach: float | None = None,
    measured: Measured = (),
) -> "Scenario":
    """The change in the response that goes with new values of some predictors.

    Each cell has its own slope, and feels the changes around it. These are associations: they
    foretell a plan's effect only as far as nothing unmeasured goes with the predictors.

    Parameters
    ----------
    X, y, xy, clusters, reach, measured
        As for `effect_curve`.
    changed
        Some of the columns of `X` as they would be, in a DataFrame or a dict.
    free
        Predictors that move with the plan, such as NDVI with trees. They are left out of the
        model, as if `X` had no such columns.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"canopy": rng.uniform(0, 60, 400)})
    >>> xy = 100.0 * np.indices((20, 20)).reshape(2, -1).T
    >>> y = -0.05 * X.canopy + rng.normal(0, 0.2, 400)
    >>> plan = scenario(X, y, xy, {"canopy": X.canopy.clip(lower=30)})
    >>> everywhere = plan.mean()
    >>> bool(everywhere.low < -0.05 * (30 - X.canopy).clip(lower=0).mean() < everywhere.high)
    True
    """
    free = [] if free is None else [free] if isinstance(free, str | int) else list(free)
    for name in free:
        refuse_unknown([name], X, "`free` names", ", which is no predictor")
        if name in changed:
            raise InputError(f"'{name}' is both changed and free. Choose one.")
    return Scenario(MixedModel(X.drop(columns=free), y, xy, clusters, reach, measured), changed)


class Scenario:
    """New values for some of a fitted model's predictors. One model serves many scenarios.

    Attributes
    ----------
    reach
        The metres within which a change is felt.
    held_fixed
        The model's other predictors.
    """

    @one_thread
    def __init__(self, model: MixedModel, changed: Any) -> None:
        self._model, self._new = model, _new_values(model, changed)
        cells, self.reach = model.cells, model.reach
        self.held_fixed = tuple(name for name in model.predictors if name not in self._new)
        self._tests = {cells.names.index(name): model.test(name) for name in self._new}
        self._fit = model.posterior(self._tests, share=1)
        self._coefficients = self._fit.solution[0]
        self._z, moved = cells.z.copy(), list(self._tests)
        old, new = (
            each[list(self._new)].to_numpy()[cells.position]
            for each in (model.table.numbers, self._new)
        )
        self._z[:, moved] += (new - old) / cells.spread[moved]
        self._steps = (model.terms.tamed(self._z) - model.terms.tamed(cells.z))[:, moved]
        self._fine = np.array([model.fine_variance(j) for j in moved])
        # How far the place of a jump could move each cell's change, down and up.
        self._shifts = np.zeros((2, len(old)))
        for test, start, end in zip(self._tests.values(), old.T, new.T, strict=True):
            self._shifts += (start != end) * (
                across_jump(test, end) - across_jump(test, start)[::-1]
            )
        self._contrasts = np.empty((len(old), len(self._coefficients.mean)))
        for rows, near, kernels, waves in self._districts():
            setting = np.searchsorted(near, rows), kernels, waves
            after, before = (
                model.terms.columns(self._fit.terms, z[near], *setting) for z in (self._z, cells.z)
            )
            self._contrasts[rows] = np.hstack(list(map(np.subtract, after, before)))

    @cached_property
    def cells(self) -> pd.DataFrame:
        """`change`, `low`, `high` and `supported` for every row, also those only near a change.

        A change is not `supported` if it makes a cell unlike any in the data, and `why` says how.
        A row that lacks a predictor or its place has no numbers.
        """
        table = self._in_rows(self._contrasts, self._steps**2 @ self._fine, self._shifts)
        why = why_unsupported(self._model.table.numbers, self._new)
        return table.assign(supported=why == "", why=why)

    def mean(self, weights: Any = None) -> Estimate:
        """The mean change over all rows, or weighted by residents or by a district's 0 and 1."""
        shares = self._weights(weights)
        if not shares.any():
            return NOTHING
        shares = shares / shares.sum()
        value, low, high = self._coefficients.estimate(
            shares @ self._contrasts, self._fine_variance(shares)
        )
        below, above = self._shifts @ shares
        return Estimate(float(value), float(low + below), float(high + above))

    def by_source(self, weights: Any = None) -> pd.DataFrame:
        """What each cell's own change adds to the weighted sum, in that cell and all around it.

        With residents as weights, this ranks the places to treat. Its `change` adds up to the
        total.
        """
        weights, cells = self._weights(weights), self._model.cells
        # The weight that feels each cell's change, through each kernel and through their mean.
        felt = np.zeros((len(weights), len(self._model.regression.kernels)))
        in_waves = np.zeros((len(weights), self._model.regression.waves.shape[1]))
        for rows, near, kernels, waves in self._districts() if self.reach else ():
            felt[near] += np.column_stack([weights[rows] @ kernel for kernel in kernels])
            in_waves[near] += mean_of(kernels).T @ (weights[rows, None] * waves)
        contrasts = self._contrasts * weights[:, None]
        for (kind, of, shape), at in zip(self._fit.terms, self._fit.at, strict=True):
            if kind in AROUND:
                step = shape.at(self._z[:, of[0]]) - shape.at(cells.z[:, of[0]])
                contrasts[:, at] = step * (felt if kind == "around" else felt.mean(axis=1)[:, None])
            elif kind == "local around":
                contrasts[:, at] = self._steps[:, [list(self._tests).index(of[0])]] * in_waves
        return self._in_rows(
            contrasts, weights**2 * (self._steps**2 @ self._fine), weights * self._shifts
        )

    def _districts(self) -> Iterator[tuple]:
        """Some rows at a time, with the cells near them, their kernels over those, and waves."""
        terms = self._model.terms
        for rows in districts(terms.cells.xy, 1 + len(self._z) // CHUNK):
            kernels = terms.kernels(rows)
            near = np.union1d(rows, kernels[0].indices if kernels else rows)
            yield rows, near, [kernel[:, near] for kernel in kernels], terms.waves_at(rows)

    def _in_rows(
        self, contrasts: np.ndarray, variance: np.ndarray, shifts: np.ndarray
    ) -> pd.DataFrame:
        chunks = (np.array_split(each, 1 + len(each) // CHUNK) for each in (contrasts, variance))
        value, low, high = np.hstack(list(map(self._coefficients.estimate, *chunks)))
        table = np.full((len(self._new), 3), np.nan)
        table[self._model.cells.position] = np.column_stack(
            [value, low + shifts[0], high + shifts[1]]
        )
        return pd.DataFrame(table, self._new.index, ["change", "low", "high"])

    def _weights(self, weights: Any) -> np.ndarray:
        if weights is None:
            return np.ones(len(self._z))
        values = as_numbers(
            pd.DataFrame(aligned(weights, self._new.index, "`weights`")), "The weight"
        )
        if values.shape != (len(self._new), 1) or (values < 0).any():
            raise InputError(
                f"`weights` takes a number, 0 or more, for each of the {len(self._new)} rows."
            )
        return np.nan_to_num(values[self._model.cells.position, 0])

    def _fine_variance(self, shares: np.ndarray) -> float:
        """What the unmapped part of the slopes adds to a mean. Over all cells it adds nothing."""
        steps = shares[:, None] * self._steps
        treated = np.flatnonzero(steps.any(axis=1))
        some = treated[:PAIRED]
        if not len(some) or not self._fine.any():
            return 0.0
        *_, correlation = self._model.regression.covariance.fields.correlations(some)
        np.fill_diagonal(correlation, 0)
        between = (steps[some] * (correlation @ steps[some])).sum(axis=0) * (
            len(treated) / len(some)
        ) ** 2
        uneven = steps.var(axis=0) / (steps**2).mean(axis=0).clip(1e-300)
        return float((between + (steps**2).sum(axis=0)).clip(0) * uneven @ self._fine)


def _new_values(model: MixedModel, changed: Any) -> pd.DataFrame:
    """The changed columns, in the rows of the model's table."""
    old, columns = model.table.numbers, {}
    if not hasattr(changed, "items") or isinstance(changed, pd.Series) or not len(list(changed)):
        raise InputError(
            "`changed` takes columns of X as they would be: {'canopy': X.canopy + 10}."
        )
    for name, values in changed.items():
        model.values(name)
        if reason := model.why_no_slope(name):
            raise InputError(f"The effect of changing '{name}' cannot be told: {reason}.")
        values = aligned(values, old.index, f"The new '{name}'")
        values = np.full(len(old), values) if np.ndim(values) == 0 else values
        new = as_numbers(pd.DataFrame({name: values}), "The new")[:, 0]
        if len(new) != len(old) or (np.isnan(new) & old[name].notna()).any():
            raise InputError(
                f"The new '{name}' needs a value in each of the {len(old)} rows. Where nothing "
                "changes, repeat the old one."
            )
        if (codes := np.setdiff1d(np.intersect1d(new, USUAL_CODES), old[name])).size:
            raise looks_like_codes(
                codes, f"The new '{name}'", "Where nothing changes, repeat the old value."
            )
        columns[name] = new
    return pd.DataFrame(columns, old.index)
