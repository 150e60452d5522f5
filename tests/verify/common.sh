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

# findings problems|notes|answers CODE: prints the text of those in $VERDICT that have that code.
findings() {
    json_lines $VERDICT | awk -v list="$1" -v code="$2" '
        $0 ~ "^" list "\\.[0-9]+\\.code=" { wanted = substr($0, index($0, "=") + 1) == code }
        wanted && $0 ~ "^" list "\\.[0-9]+\\.text=" { print substr($0, index($0, "=") + 1) }'
}

# expect_finding LIST CODE [FACT...]: the verdict has one, whatever its wording. It is printed too,
# and names each FACT.
expect_finding() {
    local texts
    texts=$(findings "$1" "$2")
    [[ $texts ]] || fail "the verdict's $1 lack $2"
    expect_output "${texts%%$'\n'*}"
    (($# == 2)) || { expect_in <(echo "$texts") "${@:3}" && expect_output "${@:3}"; }
}

expect_problem() { expect_finding problems "$@"; }
expect_note() { expect_finding notes "$@"; }
expect_answer() { expect_finding answers "$@"; }

expect_no_note() {
    expect_equal "$(findings notes "$1")" ""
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
