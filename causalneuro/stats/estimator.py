"""What every estimator of this package has in common."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .checks import as_matrix


class GroupedEstimator(BaseEstimator):
    """Asks scikit-learn's metadata routing for `groups`, and holds later input to the columns it was fitted on."""

    __metadata_request__fit: ClassVar = {"groups": True}

    def _remember_columns(self, X: Any) -> None:
        validate_data(self, X, skip_check_array=True)

    def _same_columns(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        values = as_matrix(X)[0]
        validate_data(self, X, reset=False, skip_check_array=True)
        return values


class GroupedRegressor(RegressorMixin, GroupedEstimator):
    """A regression across environments, in which subjects may have baselines of their own."""

    __metadata_request__fit: ClassVar = {"groups": True, "subjects": True}
    coef_: np.ndarray
    intercept_: float

    def predict(self, X: Any) -> np.ndarray:
        return self._same_columns(X) @ self.coef_ + self.intercept_
