"""Data with a known truth."""

from .dynamics import bold_series, haemodynamic_response, random_weights, var_series
from .eeg_study import EegTruth, write_eeg_study
from .fmri_study import FmriTruth, write_fmri_study
from .scm import SCM, Mechanism, autoregressive_noise, sample_environments

__all__ = [
    "SCM",
    "EegTruth",
    "FmriTruth",
    "Mechanism",
    "autoregressive_noise",
    "bold_series",
    "haemodynamic_response",
    "random_weights",
    "sample_environments",
    "var_series",
    "write_eeg_study",
    "write_fmri_study",
]
