from causalneuro.pipeline.job import run_job
from causalneuro.pipeline.manifest import write_manifest

run_job(snakemake, write_manifest)
