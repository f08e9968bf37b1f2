#!/bin/bash
# A run that is longer than the queue allows. Each job checkpoints before its time limit and submits the next.
# The chain ends when the run is complete, or after a failure, scancel or `touch DIRECTORY/stop`. The last line of
# each job's log says whether the run is complete.
#
#     sbatch --ntasks=64 chain.sbatch CONFIG.ini DIRECTORY [section.key=value ...]
#
# Give the number of ranks as --ntasks, or as --nodes and --ntasks-per-node, either here or on sbatch's command line.
# This script sets no default, because an --ntasks in it would override the other two options. Before you submit it,
# load the modules that life-mpi was built with.
#
# Of the options on sbatch's command line, later jobs keep only those that the function submit_next names.
##SBATCH --account=my-project
##SBATCH --ntasks=64
#SBATCH --time=12:00:00
#SBATCH --job-name=life-chain
#SBATCH --signal=USR1@300
#SBATCH --open-mode=append
set -euo pipefail

if (($# < 2)) || [[ -z $2 || $2 == *.*=* && $2 != */* ]]; then
    echo "usage: sbatch chain.sbatch CONFIG.ini DIRECTORY [section.key=value ...]" >&2
    exit 2
fi
config=$1 directory=$2 program=${LIFE_MPI:-life-mpi}

# usage: end_chain STATUS [REASON]
end_chain() {
    echo "The chain ends${2:+: $2}. ${verdict:-The run is not complete.}"
    exit "$1"
}

# Prints a field of $job, which is what scontrol last said about this job.
# usage: field NAME
field() {
    [[ $job =~ [[:space:]]$1=([^[:space:]]+) ]] && echo "${BASH_REMATCH[1]}"
}

# Prints a time, in any of Slurm's spellings, as a number of minutes. A word such as UNLIMITED gives 0.
# usage: minutes TIME
minutes() {
    if [[ $1 =~ ^([0-9]+)-([0-9]+):?([0-9]*) || $1 =~ ^()([0-9]+):([0-9]+): || $1 =~ ^()()([0-9]*) ]]; then
        echo $((10#0${BASH_REMATCH[1]} * 1440 + 10#0${BASH_REMATCH[2]} * 60 + 10#0${BASH_REMATCH[3]}))
    fi
}

# Ends the chain unless Slurm confirms that this job is still running, and leaves Slurm's answer in $job. A busy
# controller may give an error or half an answer. So this asks for up to a minute, until it gets a whole answer that
# says RUNNING, or a SIGTERM arrives.
confirm_running() {
    local deadline=$((SECONDS + 60))
    until job=$(env -u SLURM_TIME_FORMAT -u SLURM_CLUSTERS scontrol show job "$SLURM_JOB_ID") &&
        [[ $(field JobState) == RUNNING && $(field TimeLimit) && $(field TimeMin) ]] || [[ $terminated == yes ]]; do
        ((SECONDS < deadline)) || end_chain 1 "Slurm does not confirm that this job is running"
        sleep 2 || true
    done
    [[ $terminated == no ]] || end_chain 0 "Slurm has cancelled this job, unless it requeues it"
}

# Submits this script again with the same resources, and prints the new job's number.
# usage: submit_next ARGUMENT...
submit_next() {
    local limit shortest script options=(--parsable --export=ALL --nodes="$SLURM_JOB_NUM_NODES")
    limit=$(field TimeLimit) shortest=$(minutes "$(field TimeMin)") script=$(<"$0")
    # With --time-min, Slurm may have cut the limit to fit a gap, and it forgets what was asked for. So ask for
    # the longest that is known: this job's, an earlier job's, or the one at the top of this script.
    if ((shortest)); then
        [[ -v LIFE_CHAIN_TIME || ! $script =~ $'\n#SBATCH --time='([^[:space:]]+) ]] || LIFE_CHAIN_TIME=${BASH_REMATCH[1]}
        (($(minutes "$limit") >= $(minutes "${LIFE_CHAIN_TIME-}"))) || limit=$LIFE_CHAIN_TIME
        export LIFE_CHAIN_TIME=$limit
        options+=(--time-min="$shortest")
    else
        shortest=$(minutes "$limit")
    fi
    # SIGUSR1 tells life-mpi to write a checkpoint and stop, `lead` seconds before the time limit. The lead is at most a
    # third of the job, which is 20 seconds for each minute. Otherwise a short job would compute almost nothing.
    local lead=300
    [[ ! ${SBATCH_SIGNAL-}$script =~ (^|$'\n#SBATCH --signal=')USR1@([0-9]+) ]] || lead=$((10#${BASH_REMATCH[2]}))
    ((shortest == 0 || lead <= shortest * 20)) || lead=$((shortest * 20))
    options+=(--time="$limit" --signal="USR1@$lead" --job-name="$SLURM_JOB_NAME" --partition="$SLURM_JOB_PARTITION")
    [[ -z ${SLURM_JOB_ACCOUNT-} ]] || options+=(--account="$SLURM_JOB_ACCOUNT")
    [[ -z ${SLURM_JOB_QOS-} ]] || options+=(--qos="$SLURM_JOB_QOS")
    [[ -z ${SLURM_NTASKS-} ]] || options+=(--ntasks="$SLURM_NTASKS")
    [[ -z ${SLURM_NTASKS_PER_NODE-} ]] || options+=(--ntasks-per-node="$SLURM_NTASKS_PER_NODE")
    # The next job's srun would take these for its own options, beside those that it was really given.
    unset "${!SLURM_MEM_PER_@}" "${!SLURM_NTASKS_PER_@}" SLURM_CPUS_PER_TASK SLURM_TRES_PER_TASK
    # These would keep this job waiting for the next, or give it several successors.
    unset SBATCH_WAIT SBATCH_ARRAY_INX
    # $0 is Slurm's copy of this script, so editing or moving the original leaves the chain as it is.
    sbatch "${options[@]}" "$0" "$@"
}

# scancel sends SIGTERM. The trap keeps this script alive until the ranks have written their checkpoint.
terminated=no verdict=
trap terminated=yes TERM

life_status=$(PATH=${program%/*}:$PATH command -v life-status) || end_chain 1 "life-status is not on PATH"
earlier=$(cksum -- "$directory/summary.json" 2>&1) || true
srun --export=ALL --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit "$program" --restart \
    "$config" "${@:3}" "output.directory=$directory" || end_chain $? "life-mpi failed, or was killed"

# The exit statuses of life-status; see its --help.
readonly COMPLETE=0 OUT_OF_TIME=3 TERMINATED=4 STOPPED=5 STUCK=6
answer=$COMPLETE
verdict=$("$life_status" -- "$directory") || answer=$?
case $answer in
    "$COMPLETE" | "$STOPPED") end_chain 0 ;;
    "$OUT_OF_TIME" | "$TERMINATED" | "$STUCK") ;;
    *) end_chain 1 "life-mpi left no summary that can be read" ;;
esac
[[ $(cksum -- "$directory/summary.json") != "$earlier" ]] || end_chain 0 "this job computed nothing"

# A stop file or scancel may also have come while the last checkpoint was being written.
confirm_running
if [[ -e $directory/stop ]]; then
    rm -f -- "$directory/stop"
    end_chain 0 "there was a stop file"
fi

# A preempted job is requeued, and submits no successor. From version 24.05 on, Slurm itself requeues a job that ends
# within its grace time, so a successor would then be a second job on the same run.
if [[ $(field PreemptTime) == [0-9]* ]]; then
    if scontrol requeue "$SLURM_JOB_ID"; then
        echo "The job was preempted, and is requeued. $verdict"
        exit 0
    fi
elif ((answer != OUT_OF_TIME)); then
    end_chain $((answer == STUCK))
fi

next=$(submit_next "$@") || end_chain 1 "the next job could not be submitted"
echo "The chain goes on in job ${next%;*}. $verdict"
