"""A network from BOLD series, without lag evidence."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from ..errors import InputError, NotApplicable, unknown_name
from ..graph import Graph
from ..stats.checks import require_full_rank, require_level
from ..stats.dependence import time_blocks, variance_inflation
from ..stats.drift import drift_cosines, regress_out
from ..stats.estimator import GroupedEstimator
from ..stats.moments import correlation, group_means, split_sorted
from ..stats.rows import Rows
from .series import read_series
from .skeleton import find_adjacencies

_SLOWEST_PERIOD = 100  # volumes
_MIN_ROWS = 40


class BoldNetwork(GroupedEstimator):
    """Learn which regions are linked, and in which direction where the data can tell.

    BOLD is sampled far more slowly than neurons interact, and each region delays it differently, so lags mislead.
    Links are therefore found from partial correlations, with serial dependence allowed for, and oriented by skewness
    (Hyvärinen and Smith 2013), neither of which depends on the sampling rate.

    Parameters
    ----------
    alpha
        The chance of any false link between independent regions, and of orienting each link from noise alone.
    min_strength
        The smallest partial correlation that counts. Measurement noise leaves a little dependence between regions that
        are linked only through a third, and enough data would make that significant.
    exogenous
        Variables that nothing causes, such as a stimulus.

    Attributes
    ----------
    graph_
        Oriented links are `directed`, and the others `undirected`.
    weights_
        Each link's partial correlation, the weakest over the sets that were held fixed.
    """

    def __init__(self, alpha: float = 0.05, *, min_strength: float = 0.1, exogenous: Sequence[Hashable] = ()) -> None:
        self.alpha = alpha
        self.min_strength = min_strength
        self.exogenous = exogenous

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """`groups` names each row's recording, unless X has the index of a `Study`. Without either, X is one."""
        require_level(self.alpha)
        centred, names, rows = read_series(X, groups)
        self._remember_columns(X)
        if len(rows) < _MIN_ROWS:
            raise NotApplicable(f"BoldNetwork needs at least {_MIN_ROWS} volumes, but there are {len(rows)}.")
        for name in set(self.exogenous) - set(names):
            raise InputError(unknown_name("exogenous variable", name, names))
        Z = _normalise_recordings(centred, rows)
        correlations = correlation(Z.T @ Z)
        twins = np.argwhere(np.abs(np.triu(correlations, 1)) > 1 - 1e-10)
        for pair in twins[:1]:
            require_full_rank(correlations[np.ix_(pair, pair)], [names[column] for column in pair])

        # A partial correlation is one between residuals, so it is their serial dependence that counts.
        residuals = Z @ np.linalg.inv(correlations + len(names) / len(Z) * np.eye(len(names)))
        independent_rows = np.maximum(len(Z) / variance_inflation(residuals, rows) - 3, 1)
        critical = -special.ndtri(self.alpha / (len(names) * (len(names) - 1)))
        threshold = np.maximum(np.tanh(critical / np.sqrt(independent_rows)), self.min_strength)
        weights = find_adjacencies(correlations, threshold)
        given = np.array([name in self.exogenous for name in names])
        weights[np.ix_(given, given)] = 0
        adjacent = weights != 0
        directed = adjacent & ~given & (given[:, None] | _leads_by_skew(Z, rows, np.sign(correlations), self.alpha))
        self.graph_ = Graph(directed, names=names, undirected=adjacent & ~directed & ~directed.T)
        self.weights_ = pd.DataFrame(weights, index=names, columns=names)
        return self


def _normalise_recordings(centred: np.ndarray, rows: Rows) -> np.ndarray:
    """Remove drift, which regions share for reasons of the scanner, and give each recording the same weight."""
    parts = zip(split_sorted(centred, rows.recording), split_sorted(rows.sample, rows.recording), strict=True)
    cleaned = np.concatenate([regress_out(part, drift_cosines(samples, _SLOWEST_PERIOD)) for part, samples in parts])
    spread = np.sqrt(group_means(cleaned**2, rows.recording))
    return cleaned / np.where(spread > 1e-9 * centred.std(axis=0), spread, np.inf)[rows.recording]


def _leads_by_skew(Z: np.ndarray, rows: Rows, sign: np.ndarray, alpha: float) -> np.ndarray:
    """Where [i, j] is true, third moments say that i drives j.

    If y = r x + noise, both standardised, then E[x²y] = r skew(x) and E[xy²] = r² skew(x): the cause's is the larger.
    """
    n_recordings = rows.recording.max() + 1
    # Whole recordings are the replicates when there are enough, for subjects can differ.
    block = rows.recording if n_recordings >= 10 else time_blocks(rows.recording, len(Z) / 20)
    third = np.stack([(part**2).T @ part / len(part) for part in split_sorted(Z, block)])
    mean = third.mean(axis=0)
    aligned = third * np.sign(mean)
    critical = special.stdtrit(len(third) - 1, 1 - alpha / 2) / np.sqrt(len(third))
    lead = aligned - aligned.swapaxes(1, 2)
    skewed = np.diag(np.abs(mean) > critical * third.std(axis=0, ddof=1))
    consistent = np.sign(mean) == sign * np.sign(np.diag(mean))[:, None]
    return skewed[:, None] & consistent & (lead.mean(axis=0) > critical * lead.std(axis=0, ddof=1))
