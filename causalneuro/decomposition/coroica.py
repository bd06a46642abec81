"""The coroICA estimator."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from ..errors import InputError
from ..stats.checks import as_matrix
from ..stats.dependence import time_blocks
from ..stats.estimator import GroupedEstimator
from ..stats.moments import centre, group_grams, split_sorted
from ..stats.rows import describe_rows, require_groups
from .unmixing import unmix

if TYPE_CHECKING:
    import mne


class CoroICA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, GroupedEstimator):
    """Independent components that are robust to noise which differs between groups but is stationary within each.

    The sources' variances must change over time, and not all in the same way.

    Parameters
    ----------
    n_components
        Reduce to this many principal components first. By default the data's effective rank is kept.
    partition_size
        Samples per stretch of time over which a variance is taken. By default a group has about twenty stretches.

    Attributes
    ----------
    components_, mixing_
        The unmixing (components by channels) and its inverse, from the most stable component down.
    leakage_
        Per component, how much it stays mixed with the others within groups; 0 is perfect.
    n_iter_, converged_
        How the joint diagonalisation ended.
    """

    def __init__(
        self,
        n_components: int | None = None,
        partition_size: int | None = None,
        *,
        tol: float = 1e-5,
        max_iter: int = 1000,
    ) -> None:
        self.n_components = n_components
        self.partition_size = partition_size
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """`X` is samples by channels, and `groups` names each sample's subject or session."""
        require_groups(groups, "CoroICA")
        if self.n_components is not None and self.n_components < 1:
            raise InputError(f"`n_components` must be at least 1, but is {self.n_components}.")
        if self.partition_size is not None and self.partition_size < 2:
            raise InputError(f"`partition_size` is in samples and must be at least 2, but is {self.partition_size}.")
        values, rows = as_matrix(X)[0], describe_rows(X, y, groups)
        self._remember_columns(X)
        order = rows.cell_order
        covariances = [self._partition_covariances(part) for part in split_sorted(values[order], rows.cell[order])]
        found = unmix(covariances, max_rank=self.n_components, tol=self.tol, max_iter=self.max_iter)
        if self.n_components not in (None, rank := len(found.filters)):
            raise InputError(
                f"`n_components` is {self.n_components}, but the data have rank {rank}. Ask for 1 to {rank}."
            )
        self.components_, self.mixing_, self.leakage_ = found.filters, found.patterns, found.leakage
        self.mean_, self.n_samples_ = values.mean(axis=0), len(values)
        self.n_iter_, self.converged_ = found.solver.n_iter, found.solver.converged
        self._n_features_out = len(found.filters)
        if not self.converged_:
            message = (
                f"coroICA still moved by {found.solver.change:.1e} after {self.n_iter_} iterations (tol={self.tol})."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def transform(self, X: Any) -> np.ndarray:
        return (self._same_columns(X) - self.mean_) @ self.components_.T

    def inverse_transform(self, sources: Any) -> np.ndarray:
        return as_matrix(sources, "sources")[0] @ self.mixing_.T + self.mean_

    def to_mne(self, info: mne.Info) -> mne.preprocessing.ICA:
        """The unmixing as an MNE ICA. `info` describes the fitted channels, in order; the data were in its units."""
        import mne

        if len(info["ch_names"]) != self.n_features_in_:
            raise InputError(
                f"`info` has {len(info['ch_names'])} channels, but coroICA was fitted on {self.n_features_in_}. "
                "Pick the fitted channels first."
            )
        # MNE rebuilds the signal from all the principal axes, so the SVD must be the full one.
        left, strengths, axes = np.linalg.svd(self.components_)
        ica = mne.preprocessing.ICA(n_components=len(left), method="infomax", max_iter=self.max_iter)
        ica.info, ica.ch_names, ica.current_fit = info.copy(), list(info["ch_names"]), "raw"
        ica.n_components_, ica.n_samples_, ica.n_iter_, ica.reject_ = len(left), self.n_samples_, self.n_iter_, None
        ica.pre_whitener_, ica.pca_mean_ = np.ones((len(axes), 1)), self.mean_
        ica.pca_components_, ica.pca_explained_variance_ = axes, np.ones(len(axes))
        ica.unmixing_matrix_ = left * strengths
        ica.mixing_matrix_ = np.linalg.inv(ica.unmixing_matrix_)
        ica._update_ica_names()
        return ica

    def _partition_covariances(self, group: np.ndarray) -> np.ndarray:
        size = self.partition_size or max(len(group) // 20, 2 * group.shape[1])
        partition = time_blocks(np.zeros(len(group), dtype=int), size)
        degrees = np.maximum(np.bincount(partition) - 1, 1)
        return group_grams(centre(group, partition), partition) / degrees[:, None, None]
