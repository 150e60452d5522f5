#!/usr/bin/env bash
# The runtime API behaves alike on the CPU device and on a GPU. The cases are in runtime_api.cu.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

# holds CASE: with the legacy default stream, and with one for each thread.
holds() {
    local program
    for program in runtime_api runtime_api_per_thread; do
        expect_exit 0 ferry run --device "$DEVICE" -- "$(cuda_program "tests/cpu/$program")" "$1"
        expect_output finished
    done
}

test_kernels_reach_pinned_managed_registered_and_pooled_memory() { holds memory_kinds; }
test_pools_count_their_memory_and_leave_it_when_destroyed() { holds pools; }
test_pitched_copies_move_only_their_box() { holds pitched_copies; }
test_copies_reach_the_rows_of_an_array() { holds array_rows; }
test_copies_and_graphs_reach_a_box_of_an_array() { holds array_boxes; }
test_arrays_keep_within_their_limits() { holds array_errors; }
test_symbols_are_shared_by_host_and_kernels() { holds symbols; }
test_a_reset_gives_variables_their_first_values() { holds reset; }
test_bad_arguments_are_errors_that_pass() { holds bad_arguments; }
test_a_wild_address_is_a_sticky_error() { holds wild_address; }
test_properties_agree_with_attributes() { holds properties; }
test_launch_bounds_and_shared_memory_limits_hold() { holds kernel_attributes; }
test_every_form_of_launch_runs() { holds launch_forms; }
test_events_order_streams() { holds streams_and_events; }
test_streams_keep_their_attributes() { holds stream_attributes; }
test_captured_work_runs_only_when_its_graph_does() { holds captured_graph; }
test_a_built_graph_runs_in_the_order_of_its_edges() { holds built_graph; }
test_the_event_of_a_node_can_be_changed() { holds event_nodes; }
test_one_call_adds_and_changes_nodes_of_any_type() { holds any_node; }
test_forbidden_calls_break_a_capture() { holds capture_rules; }
test_only_a_threads_own_default_stream_can_be_captured() { holds default_stream; }
test_host_threads_share_a_device() { holds host_threads; }
test_a_child_can_use_cuda_only_if_its_parent_has_not() { holds forks; }
test_kernels_have_a_heap_that_the_host_cannot_reach() { holds device_heap; }

test_kernels_reach_plain_host_memory_only_on_a_coherent_system() {
    holds pageable_memory
    [[ $DEVICE == cpu ]] || return 0
    expect_output "coherent 0"
    FERRY_CPU_COHERENT=1 holds pageable_memory
    expect_output "coherent 1"
    FERRY_CPU_COHERENT=1 FERRY_CHECK=1 expect_exit 1 ferry run --device cpu \
        "$BUILD/tests/cpu/runtime_api-shared" pageable_memory
    expect_output "coherent 1" "--check found 1 fault"
}

test_printf_and_a_failed_assert_reach_the_user() {
    holds failed_assert
    expect_output "value 1" "value 2" "value == 1"
}

test_each_device_has_its_own_variables() {
    if [[ $DEVICE == gpu ]] && (($("$BUILD/tests/tools/count_gpus") < 2)); then
        skip "this machine has one GPU"
    fi
    FERRY_CPU_DEVICES=2 holds two_devices
}

run_tests "$@"
