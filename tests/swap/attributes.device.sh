#!/usr/bin/env bash
# A launch means the same with the port. The kernels are those of hopper.cu.
source "$(dirname "$0")/common.sh"

MODULE=$HERE/hopper.fatbin

# launch STATUS PORT WAY [FLAG...]: with a spy between ferry and the driver.
launch() {
    [[ $DEVICE == cpu ]] || "$HERE/attribute_app" "$MODULE" bounded >/dev/null ||
        skip "it needs compute capability 9.0"
    LD_LIBRARY_PATH=$HERE${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} LD_PRELOAD=libspy.so \
        swap "$1" "$2" "${@:4}" "$HERE/attribute_app" "$MODULE" "$3"
}

# bare_port NAME [EDIT]: makes bare.ptx the kernel file, as a port of that kernel.
bare_port() {
    KERNELS=port.ptx
    sed "s/_ZN4port4bump[0-9a-zE]*/$1/; ${2:-}" "$ROOT/tests/swap/bare.ptx" >port.ptx
}

needs_block_size() {
    grep -qa clustered "$MODULE" || skip "__block_size__ needs CUDA 13"
}

answers() {
    grep -E '^(accepted|rejected)$' "$OUTPUT" | xargs
}

test_a_port_does_not_start_early_and_other_kernels_still_do() {
    launch 0 bump early
    expect_equal "$(grep '^spy: attributes' "$OUTPUT" | xargs)" \
        "spy: attributes 8. spy: attributes 8 6."
    expect_mean 202
}

test_a_port_starts_early_only_if_all_its_threads_wait_before_they_load() {
    local newer='s/7\.0/8.0/; s/sm_70/sm_90/'
    bare_port bump "$newer; s/ld.param.u32.*/& griddepcontrol.wait;/"
    launch 0 bump early
    expect_equal "$(grep -c '^spy: attributes 8 6' "$OUTPUT")" 2
    expect_mean 202
    launch 0 bump early_in_graph
    expect_output "2 of 2 edges are programmatic"
    expect_mean 404
    local edit
    for edit in 's/@%p ret;/& griddepcontrol.wait;/' 's/fma.*/& griddepcontrol.wait;/; /@%p ret/d' \
        's/ld.param.u32.*/& griddepcontrol.wait;/; s/ld.f32 %f1/ld.global.nc.f32 %f1/'; do
        bare_port bump "$newer; $edit"
        launch 0 bump early
        expect_equal "$(grep -c '^spy: attributes 8 6' "$OUTPUT")" 1
        expect_output "starts only when the kernel before it has ended"
    done
}

test_a_port_that_waits_for_a_programmatic_event_gets_its_input() {
    launch 0 bump early_event
    expect_mean 200
}

test_a_programmatic_edge_into_a_port_is_ordinary_and_the_program_keeps_its_graph() {
    launch 0 bump early_in_graph
    expect_output "1 of 2 edges are programmatic" "the program's edges have types 1 and 1" \
        "starts only when the kernel before it has ended"
    expect_mean 404
}

test_a_programmatic_edge_that_cannot_be_changed_is_refused() {
    [[ $DEVICE == gpu ]] || skip "the CPU device can change any edge"
    launch 125 bump early_in_allocating_graph
    expect_output "the driver will not change that edge"
    launch 0 bump early_in_allocating_graph --on-refusal original
    expect_mean 4
}

test_a_port_is_not_put_behind_a_programmatic_edge_afterwards() {
    launch 125 bump set_behind_an_early_edge
    expect_output "cannot swap bump" "do not suit a port"
}

test_an_unknown_attribute_is_refused() {
    launch 125 bump unknown_attribute
    expect_output "cannot swap bump: it has launch attribute 99, which this ferry does not know"
}

test_an_unknown_kind_of_edge_is_refused() {
    [[ $DEVICE == cpu ]] || skip "no GPU has such an edge yet"
    launch 125 bump unknown_edge
    expect_output "a kind of edge that this ferry does not know"
}

test_a_node_that_the_gpu_can_change_is_refused() {
    [[ $DEVICE == gpu ]] || skip "the CPU device has no such nodes"
    launch 125 bump updatable
    expect_output "cannot swap bump" DEVICE_UPDATABLE_KERNEL_NODE
}

test_a_port_gets_the_originals_block_size_by_every_route() {
    needs_block_size
    launch 0 bump sized
    expect_mean 7
    launch 0 sized sized
    expect_mean 700
    expect_equal "$(answers)" rejected
}

test_a_grid_of_clusters_becomes_one_of_blocks() {
    needs_block_size
    launch 0 bump clustered
    expect_mean 3
    bare_port clustered
    for MODULE in "$HERE"/hopper.{fatbin,ptx}; do
        launch 0 clustered clustered
        expect_mean 300
    done
}

test_a_launch_past_the_originals_bounds_fails_as_it_did() {
    bare_port bounded
    launch 0 bounded bounded
    expect_equal "$(answers)" "rejected accepted"
    expect_mean 100
}

test_function_attributes_that_are_set_later_reach_the_port() {
    launch 0 bump attributes_set_later
    expect_equal "$(answers)" "accepted rejected accepted rejected"
    expect_mean 200
}

# A port with 4,000 bytes of stack.
deep_port() {
    bare_port bump 's/^\tld.f32 %f0.*/.local .align 4 .b8 deep[4000]; mov.u64 %rd3, deep;\
        add.s64 %rd3, %rd3, %rd2; ld.f32 %f0, [%rd0]; st.local.f32 [%rd3], %f0;\
        ld.local.f32 %f1, [deep+3996]; cvt.u64.u32 %rd2, %r0; setp.eq.u64 %p, %rd2, 0;\
        @%p mov.f32 %f0, %f1;/'
}

test_ports_are_made_ready_at_the_first_launch_of_any_kernel() {
    launch 0 bump stack_size
    expect_output "a small stack"
    deep_port
    launch 0 bump stack_size
    expect_output "a large stack"
}

test_a_kernel_that_waits_for_a_port_is_not_kept_waiting() {
    [[ $DEVICE == gpu ]] || skip "the CPU device runs one kernel at a time"
    local loading
    for loading in LAZY EAGER; do
        CUDA_MODULE_LOADING=$loading launch 0 bump awaited
        expect_mean 100
    done
    deep_port
    launch 0 bump awaited
    expect_mean 100
}

test_variants_are_not_loaded_late_into_an_eager_program() {
    CUDA_MODULE_LOADING=EAGER launch 0 bump early --specialize
    expect_output "bump is not specialised, since CUDA_MODULE_LOADING is EAGER"
}

test_the_programs_float_mode_changes_no_verdict_and_is_kept() {
    launch 0 bump in_another_float_mode --shadow
    expect_output "mode kept, flags 0"
    expect_record kernels.0.shadow.differed=1
    json_lines records/* | grep -E '^kernels.0.shadow.*worst.*=4\.16[0-9]*e-43$' >/dev/null
}

run_tests "$@"
