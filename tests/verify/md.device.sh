#!/usr/bin/env bash
# A whole job whose atomics make it differ from itself.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

if [[ $DEVICE == gpu ]]; then FLAGS=(--size 16 --steps 50); else FLAGS=(--size 5 --steps 1); fi

# verify_md STATUS FLAG...
verify_md() {
    expect_exit "$1" ferry verify --device "$DEVICE" --tolerance noise --output md.h5 "${@:2}" -- \
        mpirun -n 1 "$(cuda_program legacy/md/md)" "${FLAGS[@]}" --output md.h5
    cat "$OUTPUT"
}

test_the_port_is_within_the_noise() {
    verify_md 0 --kernels "$BUILD/tests/legacy/md.ptx"
}

test_a_force_that_is_a_thousandth_too_strong_is_not() {
    verify_md 1 --kernels "$BUILD/tests/planted/md.ptx" --only kick,drift,bin,bug_wrong_constant
    expect_output "DIFFERS  md.h5 /"
}

run_tests "$@"
