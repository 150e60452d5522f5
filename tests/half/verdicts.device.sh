#!/usr/bin/env bash
# Each verdict on halves and complex numbers passes a right port, and fails a wrong one.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

PROGRAM=$(cuda_program tests/half/program)
PORTS=$BUILD/tests/half/ports.ptx

# with_ports STATUS COMMAND PORT,... ARGUMENT...
with_ports() {
    local ports
    IFS=, read -ra ports <<<"$3"
    expect_exit "$1" ferry "$2" --device "$DEVICE" --kernels "$PORTS" "${ports[@]/#/--only=}" "${@:4}"
}

# shadow DIFFERING PORT,... FLAG...: all of the ports are compared, and that many differ.
shadow() {
    rm -f ferry.lock
    with_ports '[01]' run "$2" --shadow "${@:3}" -- "$PROGRAM"
    local commas=${2//[^,]/}
    expect_equal "$(grep -c '1 of 1 launches compared' "$OUTPUT")" $((${#commas} + 1))
    expect_equal "$(matching -c DIFFERS "$OUTPUT")" "$1"
}

# refused PORT TEXT...
refused() {
    with_ports 125 run "$1" -- "$PROGRAM"
    expect_output "cannot swap" "${@:2}"
}

capture() {
    expect_exit 0 ferry capture --device "$DEVICE" -o c "${@/#/--kernel=}" -- "$PROGRAM"
}

test_right_ports_have_the_bits_of_their_originals() {
    shadow 0 axpy,axpy_pairs,store,rectify,weigh,turn
}

test_wrong_ports_differ_in_numbers_of_their_type() {
    shadow 5 axpy_unfused,axpy_pairs_of_sm_80,store_truncated,weigh_upwards,turn_back
    expect_output "y[40]  C++ 8.7265625  Rust 8.734375" "y[2].x  C++ 0.90234375  Rust 0.8984375" \
        "out[2]  C++ 1.2890625  Rust 1.28125" "cells[1].high  C++ 1.140625  Rust 1.1484375" \
        "z[0].re  C++ -0.19999999  Rust 1.4000001"
    expect_equal "$(grep -c 'differs only by FMA fusion' "$OUTPUT")" 2
}

test_tolerances_count_in_the_numbers_own_format() {
    shadow 0 axpy_unfused,store_truncated,weigh_upwards --ulp 1
    shadow 1 axpy_unfused,store_truncated --rel 0.001
    expect_output "store DIFFERS"
    shadow 1 store_nan --abs 1e30
}

test_no_tolerance_covers_a_buffer_that_holds_another_type() {
    local buffer
    shadow 0 disguise --ulp 1
    for buffer in counts bfloats pairs; do
        shadow 1 disguise_wrong_$buffer --ulp 1
        expect_output "${buffer}[0]  C++"
    done
}

test_an_ulp_that_leaves_no_digit_compares_nothing() {
    with_ports '[0-2]' run store_truncated --shadow --ulp 256 -- "$PROGRAM"
    expect_output "it writes bf16, of which an --ulp of 2^8 or more checks no digit"
}

test_the_formats_and_their_bits_are_told_apart() {
    refused store_f16 "Change the Rust type to &mut [BFloat16]"
    refused store_bits "Change the Rust type to &mut [BFloat16]"
    refused axpy_of_bf16 "Change the Rust type to Half."
    refused axpy_pairs_of_f16 "Change the Rust type to &mut [BFloat162]"
    refused axpy_pairs_of_shorts "Change the Rust type to &[BFloat162]"
}

test_they_are_told_apart_in_structs() {
    refused weigh_f16 "high differs: C++ has __nv_bfloat16 there, and Rust has Half"
    refused weigh_bits "low differs: C++ has __half there, and Rust has u16"
}

test_a_complex_number_has_one_precision() {
    refused turn_doubles "Change the Rust type to &mut [Complex32]"
    refused turn_by_integers "Change the Rust type to Complex32"
}

test_variations_change_halves() {
    capture rectify
    with_ports 0 replay rectify c --vary 20
    with_ports 0 replay rectify_by_sign c
    with_ports 1 replay rectify_by_sign c --vary 20
    expect_output "C++ 0  Rust "
}

test_proofs_hold_for_all_halves() {
    capture axpy axpy_pairs rectify weigh
    with_ports 0 prove axpy,axpy_pairs,rectify,weigh c
    expect_output "PROVED   4 captures"
    with_ports 1 prove rectify_by_sign c
}

run_tests "$@"
