# shellcheck shell=bash
# Holding a verify in the middle of a run.
# shellcheck source=common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# wait_until COMMAND...
wait_until() {
    for _ in {1..600}; do
        "$@" && return
        sleep 0.05
    done
    fail "waited in vain for: $*"
}

is_gone() {
    [[ ! -e /proc/$1 || $(cut -d ' ' -f 3 "/proc/$1/stat") == Z ]]
}

# Within a job: says that it got here, and waits for the file ../go.
# shellcheck disable=SC2016,SC2034
PAUSE='echo $$ >../pid; mv ../pid ../paused; while [ -e ../paused ] && [ ! -e ../go ]; do sleep 0.05; done'

# start ARGUMENT...: leaves a verify paused, in a process group of its own, as a terminal would.
# Sets FERRY to its process, and JOB to the one that waits.
start() {
    rm -f ../paused ../go
    set -m
    ferry verify --json ../first.json "$@" >../first.log 2>&1 </dev/null &
    FERRY=$!
    set +m
    wait_until test -e ../paused
    # shellcheck disable=SC2034
    JOB=$(<../paused)
}

expect_end() {
    local status=0
    wait "$FERRY" || status=$?
    cp ../first.log "$OUTPUT"
    expect_equal "$status" "$1"
}
