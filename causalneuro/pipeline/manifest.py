"""Recording what was found, and what the output folder is."""

import json
from pathlib import Path
from typing import Any

from ..results import FORMAT_VERSION, write_text
from .plan import DESCRIPTION, MANIFEST


def write_manifest(out_dir: Path, settings: dict[str, Any]) -> None:
    description = {
        "Name": "causalneuro results",
        "BIDSVersion": "1.9.0",
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": "causalneuro", "Version": settings["version"]}],
        "FormatVersion": FORMAT_VERSION,
    }
    write_text(out_dir / MANIFEST, json.dumps({"format_version": FORMAT_VERSION, **settings}, indent=1))
    write_text(out_dir / DESCRIPTION, json.dumps(description, indent=1))
