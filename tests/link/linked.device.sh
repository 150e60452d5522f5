#!/usr/bin/env bash
# A program that is linked with its ports.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

APP=$(cuda_program tests/link/app)
OLD=$(cuda_program tests/link/old)

# alone STATUS PROGRAM WAY: runs a copy of it in an empty folder, with nothing preloaded.
alone() {
    local device=()
    [[ $DEVICE == gpu ]] || device=(env "LD_LIBRARY_PATH=$BUILD/lib/ferry/cpu")
    cp "$2" program
    expect_exit "$1" "${device[@]}" ./program "$3"
    expect_equal "$(ls -A)" program
}

test_kernels_without_bodies_give_the_old_results() {
    local program way
    for program in "$OLD" "$APP" "$BUILD/tests/link/app-shared"; do
        for way in stream graph; do
            alone 0 "$program" $way
            expect_equal "$(<"$OUTPUT")" "result 2643"
        done
    done
}

test_a_port_overrides_a_body_that_stays() {
    alone 0 "$APP" lambda
    expect_output "result 1421.5"
}

test_occupancy_queries_are_answered() {
    alone 0 "$OLD" occupancy
    local old
    old=$(<"$OUTPUT")
    [[ $old == "occupancy "[1-9]* ]]
    alone 0 "$APP" occupancy
    expect_equal "$(<"$OUTPUT")" "$old"
}

test_the_launch_checks_stay() {
    alone 125 "$APP" overrun
    expect_output twice values
    expect_no_output "result "
}

test_a_profile_names_linked_ports() {
    expect_exit 0 ferry profile --device "$DEVICE" -- "$APP"
    expect_output "twice (Rust)" "mix (Rust)"
}

run_tests "$@"
