"""Removing slow drift and other nuisance terms from a recording that may have gaps."""

import numpy as np

from .dependence import slow_cosines


def drift_cosines(samples: np.ndarray, period: float) -> np.ndarray:
    """The cosines slower than `period` samples, at the given positions on a recording's time grid."""
    length = int(samples.max() - samples.min()) + 1
    return slow_cosines(length, min(int(2 * length / period), length - 1))[samples - samples.min()]


def regress_out(values: np.ndarray, nuisance: np.ndarray) -> np.ndarray:
    """The residual after a constant and all the nuisance columns, in one regression."""
    values, nuisance = values - values.mean(axis=0), nuisance - nuisance.mean(axis=0)
    nuisance = nuisance / np.maximum(np.linalg.norm(nuisance, axis=0), 1e-300)
    return values - nuisance @ np.linalg.lstsq(nuisance, values, rcond=1e-8)[0] if nuisance.size else values
