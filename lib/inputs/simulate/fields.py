"""Random fields on a grid."""

import numpy as np
from scipy import sparse

KERNEL_REACH = 4  # standard deviations


def smooth_field(shape: tuple[int, int], scale: float, rng: np.random.Generator) -> np.ndarray:
    """A smooth Gaussian random field with mean 0 and standard deviation 1 over the grid.

    Pixels `d` apart have correlation exp(-(d / scale)²), so 0.37 at `scale` pixels. A scale of 0
    gives white noise.
    """
    rows, columns = (_smoother(length, scale / 2) for length in shape)
    noise = rng.standard_normal((columns.shape[1], rows.shape[1]))
    field = rows @ (columns @ noise).T
    field -= field.mean()
    field /= field.std() or 1.0
    return field


def _smoother(length: int, sigma: float) -> sparse.csr_array:
    """Gaussian weights from noise nodes to the pixels of one axis.

    The nodes run past both ends, so edges look like the middle. They thin out as the kernel
    widens, so the cost does not grow with the scale.
    """
    sigma = max(sigma, 0.1)
    spacing = max(0.8 * sigma, 1.0)
    reach = int(np.ceil(KERNEL_REACH * sigma / spacing))
    position = np.arange(length)[:, None] / spacing + reach
    nodes = np.rint(position).astype(int) + np.arange(-reach, reach + 1)
    weights = np.exp(-0.5 * ((nodes - position) * spacing / sigma) ** 2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    starts = np.arange(length + 1) * nodes.shape[1]
    return sparse.csr_array((weights.ravel(), nodes.ravel(), starts))
