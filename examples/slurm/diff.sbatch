#!/bin/bash
# Compares two HDF5 files, or two folders of them, with the work split over nodes. It needs no GPU.
#
#   sbatch diff.sbatch --rel 1e-12 old/ new/
#
#SBATCH --job-name=ferry-diff
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --time=30
set -eu

exec srun --cpus-per-task="$SLURM_CPUS_PER_TASK" ferry diff --json "diff-$SLURM_JOB_ID.json" "$@"
