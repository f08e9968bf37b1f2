#!/bin/bash
# A strong- and a weak-scaling study in one job, on 1, 2, 4, ... ranks and on all that the job has.
# Submitted again, it measures only what is missing in DIRECTORY.
#
#     sbatch --ntasks=64 scaling.sbatch DIRECTORY [section.key=value ...]
#     life-analysis scaling DIRECTORY/* -o scaling.png
#
# Give the number of ranks as --ntasks, or as --nodes and --ntasks-per-node, either here or on sbatch's command line.
# This script sets no default, because an --ntasks in it would override the other two options. Before you submit it,
# load the modules that life-mpi was built with.
##SBATCH --account=my-project
##SBATCH --ntasks=64
#SBATCH --time=1:00:00
#SBATCH --job-name=life-scaling
#SBATCH --exclusive
#SBATCH --open-mode=append
set -euo pipefail

: "${STRONG_SIDE:=32768}" # strong scaling: the side of the universe, on every number of ranks
: "${WEAK_SIDE:=8192}"    # weak scaling: the side of each rank's block
: "${GENERATIONS:=1000}"
: "${REPEATS:=3}"
: "${FEWEST_RANKS:=1}"

refuse() {
    echo "$1" >&2
    exit 2
}

if (($# < 1)) || [[ -z $1 || $1 == *.*=* && $1 != */* || -z ${SLURM_JOB_ID-} ]]; then
    refuse "usage: sbatch --ntasks=RANKS scaling.sbatch DIRECTORY [section.key=value ...]"
fi
for name in STRONG_SIDE WEAK_SIDE GENERATIONS REPEATS FEWEST_RANKS; do
    [[ ${!name} =~ ^[1-9][0-9]{0,9}$ ]] || refuse "$name=${!name}: give a whole number above 0."
done
all_ranks=${SLURM_NTASKS:-$((${SLURM_NTASKS_PER_NODE:-1} * SLURM_JOB_NUM_NODES))}
((FEWEST_RANKS < all_ranks)) ||
    refuse "A study needs more than FEWEST_RANKS=$FEWEST_RANKS ranks, and the job has $all_ranks. Give --ntasks."
program=${LIFE_MPI:-life-mpi}
life_status=$(PATH=${program%/*}:$PATH command -v life-status) || refuse "life-status is not on PATH."
directory=$1
settings=("${@:2}")

# Each default is added only if the user has not set its key, because life-mpi refuses a key that is given twice.
# With run.skip_settled on, the speed would depend on how far the soup has settled, and not only on the machine.
for default in run.{skip_settled=no,halo_depth=auto} output.{checkpoint_every,map_every}=never; do
    key=${default%=*}
    [[ " ${*:2}" == *[\ .]"${key#*.}="* ]] || settings+=("$default")
done

# Makes one run in DIRECTORY/NAME, unless that run is complete already.
# usage: measure NAME RANKS ROWS COLUMNS
measure() {
    local run=$directory/$1 ranks=$2 answer=none
    [[ ! -d $run ]] || answer=$("$life_status" -- "$run" >/dev/null; echo $?)
    # The status 1 means that the summary cannot be read just now. The run may be complete, so it must not be replaced.
    [[ $answer != 1 ]] || exit 1
    if [[ $answer == 0 ]]; then
        echo "Keeping $run"
        return
    fi
    echo "Measuring $run"
    # Nodes are filled one by one, as in a job of that size.
    local nodes=$(((ranks * SLURM_JOB_NUM_NODES + all_ranks - 1) / all_ranks))
    srun --export=ALL --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit --nodes="$nodes" --ntasks="$ranks" \
        "$program" --quiet --overwrite "run.generations=$GENERATIONS" "${settings[@]}" \
        "universe.rows=$3" "universe.columns=$4" "output.directory=$run"
}

rank_counts() {
    local ranks
    for ((ranks = FEWEST_RANKS; ranks < all_ranks; ranks *= 2)); do
        echo "$ranks"
    done
    echo "$all_ranks"
}

# Prints the rows of the squarest grid of so many ranks: their largest divisor that is at most their square root.
# usage: blocks_down RANKS
blocks_down() {
    local divisor best=1
    for ((divisor = 2; divisor * divisor <= $1; divisor++)); do
        (($1 % divisor)) || best=$divisor
    done
    echo "$best"
}

# Repeats are the outer loop, so that a busy spell on the network doesn't spoil all runs of one point.
for ((repeat = 1; repeat <= REPEATS; repeat++)); do
    for ranks in $(rank_counts); do
        down=$(blocks_down "$ranks")
        across=$((ranks / down))
        measure "strong-$ranks-$repeat" "$ranks" "$STRONG_SIDE" "$STRONG_SIDE"
        measure "weak-$ranks-$repeat" "$ranks" $((down * WEAK_SIDE)) $((across * WEAK_SIDE))
    done
done
