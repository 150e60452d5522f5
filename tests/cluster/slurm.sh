# shellcheck shell=bash
# A real Slurm of two nodes, node1 and node2, with its munge. It lives in a private folder and in
# namespaces of its own, whose only network is loopback.

NODES=(node1 node2)
DAEMONS=()
PATH=$PATH:/usr/sbin:/sbin

# enter_namespaces ARGUMENT...: starts the script again in them. Nothing in there can outlive it.
enter_namespaces() {
    [[ ${CLUSTER_SCRIPT:-} != "$0" ]] || return 0
    local program unshare=(unshare --net --uts --pid --fork --kill-child --mount-proc)
    for program in munged slurmctld slurmd sbatch unshare ip ss; do
        type -P $program >/dev/null || skip "$program is not installed"
    done
    [[ $(realpath "$(type -P mpirun)") == /usr/bin/* ]] ||
        skip "this MPI is not the one that the system's Slurm can start"
    ((EUID == 0)) || unshare+=(--map-current-user --keep-caps)
    "${unshare[@]}" true || skip "Slurm cannot be given a network of its own here"
    CLUSTER_SCRIPT=$0 exec "${unshare[@]}" bash "$0" "$@"
}

# The nodes' GPUs exist only for the scheduler, so that the examples are submitted as they are.
write_configuration() {
    cat >"$SLURM_CONF" <<END
ClusterName=ferry
SlurmctldHost=login(127.0.0.1)
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$CLUSTER/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=$CLUSTER/state
SlurmdSpoolDir=$CLUSTER/%n/spool
TmpFS=$CLUSTER/%n
SlurmctldPidFile=$CLUSTER/slurmctld.pid
SlurmdPidFile=$CLUSTER/%n/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=pmix
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=node1 NodeAddr=127.0.0.1 Port=6821 CPUs=32 Gres=gpu:16
NodeName=node2 NodeAddr=127.0.0.1 Port=6822 CPUs=32 Gres=gpu:16
PartitionName=all Nodes=ALL Default=YES
END
    local gpu
    for gpu in {0..15}; do
        ln -s /dev/null "$CLUSTER/gpu$gpu"
    done
    echo "Name=gpu File=$CLUSTER/gpu[0-15]" >"$CLUSTER/gres.conf"
}

# start_daemon NAME COMMAND...
start_daemon() {
    "${@:2}" >"$CLUSTER/$1.log" 2>&1 </dev/null &
    DAEMONS=($! "${DAEMONS[@]}")
    disown # run_tests counts the shell's jobs
}

# await COMMAND...: until it succeeds.
await() {
    local limit=$((SECONDS + 180))
    until "$@"; do
        ((SECONDS < limit)) || return 1
        sleep 0.2
    done
}

nodes_are_idle() {
    [[ $(sinfo --noheader --states=idle --format=%D 2>/dev/null) == "${#NODES[@]}" ]]
}

is_gone() {
    ! kill -0 "$1" 2>/dev/null
}

stop_cluster() {
    local daemon
    for daemon in "${DAEMONS[@]}"; do
        kill "$daemon" 2>/dev/null && await is_gone "$daemon"
    done
    rm -rf "$CLUSTER"
}

start_cluster() {
    local node
    CLUSTER=$(mktemp -d /tmp/ferry-slurm-XXXXXX) # short, for the names of sockets
    trap stop_cluster EXIT
    unset "${!SLURM_@}" "${!SBATCH_@}" "${!SRUN_@}"
    export SLURM_CONF=$CLUSTER/slurm.conf OMPI_MCA_btl=self,vader,tcp OMPI_MCA_btl_tcp_if_include=lo
    echo "127.0.0.1 localhost login ${NODES[*]}" >"$CLUSTER/hosts"
    mount --bind "$CLUSTER/hosts" /etc/hosts && hostname login || return
    # MPI names its files after hosts and job numbers, which clusters that run side by side share.
    mount -t tmpfs tmpfs /dev/shm && mkdir "$CLUSTER/mpi" || return
    export OMPI_MCA_orte_tmpdir_base=$CLUSTER/mpi
    # With 127.0.0.1 alone, getaddrinfo tells Slurm that there is no IPv4.
    ip link set lo up && ip address add 127.0.0.2/8 dev lo || return
    write_configuration
    (umask 077 && head -c 128 /dev/urandom >"$CLUSTER/munge.key")
    chmod 755 "$CLUSTER" # munge wants a socket that everyone can reach
    start_daemon munged munged --foreground --socket="$CLUSTER/munge.socket" \
        --key-file="$CLUSTER/munge.key" --pid-file="$CLUSTER/munged.pid" \
        --seed-file="$CLUSTER/munge.seed"
    await test -S "$CLUSTER/munge.socket" || return
    start_daemon slurmctld slurmctld -D
    for node in "${NODES[@]}"; do
        mkdir -p "$CLUSTER/$node/spool"
        start_daemon "$node" unshare --uts sh -c "hostname $node && exec slurmd -D -N $node"
    done
    await nodes_are_idle
}
