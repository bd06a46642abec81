"""What the cycles of an observed graph say about the graph behind it, whatever the rate.

One causal step maps each strongly connected component of the observed graph onto another, or onto itself, and that map
preserves which component reaches which. So it can only exchange components that look alike in that order.
"""

import numpy as np


def bounds_from_cycles(observed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Edges that must be present, and edges that may be."""
    reach = _closure(observed)
    cyclic = np.flatnonzero(reach.diagonal())
    # One node stands for each component.
    together = (reach & reach.T)[cyclic]
    leaders, sizes = np.unique(together.argmax(axis=1), return_counts=True)
    alike = _look_alike(reach[np.ix_(leaders, leaders)])
    sure = np.zeros_like(observed)
    alone = leaders[(sizes == 1) & (alike.sum(axis=1) == 1)]
    sure[alone, alone] = True
    # If a -> b, the image of each component above a is above b, and the preimage of each one below b is below a.
    above, below = reach[leaders].astype(float), reach[:, leaders].astype(float)
    contradicted = above.T @ (alike @ above == 0) + (below @ alike == 0) @ below.T
    return sure, contradicted == 0


def _closure(edges: np.ndarray) -> np.ndarray:
    reach = edges
    while not np.array_equal(longer := reach | (reach.astype(float) @ reach > 0), reach):
        reach = longer
    return reach


def _look_alike(order: np.ndarray) -> np.ndarray:
    """Pairs that colour refinement cannot tell apart. No symmetry of the order exchanges any other pair."""
    alike = np.ones(order.shape, dtype=bool)
    while len(order):
        counts = np.hstack([order @ alike.astype(float), order.T @ alike.astype(float)])
        products = counts @ counts.T
        finer = alike & (products == products.diagonal()) & (products == products.diagonal()[:, None])
        if np.array_equal(finer, alike):
            break
        alike = finer
    return alike
