"""Finding recordings in a BIDS folder or in fMRIPrep's output, from file names alone."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError, listing, unknown_name
from .recording import SUFFIXES, Recording, beside, existing, recording_name
from .tables import MISSING_CELLS, read_table

_LABEL_NAMES = {"sub": "subject", "ses": "session"}
_VERSION_ENTITIES = ("space", "cohort", "res", "den", "desc")
_DEFAULT_SPACE = "MNI152NLin2009cAsym"


def entities(path: Path) -> dict[str, str]:
    pairs = (part.split("-", 1) for part in beside(path, "").name.split("_") if "-" in part)
    return {_LABEL_NAMES.get(key, key): value for key, value in pairs}


def find_eeg(root: Path) -> list[Recording]:
    participants = _participants(root)
    found = []
    for datatype in ("eeg", "meg"):
        for path in _glob(root, f"{datatype}/sub-*_{datatype}.*"):
            labels = entities(path)
            if path.name.lower().endswith(SUFFIXES["eeg"]) and int(labels.pop("split", 1)) == 1:
                stem = path.name.rpartition("_")[0]
                files = existing(
                    events=path.with_name(f"{stem}_events.tsv"), channels=path.with_name(f"{stem}_channels.tsv")
                )
                described = participants.get(labels["subject"], {}) | labels
                found.append(
                    Recording(recording_name(labels), "eeg", str(path), described, files | {"bids": str(root)})
                )
    return found


def find_bold(root: Path, space: str | None) -> list[Recording]:
    """One preprocessed image per run, all in the same space."""
    versions: dict[str, list[Path]] = defaultdict(list)
    for path in _glob(root, "func/sub-*_desc-preproc_bold.nii*"):
        versions[entities(path).get("space", "native")].append(path)
    if not versions:
        return []
    space = space or _default_space(root, list(versions))
    if space not in versions:
        raise InputError(f"{root}: {unknown_name('space', space, versions)} The atlas must be in the same space.")
    participants = _participants(root)
    runs: dict[str, Recording] = {}
    for path in sorted(versions[space], key=lambda path: entities(path).get("res") != "2"):
        labels = {key: value for key, value in entities(path).items() if key not in _VERSION_ENTITIES}
        stem = "_".join(part for part in path.name.split("_")[:-1] if part.split("-")[0] not in _VERSION_ENTITIES)
        confounds = (path.with_name(f"{stem}_desc-confounds_{ending}.tsv") for ending in ("timeseries", "regressors"))
        files = existing(
            sidecar=beside(path, ".json"),
            mask=path.with_name(path.name.replace("desc-preproc_bold", "desc-brain_mask")),
            confounds=next((table for table in confounds if table.is_file()), None),
        )
        described = participants.get(labels["subject"], {}) | labels
        runs.setdefault(stem, Recording(recording_name(labels), "bold", str(path), described, files))
    return list(runs.values())


def has_raw_bold(root: Path) -> bool:
    return any(_glob(root, "func/sub-*_bold.nii*"))


def _glob(root: Path, pattern: str) -> Iterator[Path]:
    yield from sorted(root.glob(f"sub-*/{pattern}"))
    yield from sorted(root.glob(f"sub-*/ses-*/{pattern}"))


def _default_space(root: Path, spaces: list[str]) -> str:
    templates = [space for space in spaces if space.startswith("MNI")]
    if _DEFAULT_SPACE in spaces:
        return _DEFAULT_SPACE
    if len(templates) == 1 or len(spaces) == 1:
        return (templates or spaces)[0]
    raise InputError(f"{root} has images in the spaces {listing(spaces)}. Set `fmri.space` to that of the atlas.")


def _participants(root: Path) -> dict[str, dict[str, str]]:
    if not (root / "participants.tsv").is_file():
        return {}
    table = read_table(root / "participants.tsv")
    key = table.require("participant_id")
    rows = (dict(zip(table.header, row, strict=True)) for row in table.rows)
    return {
        row[key].removeprefix("sub-"): {c: v for c, v in row.items() if c != key and v.lower() not in MISSING_CELLS}
        for row in rows
    }
