"""The graph at the causal timescale, from a series that is measured more slowly."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..errors import InputError, NotApplicable
from ..graph import Graph
from ..stats.checks import require_full_rank
from ..stats.estimator import GroupedEstimator
from ..stats.moments import group_means
from .series import read_series
from .var_likelihood import LagMoments
from .var_search import fit_measured_rate, fit_rate, fit_rival, score, survives_time_reversal

MAX_VARIABLES = 60
# A difference in BIC below this is not strong evidence (Kass and Raftery 1995).
_TIE = 6.0


class UndersampledVAR(GroupedEstimator):
    """Learn a sparse linear system, and how many of its steps pass between two measurements.

    Rows are paired only with their true successor, so gaps and the ends of recordings are respected. Not for BOLD:
    haemodynamics defeat lag evidence, so use `BoldNetwork`.

    Parameters
    ----------
    max_rate
        The largest number of causal steps per measurement that is tried.
    n_starts
        Starting points per rate.

    Attributes
    ----------
    rate_
        The best rate. None if correlated noise explains the data better than any rate does, as with hidden common
        causes or mixed signals; the causal timescale is then unknown.
    rates_
        All the rates that fit about as well as the best.
    graph_, weights_
        The graph and its weights (rows are causes) at `rate_`. If that is None, they show the lagged effects at the
        measured rate that survive a time-reversal control, with bidirected edges where the noise is correlated.
    scores_
        The BIC of each rate and of "correlated noise", less the best one.
    """

    def __init__(self, max_rate: int = 3, *, n_starts: int = 12, random_state: int | None = 0) -> None:
        self.max_rate = max_rate
        self.n_starts = n_starts
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """`groups` names each row's recording, unless X has the index of a `Study`. Without either, X is one."""
        if self.max_rate < 1 or self.n_starts < 1:
            raise InputError(f"`max_rate` and `n_starts` must be at least 1, not {self.max_rate} and {self.n_starts}.")
        centred, names, rows = read_series(X, groups)
        self._remember_columns(X)
        previous = rows.predecessors()
        paired = np.flatnonzero(previous >= 0)
        _require_size(len(names), len(paired))
        scale = centred.std(axis=0)
        Z = centred / scale
        # One gain per recording leaves the weights as they are, and keeps a loud recording from dominating.
        Z /= np.sqrt(np.maximum(group_means(np.mean(Z**2, axis=1), rows.recording), 1e-12))[rows.recording, None]
        # The search starts from the same points whatever the order of the columns.
        order = np.argsort(np.sum(Z[previous[paired]] * Z[paired], axis=0), kind="stable")
        before, after = Z[previous[paired]][:, order], Z[paired][:, order]
        moments = LagMoments.of(before, after)
        require_full_rank(moments.past, [names[column] for column in order])
        moments = replace(moments, n_pairs=moments.n_pairs / _overdispersion(before, after, moments))

        rng = np.random.default_rng(self.random_state)
        fits = [fit_measured_rate(moments)]
        fits += [fit_rate(moments, rate, self.n_starts, rng) for rate in range(2, self.max_rate + 1)]
        rival = fit_rival(moments, fits[0])
        scores = moments.n_pairs * np.array([*(score(fit, moments) for fit in fits), rival.score])
        self.scores_ = pd.Series(scores - scores.min(), index=[*range(1, self.max_rate + 1), "correlated noise"])
        leading = survives_time_reversal(before, after, rival.weights)
        # Undersampling is claimed only on strong evidence against the plainer explanation, and only if some variable
        # is seen to lead another: correlated noise alone has no direction.
        unsupported = scores[-1] < scores[:-1].min() + _TIE or not leading[~np.eye(len(names), dtype=bool)].any()
        rival_wins = rival.correlated.any() and scores[-1] < scores[0] - _TIE and unsupported
        tied = [fit for fit, value in zip(fits, scores[:-1], strict=True) if value <= scores[:-1].min() + _TIE]
        self.rates_ = [] if rival_wins else [fit.rate for fit in tied]
        self.rate_ = None if rival_wins else tied[0].rate
        weights = rival.weights * leading if rival_wins else tied[0].weights

        restore = np.ix_(np.argsort(order), np.argsort(order))
        self.weights_ = pd.DataFrame(weights[restore].T * scale / scale[:, None], index=names, columns=names)
        self.graph_ = Graph(self.weights_ != 0, rival.correlated[restore] if rival_wins else None, names)
        return self


def _overdispersion(before: np.ndarray, after: np.ndarray, moments: LagMoments) -> float:
    """How much shared bursts of noise inflate chance correlations beyond the Gaussian model's."""
    squared = (after - before @ moments.regression().T) ** 2
    squared /= squared.mean(axis=0) + 1e-300
    return max(1.0, float(np.mean((squared.T @ squared / len(squared))[np.triu_indices(squared.shape[1], 1)])))


def _require_size(n_variables: int, n_pairs: int) -> None:
    if n_variables > MAX_VARIABLES:
        raise NotApplicable(
            f"UndersampledVAR takes at most {MAX_VARIABLES} variables, not {n_variables}. Choose fewer."
        )
    if n_pairs < (needed := max(60, 5 * n_variables)):
        raise NotApplicable(
            f"UndersampledVAR needs {needed} pairs of consecutive rows for {n_variables} variables, "
            f"but there are {n_pairs}. Use fewer variables or more data."
        )
