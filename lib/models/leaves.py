"""Path-dependent TreeSHAP of XGBoost's trees: a leaf at a time, for all rows at once.

Of a leaf's path, take each feature's splits. A row `follows` them or not, and a `share` of the
training weight did. The feature's Shapley value is the leaf's value times (follows - share) times
the integral over t, from 0 to 1, of the other features' product of share + t (follows - share).
That is a polynomial, so Gauss's rule is exact.
"""

from functools import cache
from itertools import chain

import numba
import numpy as np
from scipy.special import roots_sh_legendre

_WHOLE = ("left_children", "right_children", "split_indices", "default_left")
_gauss = cache(roots_sh_legendre)


def leaf_shap(trees: list[dict], rows: np.ndarray, pairs: bool) -> tuple:
    """The trees' mean, the rows' values, and their `pairs` or None. `trees` are XGBoost's JSON."""

    def joined(key: str, kind: type) -> np.ndarray:
        return np.fromiter(chain.from_iterable(tree[key] for tree in trees), kind)

    left, right, feature, gaps_left = (joined(key, np.int64) for key in _WHOLE)
    number, cover = joined("split_conditions", np.float32), joined("sum_hessian", np.float32)
    sizes = [len(tree["parents"]) for tree in trees]
    root = np.repeat(np.cumsum(sizes) - sizes, sizes).astype(int)
    parent, splits = np.full(len(left), -1), np.flatnonzero(left >= 0)
    parent[(root + left)[splits]] = parent[(root + right)[splits]] = splits
    # Pruning leaves nodes behind that belong to no tree.
    leaves = np.flatnonzero((left < 0) & ((parent >= 0) | (root == np.arange(len(left)))))
    depth, above = 0, parent[leaves]
    while (above := above[above >= 0]).size:
        depth, above = depth + 1, parent[above]
    (count, width), most = rows.shape, min(depth, rows.shape[1])
    values, joint = np.zeros((width, count)), np.zeros((width, width, count * pairs))
    nodes = parent, root + left, feature, gaps_left, number, cover.astype(float)
    columns = np.ascontiguousarray(rows.T, np.float32)  # XGBoost compares in single precision
    mean = _add_leaves(leaves, nodes, columns, _gauss(max(most + 1, 2) // 2), most, values, joint)
    if pairs:
        joint[np.diag_indices(width)] = values - joint.sum(axis=1)
    return mean, values.T, joint.T if pairs else None


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _add_leaves(
    leaves: np.ndarray,
    nodes: tuple,
    columns: np.ndarray,
    gauss: tuple,
    most: int,
    values: np.ndarray,
    joint: np.ndarray,
) -> float:
    """A node's `number` is a split's limit or a leaf's value. A path has at `most` features."""
    parent, left, feature, gaps_left, number, cover = nodes
    rows, mean = columns.shape[1], 0.0
    used, share, product = np.empty(most + 1, np.int64), np.empty(most), np.empty(rows)
    follows, lever = np.empty((most, rows), np.bool_), np.empty((most, rows))
    for leaf in leaves:
        node, above, count = leaf, parent[leaf], 0
        while above >= 0:
            used[count], k = feature[above], 0
            while used[k] != used[count]:
                k += 1
            if k == count:
                count, share[k], follows[k] = count + 1, 1.0, True
            share[k] *= cover[node] / cover[above]
            x, limit, gap = columns[used[k]], number[above], gaps_left[above] > 0
            on_left, path = left[above] == node, follows[k]
            for row in range(rows):
                path[row] &= ((x[row] < limit) | (np.isnan(x[row]) & gap)) == on_left
            node, above = above, parent[above]
        mean += number[leaf] * cover[leaf] / cover[node]
        for point, t in enumerate(gauss[0]):
            product[:] = gauss[1][point] * number[leaf]
            for k in range(count):
                no, yes = share[k] * (1 - t), share[k] * (1 - t) + t
                if_no, if_yes = -1 / (1 - t), (1 - share[k]) / yes
                for row in range(rows):
                    product[row] *= yes if follows[k, row] else no
                    lever[k, row] = if_yes if follows[k, row] else if_no
            for k in range(count):
                total = values[used[k]]
                for row in range(rows):
                    total[row] += product[row] * lever[k, row]
                for other in range(count if joint.size else 0):
                    total = joint[used[k], used[other]]
                    for row in range(rows * (other != k)):
                        total[row] += product[row] * lever[k, row] * lever[other, row] / 2
    return mean
