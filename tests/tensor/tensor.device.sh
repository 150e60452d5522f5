#!/usr/bin/env bash
# Kernels on the tensor cores: their bits, their checks, and what a shadow sees of them.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

HERE=$BUILD/tests/tensor
CASES=$(cuda_program tests/tensor/cases)
PRODUCTS=$(cuda_program tests/bench/tensor/products)

need_gpu() {
    [[ $DEVICE == gpu ]] || skip "tensor cores need a GPU"
}

# shadow PORTS COMMAND...
shadow() {
    expect_exit 0 ferry run --device "$DEVICE" --shadow --kernels "$1" -- "${@:2}"
}

# expect_compared KERNELS LAUNCHES DIFFERED
expect_compared() {
    expect_equal "$(matching -c ": $2 of $2 launches compared here, and $3 differed" "$OUTPUT")" "$1"
}

# swap STATUS KERNEL WIDTH HEIGHT FROM TO STRIDE SKEW
swap() {
    expect_exit "$1" ferry run --device "$DEVICE" --kernels "$HERE/cases.ptx" -- "$CASES" "${@:2}"
}

# panics MESSAGE KERNEL ...
panics() {
    swap 125 "${@:2}"
    expect_output "$1" cases.rs
}

test_each_shape_and_type_is_translated_and_all_but_one_safely() {
    [[ -d $HERE/shapes-port ]] || skip "ferry was built without Clang"
    json_lines "$HERE/shapes-port/ferry.port" | sed -nE 's/^kernels\.[0-9]+\.(port|track)=//p' |
        paste - - >tracks
    expect_equal "$(wc -l <tracks)" 25
    expect_equal "$(matching -vE '(owned|unordered)$' tracks | xargs)" "unproved raw"
    # Each address is proved to be the same in all lanes, and its state space is known.
    expect_not_in "$HERE/shapes-port/target/shapes-port.ptx" match.any isspacep
}

test_each_shape_and_type_has_the_bits_of_its_original() {
    need_gpu
    [[ -d $HERE/shapes-port ]] || skip "ferry was built without Clang"
    expect_exit 0 ferry verify --shadow --kernels "$HERE/shapes-port/target/shapes-port.ptx" -- \
        "$HERE/shapes"
    expect_output MATCH
}

test_the_cpu_device_refuses_tensor_instructions_by_name() {
    [[ $DEVICE == cpu ]] || skip "a GPU has tensor cores"
    ferry run --device cpu -- "$CASES" fill 1 48 32 >"$OUTPUT" 2>&1 && fail "it ran"
    expect_output "it lacks the instruction wmma.store.d.sync.aligned.row.m16n16k16.global.f32"
}

test_a_pipelined_product_has_the_bits_of_its_twin() {
    need_gpu
    local ports=$BUILD/tests/bench/tensor/products.ptx
    expect_exit 0 ferry run --kernels "$ports" -- "$PRODUCTS" 384 256 416 1
    expect_output "2 identical, 0 different"
    expect_exit 0 ferry verify --shadow --kernels "$ports" -- "$PRODUCTS" 128 256 32 1
    expect_output MATCH
}

test_a_product_that_sums_in_another_order_differs() {
    need_gpu
    expect_exit 0 ferry run --shadow --kernels "$HERE/reordered.ptx" -- "$PRODUCTS" 128 256 64 1
    expect_equal "$(matching -c "DIFFERS at launch" "$OUTPUT")" 2
}

test_a_shadow_sees_each_element_that_a_warp_stores() {
    need_gpu
    shadow "$HERE/cases.ptx" "$CASES" fill 1 48 32
    expect_compared 7 1 0
    shadow "$HERE/cases.ptx" "$CASES" fill 256 48 32
    expect_compared 7 256 256
}

test_an_undefined_store_is_not_compared() {
    need_gpu
    expect_exit 2 ferry verify --shadow --kernels "$HERE/cases.ptx" --only fill_a --only fill_b -- \
        "$CASES" fill 1 48 16
    expect_output "in the original, a warp stores a matrix without all of its lanes"
}

test_matrices_at_the_very_ends_of_their_slices_are_moved() {
    need_gpu
    swap 0 move_tile 16 2 3840 3840 16 0
    expect_output "sum $((128 * (3840 + 4095)))"
    swap 0 move_tiles 96 1 0 8 16 0
    expect_output "sum $((256 * 511))"
    swap 0 load_rows 32 1 0 0 4 0
    expect_output "sum $((64 * 127))"
}

test_a_matrix_stays_in_its_slice() {
    need_gpu
    panics "the index is 255, and the length is 248" move_tile 32 1 3848 0 16 0
    panics "the index is 255, and the length is 248" move_tile 32 1 0 3848 16 0
    panics "the index is 3, and the length is 2" load_rows 32 1 4 0 4 0
    panics "stride is less than a row, or too great" move_tile 32 1 0 0 -16 0
}

test_the_rest_of_a_warp_does_no_harm_after_a_panic_in_a_shadow() {
    need_gpu
    shadow "$HERE/cases.ptx" "$CASES" load_rows 32 1 0 0 8 0
    expect_output "load_rows panicked" "sum 0"
}

test_a_matrix_is_aligned_and_in_the_right_memory() {
    need_gpu
    panics "not aligned to 32 bytes" move_tile 32 1 4 0 16 0
    panics "no multiple of 16 bytes" move_tile 32 1 0 0 18 0
    panics "not aligned to 16 bytes" load_rows 32 1 0 0 2 0
    panics "neither in a buffer nor in shared memory" move_local 32 1 0 0 16 0
    panics "only from shared memory" load_global 32 1 0 0 0 0
}

test_a_whole_warp_names_one_matrix() {
    need_gpu
    panics "name different matrices" move_tile 32 1 0 0 16 8
    panics "a block of whole warps" move_tile 48 1 0 0 16 0
    panics "whole warps along x" move_tiles 48 2 0 0 16 0
}

run_tests "$@"
