"""The checked input of the network learners."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ..errors import NotApplicable
from ..stats.checks import as_matrix, require_variation
from ..stats.moments import centre
from ..stats.rows import Rows, describe_rows


def read_series(X: Any, groups: Any) -> tuple[np.ndarray, list[Hashable], Rows]:
    """Rows in time order and centred per recording, so that no offset passes for a link."""
    values, names = as_matrix(X)
    if len(names) < 2:
        raise NotApplicable("A network needs at least 2 variables, but there is only 1.")
    rows = describe_rows(X, groups=groups)
    order = np.lexsort((rows.sample, rows.recording))
    values, rows = values[order], rows.take(order)
    centred = centre(values, rows.recording)
    require_variation(values, centred, names, " within every recording")
    return centred, names, rows
