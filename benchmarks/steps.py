"""The workflow's steps, called in order in this process. It is many times quicker than Snakemake's jobs."""

from pathlib import Path

from causalneuro.config import Config, check_config
from causalneuro.errors import NotApplicable
from causalneuro.pipeline.anchors import regress_on_anchors
from causalneuro.pipeline.causes import find_causes
from causalneuro.pipeline.components import find_components
from causalneuro.pipeline.extract import extract
from causalneuro.pipeline.gather import gather
from causalneuro.pipeline.manifest import write_manifest
from causalneuro.pipeline.network import learn_network
from causalneuro.pipeline.plan import extracted_path, runnable_plan
from causalneuro.pipeline.reports import write_group_report, write_subject_reports
from causalneuro.pipeline.validate import validate
from causalneuro.results import Result

GROUP_STEPS = {
    "study": gather,
    "coroica": find_components,
    "icp": find_causes,
    "anchor": regress_on_anchors,
    "network": learn_network,
    "validation": validate,
}


def run_steps(config=None, *, until="reports", **settings):
    """Run up to and including the named step, and return the output folder."""
    if config is None:
        config = check_config(
            {key: str(value) if isinstance(value, Path) else value for key, value in settings.items()}
        )
    plan, out = runnable_plan(config), Path(config.output)
    everything = plan.settings(*Config.model_fields)
    write_manifest(out, plan.settings() | plan.manifest())
    for recording in plan.recordings:
        extract(out, plan.extraction(recording.name)).save(out / extracted_path(recording))
    for name, step in GROUP_STEPS.items():
        try:
            result = step(out, everything)
        except NotApplicable as reason:
            result = Result({"skipped": str(reason)})
        result.save(out / f"group/{name}.json")
        if name == until:
            return out
    write_group_report(out, everything)
    write_subject_reports(out, everything)
    return out
