"""The main findings, in plain words."""

from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from ..errors import counted, listing
from .run import Run

Tone = Literal["found", "refuted", "open", "note"]


@dataclass(frozen=True)
class Finding:
    topic: str
    tone: Tone
    text: str


def findings(run: Run) -> list[Finding]:
    steps = [
        ("Causes", run.icp, _one_target if run.facts["target"] else _every_target),
        ("Held-out validation", run.validation, _validation),
        ("Network", run.network, _network),
        ("Anchor regression", run.anchor, _anchors),
        ("Components", run.coroica, _components),
    ]
    found = [Finding(topic, *describe(run)) for topic, result, describe in steps if not result.skipped]
    skipped = [Finding(topic, "note", f"Skipped. {result.skipped}") for topic, result, _ in steps if result.skipped]
    return [*found, *skipped, Finding("Data", "note", _data(run))]


def _one_target(run: Run) -> tuple[Tone, str]:
    outcome, target = run.outcomes.iloc[0], run.target_name
    variables = run.icp.tables["variables"]
    screened = ""
    if outcome["searched"] < outcome["candidates"]:
        screened = (
            f" Only {outcome['searched']} of {outcome['candidates']} candidates were searched, which weakens this."
        )
    if outcome["outcome"] == "identified":
        signs = [f"{row.variable} ({_sign(row)}p = {row.p:.1g})" for row in variables[variables["parent"]].itertuples()]
        text = f"ICP identifies as direct causes of {target}: {listing(signs)}. There may be others.{screened}"
        if run.verdict(outcome["target"], "ICP") == "refuted":
            return "open", f"{text} Held-out validation refutes this model, so do not report them as causes."
        return "found", text
    if outcome["outcome"] == "undetermined":
        why = (
            "it behaves alike in all environments without any predictor"
            if not outcome["best_set"]
            else f"{counted(outcome['accepted_sets'], 'set')} are invariant, and no variable is in them all"
        )
        return "open", (
            f"The data cannot tell what causes {target}: {why}. Environments that differ more, such as experimental "
            f"conditions that shift the candidates, could settle it.{screened}"
        )
    return "refuted", (
        f"No set of the candidates explains {target} alike in all environments, so none is named as a cause. "
        f"{_breaks(run)}Either the environments act on it directly, as when people differ in how variable they are, "
        f"or a cause was not measured.{screened}"
    )


def _sign(row: Any) -> str:
    return "raises it, " if row.lower > 0 else "lowers it, " if row.upper < 0 else ""


def _breaks(run: Run) -> str:
    broken = run.icp.tables["environments"].query("broke != ''")
    named = [f"{row.environment} ({row.broke})" for row in broken.itertuples()]
    return (
        f"Even the most stable set breaks in {'/'.join(run.facts['environment'])} {listing(named, 5)}. "
        if named
        else ""
    )


def _every_target(run: Run) -> tuple[Tone, str]:
    outcomes, summary = run.outcomes, run.icp.summary
    counts = outcomes["outcome"].value_counts()
    identified = outcomes[outcomes["outcome"] == "identified"]
    claims = {
        f"{listing(row.parents)} → {row.target}": run.verdict(row.target, "ICP") for row in identified.itertuples()
    }
    of_all = f" (of {summary['targets_possible']})" if summary["targets_tried"] < summary["targets_possible"] else ""
    text = f"Each of {counted(len(outcomes), 'variable')}{of_all} was tried as the target, with correction. "
    named = "; ".join(f"{claim} (held out: {verdict})" for claim, verdict in list(claims.items())[:8])
    text += f"ICP identifies causes for {len(claims)}: {named}. " if claims else "ICP identifies no cause. "
    text += (
        f"For {counts.get('undetermined', 0)} the data cannot tell, and for {counts.get('rejected', 0)} "
        "no set of predictors is invariant."
    )
    if counts.get("undetermined", 0) > len(outcomes) / 2:
        text += " Environments that differ more, such as experimental conditions, could settle more."
    return "found" if "causal candidate" in claims.values() else "open", text


def _validation(run: Run) -> tuple[Tone, str]:
    models, unit = run.validation.tables["models"], run.validation.summary["unit"]
    tone: Tone = "refuted" if (models["verdict"] == "refuted").all() else "open"
    if run.facts["target"]:
        scores = models["r2"].map(lambda r2: "" if pd.isna(r2) else f" (R² {r2:.2f})")
        named = "; ".join(models["model"] + ": " + models["verdict"] + scores)
        hopeless = " No model predicts held-out data at all." if models["r2"].max() <= 0 else ""
        upheld = run.verdict(run.facts["target"], "ICP") == "causal candidate"
        return "found" if upheld else tone, f"Leaving out each {unit} in turn. {named}.{hopeless}"
    stabilized = models[models["model"] == "Stabilized regression"]
    counts = stabilized["verdict"].value_counts()
    return tone, (
        f"Leaving out each {unit} in turn, "
        f"the most stable models of {counted(len(stabilized), 'variable')} were tested: "
        f"{counts.get('refuted', 0)} refuted, {counts.get('causal candidate', 0)} invariant and predictive, "
        f"{counts.get('undetermined', 0)} undetermined. Surviving this test does not make a model's predictors causes."
    )


def _network(run: Run) -> tuple[Tone, str]:
    edges = run.edges[run.edges["source"] != run.edges["target"]]
    networks = run.network.summary["networks"]
    if not any(network["folds"] for network in networks):
        return "open", f"{counted(len(edges), 'edge')}, which cannot be validated with only one environment."
    directed = edges[edges["status"] == "directed"].sort_values("weight", key=abs, ascending=False)
    arrows = f" ({listing(directed['source'] + ' → ' + directed['target'], 6)})" if len(directed) else ""
    if run.network.summary["method"] == "bold":
        stable = _count_pairs(edges[edges["status"] != "unstable"])
        oriented = _count_pairs(directed)
        return "found" if stable else "open", (
            f"{counted(stable, 'link')} held up when environments were left out: "
            f"{oriented} with a direction{arrows} and {stable - oriented} whose direction the data "
            "cannot tell. A link may also be a shared input."
        )
    timescales = {network["name"]: _timescale(network) for network in networks}
    distinct = set(timescales.values())
    text = distinct.pop() if len(distinct) == 1 else " ".join(f"{name}: {text}" for name, text in timescales.items())
    held_up = f"{counted(len(directed), 'directed edge')} held up when environments were left out{arrows}."
    return "found" if len(directed) else "open", f"{held_up} {text}"


def _count_pairs(edges: pd.DataFrame) -> int:
    return len(set(map(frozenset, zip(edges["source"], edges["target"], strict=True))))


def _timescale(network: dict[str, Any]) -> str:
    if network["rate"] is None:
        return f"The causal timescale is unknown. {network['note']}"
    shown = ", and the graph is that of the first" if len(network["rates"]) > 1 else ""
    return f"Causal steps per measurement: {' or '.join(map(str, network['rates']))}{shown}."


def _anchors(run: Run) -> tuple[Tone, str]:
    table = run.anchor.tables["targets"]
    gain = 1 - table["worst_error_ratio"]
    if not run.facts["target"]:
        return "note", (
            f"For {(gain > 0.05).sum()} of {counted(len(table), 'target')}, it lowers the error in the worst held-out "
            "environment by more than 5% against least squares."
        )
    gamma = f"{table['gamma'][0]:g}".replace("inf", "infinity")
    if abs(gain[0]) <= 0.05:
        return (
            "note",
            f"It does about as well as least squares in the worst held-out environment (gamma {gamma}).",
        )
    return (
        "note",
        f"With gamma {gamma}, the worst held-out environment's error is {1 - gain[0]:.0%} of that of least squares.",
    )


def _components(run: Run) -> tuple[Tone, str]:
    summary, table = run.coroica.summary, run.coroica.tables["components"]
    named = listing(
        table["component"] + " (" + (table["peak_channel"] + ", " + table["note"]).str.removesuffix(", ") + ")", 8
    )
    use = (
        "Their bandpower is analysed" if summary["analysed"] else "The target is a channel's, so channels are analysed"
    )
    doubt = "" if summary["converged"] else " The unmixing did not converge, so some components may still be mixed."
    return (
        "note",
        f"coroICA unmixed {summary['channels']} channels. The strongest components and their peaks: "
        f"{named}. {use}.{doubt}",
    )


def _data(run: Run) -> str:
    study, excluded = run.analysed, run.study.tables["excluded"]
    names = f": {listing(excluded['recording'], 4)}" if len(excluded) else ""
    return (
        f"{counted(study.recordings['subject'].nunique(), 'subject')}, {counted(len(study.recordings), 'recording')}, "
        f"{counted(len(study.data), run.row_name)} and {counted(study.data.shape[1], 'variable')}, in "
        f"{counted(run.facts['environments'], 'environment')} by {' and '.join(run.facts['environment'])}. "
        f"{counted(len(excluded), 'recording')} left out{names}."
    )
