"""The likelihood of a first-order VAR that is seen only at every u-th step.

With x[t+1] = A x[t] + noise of diagonal covariance S, the measured series follows A^u, with noise of covariance
sum(A^k S A^k' for k < u). Here A[j, i] is the weight of i -> j.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize


@dataclass(frozen=True)
class LagMoments:
    """Second moments of pairs of consecutive rows."""

    past: np.ndarray
    cross: np.ndarray
    present: np.ndarray
    n_pairs: float

    @classmethod
    def of(cls, before: np.ndarray, after: np.ndarray) -> LagMoments:
        n = len(before)
        return cls(before.T @ before / n, after.T @ before / n, after.T @ after / n, n)

    def regression(self) -> np.ndarray:
        return np.linalg.solve(self.past, self.cross.T).T

    def residual(self, transition: np.ndarray) -> np.ndarray:
        explained = transition @ self.cross.T
        return self.present - explained - explained.T + transition @ self.past @ transition.T


@dataclass(frozen=True)
class VarFit:
    """`deviance` is -2 log likelihood per pair of rows, up to a constant."""

    rate: int
    weights: np.ndarray
    log_noise: np.ndarray
    deviance: float


def deviance(
    weights: np.ndarray, log_noise: np.ndarray, rate: int, moments: LagMoments
) -> tuple[float, np.ndarray, np.ndarray]:
    """The deviance, and its gradients in the weights and in the log noise variances."""
    noise = np.exp(log_noise)
    powers = [np.eye(len(weights)), weights]
    for _ in range(rate - 1):
        powers.append(powers[-1] @ weights)
    covariance = np.sum([(power * noise) @ power.T for power in powers[:-1]], axis=0)
    factor, failed = lapack.dpotrf(covariance, lower=True)
    if failed:
        return 1e10, np.zeros_like(weights), np.zeros_like(noise)
    inverse_factor = lapack.dtrtri(factor, lower=True)[0]
    precision = inverse_factor.T @ inverse_factor
    standardised = precision @ moments.residual(powers[-1])
    by_covariance = precision - standardised @ precision

    # Back-propagate through power[k] = power[k - 1] @ A.
    by_power = 2 * precision @ (powers[-1] @ moments.past - moments.cross)
    by_weights, by_noise = np.zeros_like(weights), np.zeros_like(noise)
    for power in reversed(powers[:-1]):
        by_weights += power.T @ by_power
        spread = by_covariance @ power
        by_noise += np.sum(power * spread, axis=0)
        by_power = by_power @ weights.T + 2 * spread * noise
    return 2 * np.log(factor.diagonal()).sum() + standardised.trace(), by_weights, by_noise * noise


def optimise(start: VarFit, moments: LagMoments, *, free: np.ndarray, sparsity: float = 0.0) -> VarFit:
    """Fit the `free` weights, with the others at zero. `sparsity` weighs a smoothed L1 penalty."""
    count = int(free.sum())

    def unpack(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = np.zeros(free.shape)
        weights[free] = vector[:count]
        return weights, np.clip(vector[count:], -12, 4)

    def objective(vector: np.ndarray) -> tuple[float, np.ndarray]:
        value, by_weights, by_noise = deviance(*unpack(vector), start.rate, moments)
        size = np.sqrt(vector[:count] ** 2 + 1e-4)
        gradient = np.concatenate([by_weights[free] + sparsity * vector[:count] / size, by_noise])
        return value + sparsity * size.sum(), gradient

    first = np.concatenate([start.weights[free], start.log_noise])
    options = {"maxiter": 150, "ftol": 1e-6 if sparsity else 1e-9}
    weights, log_noise = unpack(minimize(objective, first, jac=True, method="L-BFGS-B", options=options).x)
    return VarFit(start.rate, weights, log_noise, deviance(weights, log_noise, start.rate, moments)[0])
