from causalneuro.pipeline.job import run_job
from causalneuro.pipeline.reports import write_group_report

run_job(snakemake, write_group_report)
