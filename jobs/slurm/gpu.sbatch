#!/bin/bash
# One job on GPU nodes, with a rank for each GPU. Like single.sbatch, it checkpoints before its time limit, and goes
# on from there when it is submitted again. run.kernel=cuda has not yet run on a real GPU; the page gpu.md
# of the manual says more.
#
#     sbatch --ntasks=8 --partition=gpu gpu.sbatch CONFIG.ini run.halo_depth=auto [section.key=value ...]
#
# Give the number of GPUs as --ntasks, or as --nodes and --ntasks-per-node. Slurm refuses the job without it. This
# script sets no default, because an --ntasks in it would override the other two options. Before you submit it, load
# the modules that life-mpi was built with. The CUDA module is not needed, and MPI needs no support for GPUs.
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

# scancel sends SIGTERM. The trap keeps this script alive until the ranks have written their checkpoint.
trap : TERM
srun --export=ALL --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit "${LIFE_MPI:-life-mpi}" --restart \
    run.kernel=cuda "$@"
