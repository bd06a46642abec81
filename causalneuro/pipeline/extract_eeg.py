"""Bandpower from an EEG or MEG recording, in fixed windows or before each trial."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..config import Eeg
from ..errors import InputError, counted, listing
from ..features.spectra import Spectra, window_spectra
from ..io.eeg import open_eeg
from ..io.recording import Recording
from ..io.tables import MISSING_CELLS, read_table
from ..results import Result, write_arrays
from .extracted import extracted_result

# A channel with this many times the power of the typical one, all through a recording, has lost contact.
_NOISY_CHANNEL = 50
_UNITS = {"mag": "ln fT²", "grad": "ln (fT/cm)²"}


def extract_eeg(recording: Recording, eeg: Eeg, target: str | None, spectra_file: Path) -> Result:
    raw = open_eeg(recording)
    ends, outcomes, conditions = read_trials(recording, target, eeg.covariates) if target else (None, None, None)
    window = eeg.trial_window if target else eeg.window
    try:
        spectra = window_spectra(raw, eeg.bands, window, ends)
    except (OSError, RuntimeError, ValueError, AssertionError) as error:
        raise InputError(f"{recording.path}: {error or 'the signal cannot be read'}") from error
    found = raw.n_times // round(window * raw.info["sfreq"]) if ends is None else len(ends)
    notes = [f"Marked bad: {listing(raw.info['bads'])}."] if raw.info["bads"] else []
    if lost := found - len(spectra.samples):
        notes.append(f"Dropped {counted(lost, 'window')} that were flat, marked BAD or outside the recording.")
    if len(spectra.samples):
        spectra = _without_artefacts(_without_bad_channels(spectra, raw, notes), eeg.artefact_ratio, notes)

    values = spectra.log_bandpower(eeg.bands)
    kinds = dict(zip(raw.ch_names, raw.get_channel_types(), strict=True))
    described = [
        ("channel", _UNITS.get(kinds[name], "ln µV²"), name, band) for name in spectra.channels for band in eeg.bands
    ]
    if outcomes is not None:
        values = values.join(outcomes)
        described += [("outcome" if name == target else "covariate", "as in the events", name, "") for name in outcomes]
    result = extracted_result(
        values,
        pd.DataFrame(described, values.columns, ["kind", "unit", "source", "band"]),
        rows_found=found,
        interval=None if target else window,
        preprocessing=f"log power in {window:g} s windows" + (" that end at each event" if target else ""),
        notes=notes,
        conditions=conditions,
    )
    write_arrays(spectra_file, **vars(spectra), window=window)
    return result


def read_trials(
    recording: Recording, target: str, covariates: list[str]
) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame]:
    """The onsets of the events that have a target value, their numeric variables, and their other columns."""
    if (path := recording.companion("events")) is None:
        raise InputError(f"{recording.path} has no events file, so it has no '{target}'.")
    table = read_table(path)
    onset = table.require("onset")
    columns = {name: table.require(name) for name in [target, *covariates]}
    onsets = table.numbers(onset)
    numeric = pd.DataFrame({name: table.numbers(column) for name, column in columns.items()})
    trials = np.flatnonzero(numeric[target].notna() & np.isfinite(onsets))
    if not len(trials):
        raise InputError(f"No event in {path} has both an onset and a value for '{target}'.")
    trials = trials[np.argsort(onsets[trials], kind="stable")]
    text = pd.DataFrame(table.rows, columns=table.header).drop(columns=[onset, columns[target]])
    text = text.mask(text.map(lambda cell: cell.lower() in MISSING_CELLS))
    return onsets[trials], numeric.iloc[trials].reset_index(drop=True), text.iloc[trials].reset_index(drop=True)


def load_spectra(path: Path) -> tuple[Spectra, float]:
    """A recording's spectra, and the length of their windows in seconds."""
    with np.load(path) as stored:
        spectra = Spectra(stored["coefficients"], stored["frequencies"], stored["channels"].tolist(), stored["samples"])
        return spectra, float(stored["window"])


def _without_bad_channels(spectra: Spectra, raw: Any, notes: list[str]) -> Spectra:
    power = pd.Series(np.median(spectra.power().sum(axis=-1), axis=0), spectra.channels)
    typical = power.groupby(np.array(raw.get_channel_types(spectra.channels))).transform("median")
    bad = {"Flat": power <= 1e-9 * typical, "Too noisy": power > _NOISY_CHANNEL * typical}
    notes += [
        f"{fault}, and so treated as bad: {listing(power.index[which])}." for fault, which in bad.items() if which.any()
    ]
    good = power.index[~(bad["Flat"] | bad["Too noisy"])].tolist()
    if not good:
        raise InputError("Every channel is flat.")
    return spectra.pick(good)


def _without_artefacts(spectra: Spectra, ratio: float | None, notes: list[str]) -> Spectra:
    power = spectra.power().sum(axis=-1)
    artefact = (power > (ratio or np.inf) * np.median(power, axis=0)).any(axis=1)
    if artefact.any():
        notes.append(f"Dropped {counted(int(artefact.sum()), 'window')} with an artefact.")
    return spectra.take(~artefact)
