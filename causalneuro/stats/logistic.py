"""Logistic regression with one intercept per baseline, cast as a least-squares problem."""

import numpy as np
from scipy.special import expit, logit

from .moments import group_sums

# Rows with a near-certain outcome would otherwise give huge residuals on the rare miss.
_MIN_WEIGHT = 0.02
# A faint ridge keeps the fit finite where the classes separate.
_RIDGE = 1e-2


def log_odds(probability: np.ndarray) -> np.ndarray:
    return logit(np.clip(probability, 1e-3, 1 - 1e-3))


def fit_logistic(
    X: np.ndarray, y: np.ndarray, baseline: np.ndarray, offset: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and log-odds by Newton's method, for columns of about unit scale and a y of 0 and 1."""
    slopes, intercepts = np.zeros(X.shape[1]), np.zeros(baseline.max() + 1)
    for _ in range(100):
        probability = expit(X @ slopes + intercepts[baseline] + offset)
        weight, error = probability * (1 - probability), y - probability
        # The intercepts' block of the curvature is diagonal, so they are eliminated first.
        mass, cross = group_sums(weight, baseline) + _RIDGE, group_sums(X * weight[:, None], baseline)
        pull = group_sums(error, baseline) - _RIDGE * intercepts
        curvature = (X.T * weight) @ X - (cross.T / mass) @ cross + _RIDGE * np.eye(len(slopes))
        step = np.linalg.solve(curvature, X.T @ error - _RIDGE * slopes - cross.T @ (pull / mass))
        shift = (pull - cross @ step) / mass
        size = max(np.abs(step).max(initial=0), np.abs(shift).max())
        damping = max(1, size / 2)
        slopes, intercepts = slopes + step / damping, intercepts + shift / damping
        if size < 1e-6:
            break
    return slopes, X @ slopes + intercepts[baseline] + offset


def working_regression(X: np.ndarray, y: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Weighted predictors and then a response. Their least-squares residual is the logistic fit's Pearson residual."""
    slopes, fitted = fit_logistic(X, y, baseline)
    probability = expit(fitted)
    weight = np.maximum(probability * (1 - probability), _MIN_WEIGHT)
    means = group_sums(X * weight[:, None], baseline) / group_sums(weight, baseline)[:, None]
    weighted = (X - means[baseline]) * np.sqrt(weight)[:, None]
    return np.column_stack([weighted, weighted @ slopes + (y - probability) / np.sqrt(weight)])
