"""Each cell's own slope."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lib.thresholds.estimates import Coefficients
from lib.thresholds.terms import Term, Terms

CHUNK = 20_000


@dataclass(frozen=True, eq=False)
class LocalSlopes:
    """How a predictor's slope, for a cell alone, differs over the map.

    It is averaged over the curve's span, wherever a cell stands on a bend. A `scenario` counts
    that too.

    Attributes
    ----------
    p_value
        Against a slope that varies only with the cell's own predictors, and not from one part of
        the map to another.
    """

    p_value: float
    _index: pd.Index
    _terms: Terms
    _feature: int
    _changing: list[tuple[Term, np.ndarray]]
    _average: np.ndarray
    _coefficients: Coefficients
    _fine_variance: float

    @cached_property
    def table(self) -> pd.DataFrame:
        """`slope`, `low` and `high` for each row. Their mean is the curve's `slope`."""
        cells, j = self._terms.cells, self._feature
        table = np.full((len(self._index), 3), np.nan)
        for start in range(0, len(cells.z), CHUNK):
            rows = slice(start, start + CHUNK)
            z = self._terms.tamed(cells.z[rows])
            contrasts = np.tile(self._average, (len(z), 1))
            for term, at in self._changing:
                others = [other for other in term.of if other != j]
                contrasts[:, at] = z[:, others] if others else self._terms.waves_at(rows)
            slopes = self._coefficients.estimate(contrasts, self._fine_variance)
            table[cells.position[rows]] = np.column_stack(slopes) / cells.spread[j]
        return pd.DataFrame(table, self._index, ["slope", "low", "high"])
