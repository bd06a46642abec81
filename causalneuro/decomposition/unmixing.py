"""coroICA from the covariances of stretches of time (Pfister, Weichwald, Bühlmann and Schölkopf 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import NotApplicable
from ..stats.moments import correlation
from .uwedge import Diagonalisation, uwedge

# Relative variance below which a direction is rounding error, as the common mode is after average referencing.
_RANK_TOLERANCE = 1e-7
_SAME_UNITS = 10


@dataclass(frozen=True)
class Unmixing:
    """Components as rows of `filters` and columns of `patterns`, from the most stable down.

    `leakage` is the mean size of a component's correlation with the others in the changes of covariance, averaged
    over groups: 0 for a source that is cleanly separated in every group.
    """

    filters: np.ndarray
    patterns: np.ndarray
    leakage: np.ndarray
    solver: Diagonalisation


def unmix(
    groups: Sequence[np.ndarray], *, max_rank: int | None = None, tol: float = 1e-5, max_iter: int = 1000
) -> Unmixing:
    """`groups` holds, per group, a stack of the covariances of its partitions.

    Noise that is stationary within a group cancels in the difference between a partition and the rest of its group,
    however strong and however correlated it is. What remains is the sources' change in variance.
    """
    groups = [group for group in groups if len(group) > 1]
    if sum(len(group) - 1 for group in groups) < 2:
        raise NotApplicable(
            "coroICA compares stretches of time within a group, and there are too few. "
            "Use longer recordings or a smaller partition size."
        )
    means = np.stack([group.mean(axis=0) for group in groups])
    whitener, covariance = _whiten(means, max_rank)
    differences = [_differences(whitener @ group @ whitener.T) for group in groups]
    solver = uwedge(np.concatenate(differences), tol=tol, max_iter=max_iter)
    leakage = np.mean([_leakage(solver.unmixing @ group @ solver.unmixing.T) for group in differences], axis=0)
    order = np.argsort(leakage, kind="stable")
    filters = (solver.unmixing @ whitener)[order]
    patterns = np.linalg.solve(filters @ covariance @ filters.T, filters @ covariance).T
    signs = np.sign(patterns[np.abs(patterns).argmax(axis=0), np.arange(len(filters))])
    return Unmixing(filters * signs[:, None], patterns * signs, leakage[order], solver)


def _whiten(means: np.ndarray, max_rank: int | None) -> tuple[np.ndarray, np.ndarray]:
    """A whitener at the effective rank, and the pooled covariance, in which no loud group outweighs the others."""
    variances = np.einsum("gii->gi", means)
    typical = np.median(variances, axis=0)
    if not typical.all():
        raise NotApplicable(f"Channel {np.argmin(typical)} is flat in most groups. Leave it out.")
    loudness = np.mean(variances / typical, axis=1)
    covariance = np.tensordot(1 / loudness, means, axes=1) / np.sum(1 / loudness)
    scale = np.sqrt(np.diag(covariance))
    # Channels are scaled one by one only where they must be in different units.
    scale = scale if scale.max() > _SAME_UNITS * scale.min() else np.full(len(scale), scale.max())
    strengths, axes = np.linalg.eigh(covariance / np.outer(scale, scale))
    rank = int(np.sum(strengths > _RANK_TOLERANCE * strengths[-1]))
    kept = slice(-min(rank, max_rank or rank), None)
    return (axes[:, kept] / np.sqrt(strengths[kept])).T / scale, covariance


def _differences(partitions: np.ndarray) -> np.ndarray:
    """Each partition less its group, both weighted by their precision, so that an artefact cannot take over."""
    precision = 1 / np.maximum(np.einsum("kii->k", partitions) / partitions.shape[1], 1e-12)
    reference = np.average(partitions, axis=0, weights=precision**2)
    return (partitions - reference) * precision[:, None, None]


def _leakage(differences: np.ndarray) -> np.ndarray:
    size = np.sqrt(np.mean(differences**2, axis=0)) + 1e-30
    return (correlation(size).sum(axis=1) - 1) / max(len(size) - 1, 1)
