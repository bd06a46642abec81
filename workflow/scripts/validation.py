from causalneuro.pipeline.job import run_job
from causalneuro.pipeline.validate import validate

run_job(snakemake, validate)
