"""Comparing ways of defining the variables, by how the target's model holds up under each."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import pandas as pd

from ..errors import InputError, NotApplicable, unknown_name
from ..validation.definitions import summarise_definitions
from ..validation.held_out import leave_one_environment_out
from .causes import make_stabilized
from .design import Design

Merges = dict[str, list[str]]


def compare_variable_definitions(design: Design, settings: dict[str, Any]) -> pd.DataFrame | None:
    """The analysed variables against the channels, each band alone, and the merges in the config."""
    target, variables = design.facts["target"], design.study.variables
    candidates = design.candidates(target)
    definitions: dict[str, Merges] = {"as analysed": {name: [name] for name in candidates}}
    if design.fold_power is not None and variables.loc[target, "kind"] != "component":
        definitions["channels"] = {
            name: [name] for name in variables.index[variables["kind"] != "component"] if name != target
        }
    if "band" in variables and (bands := variables.loc[candidates].query("band != ''")["band"]).nunique() > 1:
        definitions |= {
            f"{band} only": {name: [name] for name in names.index} for band, names in bands.groupby(bands, sort=False)
        }
    for title, merges in settings["validation"]["definitions"].items():
        merged = {name for members in merges.values() for name in members}
        for name in merged - set(candidates):
            raise InputError(f"In the definition '{title}': {unknown_name('candidate', name, candidates)}")
        definitions[title] = {name: [name] for name in candidates if name not in merged} | merges

    if len(definitions) == 1:
        return None
    results = {}
    for title, merges in definitions.items():
        without: Callable[[Hashable], tuple[Any, Any]] = partial(_variables_without, design, merges)
        X, y = without(design.rows.held_out_units()[1][0])
        try:
            held_out = leave_one_environment_out(
                make_stabilized(settings),
                X,
                y,
                design.groups,
                subjects=design.subjects,
                alpha=settings["alpha"],
                variables_without=without,
            )
        except NotApplicable:
            continue
        results[title] = len(merges), held_out
    return summarise_definitions(results, settings["alpha"]).reset_index() if results else None


def _variables_without(design: Design, merges: Merges, unit: Hashable) -> tuple[pd.DataFrame, pd.Series]:
    analysed = design.table_without(unit)
    table = pd.concat([analysed, design.study.data.drop(columns=analysed.columns)], axis=1)
    merged = {name: table[members].to_numpy().mean(axis=1) for name, members in merges.items()}
    return pd.DataFrame(merged, index=table.index), table[design.facts["target"]]
