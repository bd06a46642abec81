"""Finding the recordings that a folder, a sheet or a pattern names. No recording is opened."""

import glob
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from math import isnan, nan
from pathlib import Path

from ..errors import InputError, listing
from . import bids
from .recording import SUFFIXES, Recording, beside, existing, kind_of, natural_order, recording_name
from .tables import MISSING_CELLS, read_table

ONLY_SUBJECT = "01"
_PLACEHOLDER = re.compile(r"(\{[A-Za-z_]\w*\}|\*)")
_PATH_COLUMNS = ("path", "file", "filename")
_SHEET_COLUMNS = {
    "subject": ("subject", "participant_id", "participant", "sub"),
    "session": ("session", "ses"),
    "run": ("run",),
    "task": ("task",),
    "events": ("events",),
    "confounds": ("confounds",),
    "tr": ("tr", "repetition_time", "RepetitionTime"),
}


def find_recordings(data: str, *, prefer_bold: bool = False, space: str | None = None) -> list[Recording]:
    """The recordings, all of one kind, in the natural order of their names."""
    path = Path(data).expanduser().absolute()
    if path.is_dir() and path.suffix not in SUFFIXES["eeg"]:
        found = _in_folder(path, prefer_bold, space)
    elif path.is_file() and kind_of(path) == "table":
        found = _in_sheet(path)
    else:
        found = _matching(path)
    if len(kinds := {recording.kind for recording in found}) > 1:
        raise InputError(f"{data} mixes recordings of the kinds {listing(sorted(kinds))}. Run each kind by itself.")
    for name, count in Counter(recording.name.lower() for recording in found).items():
        if count > 1:
            twins = listing(recording.path for recording in found if recording.name.lower() == name)
            raise InputError(f"These files have the same labels: {twins}. Tell them apart by a run or session label.")
    return sorted(found, key=lambda recording: natural_order(recording.name))


def _in_folder(root: Path, prefer_bold: bool, space: str | None) -> list[Recording]:
    eeg = bids.find_eeg(root)
    if found := (eeg if eeg and not prefer_bold else bids.find_bold(root, space) or eeg):
        return found
    if bids.has_raw_bold(root):
        raise InputError(f"{root} holds BOLD that is not preprocessed. Run fMRIPrep, and give its output folder.")
    raise InputError(
        f"{root} has no BIDS recordings (sub-*/eeg, sub-*/meg, or sub-*/func from fMRIPrep). "
        f"For loose files, give a quoted pattern such as '{root}/{{subject}}_{{run}}.edf'."
    )


def _matching(pattern: Path) -> list[Recording]:
    # A folder that exists is taken as it is, even if its name has braces or a star.
    base = next(folder for folder in pattern.parents if folder.is_dir())
    wildcard, expression, seen = "", "", set()
    for position, part in enumerate(_PLACEHOLDER.split(pattern.relative_to(base).as_posix())):
        if position % 2 == 0:
            wildcard, expression = wildcard + glob.escape(part), expression + re.escape(part)
            continue
        name = f"_{position}" if part == "*" else {"sub": "subject", "ses": "session"}.get(part[1:-1], part[1:-1])
        wildcard += "" if wildcard.endswith("*") else "*"
        expression += f"(?P={name})" if name in seen else f"(?P<{name}>[^/]{'*' if part == '*' else '+'})"
        seen.add(name)
    readings = {}
    for path in sorted(base.glob(wildcard)):
        name = path.relative_to(base).as_posix()
        if not path.name.startswith(".") and (longest := re.fullmatch(expression, name)):
            shortest = re.fullmatch(expression.replace(">[^/]+)", ">[^/]+?)"), name) or longest
            readings[path] = shortest.groupdict(), longest.groupdict()
    clear = {_shape(one.get("subject", "")) for one, other in readings.values() if one == other}
    found = []
    for path, (one, other) in readings.items():
        matched = one if one.get("subject") == other.get("subject") else _likelier(path, one, other, clear)
        labels = {name: value for name, value in matched.items() if not name.startswith("_")}
        if starred := "".join(value for name, value in matched.items() if name.startswith("_")):
            labels["file"] = starred
        found.append(_loose(path, labels, labels))
    if not found:
        beside_it = listing(sorted(path.name for path in base.iterdir()), 6)
        raise InputError(
            f"No file matches {pattern}. The folder {base} holds: {beside_it}. "
            "Give a BIDS folder, a sheet of recordings, or a quoted pattern such as 'data/{subject}_{run}.edf'."
        )
    return found


def _shape(label: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", label))


def _likelier(path: Path, one: dict[str, str], other: dict[str, str], clear: set[str]) -> dict[str, str]:
    """Of two ways to read a name, the one whose subject looks like those of the files that leave no doubt."""
    fitting = [reading for reading in (one, other) if _shape(reading["subject"]) in clear]
    if len(fitting) != 1:
        raise InputError(
            f"The subject of {path} could be '{one['subject']}' or '{other['subject']}'. "
            "Spell out more of the name in the pattern, or list the recordings in a sheet."
        )
    return fitting[0]


def _in_sheet(sheet: Path) -> list[Recording]:
    table = read_table(sheet)
    if (path_column := table.find(*_PATH_COLUMNS)) is None:
        if not any(cell.lower().endswith(sum(SUFFIXES.values(), ())) for cell in table.rows[0]):
            return [_loose(sheet, {}, {})]
        raise InputError(f"{sheet} lists recordings, but has no column `path`. Give the file names that heading.")
    names = {table.find(*spellings): name for name, spellings in _SHEET_COLUMNS.items()}
    if table.find(*_SHEET_COLUMNS["subject"]) is None:
        raise InputError(f"{sheet} has no column `subject`; its columns are {listing(table.header)}. Add one.")
    rows = []
    for cells, line in zip(table.rows, table.lines, strict=True):
        pairs = zip(table.header, cells, strict=True)
        row = {names.get(column, column): cell for column, cell in pairs if cell.lower() not in MISSING_CELLS}
        if path_column not in row or "subject" not in row:
            raise InputError(f"{sheet}, line {line} lacks a path or a subject. Fill it in, or remove the line.")
        rows.append(row | {"subject": row["subject"].removeprefix("sub-")})
    if repeated := [path for path, count in Counter(row[path_column] for row in rows).items() if count > 1]:
        raise InputError(f"{sheet} lists {listing(repeated)} more than once. Keep one line for each recording.")
    identities = [{key: row[key] for key in ("subject", "session", "task", "run") if key in row} for row in rows]
    ambiguous = len({tuple(identity.items()) for identity in identities}) < len(rows)
    trs = table.numbers(column).tolist() if (column := table.find(*_SHEET_COLUMNS["tr"])) else [nan] * len(rows)
    if implausible := [tr for tr in trs if tr <= 0 or tr > 30]:
        raise InputError(f"{sheet} gives a TR of {implausible[0]:g}. Give it in seconds.")
    found = []
    for row, identity, tr in zip(rows, identities, trs, strict=True):
        listed = row.pop(path_column)
        files = {role: str(sheet.parent / row.pop(role)) for role in ("events", "confounds") if role in row}
        loose = _loose(sheet.parent / listed, identity | ({"file": listed} if ambiguous else {}), row, files.items())
        found.append(replace(loose, tr=None if isnan(tr) else tr))
    return found


def _loose(
    path: Path, identity: dict[str, str], labels: dict[str, str], files: Iterable[tuple[str, str]] = ()
) -> Recording:
    only = {"subject": ONLY_SUBJECT}
    companions = existing(sidecar=beside(path, ".json"), events=beside(path, "_events.tsv")) | dict(files)
    return Recording(recording_name(only | identity), kind_of(path), str(path), only | labels, companions)
