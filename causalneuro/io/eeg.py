"""Opening EEG and MEG recordings, with their channels named and typed alike."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from ..errors import InputError
from .recording import Recording

if TYPE_CHECKING:
    import mne

MONTAGE = "spherical_1005"
_OLD_NAMES = {"t3": "T7", "t4": "T8", "t5": "P7", "t6": "P8"}
_NOT_BRAIN = re.compile(
    r"e[ckom]g|status|trig|marker|\baux|\bgsr|\bresp|^exg|^ergo|^ref|^(a1-a2|a2-a1)$", re.IGNORECASE
)


def open_eeg(recording: Recording) -> mne.io.BaseRaw:
    """The recording's brain channels. The signal stays on disk."""
    import mne

    try:
        if "bids" in recording.companions:
            import mne_bids

            path = mne_bids.get_bids_path_from_fname(recording.path, check=False, verbose="error")
            raw = mne_bids.read_raw_bids(path, verbose="error")
        else:
            raw = mne.io.read_raw(recording.path, verbose="error")
    except Exception as error:  # MNE's readers raise nearly every type of exception on a damaged file
        raise InputError(f"MNE cannot read {recording.path}: {error or type(error).__name__}") from error
    names = {name: standard_name(name) for name in brain_channels(raw.info, with_bad=True)}
    names = {old: new for old, new in names.items() if not _NOT_BRAIN.search(new)}
    if not names:
        raise InputError(f"{recording.path} has no EEG or MEG channels. Check the channel types.")
    raw.pick(list(names), verbose="error")
    if len(set(names.values())) == len(names):
        raw.rename_channels(names, verbose="error")
    return raw


def brain_channels(info: mne.Info, *, with_bad: bool = False) -> list[str]:
    import mne

    exclude = [] if with_bad else "bads"
    picks = mne.pick_types(
        info, meg=True, eeg=True, seeg=True, ecog=True, dbs=True, csd=True, ref_meg=False, exclude=exclude
    )
    return [info["ch_names"][pick] for pick in picks]


def standard_name(name: str) -> str:
    """`C3..`, `EEG C3` and `c3-Ref` become `C3`, and `T3` becomes `T7`. Other names stay as they are."""
    bare = re.sub(r"^EEG[ _-]+(?=\D)|-(ref|le)$|\.+$", "", name.strip(), flags=re.IGNORECASE)
    return _spellings().get(bare.lower(), bare)


@cache
def _spellings() -> dict[str, str]:
    import mne

    return {name.lower(): name for name in mne.channels.make_standard_montage(MONTAGE).ch_names} | _OLD_NAMES
