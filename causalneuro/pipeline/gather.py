"""Joining the recordings into one study, and settling what its environments and its target are."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listing, unknown_name
from ..io.recording import Recording
from ..results import MISSING, Result
from ..study import Study
from .plan import extracted_path, load_manifest

# A recording whose amplitude is this many times the typical one, or this fraction, is in other units.
_UNIT_FAULT = 300
_RESPONSE_TIME = re.compile(r"(response|reaction)[ _]?time|rt", re.IGNORECASE)


def gather(out_dir: Path, settings: dict[str, Any]) -> Result:
    found, trials = load_manifest(out_dir)
    recordings = {recording.name: recording for recording in found}
    extracted = {name: Result.load(out_dir / extracted_path(recording)) for name, recording in recordings.items()}
    left_out = {name: result.skipped for name, result in extracted.items() if result.skipped}
    tables = {
        name: result.tables["values"].set_index("sample") for name, result in extracted.items() if not result.skipped
    }
    if not tables:
        raise InputError(
            f"None of the {len(recordings)} recordings can be used. The first: {next(iter(left_out.values()))}"
        )
    variables = (
        pd.concat(extracted[name].tables["variables"] for name in tables)
        .drop_duplicates("variable")
        .set_index("variable")
    )
    target = settings["target"]
    if target and target not in variables.index and not re.fullmatch(r"IC\d+_.+", target):
        raise InputError(unknown_name("target", target, variables.index))
    for name in set(settings["exogenous"]) - set(variables.index):
        raise InputError(unknown_name("exogenous variable", name, variables.index))

    left_out |= _unit_faults(tables, variables)
    kept, incomplete, dropped = _common_variables({n: t for n, t in tables.items() if n not in left_out}, target)
    for name, lacking in incomplete.items():
        sources = listing(variables.loc[lacking, "source"].unique(), 6)
        left_out[name] = " ".join(
            [f"It lacks a usable {sources}, which most others have.", *extracted[name].summary["notes"]]
        )
    used = [name for name in tables if name not in left_out]
    study = Study.from_tables(
        {name: tables[name][kept] for name in used},
        recordings=_describe([recordings[name] for name in used], extracted),
        variables=variables,
        conditions={name: extracted[name].tables["conditions"].drop(columns="sample") for name in used},
    )
    environment = settings["environment"] or _default_environment(study)
    if blocks := settings["time_blocks"]:
        position = study.data.groupby("recording", sort=False)
        block = position.cumcount() * blocks // position[kept[0]].transform("size") + 1
        study = replace(study, conditions=study.conditions.assign(time_block=block.astype(str)))
        environment = [*environment, "time_block"]
    for column in environment:
        if (unlabelled := study.groups(column) == MISSING).any() and len(environment) == 1:
            names = listing(study.data.index[unlabelled].unique("recording"))
            raise InputError(f"The environment '{column}' is not given for all of {names}. Add it, or use `include`.")
    summary = {
        "version": settings["version"],
        "kind": "trials"
        if trials
        else "eeg"
        if found[0].kind == "eeg"
        else "bold"
        if (variables["kind"] == "region").any()
        else "table",
        "target": target,
        "log_target": _takes_logarithm(study, target, settings["log_target"]),
        "environment": environment,
        "environments": study.groups(environment).nunique(),
        "exogenous": [name for name in kept if name in settings["exogenous"] or _is_design(study.data[name])],
        "dropped_variables": dropped,
    }
    missing = [(name, recordings[name].subject, recordings[name].path, reason) for name, reason in left_out.items()]
    excluded = pd.DataFrame(missing, columns=["recording", "subject", "path", "reason"])
    return Result(summary, study.to_tables() | {"excluded": excluded})


def _describe(recordings: list[Recording], extracted: dict[str, Result]) -> pd.DataFrame:
    rows = {}
    for recording in recordings:
        summary = extracted[recording.name].summary
        facts = summary | {"path": recording.path, "notes": " ".join(summary["notes"])}
        labels = {
            f"{key}_label" if key in [*facts, "recording"] else key: value for key, value in recording.labels.items()
        }
        rows[recording.name] = labels | facts
    return pd.DataFrame.from_dict(rows, orient="index").astype({"interval": float})


def _unit_faults(tables: dict[str, pd.DataFrame], variables: pd.DataFrame) -> dict[str, str]:
    channels = variables.index[variables["kind"] == "channel"]
    amplitude = pd.Series(
        {
            name: np.exp(table.filter(items=channels).median().median() / 2) if len(channels) else table.std().median()
            for name, table in tables.items()
        }
    )
    typical = amplitude.quantile(0.5, interpolation="lower")
    return {
        str(
            name
        ): f"Its signal is {size / typical:.2g} times that of a typical recording, so its units are probably wrong."
        for name, size in amplitude.items()
        if not typical / _UNIT_FAULT <= size <= typical * _UNIT_FAULT
    }


def _common_variables(
    tables: dict[str, pd.DataFrame], target: str | None
) -> tuple[list[str], dict[str, list[str]], dict[str, str]]:
    """The variables to keep, what each recording that goes lacks, and where each variable that goes is missing.

    Every recording must have every variable. Whichever has the largest share missing goes first, to lose little.
    """
    present = pd.DataFrame({name: pd.Series(True, table.columns) for name, table in tables.items()}).notna()
    present = present.loc[list(dict.fromkeys(column for table in tables.values() for column in table))]
    recordings: dict[str, list[str]] = {}
    variables: dict[str, str] = {}
    while not present.all(axis=None):
        by_recording, by_variable = 1 - present.mean(), (1 - present.mean(axis=1)).drop([target], errors="ignore")
        if target in present.index:
            by_recording[~present.loc[target]] = np.inf
        if by_recording.max() > by_variable.max():
            name = by_recording.idxmax()
            recordings[name] = present.index[~present[name]].tolist()
            present = present.drop(columns=name)
        else:
            name = by_variable.idxmax()
            variables[name] = listing(present.columns[~present.loc[name]], 3)
            present = present.drop(index=name)
    return present.index.tolist(), recordings, variables


def _default_environment(study: Study) -> list[str]:
    recordings = study.recordings
    if recordings["subject"].nunique() > 1:
        return ["subject"]
    labels = recordings.columns[: recordings.columns.get_loc("rows_found")]
    telling = (
        name for name in ["run", *labels] if name in recordings and recordings[name].nunique() == len(recordings)
    )
    return [next(telling, "recording")]


def _takes_logarithm(study: Study, target: str | None, setting: bool | str) -> bool:
    if target is None or target not in study.data or not setting:
        return False
    positive = study.data[target] > 0
    if setting == "auto":
        return bool(_RESPONSE_TIME.fullmatch(target) and positive.all())
    if not positive.all():
        recording = study.data.index[~positive].get_level_values("recording")[0]
        raise InputError(f"'{target}' is not positive in {recording}, so it has no logarithm. Set `log_target: false`.")
    return True


def _is_design(series: pd.Series) -> bool:
    """Whether a variable runs the same course in every recording, as only the experiment's design can."""
    courses = series.droplevel(["subject", "session"]).unstack("recording").dropna()
    return len(courses) > 10 and courses.shape[1] > 1 and bool(np.all(courses.var(axis=1) <= 1e-6 * series.var()))
