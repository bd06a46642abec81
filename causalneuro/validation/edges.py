"""Does each edge come back when an environment is left out?"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..graph import Graph
from ..stats.rows import describe_rows, require_groups
from .folds import fit_on


@dataclass(frozen=True)
class EdgeStability:
    """The learner fitted on all the data, and the graph without each held-out unit."""

    model: Any
    folds: dict[Hashable, Graph]

    def to_frame(self) -> pd.DataFrame:
        """The model's edges, with the share of folds that link the pair at all (`linked`) and alike (`same`)."""
        edges = self.model.graph_.to_frame()
        position = {name: index for index, name in enumerate(self.model.graph_.names)}
        pairs = [(position[source], position[target], kind) for source, target, kind in edges.itertuples(index=False)]
        graphs = self.folds.values()
        linked = np.mean([g.directed | g.directed.T | g.bidirected | g.undirected for g in graphs], axis=0)
        same = {kind: np.mean([getattr(graph, kind) for graph in graphs], axis=0) for kind in set(edges["kind"])}
        return edges.assign(
            linked=np.array([linked[i, j] for i, j, _ in pairs]),
            same=np.array([same[kind][i, j] for i, j, kind in pairs]),
        )


def edge_stability(
    learner: Any,
    X: Any,
    groups: Any = None,
    *,
    subjects: Any = None,
    max_folds: int = 10,
    variables_without: Callable[[list[Hashable]], Any] | None = None,
) -> EdgeStability:
    """Refit a network learner without each environment in turn.

    With `subjects`, no subject is split. With more than `max_folds` units, several are left out at a time.
    `variables_without` gives the X that was built without the listed units, for variables that were themselves fitted.
    """
    require_groups(groups, "edge_stability")
    rows = describe_rows(X, groups=groups, subjects=subjects)
    rows.require_environments("edge_stability")
    unit, labels = rows.held_out_units()
    recordings = {"groups": rows.recording}
    folds = {}
    for fold in range(min(max_folds, len(labels))):
        left_out = list(labels[fold::max_folds])
        table = variables_without(left_out) if variables_without else X
        name = left_out[0] if len(left_out) == 1 else tuple(left_out)
        folds[name] = fit_on(learner, np.flatnonzero(unit % max_folds != fold), table, None, recordings).graph_
    return EdgeStability(fit_on(learner, np.arange(len(rows)), X, None, recordings), folds)
