"""Which pairs stay dependent whatever else is held fixed."""

from itertools import combinations

import numpy as np

_MAX_CONDITIONED = 3
_MAX_NEIGHBOURS = 10


def find_adjacencies(correlations: np.ndarray, threshold: np.ndarray) -> np.ndarray:
    """The weakest partial correlation found for each pair, or 0 where it is not above the pair's `threshold`.

    Forward selection gives each variable a short list of neighbours. A listed pair is then dropped if some small set
    of those neighbours separates it, which removes the pairs that only share an effect.
    """
    size = len(correlations)
    weakest = np.zeros((size, size))
    neighbours = []
    for variable in range(size):
        chosen, partial = _select(correlations, variable, threshold[variable])
        neighbours.append(chosen[:_MAX_NEIGHBOURS])
        weakest[variable, chosen] = partial
    # Both ends must want the link.
    weakest = np.where(np.abs(weakest) < np.abs(weakest.T), weakest, weakest.T)
    for i, j in np.argwhere(np.triu(weakest)):
        partials = np.concatenate(
            [[weakest[i, j]], *(_partials(correlations, i, j, neighbours[end]) for end in (i, j))]
        )
        weakest[i, j] = weakest[j, i] = partials[np.abs(partials).argmin()]
    return np.where(np.abs(weakest) > threshold, weakest, 0)


def _select(correlations: np.ndarray, target: int, threshold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Add the best predictor while one is clear, then drop those that later ones explain. Strongest first."""
    chosen: list[int] = []
    loadings = np.empty((0, len(correlations)))
    while True:
        variance = 1 - np.sum(loadings**2, axis=0)
        partial = (correlations[target] - loadings[:, target] @ loadings) / np.sqrt(
            np.maximum(variance * variance[target], 1e-20)
        )
        evidence = np.where(variance > 1e-8, np.abs(partial) / threshold, 0)
        evidence[target] = 0
        best = int(evidence.argmax())
        if evidence[best] <= 1 or variance[target] < 1e-8:
            break
        chosen.append(best)
        loadings = np.vstack([loadings, (correlations[best] - loadings[:, best] @ loadings) / np.sqrt(variance[best])])
    while True:
        precision = np.linalg.pinv(correlations[np.ix_([target, *chosen], [target, *chosen])], hermitian=True)
        partial = -precision[0, 1:] / np.sqrt(precision[0, 0] * np.diag(precision)[1:])
        evidence = np.abs(partial) / threshold[chosen]
        if not chosen or evidence.min() > 1:
            strongest = np.argsort(-evidence)
            return np.array(chosen, dtype=int)[strongest], partial[strongest]
        del chosen[int(evidence.argmin())]


def _partials(correlations: np.ndarray, i: int, j: int, neighbours: np.ndarray) -> np.ndarray:
    others = [variable for variable in neighbours if variable not in (i, j)]
    found = []
    for count in range(min(_MAX_CONDITIONED, len(others)) + 1):
        sets = np.array([(i, j, *given) for given in combinations(others, count)])
        precision = np.linalg.inv(correlations[sets[:, :, None], sets[:, None, :]] + 1e-10 * np.eye(count + 2))
        found.append(-precision[:, 0, 1] / np.sqrt(precision[:, 0, 0] * precision[:, 1, 1]))
    return np.concatenate(found)
