"""What every job of the workflow shares: its log, and how it reports bad input."""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import InputError, NotApplicable
from ..results import Result
from .launch import ERROR_MARK


def run_job(snakemake: Any, step: Callable[..., Result | None]) -> None:
    """Call `step(out_dir, settings)` and save its result. A method that cannot apply is saved as skipped."""
    logging.basicConfig(filename=snakemake.log[0], filemode="w", encoding="utf-8")
    logging.captureWarnings(True)
    try:
        result = step(Path(), snakemake.params.settings)
    except NotApplicable as reason:
        result = Result({"skipped": str(reason)})
    except InputError as error:
        logging.error(error)
        sys.exit(ERROR_MARK + " ".join(str(error).split()))
    except Exception:
        logging.exception("The job failed")
        raise
    if result is not None:
        result.save(Path(snakemake.output[0]))
