"""The network, with each edge's stability when environments are left out."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import NotApplicable, listing
from ..results import Result
from ..undersampling.bold import BoldNetwork
from ..undersampling.var import UndersampledVAR
from ..validation.edges import edge_stability
from .design import MAX_FOLDS, Design, load_design


def learn_network(out_dir: Path, settings: dict[str, Any]) -> Result:
    design = load_design(out_dir)
    method = _choose_method(design, settings["network"]["method"])
    signals = design.variables[design.variables["kind"] != "outcome"]
    # One source's bands share its noise, so each band gets a network of its own.
    bands = signals["band"] if "band" in signals else pd.Series("all", signals.index)
    networks, edges = [], []
    for band, members in signals.groupby(bands, sort=False):
        names = members.index.tolist()
        if method == "bold":
            learner = BoldNetwork(settings["alpha"], exogenous=[n for n in design.facts["exogenous"] if n in names])
        else:
            learner = UndersampledVAR(settings["network"]["max_rate"])
        table, facts = _learn(design, learner, names)
        networks.append({"name": band, "variables": names, **facts})
        edges.append(table.assign(network=band))
    return Result({"method": method, "networks": networks}, {"edges": pd.concat(edges, ignore_index=True)})


def _choose_method(design: Design, method: str) -> str:
    kind = design.facts["kind"]
    if method == "none":
        raise NotApplicable("It is turned off by `network.method`.")
    if kind == "trials":
        raise NotApplicable("The rows are trials, not evenly spaced samples. Run without a target to learn a network.")
    if method == "auto" and kind == "table":
        raise NotApplicable(
            "It is not known that the rows are a time series. Give --tr for BOLD, or set `network.method: var`."
        )
    method = method if method != "auto" else "bold" if kind == "bold" else "var"
    intervals = design.study.recordings["interval"].dropna().unique()
    if method == "var" and len(intervals) > 1:
        raise NotApplicable(
            f"The sampling intervals differ ({listing(intervals)} s), so one lag model cannot pool the recordings."
        )
    return method


def _learn(design: Design, learner: Any, names: list[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
    X = design.table[names]
    facts: dict[str, Any]
    try:
        stability = edge_stability(
            learner,
            X,
            design.groups,
            subjects=design.subjects,
            max_folds=MAX_FOLDS,
            variables_without=lambda units: design.table_without(units[0])[names],
        )
        model, edges, facts = stability.model, stability.to_frame(), {"folds": len(stability.folds)}
    except NotApplicable as reason:
        model, facts = learner.fit(X), {"folds": 0, "not_validated": str(reason)}
        edges = model.graph_.to_frame().assign(linked=np.nan, same=np.nan)
    weights = [
        np.nan if kind == "bidirected" else model.weights_.loc[a, b] for a, b, kind in edges.iloc[:, :3].to_numpy()
    ]
    if isinstance(model, UndersampledVAR):
        facts |= {"rate": model.rate_, "rates": model.rates_, "scores": model.scores_.rename(str).to_dict()}
    return edges.assign(weight=np.array(weights, dtype=float)), facts
