"""Which environments break the invariance of one regression, and how."""

from typing import Any

import numpy as np
import pandas as pd

from .checks import independent_columns
from .invariance import ASPECTS, InvarianceTest
from .moments import standardise
from .multiplicity import holm
from .rows import Rows
from .subsets import full_set

PVALUES = [f"p_{aspect}" for aspect in ASPECTS]


def regression_test(values: np.ndarray, rows: Rows, make_test: Any = InvarianceTest) -> Any:
    """The test of the last column on those of the others that add something. Rows are in `rows.cell_order`."""
    Z, scale = standardise(values, rows.baseline)
    predictors = Z[:, :-1] * (scale > 1e-12 * np.abs(values).max(axis=0))[:-1]
    return make_test(Z[:, [*independent_columns(predictors.T @ predictors / len(Z)), -1]], rows)


def regression_pvalue(values: np.ndarray, rows: Rows, make_test: Any = InvarianceTest) -> float:
    test = regression_test(values, rows, make_test)
    return float(test.pvalues(full_set(test.shared, test.own))[0])


def contrast_environments(
    values: np.ndarray, rows: Rows, alpha: float, make_test: Any = InvarianceTest
) -> pd.DataFrame:
    """Each environment against the others, with uncorrected p-values.

    One odd environment would make all the others look odd against the rest. So the oddest are set aside, and the
    regression refitted, for as long as they are a minority.
    """
    labels = rows.environment_labels
    majority = max(2, len(labels) // 2 + 1)
    settled: list[pd.DataFrame] = []
    while True:
        table = regression_test(values, rows, make_test).by_environment()
        if not settled:
            threshold = alpha / max(1, table[PVALUES].count().sum())
        smallest = table[PVALUES].min(axis=1).to_numpy()
        count = min(np.sum(smallest <= threshold), max(1, len(table) // 8), len(table) - majority)
        if count <= 0:
            return pd.concat([*settled, table]).loc[labels].rename_axis("environment")
        oddest = np.argsort(smallest)[:count]
        settled.append(table.iloc[oddest])
        remaining = np.flatnonzero(~np.isin(rows.environment, oddest))
        values, rows = values[remaining], rows.take(remaining)


def name_breaks(table: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Correct a table's p-values for all the tests in it, and name what broke in each row."""
    adjusted = holm(table[PVALUES].to_numpy())
    broke = [", ".join(np.array(ASPECTS)[pvalues <= alpha]) for pvalues in adjusted]
    return table.assign(**dict(zip(PVALUES, adjusted.T, strict=True)), broke=broke)


def locate_breaks(values: np.ndarray, rows: Rows, alpha: float, make_test: Any = InvarianceTest) -> pd.DataFrame:
    return name_breaks(contrast_environments(values, rows, alpha, make_test), alpha)
