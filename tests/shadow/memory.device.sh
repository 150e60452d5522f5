#!/usr/bin/env bash
# What a shadow compares, and that the program never notices it.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_right_ports_match() {
    local name
    for name in accumulate split settle place spread count; do
        shadow_unseen $name $name
        expect_shadow differed=0 unequal=0 effective=true first_launch=0 why_not=null
    done
    expect_shadow compared=2 values=2
}

test_the_first_divergence_has_its_launch_and_values() {
    expect_first accumulate late 'out[500]' 3536 3536.5
    expect_shadow compared=10 differed=1 first_launch=7 values=10000 unequal=500 failed=500 \
        worst_absolute=0.5 copy_bytes=16384 timed=9
}

test_an_omitted_output_shows() {
    expect_first split omitted 'high[0]' 2 1
}

test_a_short_length_shows() {
    expect_first split short 'high[999]' 1001 1
    expect_shadow failed=1
}

test_a_write_to_an_input_shows() {
    expect_first split scribbling 'input[1]' 2 1
}

test_two_buffers_in_one_allocation_keep_their_names() {
    expect_first halves short 'high[999]' 1001 1
}

test_buffers_in_a_struct_are_compared_and_integers_have_no_tolerance() {
    expect_first settle unsettled 'cells.kind[17]' -17 -18 --abs 5
}

test_struct_elements_are_compared_field_by_field() {
    expect_first place misplaced 'atoms[4].charge' 1 1.25
    shadow place misplaced --abs 0.25
    expect_shadow differed=0 unequal=996
}

test_integers_that_pass_for_floats_have_no_tolerance() {
    shadow place mistyped --abs 1e-12
    expect_shadow differed=1 failed=666 'first_element=atoms[1].kind'
    shadow label unlabelled --abs 1e-12
    expect_shadow differed=1 failed=500 'first_element=x[1000]'
}

test_pointers_in_device_memory_are_followed() {
    expect_first spread lopsided 'rows[1][0]' 3 4
}

test_variables_are_compared_though_the_port_does_not_name_them() {
    expect_first count uncounted 'tally[0]' 64 0
    expect_first touch untouched 'hidden[0]' 4 1
}

test_without_a_shadow_a_panic_is_not_blamed_on_the_next_launch() {
    expect_exit 125 ferry run --device "$DEVICE" --only panicking \
        --kernels "$BUILD/tests/shadow/ports.ptx" -- "$PROGRAM" accumulate
    expect_output "panicking panicked at" "the index is 999, and the length is 999"
    expect_no_output "cannot swap"
}

test_a_panic_is_a_difference_and_the_run_goes_on() {
    shadow_unseen accumulate panicking
    expect_output "DIFFERS at launch 3" "ports.rs:" "999"
    expect_shadow compared=10 differed=1 first_launch=3
}

test_a_tolerance_passes_what_it_covers_and_no_more() {
    shadow accumulate three_ulps --ulp 3
    expect_shadow differed=0 unequal=20 failed=0 worst_ulp=3.0 ulps.1=0 ulps.2=20 ulps.3=0
    shadow accumulate three_ulps --ulp 2
    expect_shadow differed=10 failed=20
    shadow accumulate late --rel 1.5e-4
    expect_shadow differed=0
    shadow accumulate late --rel 1.4e-4
    expect_shadow differed=1
}

test_a_tolerance_that_no_f32_can_fail_compares_nothing() {
    shadow place misplaced --ulp $((1 << 24))
    expect_shadow compared=0
    expect_output "checks no digit"
}

test_no_tolerance_passes_a_new_nan() {
    expect_first accumulate not_a_number 'out[9]' 12 NaN --abs 1e300
    expect_shadow new_nans=10
}

test_a_launch_that_changes_nothing_proves_little() {
    shadow idle accumulate
    expect_shadow compared=1 effective=false
    expect_output "the original changed nothing"
}

test_copies_spill_to_the_host() {
    expect_first accumulate late 'out[500]' 3536 3536.5 --shadow-memory 0
    expect_shadow compared=10 spilled=10 differed=1
}

test_other_streams_are_drained_first() {
    shadow_unseen stream accumulate
    expect_shadow compared=10 differed=0
}

test_a_program_without_ptx_is_compared_on_all_its_pointers() {
    [[ $DEVICE == gpu ]] || skip "the CPU device needs PTX"
    PROGRAM=$BUILD/tests/shadow/program-no-ptx
    "$PROGRAM" split >/dev/null || skip "it has no machine code for this GPU"
    expect_first split omitted 'high[0]' 2 1
    expect_output "experiments need the original's PTX"
    expect_first spread lopsided 'rows[1][0]' 3 4
    expect_first count uncounted 'tally[0]' 64 0
    shadow_unseen settle settle
    expect_shadow compared=1 differed=0 effective=true
}

run_tests "$@"
