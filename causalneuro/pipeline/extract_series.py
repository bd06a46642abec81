"""Region signals from a BOLD image, or variables from a ready-made table."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..config import Fmri
from ..errors import InputError, counted, listing
from ..features.regions import denoise, region_means
from ..io.bold import open_image, read_confounds, repetition_time, sidecar_tr
from ..io.recording import Recording
from ..io.tables import read_table
from ..results import Result
from .extracted import drop_incomplete, extracted_result


def extract_bold(recording: Recording, fmri: Fmri) -> Result:
    image = open_image(recording.path, 4)
    tr, mismatch = repetition_time(image, recording.tr or fmri.tr, recording.companion("sidecar"))
    signals = _flat_as_missing(region_means(image, fmri.atlas, fmri.lut, recording.companion("mask")))
    # The scanner's gain differs between runs. One factor for all regions removes it and leaves every slope as it is.
    is_raw = bool((signals.mean().dropna() > 5 * signals.std().dropna()).mean() > 0.5)
    if is_raw:
        signals *= 100 / signals.mean().mean()
    unit = "% of the run's mean" if is_raw else "as in the image"
    return _as_series(recording, signals, fmri, tr, unit=unit, notes=[mismatch] if mismatch else [])


def extract_table(recording: Recording, fmri: Fmri) -> Result:
    signals, conditions, notes = read_series(Path(recording.path))
    signals = _flat_as_missing(signals)
    if tr := recording.tr or fmri.tr or sidecar_tr(recording.companion("sidecar")):
        return _as_series(recording, signals, fmri, tr, unit="as in the table", notes=notes, conditions=conditions)
    variables = pd.DataFrame(
        {"kind": "variable", "unit": "as in the table", "source": signals.columns}, signals.columns
    )
    return extracted_result(
        signals,
        variables,
        rows_found=len(signals),
        interval=None,
        preprocessing="none",
        notes=notes,
        conditions=conditions,
    )


def read_series(path: Path) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """A table's numeric columns, its text columns, and notes on what was set aside."""
    table = read_table(path)
    conditions = pd.DataFrame({column: table.text(column) for column in table.header if table.is_text(column)})
    signals = pd.DataFrame({column: table.numbers(column) for column in table.header if column not in conditions})
    steps = signals.diff()[1:]
    counters = signals.columns[(steps > 0).all() & (steps.max() <= 1.01 * steps.min())]
    notes = [f"Not analysed, because it only counts time: {listing(counters)}."] if len(counters) else []
    signals = signals.drop(columns=counters)
    if signals.empty:
        raise InputError(f"{path} has no columns of numbers. A table needs one column per variable.")
    if reserved := [column for column in signals if column in ("subject", "session", "recording", "sample")]:
        if (signals[reserved].nunique() > 1).any():
            raise InputError(f"{path} has a column '{reserved[0]}' that varies. Save one table for each recording.")
        signals = signals.drop(columns=reserved)
    return signals, conditions.reindex(signals.index), notes


def _flat_as_missing(signals: pd.DataFrame) -> pd.DataFrame:
    return signals.loc[:, signals.max() > signals.min()].reindex(columns=signals.columns)


def _as_series(
    recording: Recording,
    signals: pd.DataFrame,
    fmri: Fmri,
    tr: float,
    *,
    unit: str,
    notes: list[str],
    conditions: pd.DataFrame | None = None,
) -> Result:
    complete, notes = drop_incomplete(signals, notes)
    keep, regressors, steps = signals.index.isin(complete.index), None, ["the mean"]
    if path := recording.companion("confounds"):
        confounds = read_confounds(path, len(signals), max_displacement=fmri.max_displacement)
        keep, regressors = keep & confounds.keep, confounds.regressors
        steps.append(confounds.description)
        if censored := int(np.sum(~confounds.keep)):
            notes = [*notes, f"Censored {counted(censored, 'volume')} for motion or unsteady signal."]
    if fmri.high_pass:
        steps.append(f"drifts below {fmri.high_pass:g} Hz")
    period = 1 / (fmri.high_pass * tr) if fmri.high_pass else None
    try:
        values = denoise(signals[complete.columns], regressors, period=period, keep=keep)
    except InputError as error:
        raise InputError(" ".join([f"{recording.path}: {error}", *notes])) from None
    variables = pd.DataFrame({"kind": "region", "unit": unit, "source": values.columns}, values.columns)
    preprocessing = "regressed out " + "; ".join(steps) + ("" if path else "; no confounds were given")
    return extracted_result(
        values,
        variables,
        rows_found=len(signals),
        interval=tr,
        preprocessing=preprocessing,
        notes=notes,
        conditions=conditions,
    )
