"""Searching for the sparse graph at each rate, and for the rival in which the noise is simply correlated."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..stats.moments import correlation
from .var_likelihood import LagMoments, VarFit, deviance, optimise


def edge_cost(moments: LagMoments) -> float:
    """The deviance that an edge must save: BIC's, raised for the number of edges to choose from (extended BIC)."""
    return float(np.log(moments.n_pairs) + 2 * np.log(len(moments.past))) / moments.n_pairs


def score(fit: VarFit, moments: LagMoments) -> float:
    return fit.deviance + edge_cost(moments) * np.count_nonzero(fit.weights)


def fit_measured_rate(moments: LagMoments) -> VarFit:
    """At rate 1 the equations are separate regressions."""
    size = len(moments.past)
    weights = np.array([_eliminate(moments, effect) for effect in range(size)])
    log_noise = np.log(np.diag(moments.residual(weights)))
    return VarFit(1, weights, log_noise, deviance(weights, log_noise, 1, moments)[0])


def fit_rate(moments: LagMoments, rate: int, n_starts: int, rng: np.random.Generator) -> VarFit:
    """The best sparse model at this rate from several starts, for the likelihood has many local optima."""
    size, cost = len(moments.past), edge_cost(moments)
    everything = np.ones((size, size), dtype=bool)
    sparsity = np.sqrt(cost)
    log_noise = np.log(np.diag(moments.residual(moments.regression())))
    starts = (VarFit(rate, weights, log_noise, np.inf) for weights in _starts(moments, rate, n_starts, rng))
    sparse = [optimise(start, moments, free=everything, sparsity=sparsity) for start in starts]
    sparse.sort(key=lambda fit: fit.deviance + sparsity * np.abs(fit.weights).sum())
    refined = [_refine(optimise(fit, moments, free=np.abs(fit.weights) > 0.04), moments) for fit in sparse[:3]]
    return min(refined, key=lambda fit: score(fit, moments))


@dataclass(frozen=True)
class Rival:
    """Lagged effects at the measured rate, and pairs whose noise is correlated for reasons that the model lacks."""

    weights: np.ndarray
    correlated: np.ndarray
    score: float


def fit_rival(moments: LagMoments, measured: VarFit) -> Rival:
    """Noise of free covariance, as hidden common causes or signal mixing give. It pays for its clear dependences."""
    residual, cost = moments.residual(measured.weights), edge_cost(moments)
    precision = np.linalg.inv(residual)
    size = len(residual)
    # Each variable is regressed on those before it, so that the cost of every parameter is counted.
    order = np.argsort(np.diag(precision) * np.diag(residual), kind="stable")[::-1]
    sparse = float(size)
    for position, variable in enumerate(order):
        kept, _, unexplained = _backward(residual, list(order[:position]), variable, cost)
        sparse += np.log(unexplained) + cost * len(kept)
    loading_cost = np.log(moments.n_pairs) / moments.n_pairs
    factors = [_factor_deviance(residual, count) + loading_cost * size * count for count in range(1, min(4, size))]
    total = min(sparse, *factors)
    correlated = (correlation(residual) ** 2 > cost) & ~np.eye(size, dtype=bool)
    return Rival(measured.weights, correlated, total + cost * np.count_nonzero(measured.weights))


def _factor_deviance(covariance: np.ndarray, count: int) -> float:
    """The fit of a few hidden causes that act on everything. At rate 2, one measured hub would mimic them."""
    unique = np.diag(covariance) / 2
    for _ in range(100):
        scale = np.sqrt(unique)
        strengths, axes = np.linalg.eigh(covariance / np.outer(scale, scale))
        loadings = scale[:, None] * axes[:, -count:] * np.sqrt(np.maximum(strengths[-count:] - 1, 0))
        unique = np.maximum(np.diag(covariance) - np.sum(loadings**2, axis=1), 1e-3 * np.diag(covariance))
    model = loadings @ loadings.T + np.diag(unique)
    return float(np.linalg.slogdet(model)[1] + np.trace(np.linalg.solve(model, covariance)))


def survives_time_reversal(
    before: np.ndarray, after: np.ndarray, weights: np.ndarray, alpha: float = 0.05
) -> np.ndarray:
    """Which lagged weights are backed by a lead of the cause over the effect (Haufe et al. 2013).

    Mixtures of independent sources predict each other equally well forwards and backwards in time.
    """
    stretches = zip(np.array_split(before, 30), np.array_split(after, 30), strict=True)
    lagged = np.stack([late.T @ early for early, late in stretches])
    lead = (lagged - lagged.swapaxes(1, 2)) * np.sign(weights)
    t = lead.mean(axis=0) / (lead.std(axis=0, ddof=1) / np.sqrt(len(lead)) + 1e-300)
    own_past = np.eye(len(weights), dtype=bool)
    tested = max(1, int(np.count_nonzero(weights[~own_past])))
    return (weights != 0) & (own_past | (special.stdtr(len(lead) - 1, -t) < alpha / tested))


def _eliminate(moments: LagMoments, effect: int) -> np.ndarray:
    size = len(moments.past)
    cross = moments.cross[effect]
    joint = np.block([[moments.past, cross[:, None]], [cross, moments.present[effect, effect]]])
    kept, slopes, _ = _backward(joint, list(range(size)), size, edge_cost(moments))
    weights = np.zeros(size)
    weights[kept] = slopes
    return weights


def _backward(covariance: np.ndarray, kept: list[int], target: int, cost: float) -> tuple[list[int], np.ndarray, float]:
    """Backward elimination: the predictors worth their cost, their slopes, and the variance left."""
    while True:
        inverse = np.linalg.inv(covariance[np.ix_(kept, kept)])
        slopes = inverse @ covariance[kept, target]
        unexplained = covariance[target, target] - slopes @ covariance[kept, target]
        loss = np.log1p(slopes**2 / np.diag(inverse) / unexplained)
        if not kept or loss.min() > cost:
            return kept, slopes, unexplained
        del kept[int(loss.argmin())]


def _starts(moments: LagMoments, rate: int, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    transition = moments.regression()
    values, vectors = np.linalg.eig(transition)
    root = (vectors * values.astype(complex) ** (1 / rate) @ np.linalg.pinv(vectors)).real
    size = len(transition)
    informed = [np.clip(root, -1, 1), transition, 0.5 * np.eye(size) + transition / rate]
    random = [rng.normal(size=(size, size)) * 0.5 / np.sqrt(size) + 0.5 * (k % 2) * np.eye(size) for k in range(count)]
    return [*informed, *random][:count]


def _refine(fit: VarFit, moments: LagMoments) -> VarFit:
    """Drop or add edges for as long as the score improves."""
    while True:
        better = next(
            (new for new in _neighbours(fit, moments) if score(new, moments) < score(fit, moments) - 1e-9), None
        )
        if better is None:
            return fit
        fit = better


def _neighbours(fit: VarFit, moments: LagMoments) -> Iterator[VarFit]:
    present, size = fit.weights != 0, np.abs(fit.weights)
    weakest = np.sort(size[present])
    # Dropping many weak edges at once saves refits; single drops finish the job.
    for count in sorted({len(weakest) // 2, len(weakest) // 4, len(weakest) // 8} - {0, 1}, reverse=True):
        yield optimise(fit, moments, free=size > weakest[count - 1])
    for value in weakest[:3]:
        yield optimise(fit, moments, free=present & (size != value))
    pull = np.abs(deviance(fit.weights, fit.log_noise, fit.rate, moments)[1]) * ~present
    for value in np.sort(pull[~present])[::-1][:3]:
        yield optimise(fit, moments, free=present | (pull == value))
