"""Region means, bandpower and coroICA, beside the usual tools."""

import tempfile

import coroica
import mne
import nibabel as nib
import numpy as np
from nilearn.maskers import NiftiLabelsMasker

import causalneuro as cn
from harness import DATA, FIRST_SEED, table, timed
from scenarios import amari_error, confounded_sources


def row(name, ours, peer, agreement):
    (found, seconds), (expected, peer_seconds) = timed(ours, 3), timed(peer)
    return name, f"{seconds:.2g}", f"{peer_seconds:.2g}", f"{peer_seconds / seconds:.1f}", agreement(found, expected)


def regions(rng):
    shape = (91, 109, 91)
    inside = np.sum((np.moveaxis(np.indices(shape), 0, -1) / shape - 0.5) ** 2, axis=-1) < 0.16
    atlas = nib.Nifti1Image((inside * rng.integers(1, 201, shape)).astype(np.int16), np.diag([2.0, 2, 2, 1]))
    voxels = np.zeros((*shape, 200), dtype=np.float32, order="F")
    voxels[inside] = 1000 + 10 * rng.standard_normal((inside.sum(), 200), dtype=np.float32)
    with tempfile.TemporaryDirectory() as folder:
        nib.save(nib.Nifti1Image(voxels, atlas.affine), path := f"{folder}/bold.nii.gz")
        return row(
            "Region means, 2 mm, 200 volumes; NiftiLabelsMasker",
            lambda: cn.roi_signals(path, atlas),
            lambda: NiftiLabelsMasker(atlas, standardize=None).fit_transform(path),
            lambda found, expected: f"relative gap {np.abs(found / expected - 1).max(axis=None):.0e}",
        )


def bandpower(rng):
    raw = mne.io.RawArray(1e-5 * rng.normal(size=(64, 900_000)), mne.create_info(64, 500.0, "eeg"))
    epochs = mne.make_fixed_length_epochs(raw, 2.0, preload=True)
    return row(
        "Bandpower, 30 minutes, 64 channels; Epochs.compute_psd",
        lambda: cn.bandpower(raw, {"alpha": (8, 13)}),
        lambda: np.log(epochs.compute_psd("welch", fmin=8, fmax=12.9).get_data().sum(axis=-1) * 0.5e12),
        lambda found, expected: f"gap {np.abs(found - expected).max(axis=None):.0e}",
    )


def unmixing():
    files = [path for run in ("04", "08", "12") for path in sorted(DATA.glob(f"eeg/eegmmidb/*/*R{run}.edf"))]
    signals = [mne.io.read_raw(path, preload=True).filter(8, 30).get_data().T[:19_200] for path in sorted(files)]
    X, groups = np.concatenate(signals), np.repeat(range(5), 3 * 19_200)
    errors = []
    for seed in range(FIRST_SEED, FIRST_SEED + 10):
        simulated, labels, mixing = confounded_sources(seed)
        ours = cn.CoroICA(partition_size=500).fit(simulated, groups=labels).components_
        peer = coroica.CoroICA(partitionsize=500).fit(simulated, group_index=labels).V_
        errors.append([amari_error(ours, mixing), amari_error(peer, mixing)])
    return row(
        "coroICA on eegmmidb; coroica",
        lambda: cn.CoroICA(partition_size=2400).fit(X, groups=groups),
        lambda: coroica.CoroICA(partitionsize=2400).fit(X, group_index=groups),
        lambda *_: "Amari error on simulated sources {:.4f} against {:.4f}".format(*np.mean(errors, axis=0)),
    )


def main():
    mne.set_log_level("error")
    rng = np.random.default_rng(FIRST_SEED)
    table(["task; peer", "seconds", "peer's", "times faster", "agreement"], [regions(rng), bandpower(rng), unmixing()])
