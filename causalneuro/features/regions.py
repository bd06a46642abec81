"""Mean BOLD signals of atlas regions."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.bold import open_image, read_confounds, region_names, repetition_time, volumes
from ..stats.drift import drift_cosines, regress_out

HIGH_PASS = 0.008  # Hz
MIN_COVERAGE = 0.5
_MIN_DEGREES_OF_FREEDOM = 15


def roi_signals(bold: Any, atlas: Any, lut: Any = None, confounds: Any = None, tr: float | None = None) -> pd.DataFrame:
    """The mean of each atlas region in each volume, unscaled.

    Parameters
    ----------
    bold, atlas
        A 4D image and a 3D image of whole-number labels in the same space, or their paths.
    lut
        Region names: a mapping from label to name, or a table with the columns `index` and `name`.
    confounds
        An array, a DataFrame or a file. They are regressed out together with drifts slower than 0.008 Hz, and each
        region keeps its mean. Of an fMRIPrep file, motion, its derivatives, white matter and CSF are used.
    tr
        In seconds; needed only with `confounds`, and only if the header lacks it.

    A region that the scan covers by less than half is NaN.
    """
    image = open_image(bold, 4)
    signals = region_means(image, atlas, lut)
    if confounds is None:
        return signals
    if isinstance(confounds, str | Path):
        confounds = read_confounds(Path(confounds), len(signals)).regressors
    return denoise(signals, confounds, period=1 / (HIGH_PASS * repetition_time(image, tr, None)[0])) + signals.mean()


def region_means(image: Any, atlas: Any, lut: Any = None, mask: Any = None) -> pd.DataFrame:
    atlas = open_image(atlas, 3)
    labels = atlas_labels(atlas)
    on_grid = _on_grid(atlas, image)
    voxels = np.flatnonzero(on_grid > 0)
    region = np.searchsorted(labels, on_grid[voxels])
    size = np.maximum(np.bincount(region, minlength=len(labels)), _expected_size(atlas, image, labels))
    if mask is not None:
        inside = _on_grid(open_image(mask, 3), image)[voxels] > 0
        voxels, region = voxels[inside], region[inside]

    sums: list[np.ndarray] = []
    has_signal = np.zeros(len(voxels), dtype=bool)
    for volume in volumes(image):
        values = volume[voxels]
        if not sums:
            first, finite = values, np.isfinite(values)
        has_signal |= values != first
        sums.append(np.bincount(region, values if finite.all() else np.where(finite, values, 0), minlength=len(labels)))
    counts = np.bincount(region, finite, minlength=len(labels))
    covered = np.bincount(region, finite & (has_signal | (first != 0)), minlength=len(labels)) >= MIN_COVERAGE * size
    if not (covered := covered & (counts > 0)).any():
        raise InputError(
            f"No region of the atlas lies inside {image.get_filename() or 'the image'}. Are both in the same space?"
        )
    means = np.array(sums) / np.where(covered, counts, np.nan)
    means = means * getattr(image.dataobj, "slope", 1) + getattr(image.dataobj, "inter", 0)
    return pd.DataFrame(means, columns=_names(labels, region_names(lut))).rename_axis("sample")


def atlas_labels(atlas: Any) -> np.ndarray:
    values = np.unique(np.asanyarray(atlas.dataobj))
    labels = values[values > 0]
    if not len(labels) or np.abs(labels - np.rint(labels)).max() > 1e-3:
        raise InputError(f"{atlas.get_filename() or 'The atlas'} must hold whole-number region labels above 0.")
    return np.unique(np.rint(labels).astype(int))


def denoise(
    signals: pd.DataFrame, confounds: Any = None, *, period: float | None = None, keep: Any = None
) -> pd.DataFrame:
    """Regress out the mean, the confounds and drifts slower than `period` volumes, on the kept volumes only."""
    nuisance = np.empty((len(signals), 0)) if confounds is None else pd.DataFrame(confounds).to_numpy(dtype=float)
    if len(nuisance) != len(signals):
        raise InputError(
            f"The confounds have {len(nuisance)} rows, but there are {len(signals)} volumes. Check the pairing."
        )
    # A derivative has no value in the first volume.
    nuisance = np.vstack([np.nan_to_num(nuisance[:1]), nuisance[1:]])
    if keep is not None:
        signals, nuisance = signals[keep], nuisance[keep]
    if not np.isfinite(nuisance).all():
        volume = signals.index[np.argwhere(~np.isfinite(nuisance))[0, 0]]
        raise InputError(f"The confounds have no value for volume {volume}. Fill it in, or drop that confound.")
    if period and len(signals):
        nuisance = np.column_stack([nuisance, drift_cosines(signals.index.to_numpy(), period)])
    if len(signals) - nuisance.shape[1] < _MIN_DEGREES_OF_FREEDOM:
        raise InputError(
            f"Only {len(signals)} usable volumes for {nuisance.shape[1]} nuisance regressors: too few to analyse."
        )
    present = signals.dropna(axis=1)
    cleaned = pd.DataFrame(regress_out(present.to_numpy(), nuisance), index=signals.index, columns=present.columns)
    return cleaned.reindex(columns=signals.columns)


def _on_grid(labelled: Any, image: Any) -> np.ndarray:
    if not _same_grid(labelled, image):
        from nilearn.image import resample_img

        labelled = resample_img(labelled, image.affine, image.shape[:3], interpolation="nearest")
    return np.rint(np.nan_to_num(np.asanyarray(labelled.dataobj))).astype(int).ravel(order="F")


def _same_grid(one: Any, other: Any) -> bool:
    return one.shape[:3] == other.shape[:3] and np.allclose(one.affine, other.affine, atol=1e-4)


def _expected_size(atlas: Any, image: Any, labels: np.ndarray) -> np.ndarray:
    """Each region's size in the image's voxels, including what lies outside the field of view."""
    if _same_grid(atlas, image):
        return np.zeros(len(labels))
    own = _on_grid(atlas, atlas)
    volume_ratio = abs(np.linalg.det(atlas.affine) / np.linalg.det(image.affine))
    return np.floor(np.bincount(np.searchsorted(labels, own[own > 0])) * volume_ratio)


def _names(labels: np.ndarray, lut: dict[int, str]) -> list[str]:
    names = [lut.get(label) or f"region_{label}" for label in labels.tolist()]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name}_{label}" for name, label in zip(names, labels, strict=True)]
