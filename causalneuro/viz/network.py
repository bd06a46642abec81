"""Networks, with the edges that validation upheld told apart from those that it did not."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from .style import BLUE, GREY, ORANGE, short

_MAX_ON_A_CIRCLE = 40
_KINDS: dict[str, tuple[str, str, Any]] = {
    "directed": ("Stable, with a direction", BLUE, "-"),
    "undirected": ("Stable, direction undecided", "black", "-"),
    "bidirected": ("Correlated, for a hidden reason", ORANGE, ":"),
    "unstable": ("Not upheld when data are left out", GREY, "--"),
}


def networks(graphs: list[tuple[str, list[str], pd.DataFrame]]) -> Figure:
    """One panel per (title, variables, edges). Each edge's `status` is a key of `_KINDS`."""
    columns = min(3, len(graphs))
    lines = -(-len(graphs) // columns)
    side = 3.3 if len(graphs) > 1 else float(np.clip(3 + 0.17 * len(graphs[0][1]), 4.2, 7.5))
    figure = Figure(figsize=(max(side * columns, 6.4), side * lines + 0.5))
    for number, (title, names, edges) in enumerate(graphs, start=1):
        axes = figure.add_subplot(lines, columns, number)
        between = edges[edges["source"] != edges["target"]]
        (_circle if len(names) <= _MAX_ON_A_CIRCLE else _matrix)(axes, names, between)
        axes.set_title(title if len(graphs) > 1 else "")
    shown = {status for *_, edges in graphs for status in edges.loc[edges["source"] != edges["target"], "status"]}
    handles = [
        Line2D([], [], label=label, color=colour, linestyle=style)
        for kind, (label, colour, style) in _KINDS.items()
        if kind in shown
    ]
    if handles:
        figure.legend(handles=handles, loc="outside lower center", ncols=2)
    return figure


def _circle(axes: Axes, names: list[str], edges: pd.DataFrame) -> None:
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(names)) / len(names)
    places = dict(zip(names, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    for source, target, status in edges[["source", "target", "status"]].to_numpy():
        _, colour, style = _KINDS[status]
        arrow = FancyArrowPatch(
            tuple(places[source]),
            tuple(places[target]),
            arrowstyle="-|>" if status == "directed" else "-",
            connectionstyle=f"arc3,rad={0.12 if status == 'directed' else 0}",
            color=colour,
            linestyle=style,
            linewidth=1.7 if style == "-" else 0.9,
            mutation_scale=14,
            shrinkA=5,
            shrinkB=5,
        )
        axes.add_patch(arrow)
    for (name, (x, y)), angle in zip(places.items(), np.degrees(angles), strict=True):
        axes.plot(x, y, "o", color="#444444", markersize=6)
        if len(names) > 12:
            turn, side = (angle, "left") if x > -1e-9 else (angle + 180, "right")
            axes.text(1.06 * x, 1.06 * y, short(name, 18), rotation=turn, ha=side, va="center", rotation_mode="anchor")
        else:
            axes.text(
                1.08 * x,
                1.14 * y,
                short(name, 18),
                ha="center" if abs(x) < 0.1 else "left" if x > 0 else "right",
                va="center",
            )
    reach = 1.5 if len(names) > 12 else 1.3
    axes.set(xlim=(-1.55, 1.55), ylim=(-reach, reach), aspect="equal")
    axes.set_axis_off()


def _matrix(axes: Axes, names: list[str], edges: pd.DataFrame) -> None:
    position = pd.Index(names)
    for status, rows in edges.groupby("status"):
        cause, effect = position.get_indexer(rows["source"]), position.get_indexer(rows["target"])
        if status != "directed":
            cause, effect = np.append(cause, effect), np.append(effect, cause)
        axes.scatter(effect, cause, s=(420 / len(names)) ** 2, color=_KINDS[str(status)][1], marker="s", linewidths=0)
    ticks = np.arange(0, len(names), len(names) // 25 + 1)
    labels = [short(names[tick], 18) for tick in ticks]
    axes.set_xticks(ticks, labels, rotation=90)
    axes.set_yticks(ticks, labels)
    axes.set(xlim=(-1, len(names)), ylim=(len(names), -1), xlabel="To", ylabel="From", aspect="equal")
