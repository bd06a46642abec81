"""What a run would find, from headers alone, and a config to start from."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from ..config import Config
from ..errors import InputError, counted, listing
from ..io.bold import open_image, read_confounds, repetition_time
from ..io.eeg import open_eeg
from ..io.recording import Recording
from .extract_eeg import read_trials
from .extract_series import read_series
from .extracted import MIN_ROWS
from .launch import workflow_root
from .plan import Plan, event_columns


@dataclass(frozen=True)
class Inspection:
    """What a recording holds or, if it is not `usable`, why it would be left out."""

    recording: Recording
    usable: bool
    text: str


def inspect(plan: Plan, recording: Recording) -> Inspection:
    try:
        rows, text = {"eeg": _eeg, "bold": _bold, "table": _table}[recording.kind](plan, recording)
    except InputError as error:
        return Inspection(recording, False, str(error))
    if rows < MIN_ROWS:
        return Inspection(recording, False, f"{text}: that gives {counted(rows, 'row')}, and {MIN_ROWS} are needed.")
    return Inspection(recording, True, text)


def overview(plan: Plan) -> list[str]:
    """The size of the study, and the names that can serve as environments or as the target."""
    recordings = plan.recordings
    kind = {"eeg": "EEG or MEG", "bold": "BOLD images", "table": "tables"}[recordings[0].kind]
    labels = dict.fromkeys(label for recording in recordings for label in recording.labels)
    levels = {label: len({recording.labels.get(label) for recording in recordings}) for label in labels}
    lines = [f"Found {counted(len(recordings), 'recording')} ({kind}) of {counted(len(plan.subjects), 'subject')}."]
    if varying := [f"{label} ({count})" for label, count in levels.items() if count > 1]:
        lines.append(f"Labels that can be the environment: {listing(varying, 30)}.")
    if recordings[0].kind == "eeg" and (columns := event_columns(recordings)):
        lines.append(f"Columns of the events, for a target: {listing(columns, 30)}.")
    if recordings[0].kind == "bold" and not plan.config.fmri.atlas:
        lines.append("A run will need an atlas (--atlas, or `fmri.atlas`).")
    if recordings[0].kind == "table" and not (plan.config.fmri.tr or recordings[0].tr):
        lines.append("If these are BOLD series, give their TR (--tr, or `fmri.tr`).")
    return lines


def config_text(plan: Plan) -> str:
    """The documented config, with this plan's settings filled in."""
    template = (workflow_root() / "config/config.yaml").read_text(encoding="utf-8").splitlines()[1:]
    values, defaults = plan.config.model_dump(mode="json"), Config().model_dump(mode="json")
    lines, section = [f"# {' '.join(line.split())}" for line in overview(plan)], ""
    for line in template:
        if match := re.fullmatch(r"( *)(\w+):( .*)?", line):
            indent, key, has_value = match.groups()
            section = section if indent else key
            value, default = (tree[section][key] if indent else tree[key] for tree in (values, defaults))
            if has_value and value != default:
                line = f"{indent}{key}: {json.dumps(value, ensure_ascii=False)}"
        lines.append(line)
    return "\n".join(lines) + "\n"


def _eeg(plan: Plan, recording: Recording) -> tuple[int, str]:
    raw, eeg = open_eeg(recording), plan.config.eeg
    seconds = raw.n_times / raw.info["sfreq"]
    bad = f" ({len(raw.info['bads'])} bad)" if raw.info["bads"] else ""
    text = f"{counted(len(raw.ch_names), 'channel')}{bad}, {raw.info['sfreq']:.5g} Hz, {seconds:.0f} s"
    if plan.trials and plan.config.target:
        trials = len(read_trials(recording, plan.config.target, eeg.covariates)[0])
        return trials, f"{text}, {counted(trials, 'trial')}"
    return int(seconds // eeg.window), text


def _bold(plan: Plan, recording: Recording) -> tuple[int, str]:
    image, fmri = open_image(recording.path, 4), plan.config.fmri
    tr, mismatch = repetition_time(image, recording.tr or fmri.tr, recording.companion("sidecar"))
    rows, confounds = image.shape[3], "no confounds"
    if path := recording.companion("confounds"):
        keep = read_confounds(path, image.shape[3], max_displacement=fmri.max_displacement).keep
        rows, confounds = int(keep.sum()), f"{len(keep) - keep.sum()} censored"
    return rows, f"{counted(image.shape[3], 'volume')}, TR {tr:g} s, {confounds}" + (
        f". {mismatch}" if mismatch else ""
    )


def _table(plan: Plan, recording: Recording) -> tuple[int, str]:
    signals = read_series(Path(recording.path))[0]
    return len(
        signals
    ), f"{counted(len(signals), 'row')} of {counted(signals.shape[1], 'variable')}: {listing(signals, 4)}"
