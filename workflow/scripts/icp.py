from causalneuro.pipeline.causes import find_causes
from causalneuro.pipeline.job import run_job

run_job(snakemake, find_causes)
