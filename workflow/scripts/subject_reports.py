from causalneuro.pipeline.job import run_job
from causalneuro.pipeline.reports import write_subject_reports

run_job(snakemake, write_subject_reports)
