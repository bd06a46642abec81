"""Approximate joint diagonalisation of symmetric matrices that need not be definite (Tichavský and Yeredor 2009)."""

from dataclasses import dataclass

import numpy as np

_HISTORY = 6


@dataclass(frozen=True)
class Diagonalisation:
    """`unmixing` has rows of unit length. `change` is the size of the last update."""

    unmixing: np.ndarray
    n_iter: int
    change: float
    converged: bool


def uwedge(matrices: np.ndarray, *, tol: float = 1e-5, max_iter: int = 1000) -> Diagonalisation:
    """Find V for which every V M V' is as diagonal as it can be. The matrices should be in whitened coordinates."""
    size = matrices.shape[1]
    # Single precision halves the cost of the products and is far finer than any covariance estimate.
    stack = np.ascontiguousarray(matrices, dtype=np.float32)
    unmixing = np.linalg.eigh(np.einsum("kij,kjl->il", matrices, matrices, optimize=True))[1].T
    points: list[np.ndarray] = []
    steps: list[np.ndarray] = []
    change = np.inf
    for iteration in range(1, max_iter + 1):
        updated = _unit_rows(np.linalg.solve(np.eye(size) + _mixing_left(unmixing, stack), unmixing))
        previous, change = change, float(np.abs(updated - unmixing).max())
        if change < tol:
            return Diagonalisation(updated, iteration, change, True)
        if change > 2 * previous or change > 0.05:
            points, steps = [], []
        points, steps = [*points[-_HISTORY:], updated], [*steps[-_HISTORY:], updated - unmixing]
        unmixing = _unit_rows(_extrapolate(points, steps))
    return Diagonalisation(updated, max_iter, change, False)


def _mixing_left(unmixing: np.ndarray, stack: np.ndarray) -> np.ndarray:
    """The off-diagonal mixing that best explains what is left off the diagonals: a 2 x 2 problem per pair."""
    size, single = len(unmixing), unmixing.astype(np.float32)
    half = (stack.reshape(-1, size) @ single.T).reshape(stack.shape)
    diagonals = np.einsum("kji,ji->ki", half, single.T)
    # pull[i, j] is the sum over k of (V M V')[i, j] (V M V')[j, j], found without forming the products.
    pull = unmixing @ np.einsum("kij,kj->ij", half, diagonals)
    overlap = diagonals.T.astype(float) @ diagonals
    power = np.diag(overlap)
    # Two sources whose variances change alike cannot be told apart; damping stops that pair from blowing up.
    determinant = np.outer(power, power) * (1 + 1e-6) - overlap**2 + 1e-30
    mixing = (power[:, None] * pull - overlap * pull.T) / determinant
    np.fill_diagonal(mixing, 0)
    return mixing / max(1.0, np.abs(mixing).max() / 0.9)


def _extrapolate(points: list[np.ndarray], steps: list[np.ndarray]) -> np.ndarray:
    """Anderson acceleration: the mix of recent iterates whose steps cancel best."""
    flat = np.reshape(steps, (len(steps), -1))
    gram = flat @ flat.T
    weights = np.linalg.solve(gram + 1e-8 * np.trace(gram) * np.eye(len(gram)), np.ones(len(gram)))
    return np.tensordot(weights / weights.sum(), points, axes=1)


def _unit_rows(matrix: np.ndarray) -> np.ndarray:
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
