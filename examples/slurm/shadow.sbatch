#!/bin/bash
# A production run whose results are the C++ kernels' own, and which compares the ports with them
# at one launch in 101. The batch job fails if the program does, or if a port differed.
#
#   sbatch shadow.sbatch port.ptx ./heat3d --size 1024 --steps 100000
#
#SBATCH --job-name=ferry-shadow
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --gpus-per-node=2
#SBATCH --time=4:00:00
set -eu
: "${2:?usage: sbatch shadow.sbatch KERNEL_FILE PROGRAM [ARGUMENT...]}"
kernels=$1
shift
results=ferry-results/job-$SLURM_JOB_ID${SLURM_RESTART_COUNT:+.$SLURM_RESTART_COUNT}

srun --kill-on-bad-exit ferry run --kernels "$kernels" --shadow --every "${FERRY_EVERY:-101}" \
    --results "$results" -- "$@"
ferry report "$results" --html "$results/report.html"
