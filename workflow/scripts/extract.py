from causalneuro.pipeline.extract import extract
from causalneuro.pipeline.job import run_job

run_job(snakemake, extract)
