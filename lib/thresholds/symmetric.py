"""Symmetric matrices stored as one triangle, which halves the work of a covariance fit."""

from functools import lru_cache

import numpy as np
from scipy.linalg import blas, cholesky, lapack


def packed(matrices: np.ndarray) -> np.ndarray:
    """The lower triangle of each matrix, row by row: the layout of BLAS's packed routines."""
    flat = matrices.reshape(*matrices.shape[:-2], -1)
    return flat.take(_layout(matrices.shape[-1])[0], axis=-1)


def unpacked(triangles: np.ndarray, size: int) -> np.ndarray:
    """The full matrices again."""
    return triangles.take(_layout(size)[1], axis=-1)


def products(triangles: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Each matrix times the vector, as columns."""
    return np.column_stack([blas.dspmv(len(vector), 1.0, each, vector) for each in triangles])


def inverse_root(covariance: np.ndarray) -> np.ndarray:
    """The lower triangle `root` for which `root.T @ root` is the inverse. Overwrites its input."""
    root = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    _invert_lower(root)
    return root


def trace_weights(root: np.ndarray, explained: np.ndarray) -> np.ndarray:
    """`root.T @ root - explained @ explained.T`, packed so that a dot product gives a trace."""
    lower, _ = lapack.dlauum(root, lower=True)
    lower = blas.dsyrk(-2.0, explained.T, 2.0, lower, trans=True, lower=True, overwrite_c=True)
    lower[np.diag_indices_from(lower)] /= 2
    return lower.T.take(_layout(len(root))[2])


def _invert_lower(factor: np.ndarray) -> None:
    """Invert in place by halves: at a few hundred rows, LAPACK's own routine is slower."""
    half = len(factor) // 2
    if half < 40:
        factor[:] = lapack.dtrtri(factor, lower=True)[0]
        return
    top, corner, bottom = factor[:half, :half], factor[half:, :half], factor[half:, half:]
    _invert_lower(top)
    _invert_lower(bottom)
    corner[:] = blas.dtrmm(-1.0, bottom, blas.dtrmm(1.0, top, corner, side=1, lower=1), lower=1)


@lru_cache(maxsize=16)
def _layout(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions for packing by rows, for unpacking, and for packing by columns."""
    rows, columns = np.tril_indices(size)
    positions = np.empty((size, size), dtype=int)
    positions[rows, columns] = positions[columns, rows] = np.arange(len(rows))
    return rows * size + columns, positions, columns * size + rows
