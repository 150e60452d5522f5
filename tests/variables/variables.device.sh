#!/usr/bin/env bash
# A port reaches the original's __constant__ and __device__ variables, and adds 1000 to what it finds.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

# swap STATUS PORTS WAY...
swap() {
    expect_exit "$1" ferry run --device "$DEVICE" --kernels "$BUILD/tests/variables/ports.ptx" \
        --only "$2" -- "$(cuda_program tests/variables/program)" "${@:3}"
}

test_every_update_is_seen_also_by_a_graph_that_was_made_before() {
    swap 0 scale updates graph
    expect_output "found 1001 1002 1003 1004 1005."
}

test_each_source_file_has_its_own_static_variable() {
    swap 0 scale files
    expect_output "found 1001 1002 1001."
}

test_each_device_has_its_own_copy_and_a_reset_clears_it() {
    [[ $DEVICE == gpu ]] || export FERRY_CPU_DEVICES=2
    swap 0 scale devices
    if [[ $DEVICE == gpu && $(<"$OUTPUT") == *"on 1." ]]; then
        expect_output "found 1007 1007 1000 on 1."
    else
        expect_output "found 1006 1007 1000 on 2."
    fi
}

test_an_array_in_a_namespace_is_found_by_name_or_symbol_and_gives_its_length() {
    swap 0 look_up table
    expect_output "found 1022."
    swap 0 by_symbol table
    expect_output "found 1622."
}

test_what_a_port_writes_reaches_cpp_kernels_and_the_host() {
    swap 0 fill,count written
    expect_output "found 1003 3003."
}

test_a_wrong_size_is_refused() {
    swap 125 too_wide updates
    expect_output "the variable factor has 4 bytes, and factor: &i64 needs 8"
    swap 125 too_narrow graph
    expect_output "the variable factor has 4 bytes, and factor: &i16 needs 2"
}

test_a_missing_name_is_refused() {
    swap 125 unqualified table
    expect_output "cannot swap look_up" "no variable density" "namespaces" "ports.rs:"
}

test_a_written_buffer_inside_a_variable_is_refused() {
    swap 125 look_up aliased
    expect_output "out is written, and overlaps density"
}

run_tests "$@"
