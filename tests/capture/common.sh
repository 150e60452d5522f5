# shellcheck shell=bash
# Shared by the tests of capture and replay.
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

PROGRAM=$(cuda_program tests/capture/program)
PORTS=$BUILD/tests/capture/ports.ptx

# capture STATUS WAYS FLAG...: into the folder c.
capture() {
    local status=$1 ways
    read -ra ways <<<"$2"
    shift 2
    expect_exit "$status" ferry capture --device "$DEVICE" -o c "$@" -- "$PROGRAM" "${ways[@]}"
}

# replay STATUS PORTS ARGUMENT...
replay() {
    local status=$1 ports=$2
    shift 2
    expect_exit "$status" ferry replay --device "$DEVICE" --kernels "$PORTS" --only "$ports" \
        --json verdict.json "$@"
}

# expect_files FOLDER NAME...
expect_files() {
    local folder=$1
    shift
    expect_equal "$(LC_ALL=C ls -A "$folder")" "$(printf '%s\n' "$@")"
}
