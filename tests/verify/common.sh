# shellcheck shell=bash
# Verifying job.c on the CPU device.
# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

PORT=$BUILD/tests/verify/port.ptx
WRONG=$BUILD/tests/verify/wrong.ptx
export PORT WRONG PATH=$BUILD/tests/verify:$PATH
export FERRY_DEVICE=cpu FERRY_KERNELS=$PORT FERRY_ONLY=scale

# verify STATUS ARGUMENT...: its verdict is then in $VERDICT.
VERDICT=../verdict.json
verify() {
    local status=$1
    shift
    expect_exit "$status" ferry verify --json $VERDICT --results results "$@"
}

# expect_trouble CODE ARGUMENT...: exit 2, and CODE is the first problem.
expect_trouble() {
    local code=$1
    shift
    verify 2 "$@"
    expect_json $VERDICT verdict=trouble "problems.0.code=$code"
    expect_no_output MATCH
}

# by_run FIRST SECOND: prints a shell command that does one thing in a baseline, and another in
# the swapped run.
by_run() {
    echo "if [ -d results/swapped ] && [ ! -d results/further ]; then $2; else $1; fi"
}

expect_contents() {
    expect_equal "$(cat "$1")" "$2"
}

# expect_files NAME...: the working folder holds these and nothing else, hidden or not, but for
# the lock file that a pass leaves.
expect_files() {
    expect_equal "$(LC_ALL=C ls -A --ignore=ferry.lock)" "$(printf '%s\n' "$@" | LC_ALL=C sort)"
}

# All that a user could notice of a file.
fingerprint() {
    stat -c '%n %i %a %s %y' "$@"
    cksum "$@"
}
