"""Writing the reports."""

from pathlib import Path
from typing import Any

from ..io.recording import subject_folder
from ..report.pages import all_subjects, group_page, subject_page
from ..report.run import Run
from ..results import write_text


def write_group_report(out_dir: Path, settings: dict[str, Any]) -> None:
    write_text(out_dir / "report.html", group_page(Run.load(out_dir), settings["title"]))


def write_subject_reports(out_dir: Path, settings: dict[str, Any]) -> None:
    run = Run.load(out_dir)
    pages = {out_dir / f"{subject_folder(subject)}.html": subject for subject in all_subjects(run)}
    for path, subject in pages.items():
        write_text(path, subject_page(run, subject, settings["title"]))
    # The report of a subject who has left the study would describe an analysis that no longer exists.
    for path in set(out_dir.glob("sub-*.html")) - set(pages):
        if (out_dir / path.stem).is_dir():
            path.unlink()
