from causalneuro.pipeline.gather import gather
from causalneuro.pipeline.job import run_job

run_job(snakemake, gather)
