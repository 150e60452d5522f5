#!/usr/bin/env bash
# Kernels that take structs and lambdas, are in libraries, or are compiled apart.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_a_struct_is_checked_field_by_field() {
    swap 0 tune "$APP" tune
    expect_mean 9.5
    expect_record kernels.0.swaps=1 kernels.0.unchecked=null
    swap 125 swapped "$APP" tune
    expect_output "cannot swap" "C++ has gain at byte 0, and Rust has it at byte 4"
    expect_no_output "mean "
}

test_lambdas_are_replaced_by_name() {
    swap 0 blend,shift "$APP" blend shift
    expect_mean 127
    expect_record kernels.0.swaps=1 kernels.1.swaps=1
}

test_a_lambda_whose_captures_were_reordered_is_refused() {
    swap 125 blend "$COMMUTED" blend
    expect_output "cannot swap"
    expect_no_output "mean "
}

test_a_library_that_is_opened_twice_is_swapped_both_times() {
    local plugin=$HERE/plugin.so
    [[ $DEVICE == gpu ]] || plugin=$HERE/plugin-shared.so
    swap 0 tick "$APP" "$plugin"
    expect_mean 201
    expect_record kernels.0.swaps=2 kernels.0.unchecked=null "kernels.0.object=$plugin"
}

test_a_port_too_heavy_for_the_blocks_gets_a_register_cap() {
    [[ $DEVICE == gpu ]] || skip "the CPU device has no registers"
    swap 0 heavy "$APP" light
    # Σ min(k + 4, 48) + 3 over k from 0 to 47.
    expect_mean 1458
    expect_output "compiled again with 64"
    expect_record kernels.0.swaps=1 kernels.0.errors=0
}

test_separately_compiled_kernels_are_swapped_unless_device_code_launches_them() {
    [[ $DEVICE == gpu ]] || skip "the CPU device does not link device code"
    swap 0 alone "$HERE/separate"
    expect_mean 102
    swap 125 child "$HERE/separate"
    expect_output "cannot swap" "device code"
}

test_a_profile_counts_launches_and_shapes_over_all_ranks() {
    expect_exit 0 ferry profile --device "$DEVICE" --json profile.json -- mpirun -n 2 "$APP" clear
    expect_output "over 2 processes" "clear<double>  <<<1, "
    json_lines profile.json >lines
    local at
    at=$(sed -n 's/\.name=clear<double>$//p' lines)
    expect_json profile.json processes=2 "$at.launches=4" "$at.shapes.0.launches=2" \
        "$at.shapes.1.launches=2"
    grep -qx "$at.shapes...shape=1, 16" lines
}

test_a_profile_ranks_kernels_by_time() {
    expect_exit 0 ferry profile --device "$DEVICE" --json profile.json -- \
        "$(cuda_program legacy/md/md)" --size 6 --steps 5
    expect_json profile.json kernels.0.name=forces
}

test_a_job_that_fails_has_no_profile() {
    # shellcheck disable=SC2016
    expect_exit 2 ferry profile --device "$DEVICE" -- bash -c '"$APP" clear; exit 3'
    expect_output "status 3"
}

run_tests "$@"
