#!/usr/bin/env bash
# Kernels in the ABIs of cuda-oxide and rust-cuda, in place of C++ ones.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# expect_swapped WAY COUNT: that many launches were swapped, and the program printed what it does.
expect_swapped() {
    expect_exit 0 ferry run --device "$DEVICE" -- "$PROGRAM"
    local plain
    plain=$(grep -E '^[a-z0-9]+ [0-9]+$' "$OUTPUT")
    on_device 0 run --results "records-$1" -- "$PROGRAM" "$1"
    expect_equal "$(grep -E '^[a-z0-9]+ [0-9]+$' "$OUTPUT")" "$plain"
    expect_equal "$(json_lines "records-$1"/*.record.json |
        awk -F = '/\.swaps=/ { sum += $2 } END { print sum }')" "$2"
}

test_kernels_in_the_abi_of_cuda_oxide_pass_verify() {
    use oxide
    verify 0
    expect_output MATCH "from another compiler, with safety unchecked"
    expect_in verdict.json 'cuda-oxide, called as vecadd(&a[..n], &b[..n], &mut c[..n])'
    expect_swapped stream 9
    expect_swapped graph 9
}

test_kernels_in_the_abi_of_rust_cuda_pass_verify() {
    use rust_cuda
    verify 0
    expect_swapped stream 3
}

test_a_wrong_kernel_fails_and_is_then_refused() {
    use oxide
    map 'vecadd_wrong(&a[..n], &b[..n], &mut c[..n])'
    verify 1
    expect_output DIFFERS 'c[77]'
    on_device 125 run -- "$PROGRAM"
    expect_output --allow-differing
}

test_a_length_that_is_too_short_differs() {
    use oxide
    map 'vecadd(&a[..n], &b[..n], &mut c[..n - 1])'
    verify 1
    expect_output 'c[599]'
}

test_a_length_beyond_the_buffer_never_launches() {
    use oxide
    map 'vecadd(&a[..n * n], &b[..n], &mut c[..n])'
    on_device 125 run -- "$PROGRAM"
    expect_output "a is 360,000 elements long" "Correct its length, n * n" ferry.yaml:2
    verify 2
}

test_slices_that_overlap_in_a_launch_are_refused() {
    use oxide
    on_device 125 run --only vecadd -- "$PROGRAM" in-place
    expect_output "c is written, and overlaps a"
    map 'subtract(&mut uv[n - 1..2 * n], &uv[..n])' 'void halves(float *uv, int n)'
    on_device 125 run -- "$PROGRAM"
    expect_output "the gap between &uv[..n] and &mut uv[n - 1..2 * n] is -1"
}

test_a_cast_must_keep_its_value() {
    use oxide
    sed -i 's/g.nx, g)$/-g.nx as u32, g)/' ferry.yaml
    on_device 125 run --only smooth -- "$PROGRAM"
    expect_output "-g.nx is -30, and must be at least 0"
}

test_a_trap_names_its_thread_and_a_shadow_survives_it() {
    use oxide
    map 'vecadd_past(&a[..n], &b[..n], &mut c[..n])'
    on_device 125 run -- "$PROGRAM"
    expect_output "vecadd_past panicked at k.ptx:" "block (4, 0, 0), thread (87, 0, 0)"
    on_device '[01]' run --shadow -- "$PROGRAM"
    expect_output "thread (87, 0, 0)" "count "
    verify 1
}

test_a_trap_in_a_function_names_its_source_line() {
    use rust_cuda
    map 'vecadd(&a[..n], &b[..n - 1], c)'
    on_device 125 run -- "$PROGRAM"
    expect_output "rust_cuda.cu:8" "block (4, 0, 0), thread (87, 0, 0)"
}

test_a_capture_is_replayed_varied_and_proved() {
    use oxide
    expect_exit 0 ferry capture --device "$DEVICE" -o c --kernel vecadd --kernel drift -- "$PROGRAM"
    on_device 0 replay c --vary 4
    on_device 0 prove c
    map 'vecadd_wrong(&a[..n], &b[..n], &mut c[..n])'
    on_device 1 prove c/vecadd*
}

run_tests "$@"
