#!/usr/bin/env bash
# Ports that are still running when the program ends.
source "$(dirname "$0")/common.sh"

WAYS=(exit_stream_destroyed exit_graph exit_thread exit_reset exit_handler)
if [[ $DEVICE == gpu ]]; then
    export CYCLES=400000000
fi

test_a_panic_in_the_last_launch_stops_the_program() {
    local way
    for way in "${WAYS[@]}"; do
        swap 125 panics "$APP" "$way"
        expect_output "panics panicked at"
        expect_record finished=false
    done
}

test_a_fault_in_the_last_launch_is_in_the_record() {
    KERNELS=faults.ptx
    sed 's/^\t@%p ret;/\ttrap;/' "$ROOT/tests/swap/bare.ptx" >faults.ptx
    local way
    for way in exit_stream_destroyed exit_reset; do
        swap 7 bump "$APP" $way
        json_lines records/* | grep "^trouble=a kernel faulted" >/dev/null
    done
}

test_a_last_launch_that_ends_is_no_trouble() {
    local way
    for way in exit_stream_destroyed exit_reset; do
        swap 7 bump "$APP" $way
        expect_record finished=true trouble=null
    done
}

test_only_a_port_that_does_not_end_is_trouble() {
    [[ $DEVICE == gpu ]] || skip "the CPU device ends each launch before it returns"
    swap 7 bump "$APP" exit_beside_kernel
    expect_printed ""
    expect_record finished=true trouble=null

    swap 7 bump "$APP" exit_before_kernel
    expect_output "Its last kernel is no port"
    expect_record finished=true trouble=null

    CYCLES=$((1 << 36)) swap 7 bump "$APP" exit_graph
    json_lines records/* | grep "^trouble=a port had not finished" >/dev/null
}

run_tests "$@"
