#!/usr/bin/env bash
# A program that is linked with its ports.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

APP=$(cuda_program tests/link/app)
OLD=$(cuda_program tests/link/old)
KEPT=$(cuda_program tests/link/kept)
DRIFTED=$(cuda_program tests/link/drifted)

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

# verify STATUS ARGUMENT...
verify() {
    expect_exit "$1" ferry verify --device "$DEVICE" "${@:2}"
}

test_a_shadow_shows_that_a_kept_body_has_drifted_from_its_port() {
    local way
    for way in stream graph; do
        verify 0 --shadow -- "$KEPT" $way
        expect_output "2 kernels, 2 of 2 launches compared" "result 2643"
        verify 1 --shadow -- "$DRIFTED" $way
        expect_output "DIFFERS  twice" "values[77]  C++ 2644  Rust 2643"
    done
    expect_exit 0 ferry run --device "$DEVICE" --shadow --only twice -- "$DRIFTED"
    expect_output "twice DIFFERS"
}

test_a_script_that_starts_the_program_needs_it_named() {
    local job=(sh -c "'$DRIFTED'")
    verify 2 --shadow -- "${job[@]}"
    expect_output "give --kernels that program"
    verify 1 --shadow --kernels "$DRIFTED" -- "${job[@]}"
    verify 1 --shadow --kernels "$BUILD/tests/link/ports.ptx" --only twice -- "${job[@]}"
}

test_a_port_that_has_no_body_is_not_compared_and_still_runs() {
    verify 1 --shadow -- "$APP" lambda
    expect_output "DIFFERS  bump" "mix and twice: linked with no C++ body, so not compared" \
        "result 1322.5"
    verify 2 --shadow --only twice -- "$APP"
    expect_output "has no C++ body for it"
    verify 2 --shadow --kernels "$BUILD/tests/link/ports.ptx" --only twice -- sh -c "'$APP'"
    expect_output "has no C++ body for it"
}

test_a_scan_shows_linked_ports() {
    expect_exit 0 ferry scan "$APP" --json s.json
    expect_output "sums::twice(double" "linked Rust port twice; there is no C++ body" \
        "linked Rust port bump; the C++ body is kept"
    expect_in <(json_lines s.json) .linked.port=mix .linked.body=none .linked.body=kept
    expect_exit 0 ferry scan "$OLD"
    expect_no_output linked
}

run_tests "$@"
