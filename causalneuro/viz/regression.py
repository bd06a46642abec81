"""Figures of the invariance methods and of held-out validation."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .style import BLUE, COLOURS, GREY, RED, short


def causes(variables: pd.DataFrame) -> Figure:
    """ICP's intervals, where there are any, beside stabilized regression's importances."""
    table = variables.dropna(subset="stable_importance").sort_values("stable_importance")
    has_intervals = table["lower"].notna().any()
    figure = Figure(figsize=(9 if has_intervals else 5.5, 1.1 + 0.25 * len(table)))
    axes = figure.subplots(1, 1 + has_intervals, sharey=True, squeeze=False)[0]
    positions, colours = np.arange(len(table)), np.where(table["parent"], BLUE, GREY)
    axes[0].set_yticks(positions, map(short, table["variable"]))
    if has_intervals:
        axes[0].hlines(positions, table["lower"], table["upper"], colors=colours, linewidth=4)
        axes[0].axvline(0, color="black", linewidth=0.6)
        axes[0].set(title="ICP", xlabel="Slope: confidence interval over the accepted sets")
    axes[-1].barh(positions, table["stable_importance"], color=colours, height=0.6)
    axes[-1].set(title="Stabilized regression", xlabel="Mean size of the standardised slope")
    return figure


def held_out(units: pd.DataFrame, unit: str) -> Figure:
    """Each model's held-out R² per unit, crossed where the unit breaks invariance."""
    figure = Figure(figsize=(9, 3.3))
    axes = figure.subplots()
    labels = units["held_out"].unique()
    models = list(units.groupby("model", sort=False))
    for number, (model, rows) in enumerate(models):
        x = np.arange(len(labels)) + 0.16 * (number - (len(models) - 1) / 2)
        invariant = rows["invariant"].to_numpy(dtype=bool)
        axes.scatter(x[invariant], rows["r2"][invariant], color=COLOURS[number], s=26, label=str(model))
        axes.scatter(x[~invariant], rows["r2"][~invariant], color=COLOURS[number], s=40, marker="x")
    own_past = models[0][1]["r2_own_past"]
    if own_past.notna().any():
        axes.scatter(np.arange(len(labels)), own_past, color=GREY, marker="_", s=260, label="Target's own past")
    axes.scatter([], [], color="black", marker="x", label="Breaks invariance")
    axes.axhline(0, color="black", linewidth=0.6)
    step = len(labels) // 40 + 1
    axes.set_xticks(np.arange(len(labels))[::step], [short(label, 16) for label in labels[::step]])
    axes.tick_params("x", labelrotation=90 if sum(map(len, labels)) > 60 else 0)
    axes.set(xlabel=f"Held-out {unit}", ylabel="R² on the held-out data")
    figure.legend(loc="outside right center")
    return figure


def gamma_path(path: pd.DataFrame, errors: pd.DataFrame, chosen: float) -> Figure:
    """The slopes, and the held-out error, along gamma."""
    slopes = path.pivot_table(index="gamma", columns="variable", values="standardised", sort=False)
    relative = errors.pivot_table(index="gamma", columns="held_out", values="error", sort=False)
    figure = Figure(figsize=(9, 3.3))
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    largest = slopes.loc[chosen].abs().nlargest(len(COLOURS)).index
    positions = np.arange(len(slopes))
    for name in slopes.columns.difference(largest):
        left.plot(positions, slopes[name], color="#cccccc", linewidth=0.8)
    lines = left.plot(positions, slopes[largest])
    left.legend(lines, map(short, largest), loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1)
    worst = relative.max(axis=1)
    right.plot(positions, worst / worst[1.0], color=RED, marker="o", markersize=3)
    # Weak anchors send the far end of the path off the scale.
    reach = 3 * slopes.loc[[1.0, chosen]].abs().max(axis=None)
    left.set(ylabel="Standardised slope", ylim=np.clip(left.get_ylim(), -reach, reach))
    right.set_ylim(np.clip(right.get_ylim(), 0.9 * worst.min() / worst[1.0], 2))
    right.set(ylabel="Worst held-out error, relative\nto least squares")
    for axes in (left, right):
        axes.axvline(slopes.index.get_loc(chosen), color="black", linestyle=":", linewidth=1)
        axes.set_xticks(
            positions, ["∞" if np.isinf(gamma) else f"{gamma:g}".removeprefix("0") or "0" for gamma in slopes.index]
        )
        axes.tick_params("x", labelsize=8)
        axes.set(xlabel="gamma (1 is least squares)")
    return figure
