#!/usr/bin/env bash
# Matching by name, the signature check and the launch checks.
source "$(dirname "$0")/common.sh"

test_a_wrong_element_type_is_refused_with_both_signatures() {
    expect_refusal wrong_element stream "cannot swap bump: parameter 2 differs" \
        "C++   bump(float *, const float *, int)" \
        "Rust  wrong_element(_out: &mut [f32], _input: &[f64], n: i32)" "ports.rs:" \
        "Change the Rust type to &[f32]."
    expect_record kernels.0.launches=0
}

test_a_float_for_an_int_is_refused() {
    expect_refusal wrong_scalar stream "parameter 3 differs" "Change the Rust type to i32."
}

test_writing_a_const_buffer_is_refused() {
    expect_refusal writes_const stream "parameter 2 differs" "const in C++"
}

test_a_wrong_count_or_size_is_refused() {
    expect_refusal too_few stream "C++ has 3, and Rust has 2"
    expect_refusal too_wide extern_c "4 bytes at offset 16 in C++, and 8 bytes at offset 16 in Rust"
    expect_refusal wrong_struct by_value "24 bytes at offset 8 in C++, and 16 bytes"
}

test_a_wrong_signature_in_a_graph_is_refused() {
    expect_refusal wrong_element captured "parameter 2 differs"
}

test_a_struct_by_value_is_passed_and_its_layout_noted_as_unchecked() {
    swap 0 hidden "$APP" by_value
    expect_mean 100
    expect_record kernels.0.checked=types "kernels.0.unchecked=the layout inside grid"
}

test_the_record_says_that_extern_c_was_checked_by_size() {
    swap 0 plain "$APP" extern_c
    expect_mean 100
    expect_record kernels.0.checked=sizes
}

test_replaces_picks_one_template_instance() {
    swap 0 flux_y "$APP" templates
    expect_mean 101
    expect_record kernels.0.swaps=0 "kernels.1.name=hydro::flux<float, 2>" kernels.1.swaps=1
}

test_an_ambiguous_name_is_refused_before_either_kernel_runs() {
    expect_refusal flux templates ambiguous "hydro::flux<float, 1>(float *, int)" \
        "hydro::flux<float, 2>(float *, int)"
    expect_record kernels.0.launches=0
}

test_two_ports_of_one_kernel_are_refused() {
    expect_refusal bump,panics stream "stand in for it"
}

test_a_port_that_never_ran_is_named_with_the_nearest_kernel() {
    swap 0 bumps "$APP" chevrons
    expect_output "mean 3" "bumps never ran" "a similar name was: bump"
}

test_a_buffer_past_its_allocation_is_refused() {
    expect_refusal bump past_the_end "out is 256 elements long" "has room for 255"
    expect_record kernels.0.swaps=1
}

test_a_freed_buffer_is_refused() {
    expect_refusal bump freed "input is at" "in no allocation"
}

test_the_extent_of_pooled_memory_ends_with_it() {
    expect_refusal bump pooled_shrunk "out is 256 elements long" "has room for 128"
    expect_record kernels.0.swaps=2
    expect_refusal bump pooled_freed "out is at" "in no allocation"
    expect_record kernels.0.swaps=1
}

test_overlapping_buffers_are_refused() {
    expect_refusal bump overlapping "out is written, and overlaps input"
    expect_refusal bump graph_update_overlapping "out is written, and overlaps input"
}

test_a_grid_that_repeats_indices_is_refused() {
    expect_refusal bump two_dimensional "2 threads along y"
}

test_parts_of_one_allocation_and_all_kinds_of_memory_pass() {
    expect_swaps halves_of_one_allocation 1 51
    expect_swaps other_memory 4 400
}

test_empty_buffers_may_be_null_and_an_empty_grid_is_the_programs_error() {
    expect_swaps nothing_to_do 1 0
    expect_output rejected
}

test_a_launch_that_the_original_would_fail_too_is_the_programs_error() {
    swap 0 bump "$APP" block_too_large
    expect_printed $'rejected\nmean 0'
    expect_record kernels.0.swaps=0
}

test_on_refusal_original_keeps_the_cpp_kernel_and_says_so_once() {
    swap 0 wrong_element --on-refusal original "$APP" chevrons
    expect_mean 3
    expect_equal "$(grep -c "Keeping the C++ kernel" "$OUTPUT")" 1
    expect_record kernels.0.launches=2 kernels.0.swaps=0 finished=true

    swap 0 bump --on-refusal original "$APP" past_the_end
    expect_mean 100.25
    expect_record kernels.0.launches=2 kernels.0.swaps=1
}

test_a_panic_that_the_program_ignores_stops_it_and_says_where() {
    local way line
    line=$(grep -n 'i.get() + 1' "$ROOT/tests/swap/ports.rs" | cut -d: -f1)
    for way in stream captured exit_seven; do
        swap 125 panics "$APP" $way
        expect_output "panics panicked at" "ports.rs:$line" "the index is 256, and the length is 256" \
            "in block (3, 0, 0), thread (63, 0, 0)"
        expect_no_output "mean "
        expect_record finished=false
    done
}

test_a_fault_that_the_program_ignores_is_in_the_record() {
    KERNELS=faults.ptx
    sed 's/^\t@%p ret;/\ttrap;/' "$ROOT/tests/swap/bare.ptx" >faults.ptx
    swap 0 bump "$APP" stream
    expect_output "a kernel faulted ("
    json_lines records/* | grep "^trouble=a kernel faulted" >/dev/null
}

test_ptx_without_a_manifest_is_swapped_and_checked_by_size() {
    KERNELS=$ROOT/tests/swap/bare.ptx
    expect_swaps chevrons 2 201
    expect_record kernels.0.track=raw kernels.0.checked=sizes \
        "kernels.0.unchecked=parameter types, since the kernel file has no manifest"

    KERNELS=wide.ptx
    sed 's/^\t.param .u32 n/\t.param .u64 n/' "$ROOT/tests/swap/bare.ptx" >wide.ptx
    expect_refusal bump stream "parameter 3 differs" "8 bytes at offset 16 in Rust"
}

test_ptx_from_plain_rustc_is_swapped() {
    KERNELS=$HERE/foreign.ptx expect_swaps chevrons 2 201
}

test_ptx_that_the_driver_rejects_is_shown_with_its_log() {
    KERNELS=bad.ptx
    sed 's/%rd2, %r4, 4/%rd2, %r4 4/' "$ROOT/tests/swap/bare.ptx" >bad.ptx
    expect_refusal bump stream "the driver rejects" CUDA_ERROR_INVALID_PTX "line 26"
}

test_a_port_that_cannot_take_the_programs_blocks_is_refused() {
    KERNELS=small.ptx
    sed 's/^)$/) .maxntid 32/' "$ROOT/tests/swap/bare.ptx" >small.ptx
    expect_refusal bump stream "will not launch bump with blocks of 64 x 1 x 1"
}

test_a_kernel_file_that_changes_under_the_job_is_refused() {
    cp "$ROOT/tests/swap/bare.ptx" port.ptx
    # shellcheck disable=SC2016
    KERNELS=port.ptx swap 125 bump bash -c 'echo >>port.ptx; "$0" stream' "$APP"
    expect_output "is not the one that the job was started with"
}

run_tests "$@"
