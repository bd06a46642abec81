"""The likelihood of a first-order VAR that is seen only at every u-th step.

With x[t+1] = A x[t] + noise of diagonal covariance S, the measured series follows A^u, with noise of covariance
sum(A^k S A^k' for k < u). Here A[j, i] is the weight of i -> j. That covariance is linear in S, so recordings whose
noise levels differ can be pooled: their mean follows the same law.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# Keeps the noise covariance invertible; the variables have unit variance.
_FLOOR = 1e-9


@dataclass(frozen=True)
class LagMoments:
    """Second moments of pairs of consecutive rows, which lie `stride` times further apart than the rate says."""

    past: np.ndarray
    cross: np.ndarray
    present: np.ndarray
    n_pairs: float
    stride: int = 1

    @classmethod
    def of(cls, before: np.ndarray, after: np.ndarray, stride: int = 1) -> LagMoments:
        n = len(before)
        return cls(before.T @ before / n, after.T @ before / n, after.T @ after / n, n, stride)

    def regression(self) -> np.ndarray:
        return np.linalg.solve(self.past, self.cross.T).T

    def residual(self, transition: np.ndarray) -> np.ndarray:
        explained = transition @ self.cross.T
        return self.present - explained - explained.mT + transition @ self.past @ transition.mT


class Likelihood:
    """The deviance, -2 log likelihood per pair of rows up to a constant, at one rate.

    Parameters are stacked as the rows of A and then one row of log noise variances per part. Leading axes hold
    a batch of them.
    """

    def __init__(self, parts: Sequence[LagMoments], rate: int) -> None:
        self.parts, self.rate = parts, rate
        self.size = len(parts[0].past)
        self.n_pairs = sum(part.n_pairs for part in parts)
        # An edge must save BIC's price, raised for the number of edges to choose from (extended BIC).
        self.edge_cost = float(np.log(self.n_pairs) + 2 * np.log(self.size)) / self.n_pairs

    def score(self, parameters: np.ndarray) -> float:
        return float(self(parameters)[0] + self.edge_cost * np.count_nonzero(parameters[: self.size]))

    def misfit(self, parameters: np.ndarray) -> float:
        """By how many standard deviations the model fits worse than chance allows, against an unrestricted VAR."""
        residuals = (part.n_pairs * np.linalg.slogdet(part.residual(part.regression()))[1] for part in self.parts)
        excess = self.n_pairs * (self(parameters)[0] - self.size) - sum(residuals)
        dof = max(1, len(self.parts) * self.size * (3 * self.size + 1) // 2 - int(np.count_nonzero(parameters)))
        return float((excess - dof) / np.sqrt(2 * dof))

    def __call__(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The deviance and its gradient."""
        size, weights = self.size, parameters[..., : self.size, :]
        value, gradient = np.zeros(parameters.shape[:-2]), np.zeros_like(parameters)
        for row, part in enumerate(self.parts, start=size):
            share, noise = part.n_pairs / self.n_pairs, _FLOOR + np.exp(parameters[..., row, None, :])
            powers, covariance = self._forward(weights, noise, part)
            precision = np.linalg.inv(covariance)
            standardised = precision @ part.residual(powers[-1])
            value += share * (np.linalg.slogdet(covariance)[1] + np.linalg.trace(standardised))
            by_covariance = share * (precision - standardised @ precision)
            # Back-propagate through power[k] = power[k - 1] @ A.
            by_power = 2 * share * precision @ (powers[-1] @ part.past - part.cross)
            for power in reversed(powers[:-1]):
                gradient[..., :size, :] += power.mT @ by_power
                spread = by_covariance @ power * noise
                gradient[..., row, :] += np.sum(power * spread, axis=-2)
                by_power = by_power @ weights.mT + 2 * spread
            gradient[..., row, :] += np.linalg.diagonal(by_covariance) * noise[..., 0, :]
            gradient[..., :size, :] += by_power
        return value, gradient

    def sensitivities(self, parameters: np.ndarray, which: np.ndarray) -> np.ndarray:
        """A row per selected parameter. Their inner products are the deviance's expected second derivatives."""
        weights, size = parameters[: self.size], self.size
        effects, causes = np.nonzero(which[:size])
        noise_rows, sources = np.nonzero(which[size:])
        blocks = []
        for index, part in enumerate(self.parts):
            noise = _FLOOR + np.exp(parameters[size + index, None])
            powers, covariance = self._forward(weights, noise, part)
            paths = np.stack([np.eye(size), *powers[:-1]])
            arriving = np.linalg.inv(np.linalg.cholesky(covariance)) @ paths
            # Where an edge's change arrives after each number of further steps.
            onward = arriving[:, :, effects].transpose(2, 1, 0)
            by_weight = np.zeros((len(effects), size, size))
            for steps in range(1, len(paths)):
                leaving = paths[:steps][::-1] @ (arriving[steps] * noise).T
                by_weight += onward[..., :steps] @ leaving[:, causes].swapaxes(0, 1)
            by_mean = onward @ (paths[::-1] @ np.linalg.cholesky(2 * part.past))[:, causes].swapaxes(0, 1)
            spread = arriving[:, :, sources].transpose(2, 1, 0)
            by_noise = spread @ spread.mT * (noise[0, sources] * (noise_rows == index))[:, None, None]
            block = np.concatenate(
                [np.dstack([by_weight + by_weight.mT, by_mean]), np.dstack([by_noise, 0 * by_noise])]
            )
            blocks.append(block.reshape(len(effects) + len(sources), -1) * np.sqrt(part.n_pairs / self.n_pairs))
        return np.hstack(blocks)

    def _forward(self, weights: np.ndarray, noise: np.ndarray, part: LagMoments) -> tuple[list[np.ndarray], np.ndarray]:
        """A, A², ..., A^u, and the covariance of the noise between two measurements."""
        powers, covariance = [weights], noise * np.eye(self.size)
        for _ in range(self.rate * part.stride - 1):
            covariance = covariance + powers[-1] * noise @ powers[-1].mT
            powers.append(powers[-1] @ weights)
        return powers, covariance
