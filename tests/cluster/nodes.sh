#!/bin/bash
# What the scripts in the test cluster can call. Each node has its own NFS client, with its own caches, and sees its
# mount at /nfs. The server's own view of the same files is /export.

# usage: mount_nfs 3|4.1|4.2 [OPTION...]
# NFS 4 tells clients apart by their host names. The locks of NFS 3 need rpc.statd, so its clients share the server's
# network, and nosharecache gives each its own cache.
mount_nfs() {
    local n options
    options=$(IFS=, && echo "vers=$*")
    for n in 1 2; do
        ! mountpoint -q "/mnt/$n" || umount -l "/mnt/$n" || return
        if [[ $1 == 3 ]]; then
            mount -t nfs -o "$options,nosharecache" 127.0.0.1:/export "/mnt/$n"
        else
            nsenter --net="/run/netns/node$n" unshare --uts sh -c \
                "echo node$n >/proc/sys/kernel/hostname && mount -t nfs -o $options,nosharecache server:/ /mnt/$n"
        fi || return
    done
}

# A command that is started with the words "${ENTER[@]}" NODE runs with that node's name and mount, in /nfs.
# shellcheck disable=SC2016 # for the inner shell
ENTER=(unshare --mount --uts sh -c
    'echo "node$0" >/proc/sys/kernel/hostname && mount --bind "/mnt/$0" /nfs && cd /nfs && exec "$@"')

# usage: on_node NODE COMMAND...
on_node() {
    "${ENTER[@]}" "$@"
}

# usage: on_nodes "NODE..." COMMAND...    starts a rank on each of the nodes, in that order
on_nodes() {
    local n words=()
    for n in $1; do words+=(: -n 1 "${ENTER[@]}" "$n" "${@:2}"); done
    mpirun -q "${words[@]:1}"
}

# usage: cut_cable NODE, mend_cable NODE
cut_cable() {
    ip link set "cable$1" down
}

mend_cable() {
    ip link set "cable$1" up
}

# usage: within_memory BYTES COMMAND...    also prints how many processes the kernel killed for memory
within_memory() (
    group=$(mktemp -d /sys/fs/cgroup/job.XXXXXX) && echo "$1" >"$group/memory.max" || exit
    (echo "$BASHPID" >"$group/cgroup.procs" && "${@:2}")
    status=$?
    grep '^oom_kill ' "$group/memory.events"
    exit $status
)

# usage: wait_for COMMAND...
wait_for() {
    until "$@"; do sleep 0.1; done
}

# usage: start_slurmd NODE    in that node's network and cgroup, so that kill_node reaches all of its processes.
# Its local files are gone after that, as after a reboot.
start_slurmd() (
    echo "$BASHPID" >"/sys/fs/cgroup/node$1/cgroup.procs" &&
        nsenter --net="/run/netns/node$1" "${ENTER[@]}" "$1" sh -c \
            "mount -t tmpfs shm /dev/shm && mount -t tmpfs spool /var/spool/slurm && exec slurmd -c"
)

# Slurm hands out as a GPU any device file that it is told is one. Its plug-in for cgroups is not used, but that for
# version 2 would insist on systemd.
start_slurm() {
    mkdir -p /run/munge /etc/munge /etc/slurm /var/{lib,log}/munge /var/spool/slurm &&
        cp /host/checkout/tests/cluster/slurm.conf /etc/slurm &&
        printf 'Name=gpu File=/dev/%s\n' null zero full random >/etc/slurm/gres.conf &&
        echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf &&
        mungekey --create && munged --force && slurmctld && start_slurmd 1 && start_slurmd 2
}

# The cable goes first, so the node can neither say goodbye nor write what it has cached.
kill_node() {
    cut_cable "$1" && echo 1 >"/sys/fs/cgroup/node$1/cgroup.kill"
}
