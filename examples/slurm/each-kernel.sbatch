#!/bin/bash
# A job array in which each task verifies one port alone. Give it a task for each name.
#
#   sbatch --array=1-3 each-kernel.sbatch port.ptx step,pack_face,unpack_face \
#       '{run}/heat.h5' ./heat3d --output '{run}/heat.h5'
#   ferry report ferry-results/array-JOB
#
# The tasks run side by side, so the program must write below {run}.
#
#SBATCH --job-name=ferry-each-kernel
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=2
#SBATCH --gpus-per-node=2
#SBATCH --time=30
#SBATCH --signal=B:TERM@120
set -eu
: "${4:?usage: sbatch --array=1-N each-kernel.sbatch KERNEL_FILE NAMES OUTPUT PROGRAM [ARGUMENT...]}"
kernels=$1 output=$3
IFS=, read -ra names <<<"$2"
shift 3
task=${SLURM_ARRAY_TASK_ID:-0}
if ((task < 1 || task > ${#names[@]})); then
    echo "There is no kernel for task $task. Submit this with --array=1-${#names[@]}." >&2
    exit 2
fi
name=${names[task - 1]}

exec ferry verify --kernels "$kernels" --only "$name" --output "$output" \
    --results "ferry-results/array-$SLURM_ARRAY_JOB_ID/$name" -- srun --kill-on-bad-exit "$@"
