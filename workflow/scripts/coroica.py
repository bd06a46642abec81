from causalneuro.pipeline.components import find_components
from causalneuro.pipeline.job import run_job

run_job(snakemake, find_components)
