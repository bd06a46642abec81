"""Reading one recording into a table of variables. A recording that cannot be used is left out, with the reason."""

from pathlib import Path
from typing import Any

from ..config import Eeg, Fmri
from ..errors import InputError
from ..io.recording import Recording
from ..results import Result
from .extract_eeg import extract_eeg
from .extract_series import extract_bold, extract_table


def extract(out_dir: Path, settings: dict[str, Any]) -> Result:
    recording = Recording(**settings["recording"])
    try:
        if recording.kind == "eeg":
            spectra_file = spectra_path(out_dir, recording.name)
            return extract_eeg(recording, Eeg(**settings["eeg"]), settings["target"], spectra_file)
        reader = extract_bold if recording.kind == "bold" else extract_table
        return reader(recording, Fmri(**settings["fmri"]))
    except InputError as error:
        return Result({"skipped": str(error)})


def spectra_path(out_dir: Path, name: str) -> Path:
    return out_dir / name.partition("_")[0] / f"{name}_spectra.npz"
