"""Anchor regression, for the target or for each variable in turn."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError, NotApplicable, unknown_name
from ..invariance.anchor import DEFAULT_GAMMAS, AnchorRegression
from ..results import Result
from .causes import for_each_target
from .design import Design, load_design


@dataclass(frozen=True)
class Anchoring:
    """One target's anchors, and the candidates that remain as predictors."""

    groups: pd.Series
    continuous: list[str]
    predictors: list[str]

    def fit_arguments(self, table: pd.DataFrame) -> dict[str, Any]:
        return {"groups": self.groups, "anchors": table[self.continuous] if self.continuous else None}


def choose_anchors(design: Design, target: str, settings: dict[str, Any]) -> Anchoring:
    for name in set(settings["anchor"]["anchors"]) - set(design.variables.index):
        raise InputError(unknown_name("anchor", name, design.variables.index))
    named = [*design.facts["exogenous"], *settings["anchor"]["anchors"]]
    continuous = [name for name in dict.fromkeys(named) if name != target]
    predictors = [name for name in design.candidates(target) if name not in continuous]
    if not predictors:
        raise NotApplicable("Every candidate is an anchor, so there is nothing to regress on.")
    # Subjects' own baselines absorb any environment that holds whole subjects. Their recordings still differ.
    absorbed = design.subjects is not None and design.groups.groupby(design.subjects.to_numpy()).nunique().max() == 1
    return Anchoring(design.study.groups("recording") if absorbed else design.groups, continuous, predictors)


def make_anchor_regression(settings: dict[str, Any]) -> AnchorRegression:
    options = settings["anchor"]
    gammas = DEFAULT_GAMMAS if options["gamma"] == "auto" else sorted({*DEFAULT_GAMMAS, options["gamma"]})
    return AnchorRegression(options["gamma"], gammas=gammas, alpha=options["penalty"], l1_ratio=options["l1_ratio"])


def regress_on_anchors(out_dir: Path, settings: dict[str, Any]) -> Result:
    design = load_design(out_dir)
    targets = design.targets()[: settings["icp"]["max_targets"]]
    tables, skipped = for_each_target(targets, lambda target: _analyse(design, target, settings))
    anchoring = choose_anchors(design, tables["targets"]["target"][0], settings)
    categorical = "recordings" if anchoring.groups.name == "recording" else "environments"
    return Result({"categorical": categorical, "continuous": anchoring.continuous, "skipped_targets": skipped}, tables)


def _analyse(design: Design, target: str, settings: dict[str, Any]) -> dict[str, pd.DataFrame]:
    anchoring, table = choose_anchors(design, target, settings), design.table
    X, y = table[anchoring.predictors], table[target]
    model = make_anchor_regression(settings).fit(X, y, subjects=design.subjects, **anchoring.fit_arguments(table))
    if model.note_:
        raise NotApplicable(model.note_)
    errors = model.held_out_errors()
    worst = errors.max()
    outcome = {
        "gamma": model.gamma_,
        "anchor_share": model.anchor_share_,
        "worst_error_ratio": worst[model.gamma_] / worst[1.0],
    }
    tables = {"targets": pd.DataFrame([outcome])}
    if design.facts["target"]:
        spread = (table if design.subjects is None else table - table.groupby("subject").transform("mean")).std()
        path = model.path().rename_axis(columns="variable").stack().rename("slope").reset_index()
        tables["path"] = path.assign(standardised=path["slope"] * path["variable"].map(spread) / spread[target])
        tables["errors"] = errors.stack().rename("error").reset_index()
    return tables
