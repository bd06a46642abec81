"""coroICA on the study's spectra: once on all recordings, and once more without each validation fold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from ..config import CoroIca
from ..decomposition.unmixing import Unmixing, unmix
from ..errors import NotApplicable
from ..features.spectra import Spectra
from ..results import Result, write_arrays
from ..stats.dependence import time_blocks
from ..stats.moments import split_sorted
from .design import FOLD_POWER_FILE, MAX_FOLDS, Design, load_design
from .extract import spectra_path
from .extract_eeg import load_spectra


def find_components(out_dir: Path, settings: dict[str, Any]) -> Result:
    options, bands = CoroIca(**settings["coroica"]), settings["eeg"]["bands"]
    (out_dir / FOLD_POWER_FILE).unlink(missing_ok=True)
    design = load_design(out_dir, components=False)
    sensors = design.variables[design.variables["kind"] == "channel"]
    channels = sensors["source"].unique().tolist()
    if len(channels) < 2:
        raise NotApplicable("coroICA unmixes EEG or MEG channels, and these data have none to unmix.")
    if not options.enabled:
        raise NotApplicable("It is turned off by `coroica.enabled`, so channels are analysed.")

    fold_of_row = design.rows.held_out_units()[0] % MAX_FOLDS
    groups = list(_partition_covariances(out_dir, design, channels, fold_of_row, options.partition))
    whole = _strongest_first([stack for _, stack in groups], options)
    kept = min(options.keep, len(whole.filters))
    names = [f"IC{number}" for number in range(1, kept + 1)]
    filters, similarity = [whole.filters[:kept]], []
    for fold in range(fold_of_row.max() + 1 if fold_of_row.any() else 0):
        refit = _strongest_first([stack for owner, stack in groups if owner != fold], options)
        order, match = _match(whole, refit, kept, own_choice=design.facts["kind"] == "trials")
        filters.append(refit.filters[order])
        similarity.append(match)

    power, spectrum = [], []
    for spectra, _ in _each_recording(out_dir, design, channels):
        power.append([spectra.filtered(rows, names).log_bandpower(bands) for rows in filters])
        median = np.median(spectra.filtered(filters[0], names).power(), axis=0)
        spectrum.append(pd.DataFrame(median.T, pd.Index(spectra.frequencies.round(1), name="frequency"), names))
    by_fit = np.concatenate(power, axis=1)
    write_arrays(out_dir / FOLD_POWER_FILE, power=by_fit[1:])

    patterns = pd.DataFrame(whole.patterns[:, :kept], pd.Index(channels, name="channel"), names)
    described = [(f"{name}_{band}", "component", "ln power", name, band) for name in names for band in bands]
    variables = pd.DataFrame(described, columns=["variable", "kind", "unit", "source", "band"])
    components = {
        "component": names,
        "peak_channel": patterns.abs().idxmax().to_numpy(),
        "note": np.where(_is_ocular(patterns), "probably eyes", ""),
        "leakage": whole.leakage[:kept],
        "held_out_similarity": np.median(similarity, axis=0) if similarity else np.nan,
    }
    summary = {
        "analysed": design.facts["target"] not in sensors.index,
        "channels": len(channels),
        "rank": len(whole.filters),
        "iterations": whole.solver.n_iter,
        "converged": whole.solver.converged,
    }
    tables = {
        "components": pd.DataFrame(components),
        "patterns": patterns.reset_index(),
        "filters": pd.DataFrame(filters[0].T, patterns.index, names).reset_index(),
        "spectra": pd.concat(spectrum).groupby("frequency").median().reset_index(),
        "variables": variables,
        "power": pd.DataFrame(by_fit[0], design.study.data.index, variables["variable"].tolist()).reset_index(),
    }
    return Result(summary, tables)


def _each_recording(out_dir: Path, design: Design, channels: list[str]) -> Iterator[tuple[Spectra, float]]:
    """The spectra of the study's rows, one recording at a time."""
    index = design.study.data.index
    samples = pd.Series(index.get_level_values("sample"), index.get_level_values("recording"))
    for name, wanted in samples.groupby(level=0, sort=False):
        spectra, window = load_spectra(spectra_path(out_dir, str(name)))
        yield spectra.pick(channels).take(np.searchsorted(spectra.samples, wanted)), window


def _partition_covariances(
    out_dir: Path, design: Design, channels: list[str], fold_of_row: np.ndarray, seconds: float
) -> Iterator[tuple[int, np.ndarray]]:
    """A stack of covariances per recording and fold. Noise need then be stationary only within a recording."""
    start = 0
    for spectra, window in _each_recording(out_dir, design, channels):
        folds = fold_of_row[start : (start := start + len(spectra.samples))]
        for fold in np.unique(folds):
            windows = np.flatnonzero(folds == fold)
            partition = time_blocks(np.zeros(len(windows), dtype=int), max(1, seconds / window), at_least=2)
            yield fold, np.stack([spectra.covariance(part) for part in split_sorted(windows, partition)])


def _strongest_first(groups: list[np.ndarray], options: CoroIca) -> Unmixing:
    """Order components by their share of the channels' variance in a typical stretch of a typical recording.

    The most cleanly separated components are eyes and muscles. Most are brief or focal, and so come late.
    """
    found = unmix(groups, max_rank=options.max_rank)
    shares = []
    for stack in groups:
        sources = np.median(np.einsum("kic,ic->ki", found.filters @ stack, found.filters), axis=0)
        channels = np.median(np.einsum("kcc->kc", stack), axis=0)
        shares.append(np.median(found.patterns**2 / channels[:, None], axis=0) * sources)
    order = np.argsort(-np.median(shares, axis=0), kind="stable")
    return replace(found, filters=found.filters[order], patterns=found.patterns[:, order], leakage=found.leakage[order])


def _is_ocular(patterns: pd.DataFrame) -> np.ndarray:
    """Patterns that peak above the eyes, in a cap that is dense enough for that to mean something."""
    return patterns.abs().idxmax().str.fullmatch("Fp[12z]|AF[78]").to_numpy() & (len(patterns) >= 16)


def _match(whole: Unmixing, refit: Unmixing, kept: int, *, own_choice: bool) -> tuple[np.ndarray, np.ndarray]:
    """Which of a fold's components stand for the study's, and the size of the cosine between their patterns.

    To predict an outcome, a fold uses its own best components, and the match only names them. Where the components
    are themselves the subject of a claim, it uses whichever of its components are most like them.
    """
    ours, theirs = (fit.patterns / np.linalg.norm(fit.patterns, axis=0) for fit in (whole, refit))
    if theirs.shape[1] < kept:
        raise NotApplicable(f"Without one fold, the data have rank {theirs.shape[1]}: too low for {kept} components.")
    similarity = np.abs(ours[:, :kept].T @ theirs)
    best = linear_sum_assignment(similarity, maximize=True)[1]
    order = linear_sum_assignment(similarity[:, :kept], maximize=True)[1] if own_choice else best
    return order, similarity[np.arange(kept), best]
