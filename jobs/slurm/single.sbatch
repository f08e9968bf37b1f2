#!/bin/bash
# One job. It checkpoints before its time limit, and goes on from there when it is submitted again.
#
#     sbatch --ntasks=64 single.sbatch CONFIG.ini [section.key=value ...]
#
# Give the number of ranks as --ntasks, or as --nodes and --ntasks-per-node, either here or on sbatch's command line.
# This script sets no default, because an --ntasks in it would override the other two options. Before you submit it,
# load the modules that life-mpi was built with.
##SBATCH --account=my-project
##SBATCH --ntasks=64
#SBATCH --time=1:00:00
#SBATCH --job-name=life
#SBATCH --signal=USR1@300
#SBATCH --open-mode=append
set -euo pipefail

if (($# < 1)); then
    echo "usage: sbatch single.sbatch CONFIG.ini [section.key=value ...]" >&2
    exit 2
fi

# scancel sends SIGTERM. The trap keeps this script alive until the ranks have written their checkpoint.
trap : TERM
srun --export=ALL --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit "${LIFE_MPI:-life-mpi}" --restart "$@"
