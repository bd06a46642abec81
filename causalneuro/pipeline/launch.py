"""Starting Snakemake, and following its progress."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import yaml

from ..config import Config
from ..errors import InputError

ERROR_MARK = "causalneuro error: "
_PROGRESS = re.compile(r"(\d+) of (\d+) steps")


class WorkflowFailed(RuntimeError):
    """Snakemake stopped for a reason other than bad input."""


def workflow_root() -> Path:
    """The checkout if the package runs from one, for an editable install's bundled copy goes stale."""
    package = Path(__file__).resolve().parents[1]
    is_checkout = (package.parent / "Snakefile").is_file() and (package.parent / "pyproject.toml").is_file()
    return package.parent if is_checkout else package / "bundled"


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_workflow(
    config: Config,
    *,
    rule: str = "all",
    cores: int | None = None,
    arguments: Sequence[str] = (),
    on_progress: Callable[[int, int], None] | None = None,
) -> bool:
    """Run the workflow up to `rule`, and say whether it got there: with `arguments` such as --dry-run, it need not.

    Snakemake's output goes to logs/snakemake.log, and without `on_progress` to the terminal too.
    """
    logs = Path(config.output) / "logs"
    logs.mkdir(parents=True, exist_ok=True)
    settings = yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False)
    (logs / "config.yaml").write_text(settings, encoding="utf-8")
    command = [
        *(sys.executable, "-m", "snakemake", rule),
        *("--snakefile", str(workflow_root() / "Snakefile"), "--configfile", "logs/config.yaml"),
        # Reinstalling touches the scripts; the package version is a parameter of every rule instead.
        *("--rerun-triggers", "mtime", "params", "input", "--rerun-incomplete"),
        *("--scheduler", "greedy", "--nocolor", "--cores", str(cores or available_cores())),
        *arguments,
    ]
    lines = []
    with (
        (logs / "snakemake.log").open("w", encoding="utf-8", buffering=1) as log,
        subprocess.Popen(
            command, cwd=config.output, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
        ) as process,
    ):
        for line in process.stdout or ():
            log.write(line)
            lines.append(line)
            if on_progress is None:
                sys.stdout.write(line)
            elif match := _PROGRESS.match(line):
                on_progress(int(match[1]), int(match[2]))
    if process.returncode:
        for line in lines:
            if ERROR_MARK in line:
                raise InputError(line.partition(ERROR_MARK)[2].strip())
        raise WorkflowFailed(
            f"{''.join(lines[-25:])}\nThe workflow failed. Its whole output is in {logs / 'snakemake.log'}."
        )
    return any(line.startswith((f"Finished jobid: 0 (Rule: {rule})", "Nothing to be done")) for line in lines)
