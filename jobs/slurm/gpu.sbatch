#!/bin/bash
# One job on GPU nodes, with a rank for each GPU. Like single.sbatch, it checkpoints before its time limit, and goes
# on from there when it is submitted again. run.kernel=cuda has not yet run on a real GPU: see gpu.md.
#
#     sbatch --ntasks=8 --partition=gpu gpu.sbatch CONFIG.ini run.halo_depth=auto [section.key=value ...]
#
# Give the number of GPUs as --ntasks, or as --nodes and --ntasks-per-node. Slurm refuses the job without it. None is set
# here, since an --ntasks in the script would outrank the other two. Load the modules that life-mpi was built with;
# CUDA's is not needed, and MPI need not know of GPUs.
##SBATCH --account=my-project
##SBATCH --partition=gpu
##SBATCH --ntasks=8
#SBATCH --gpus-per-task=1
#SBATCH --time=1:00:00
#SBATCH --job-name=life-gpu
#SBATCH --signal=USR1@300
#SBATCH --open-mode=append
set -euo pipefail

if (($# < 1)); then
    echo "usage: sbatch gpu.sbatch CONFIG.ini [section.key=value ...]" >&2
    exit 2
fi

# After scancel, stay until the ranks have written their checkpoint.
trap : TERM
srun --export=ALL --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit "${LIFE_MPI:-life-mpi}" --restart \
    run.kernel=cuda "$@"
