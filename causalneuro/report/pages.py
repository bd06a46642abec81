"""The group's page and each subject's: single HTML files that open offline."""

import base64
import json
from collections.abc import Callable
from functools import cache
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from ..io.recording import natural_order, subject_folder
from ..viz import network, regression, signals
from ..viz.style import as_svg
from .findings import findings
from .run import STABLE_SHARE, Run

_MAX_EDGES_SHOWN = 30


def group_page(run: Run, title: str | None) -> str:
    figures = {}
    if run.facts["target"] and not run.icp.skipped:
        figures["causes"] = _image(regression.causes, run.icp.tables["variables"])
    if run.facts["target"] and not run.validation.skipped:
        figures["held_out"] = _image(
            regression.held_out,
            _in_natural_order(run.validation.tables["units"], "held_out"),
            run.validation.summary["unit"],
        )
    if run.facts["target"] and not run.anchor.skipped:
        tables = run.anchor.tables
        figures["path"] = _image(regression.gamma_path, tables["path"], tables["errors"], tables["targets"]["gamma"][0])
    if not run.network.skipped:
        graphs = [
            (each["name"], each["variables"], run.edges[run.edges["network"] == each["name"]])
            for each in run.network.summary["networks"]
        ]
        figures["network"] = _image(network.networks, graphs)
    if not run.coroica.skipped:
        tables = run.coroica.tables
        figures["components"] = _image(
            signals.components, tables["patterns"].set_index("channel"), tables["spectra"].set_index("frequency")
        )
    return _render(
        "group.html", run=run, title=title, figures=figures, findings=findings(run), subjects=all_subjects(run)
    )


def subject_page(run: Run, subject: str, title: str | None) -> str:
    study, figures = run.analysed, {}
    recordings = study.recordings[study.recordings["subject"] == subject].reset_index()
    if len(recordings):
        figures["courses"] = _image(signals.time_courses, study.data.loc[[subject]], run.row_name)
    if len(recordings) and study.recordings["subject"].nunique() > 1:
        by_subject = study.data.groupby("subject")
        summaries = {"Standard deviation": by_subject.std()}
        if run.facts["kind"] != "bold":
            summaries = {"Mean": by_subject.mean(), **summaries}
        figures["group"] = _image(signals.against_group, summaries, subject)
    if len(recordings) and not run.network.skipped and subject in (strengths := _edge_strengths(run)).index:
        figures["edges"] = _image(signals.against_group, {run.weight_name: strengths}, subject)
    excluded = run.study.tables["excluded"]
    own = {
        "recordings": recordings,
        "excluded": excluded[excluded["subject"] == subject],
        "held_out": _held_out(run, subject),
    }
    return _render("subject.html", run=run, title=title, figures=figures, subject=subject, **own)


def all_subjects(run: Run) -> list[str]:
    return list(dict.fromkeys([*run.study.tables["recordings"]["subject"], *run.study.tables["excluded"]["subject"]]))


def _edge_strengths(run: Run) -> pd.DataFrame:
    """Subjects by the strongest stable edges."""
    edges = run.edges.query("source != target and status in ['directed', 'undirected']")
    edges = edges.sort_values("weight", key=abs, ascending=False).head(_MAX_EDGES_SHOWN)
    labels = (
        edges["source"] + np.where(edges["status"] == "directed", " → ", " — ") + edges["target"] if len(edges) else []
    )
    own = edges.assign(edge=labels).merge(run.network.tables["strengths"], on=["source", "target", "kind"])
    return own.pivot_table(index="subject", columns="edge", values="strength", sort=False)


def _held_out(run: Run, subject: str) -> pd.DataFrame | None:
    """The validation results of the units that hold this subject's data."""
    if run.validation.skipped:
        return None
    study, units = run.analysed, run.validation.tables["units"]
    labels = study.groups("subject" if run.validation.summary["unit"] == "subject" else run.facts["environment"])
    return units[units["held_out"].isin(labels[study.groups("subject") == subject])]


def _in_natural_order(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.iloc[sorted(range(len(table)), key=lambda row: natural_order(table[column].iloc[row]))]


def _image(draw: Callable[..., Any], *arguments: Any) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(as_svg(draw, *arguments).encode()).decode()


def _cell(value: Any, column: str = "") -> str:
    if isinstance(value, list):
        return ", ".join(value) or "none"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value):
        return "n/a"
    if not isinstance(value, float):
        return str(value)
    if column == "p" or column.startswith("p_"):
        return "< 0.001" if value < 0.001 else f"{value:.2g}"
    if column in ("linked", "same", "closest", "anchor_share"):
        return f"{value:z.0%}"
    if column.startswith("r2") or column in (
        "mean_shift",
        "variance_ratio",
        "worst_error_ratio",
        "held_out_similarity",
    ):
        return f"{value:z.2f}"
    return "∞" if value == np.inf else f"{value:z.3g}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("causalneuro.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"cell": _cell, "folder": subject_folder, "by": _in_natural_order}
    environment.globals |= {"stable_share": STABLE_SHARE, "from_json": json.loads}
    return environment


def _render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)
