from causalneuro.pipeline.job import run_job
from causalneuro.pipeline.network import learn_network

run_job(snakemake, learn_network)
