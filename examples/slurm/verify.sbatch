#!/bin/bash
# Runs a job as it is and then with the ports swapped in, and compares the outputs. The batch job
# fails unless they match.
#
#   sbatch verify.sbatch port.ptx '{run}/heat.h5' ./heat3d --output '{run}/heat.h5'
#
# {run} is a folder that each run has to itself, so any number of jobs can share this one.
#
#SBATCH --job-name=ferry-verify
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --gpus-per-node=2
#SBATCH --time=30
#SBATCH --signal=B:TERM@120
set -eu
: "${3:?usage: sbatch verify.sbatch KERNEL_FILE OUTPUT PROGRAM [ARGUMENT...]}"
kernels=$1 output=$2
shift 2

# With exec, ferry itself gets the signal before the time limit, and has time to put files back.
exec ferry verify --kernels "$kernels" --output "$output" \
    --results "ferry-results/job-$SLURM_JOB_ID" -- srun --kill-on-bad-exit "$@"
