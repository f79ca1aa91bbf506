"""Rows of data in a form that has no units, and the groups of them that may share a shock."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

LATTICE = 2.0**26  # coordinates snap to this many steps, so rounding cannot reorder neighbours
SHOCK_VALUES = 4  # with fewer values of the feature, a shock to each cannot be told from its effect


@dataclass(frozen=True)
class Cells:
    """`count` is how many of the caller's rows each cell averages.

    Each column of `groups` labels cells that share a shock. Rows without places all lie at 0, 0.
    """

    x: np.ndarray
    others: np.ndarray
    y: np.ndarray
    xy: np.ndarray
    count: np.ndarray
    groups: np.ndarray

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: np.ndarray | slice) -> "Cells":
        return Cells(*(column[rows] for column in vars(self).values()))

    @property
    def placed(self) -> bool:
        """Whether the cells lie at more than one place."""
        return bool(np.ptp(self.xy, axis=0).any())


def standardised(cells: Cells) -> Cells:
    """Unit-free cells, without the other predictors that are constant or copy an earlier one."""
    predictors = np.column_stack([cells.x, cells.others])
    varies = np.ptp(predictors, axis=0) > 1e-13 * np.abs(predictors).max(axis=0)
    varies[0] = True
    predictors = _z_scores(predictors[:, varies])
    copies = np.abs(predictors.T @ predictors) / len(cells) > 1 - 1e-10
    predictors = predictors[:, ~np.triu(copies, 1).any(axis=0)]
    xy = cells.xy - cells.xy.min(axis=0)
    xy = np.rint(xy / (xy.max() or 1.0) * LATTICE) / LATTICE
    return replace(cells, x=predictors[:, 0], others=predictors[:, 1:], y=_z_scores(cells.y), xy=xy)


def with_shocks(cells: Cells) -> Cells:
    """Add the groups that the data reveal: cells with one value of the feature, or one place.

    A predictor with one value a year, or a climate pixel, has only as much evidence as it has
    values, however many rows repeat each. Groups come numbered from 0, each kind only once.
    """
    value, place = _labels(cells.x), _labels(cells.xy @ [1, 1j])
    kinds = [_labels(labels) for labels in cells.groups.T]
    if value.max() + 1 >= SHOCK_VALUES and np.median(np.bincount(value)) >= 2:
        kinds.append(value)
    if np.median(np.bincount(place)) >= 2:
        kinds.append(place)
    distinct = {labels.tobytes(): labels for labels in kinds if 0 < labels.max() < len(cells) - 1}
    groups = np.array(list(distinct.values()), dtype=int).reshape(-1, len(cells)).T
    return replace(cells, groups=groups)


def averaged(cells: Cells, target: int) -> Cells:
    """Neighbours that share a value of the feature, averaged until about `target` rows remain.

    Patches stay as small as `target` allows: the contrast across the edge of a coarse climate
    pixel is the best evidence, because smooth noise cancels there.
    """
    _, value, sharing = np.unique(cells.x, return_inverse=True, return_counts=True)
    if len(sharing) < SHOCK_VALUES or np.median(sharing) < 2 or not _in_patches(cells):
        return cells
    for labels in cells.groups.T:
        value = _labels(value * (labels.max() + 1) + labels)
    offset = cells.xy - pd.DataFrame(cells.xy).groupby(value).transform("min").to_numpy()
    step = spacing(cells.xy)
    widest = 3 * np.sqrt(np.quantile(sharing, 0.75))
    # Every patch holds many cells when there are many, so the narrow widths need no trial.
    width = max(2, int(min(np.sqrt(len(cells) / target), widest)))
    while True:
        east, north = np.floor(offset / (step * width) + 0.25 / width).astype(np.int64).T
        tile = _labels(east * (north.max() + 1) + north)
        patch = _labels(tile * (value.max() + 1) + value)
        if patch.max() < target or width >= widest:
            break
        width = int(np.ceil(1.4 * width))
    count = np.bincount(patch)
    if len(count) > len(cells) / 2:
        return cells
    table = np.column_stack([cells.xy, cells.y, cells.others])
    means = pd.DataFrame(table).groupby(patch).mean().to_numpy()
    first = cells[np.unique(patch, return_index=True)[1]]
    return replace(first, others=means[:, 3:], y=means[:, 2], xy=means[:, :2], count=count * 1.0)


def spacing(xy: np.ndarray) -> float:
    """The usual distance between neighbouring places, or 1 if there is only one place."""
    places = pd.DataFrame(xy).drop_duplicates().to_numpy()
    if len(places) < 2:
        return 1.0
    tree = KDTree(places, balanced_tree=False)
    distances, _ = tree.query(places[:: 1 + len(places) // 2000], k=[min(3, len(places))])
    return float(np.median(distances))


def _in_patches(cells: Cells) -> bool:
    """Whether most cells share their value with their nearest neighbour, as rounded ones do not."""
    if not cells.placed:
        return False
    some = np.arange(0, len(cells), 1 + len(cells) // 2000)
    nearest = KDTree(cells.xy, balanced_tree=False).query(cells.xy[some], k=2)[1]
    return bool(np.mean(cells.x[nearest[:, 0]] == cells.x[nearest[:, 1]]) > 0.5)


def _labels(values: np.ndarray) -> np.ndarray:
    return pd.factorize(values)[0]


def _z_scores(values: np.ndarray) -> np.ndarray:
    spread = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1.0)
