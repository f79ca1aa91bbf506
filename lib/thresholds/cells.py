"""The complete rows, free of units, in an order that neither the map nor the file decides."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import splu

from lib.thresholds.places import spacing, turned
from lib.thresholds.table import Table

MAX_FITTED = 50_000  # of more rows, a random sample of this size is fitted
SHOCK_VALUES = 4  # with fewer values of a predictor, a shock to each cannot be told from its effect
SMALL_GROUP = 50


class Shock(NamedTuple):
    """Labels of rows that share a random shock: a `cluster`, a `place` or a predictor's `value`."""

    kind: str
    of: str
    labels: np.ndarray

    @property
    def levels(self) -> int:
        return int(self.labels.max()) + 1


@dataclass(frozen=True)
class Cells:
    """The rows whose predictors and place are known, in random order.

    The first `known` have a response too, and the first `len(y)` of those are fitted. The rest
    count as surroundings, and can be changed in a scenario. `z` holds the predictors' z-scores and
    `position` each row's number in the caller's table. Labels are for the fitted rows, but `time`,
    which puts the rows of one place in order, is for all. `unit` marks small groups, such as one
    place in several years, whose rows stand together in the order.
    """

    names: list[str]
    z: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    y: np.ndarray
    known: int
    position: np.ndarray
    xy: np.ndarray
    spacing: float
    time: np.ndarray
    undated: bool  # most rows share their place, and no cluster says which are of one time
    unit: np.ndarray
    categories: dict[str, np.ndarray]
    shocks: list[Shock]

    def __len__(self) -> int:
        return len(self.y)

    @property
    def placed(self) -> bool:
        """Whether the cells lie at more than one place."""
        return bool(self.xy.any())

    @property
    def extent(self) -> float:
        """The side of a square that is as spread out as the cells."""
        return float(np.sqrt(6 * (self.xy[: len(self)] ** 2).sum(axis=1).mean()))

    def within_categories(self, columns: np.ndarray) -> np.ndarray:
        """What is left of columns of the fitted rows once each level has a mean of its own."""
        columns = columns - columns.mean(axis=0)
        if not self.categories:
            return columns
        levels = sparse.hstack([indicators(labels) for labels in self.categories.values()]).tocsr()
        gram = levels.T @ levels + 1e-10 * sparse.eye_array(levels.shape[1])
        return columns - levels @ sparse_solver(gram).solve(levels.T @ columns)


def complete_rows(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Which rows have all their predictors and a place, and which of those can be fitted."""
    filled = [frame.dropna(axis="columns", how="all") for frame in table[:2]]
    placed = filled[0].notna().all(axis=1).to_numpy()
    if table.xy is not None:
        placed = placed & np.isfinite(table.xy).all(axis=1)
    labelled = filled[1].notna().all(axis=1).to_numpy() & table.clusters.notna().all(axis=1)
    return placed, placed & labelled.to_numpy() & np.isfinite(table.y)


def arranged(table: Table, names: list[str]) -> Cells:
    """The cells of a table, with the numeric predictors that are named."""
    placed, usable = complete_rows(table)
    X = table.numbers[names].to_numpy()
    centre, spread = X[usable].mean(axis=0), X[usable].std(axis=0)
    z = (X - centre) / spread
    xy = np.zeros((len(z), 2)) if table.xy is None else table.xy
    categories = table.categories.dropna(axis="columns", how="all")
    place = _numbered(xy @ [1, 1j])
    clusters = {
        str(name): labels.factorize(sort=True)[0] for name, labels in table.clusters.items()
    }

    # The rows' own values sort them, the same in any units. A fixed shuffle does the rest.
    rows = np.flatnonzero(usable)
    from_middle = np.linalg.norm(xy[rows] - xy[rows].mean(axis=0), axis=1)
    rows = rows[np.lexsort([from_middle, table.y[rows], (z[rows] ** 2).sum(axis=1).round(8)])]
    groups = [place, *categories.to_numpy().T, *clusters.values()]
    unit = _units([_numbered(labels[rows]) for labels in groups])
    shuffled = np.random.default_rng(0).permutation(unit.max() + 1)[unit]
    rows = rows[np.argsort(shuffled, kind="stable")]
    fitted, order = rows[:MAX_FITTED], np.r_[rows, np.flatnonzero(placed & ~usable)]

    shocks = [Shock("cluster", name, labels[fitted]) for name, labels in clusters.items()]
    time: np.ndarray = np.zeros(len(order))
    repeated = np.ptp(place[rows]) > 0 and np.median(np.bincount(place[rows])[place[rows]]) >= 2
    if repeated:
        shocks.append(Shock("place", "", place[fitted]))
        # Clusters that split the rows of a place, as years do, say which rows are of one time.
        for labels in (labels[order] for labels in clusters.values()):
            if _numbered(place[order] + 1j * labels).max() > _numbered(place[order]).max():
                time = np.unique(time + 1j * labels, return_inverse=True)[1]
    for name, values in zip(names, X[fitted].T, strict=True):
        if len(np.unique(values)) >= SHOCK_VALUES and _repeats(values):
            shocks.append(Shock("value", name, values))
    held = {name: _numbered(labels.to_numpy()[fitted]) for name, labels in categories.items()}
    return Cells(
        names=names,
        z=z[order],
        centre=centre,
        spread=spread,
        y=table.y[fitted],
        known=len(rows),
        position=order,
        xy=turned(xy[order]) if np.ptp(place[rows]) else np.zeros((len(order), 2)),
        spacing=spacing(xy[order]),
        time=time,
        undated=bool(repeated and not time.any()),
        unit=_numbered(np.sort(shuffled)[:MAX_FITTED]),
        categories=_finest(held),
        shocks=_distinct(shocks),
    )


def indicators(labels: np.ndarray) -> sparse.csr_array:
    """A column of 0 and 1 for each label."""
    return sparse.csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))


def sparse_solver(gram: sparse.sparray) -> "splu":
    """The factors of a sparse matrix that is symmetric and positive."""
    symmetric = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    return splu(sparse.csc_array(gram), permc_spec="MMD_AT_PLUS_A", **symmetric)


def _units(groupings: list[np.ndarray]) -> np.ndarray:
    """The finest grouping whose groups are small, or else a group for each row."""
    rows = len(groupings[0])
    small = [g for g in groupings if _repeats(g) and rows <= SMALL_GROUP * (g.max() + 1)]
    return max(small, key=np.max, default=np.arange(rows))


def _finest(categories: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Without those that a finer one already holds fixed, as wards do their boroughs."""
    kept: dict[str, np.ndarray] = {}
    for name, labels in sorted(categories.items(), key=lambda item: -item[1].max()):
        finer = [np.zeros(len(labels)), *kept.values()]
        if all(_numbered(other + 1j * labels).max() > other.max() for other in finer):
            kept[name] = labels
    return kept


def _distinct(shocks: list[Shock]) -> list[Shock]:
    """Each way of grouping the rows once, unless it puts them all together or all apart."""
    distinct: dict[bytes, Shock] = {}
    for shock in shocks:
        labels = _numbered(shock.labels)
        if 0 < labels.max() < len(labels) - 1:
            distinct.setdefault(labels.tobytes(), shock._replace(labels=labels))
    return list(distinct.values())


def _repeats(values: np.ndarray) -> bool:
    return bool(np.median(np.bincount(_numbered(values))) >= 2)


def _numbered(values: np.ndarray | pd.Series) -> np.ndarray:
    return pd.factorize(values, use_na_sentinel=False)[0]
