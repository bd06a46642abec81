"""Opening BOLD images, atlases and confound tables."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd
from isal import igzip
from isal.igzip_lib import IsalError

from ..errors import InputError
from .tables import Table, read_table

MAX_VOXELS_PER_VOLUME = 1 << 28
_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6, "unknown": 1.0}
_MOTION = {
    "trans_x": "X", "trans_y": "Y", "trans_z": "Z", "rot_x": "RotX", "rot_y": "RotY", "rot_z": "RotZ",
}  # fmt: skip


def open_image(image: Any, dimensions: int) -> Any:
    """A NIfTI image from a path, or as given. The voxels stay on disk."""
    if isinstance(image, str | Path):
        try:
            image = nib.load(image)
        except (OSError, EOFError, nib.filebasedimages.ImageFileError, nib.spatialimages.HeaderDataError) as error:
            raise InputError(f"{image} is not a readable NIfTI image: {error}") from error
    name = image.get_filename() or "The image"
    if dimensions == 3 and image.shape[3:] == (1,):
        image = image.slicer[..., 0]
    if len(image.shape) != dimensions or not hasattr(image, "affine"):
        needed = "a 4D BOLD series" if dimensions == 4 else "a 3D image of labels"
        raise InputError(f"{name} has shape {image.shape}, but must be {needed}.")
    if np.prod(image.shape[:3], dtype=float) > MAX_VOXELS_PER_VOLUME:
        raise InputError(f"{name} claims volumes of shape {image.shape[:3]}, which is too large to be real.")
    return image


def volumes(image: Any) -> Iterator[np.ndarray]:
    """Each volume in turn, flattened in Fortran order and not yet scaled by the header's slope."""
    proxy = image.dataobj
    if not (nib.is_proxy(proxy) and str(proxy.file_like).endswith((".nii", ".nii.gz"))):
        data = proxy.get_unscaled() if nib.is_proxy(proxy) else np.asarray(proxy)
        yield from (data[..., time].ravel(order="F") for time in range(data.shape[3]))
        return
    path = Path(proxy.file_like)
    size = int(np.prod(image.shape[:3])) * proxy.dtype.itemsize
    try:
        with igzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            stream.seek(proxy.offset)
            for _ in range(image.shape[3]):
                if len(chunk := stream.read(size)) < size:
                    raise EOFError
                yield np.frombuffer(chunk, dtype=proxy.dtype)
    except (EOFError, igzip.BadGzipFile, IsalError) as error:  # type: ignore[misc]
        raise InputError(
            f"{path} is truncated or damaged: it lacks some of its {image.shape[3]} volumes. Copy it again."
        ) from error


def repetition_time(image: Any, given: float | None, sidecar: Path | None) -> tuple[float, str | None]:
    """The TR as given, else from the sidecar, else from the header; and a note if the header disagrees."""
    in_header = float(image.header.get_zooms()[3]) * _SECONDS.get(image.header.get_xyzt_units()[1], np.nan)
    tr = given or sidecar_tr(sidecar)
    if tr:
        return tr, None if np.isclose(
            tr, in_header, rtol=1e-3
        ) else f"TR {tr:g} s was used; the header says {in_header:g}."
    # Converters write 1 when they do not know.
    if not 0.05 <= in_header <= 20 or in_header == 1:
        raise InputError(
            f"{image.get_filename() or 'The image'} has no trustworthy TR: its header says {in_header:g} s. "
            "Give the TR in seconds (--tr)."
        )
    return round(in_header, 6), None


def sidecar_tr(sidecar: Path | None) -> float | None:
    try:
        tr = json.loads(sidecar.read_text(encoding="utf-8-sig")).get("RepetitionTime") if sidecar else None
        return None if tr is None else float(tr)
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{sidecar} is not a JSON object with a numeric RepetitionTime: {error}") from error


def region_names(lut: Any) -> dict[int, str]:
    """Names by label, from a mapping, or a DataFrame or file with the columns `index` and `name`."""
    if lut is None or isinstance(lut, Mapping):
        return {int(label): str(name) for label, name in (lut or {}).items()}
    if isinstance(lut, pd.DataFrame):
        lut = Table(
            Path("lut"), list(map(str, lut.columns)), lut.astype(str).to_numpy().tolist(), list(range(len(lut)))
        )
    table = lut if isinstance(lut, Table) else read_table(Path(lut))
    labels = table.numbers(table.require("index", "id", "label_id"))
    if np.isnan(labels).any() or len(set(labels)) < len(labels):
        raise InputError(f"{table.path} has a missing or repeated index. Give each region one row and one number.")
    return dict(zip(labels.astype(int).tolist(), table.text(table.require("name", "label", "region")), strict=True))


@dataclass(frozen=True)
class Confounds:
    """Nuisance regressors, the volumes to keep, and both in words."""

    regressors: np.ndarray
    keep: np.ndarray
    description: str


def read_confounds(path: Path, n_volumes: int, *, max_displacement: float | None = None) -> Confounds:
    """From fMRIPrep's table: motion, its derivatives, white matter and CSF. From any other table: every column."""
    table = read_table(path)
    if len(table.rows) != n_volumes:
        raise InputError(
            f"{path} has {len(table.rows)} rows for {n_volumes} volumes. Check that it belongs to this run."
        )
    motion = [table.find(*names) for names in _MOTION.items()]
    keep = np.ones(len(table.rows), dtype=bool)
    if None in motion:
        regressors = np.column_stack([table.numbers(column) for column in table.header])
        return Confounds(regressors, keep, f"{len(table.header)} confounds")
    position = np.column_stack([table.numbers(str(column)) for column in motion])
    tissue = [table.numbers(c) for c in (table.find("white_matter", "WhiteMatter"), table.find("csf")) if c]
    for column in table.header:
        if re.match(r"non_?steady_?state", column, re.IGNORECASE):
            keep &= table.numbers(column) == 0
    if max_displacement and (displacement := table.find("framewise_displacement", "FramewiseDisplacement")):
        keep &= ~(table.numbers(displacement) > max_displacement)
    regressors = np.column_stack([position, np.diff(position, axis=0, prepend=position[:1]), *tissue])
    return Confounds(regressors, keep, "motion and its derivatives" + (", tissue signals" if tissue else ""))
