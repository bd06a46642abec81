"""Bandpower of EEG and MEG."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import fft

from ..errors import InputError
from ..io.eeg import brain_channels

Bands = Mapping[str, Sequence[float]]
BANDS: Bands = {"theta": (4, 8), "alpha": (8, 13), "beta": (13, 30)}
_SAMPLES_PER_READ = 1 << 20
# From SI units to microvolts, femtotesla, and femtotesla per centimetre.
_UNIT_FACTORS = {"mag": 1e15, "grad": 1e13}
_MICRO = 1e6


@dataclass(frozen=True)
class Spectra:
    """Fourier coefficients (windows by channels by frequencies), scaled so that their squared sizes add up to power.

    They are linear in the signal, so any spatial filter's bandpower follows without reading the recording again.
    """

    coefficients: np.ndarray
    frequencies: np.ndarray
    channels: list[str]
    samples: np.ndarray

    def power(self) -> np.ndarray:
        return self.coefficients.real**2 + self.coefficients.imag**2

    def log_bandpower(self, bands: Bands) -> pd.DataFrame:
        """NaN where a channel has no power at all."""
        membership = np.column_stack([_in_band(self.frequencies, band) for band in bands.values()])
        power = (self.power() @ membership.astype(float)).reshape(len(self.samples), len(self.channels) * len(bands))
        columns = [f"{channel}_{band}" for channel in self.channels for band in bands]
        return pd.DataFrame(
            np.log(np.where(power > 1e-20, power, np.nan)), pd.Index(self.samples, name="sample"), columns
        )

    def filtered(self, filters: np.ndarray, names: list[str]) -> Spectra:
        return replace(self, coefficients=filters @ self.coefficients, channels=names)

    def covariance(self, windows: np.ndarray) -> np.ndarray:
        """The channels' covariance within the bands, averaged over these windows."""
        flat = np.moveaxis(self.coefficients[windows], 1, 0).reshape(len(self.channels), -1).astype(complex)
        return (flat @ flat.conj().T).real / len(windows)

    def take(self, windows: np.ndarray) -> Spectra:
        return replace(self, coefficients=self.coefficients[windows], samples=self.samples[windows])

    def pick(self, channels: list[str]) -> Spectra:
        picks = [self.channels.index(channel) for channel in channels]
        return replace(self, coefficients=self.coefficients[:, picks], channels=channels)


def bandpower(raw_or_epochs: Any, bands: Bands = BANDS, window: float = 2.0) -> pd.DataFrame:
    """The natural log of absolute power (µV² for EEG), in columns named "<channel>_<band>".

    A `Raw` gives one row per `window` seconds, without overlap; `Epochs` give one row per epoch. A band includes its
    lower edge and not its upper one. Bad channels are left out, and so are windows that are flat or touch a BAD
    annotation: the index, `sample`, shows the gap.
    """
    if not hasattr(raw_or_epochs, "get_data") or not hasattr(raw_or_epochs, "info"):
        raise InputError(f"`bandpower` takes an MNE Raw or Epochs object, not {type(raw_or_epochs).__name__}.")
    if hasattr(raw_or_epochs, "selection"):
        spectra = _epoch_spectra(raw_or_epochs, bands)
    else:
        spectra = window_spectra(raw_or_epochs, bands, window)
    table = spectra.log_bandpower(bands)
    return table.dropna(subset=table.columns[table.notna().any()])


def window_spectra(raw: Any, bands: Bands, window: float, ends: np.ndarray | None = None) -> Spectra:
    """Spectra of consecutive windows, or of those that end at the times `ends`. Unusable windows are left out."""
    rate = raw.info["sfreq"]
    length = round(window * rate)
    if not 4 <= length <= raw.n_times:
        raise InputError(
            f"A window of {window:g} s does not fit a recording of {raw.n_times / rate:.3g} s at {rate:g} Hz."
        )
    starts = np.arange(raw.n_times // length) * length if ends is None else np.rint(ends * rate).astype(int) - length
    usable = (starts >= 0) & (starts + length <= raw.n_times)
    for annotation in raw.annotations:
        if annotation["description"].lower().startswith(("bad", "edge", "boundary")):
            onset = (annotation["onset"] - raw.first_time) * rate
            usable &= (starts + length <= onset + 1e-6) | (starts >= onset + annotation["duration"] * rate - 1e-6)
    channels = _good_channels(raw.info)
    batches = _read_windows(raw, channels, starts[usable], length)
    return _transform(batches, raw.info, channels, length, bands, np.flatnonzero(usable))


def _epoch_spectra(epochs: Any, bands: Bands) -> Spectra:
    channels = _good_channels(epochs.info)
    epochs = epochs if epochs.preload else epochs.copy().drop_bad(verbose="error")
    step = max(1, _SAMPLES_PER_READ // (len(channels) * len(epochs.times)))
    batches = (
        epochs.get_data(channels, item=slice(first, first + step), copy=False, verbose="error")
        for first in range(0, len(epochs), step)
    )
    return _transform(batches, epochs.info, channels, len(epochs.times), bands, np.asarray(epochs.selection))


def _good_channels(info: Any) -> list[str]:
    if not (channels := brain_channels(info)):
        raise InputError("The recording has no good EEG or MEG channel. Check the channel types and `info['bads']`.")
    return channels


def _read_windows(raw: Any, channels: list[str], starts: np.ndarray, length: int) -> Iterator[np.ndarray]:
    step = max(1, _SAMPLES_PER_READ // (len(channels) * length))
    for adjoining in np.split(starts, np.flatnonzero(np.diff(starts) != length) + 1):
        for first in range(0, len(adjoining), step):
            batch = adjoining[first : first + step]
            signal = raw.get_data(channels, int(batch[0]), int(batch[-1] + length), verbose="error")
            yield signal.reshape(len(channels), len(batch), length).swapaxes(0, 1)


def _transform(
    batches: Iterable[np.ndarray], info: Any, channels: list[str], length: int, bands: Bands, samples: np.ndarray
) -> Spectra:
    frequencies = fft.rfftfreq(length, 1 / info["sfreq"])
    wanted = np.any([_checked_band(frequencies, name, band) for name, band in bands.items()], axis=0)
    taper = np.hamming(length + 1)[:-1]
    units = np.array([_UNIT_FACTORS.get(kind, _MICRO) for kind in info.get_channel_types(channels)])
    scale = units[:, None] * np.sqrt(2 / (length * taper @ taper))
    parts, usable = [np.empty((0, len(channels), wanted.sum()), dtype=np.complex64)], [np.empty(0, dtype=bool)]
    for signal in batches:
        centred = signal - signal.mean(axis=-1, keepdims=True)
        centred *= taper
        parts.append((fft.rfft(centred, overwrite_x=True)[..., wanted] * scale).astype(np.complex64))
        usable.append(~_padded(signal) & np.isfinite(parts[-1]).all(axis=(1, 2)))
    return Spectra(np.concatenate(parts), frequencies[wanted], channels, samples).take(np.concatenate(usable))


def _padded(signal: np.ndarray) -> np.ndarray:
    """Windows in which all channels stand still at once for more than a moment."""
    limit = max(2, 0.05 * signal.shape[-1])
    padded = np.sum(np.diff(signal[:, 0]) == 0, axis=-1) > limit
    padded[padded] = np.sum((np.diff(signal[padded]) == 0).all(axis=1), axis=-1) > limit
    return padded


def _in_band(frequencies: np.ndarray, band: Sequence[float]) -> np.ndarray:
    return (frequencies >= band[0] - 1e-9) & (frequencies < band[1] - 1e-9)


def _checked_band(frequencies: np.ndarray, name: str, band: Sequence[float]) -> np.ndarray:
    inside = _in_band(frequencies, band)
    if not inside.any() or band[1] > frequencies[-1] + frequencies[1] / 2:
        raise InputError(
            f"The band '{name}' ({band[0]:g} to {band[1]:g} Hz) is not covered: this window resolves steps of "
            f"{frequencies[1]:.3g} Hz up to {frequencies[-1]:.4g} Hz. Change the band, or lengthen the window."
        )
    return inside
