#!/usr/bin/env bash
# Kernels that copy asynchronously or read CUDA arrays, under shadows, captures and proofs.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

TILES=$(cuda_program tests/pipeline/tiles)
RIGHT=$BUILD/tests/pipeline/tiles.ptx
WRONG=$BUILD/tests/pipeline/wrong.ptx

# shadow KERNELS CASE...
shadow() {
    ferry run --device "$DEVICE" --shadow --kernels "$1" -- "$TILES" "${@:2}"
}

test_ports_match_and_have_no_race() {
    local name
    for name in row_sums product mirrored pass_on follow sample; do
        expect_exit 0 shadow "$RIGHT" $name
        expect_output "1 of 1 launches compared here, and 0 differed"
        [[ $DEVICE == gpu ]] ||
            expect_exit 0 ferry run --device cpu --check --kernels "$RIGHT" -- "$TILES" $name
    done
}

test_a_store_through_a_copied_pointer_and_a_wrong_layer_are_compared() {
    local name
    for name in follow sample; do
        expect_exit 0 shadow "$WRONG" $name
        expect_output DIFFERS
    done
}

# On a GPU the copy may be there in time.
test_a_missing_wait_cannot_pass_on_the_cpu_device() {
    [[ $DEVICE == cpu ]] || return 0
    expect_exit 0 shadow "$WRONG" pass_on
    expect_output DIFFERS
    expect_exit 1 ferry run --device cpu --check --allow-differing --kernels "$WRONG" -- "$TILES" pass_on
    expect_output "whose asynchronous copy has not been waited for" "wrong.rs:12"
    expect_exit 1 ferry run --device cpu --check -- "$TILES" no_wait
    expect_output "whose asynchronous copy has not been waited for" "the shared variable words"
}

test_a_copy_that_is_misaligned_or_leaves_its_field_panics() {
    local swap=(ferry run --device "$DEVICE" --kernels "$RIGHT" -- "$TILES")
    expect_exit 125 "${swap[@]}" row_sums 1
    expect_output "the source of an asynchronous copy is not aligned" tiles.rs:9
    expect_exit 125 "${swap[@]}" mirrored 2
    expect_output "the source of an asynchronous copy is not aligned"
    expect_exit 125 "${swap[@]}" product 4
    expect_output "a window reaches outside its field"
    expect_exit 125 "${swap[@]}" pass_on 2
    expect_output "index out of bounds" "thread (62, 0, 0)"
}

test_consumers_do_not_wait_for_a_producer_that_has_panicked() {
    expect_exit 0 shadow "$WRONG" mirrored
    expect_output "a producer fails"
}

test_a_capture_has_the_source_of_a_copy_and_no_proof_is_claimed() {
    expect_exit 0 ferry capture --device "$DEVICE" --kernel pass_on -o captures -- "$TILES" pass_on
    expect_exit 0 ferry replay captures --device "$DEVICE" --kernels "$RIGHT" --vary 4
    expect_exit 2 ferry prove captures --kernels "$RIGHT"
    expect_output cp.async
    [[ $DEVICE == gpu ]] || expect_exit 1 ferry replay captures --device cpu --kernels "$WRONG"
}

test_a_kernel_that_reads_an_array_is_not_captured() {
    expect_exit 2 ferry capture --device "$DEVICE" --kernel sample -o captures -- "$TILES" sample
    expect_output "reaches memory through a texture"
}

run_tests "$@"
