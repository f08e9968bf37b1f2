#!/bin/bash
# An array of jobs, one for each seed in --array. Seed N runs in DIRECTORY/seed-N.
# Submitted again, it goes on with the unfinished runs and leaves the others as they are.
#
#     sbatch --ntasks=16 seeds.sbatch CONFIG.ini DIRECTORY [section.key=value ...]
#
# Give the number of ranks as --ntasks, or as --nodes and --ntasks-per-node, either here or on sbatch's command line.
# This script sets no default, because an --ntasks in it would override the other two options. Before you submit it,
# load the modules that life-mpi was built with.
##SBATCH --account=my-project
#SBATCH --array=1-16
##SBATCH --ntasks=16
#SBATCH --time=1:00:00
#SBATCH --job-name=life-seeds
#SBATCH --signal=USR1@300
#SBATCH --open-mode=append
set -euo pipefail

if (($# < 2)) || [[ -z $2 || $2 == *.*=* && $2 != */* || -z ${SLURM_ARRAY_TASK_ID-} ]]; then
    echo "usage: sbatch [--array=SEEDS] seeds.sbatch CONFIG.ini DIRECTORY [section.key=value ...]" >&2
    exit 2
fi
config=$1 directory=$2 seed=$SLURM_ARRAY_TASK_ID
shift 2

# scancel sends SIGTERM. The trap keeps this script alive until the ranks have written their checkpoint.
trap : TERM
srun --export=ALL --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit "${LIFE_MPI:-life-mpi}" --restart \
    "$config" "$@" "start.seed=$seed" "output.directory=$directory/seed-$seed"
