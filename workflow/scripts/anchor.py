from causalneuro.pipeline.anchors import regress_on_anchors
from causalneuro.pipeline.job import run_job

run_job(snakemake, regress_on_anchors)
