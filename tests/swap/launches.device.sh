#!/usr/bin/env bash
# Every way in which a program can launch a kernel reaches the port.
source "$(dirname "$0")/common.sh"

test_without_a_kernel_file_launches_are_only_counted() {
    expect_exit 0 ferry run --device "$DEVICE" -- "$APP" chevrons
    expect_printed "mean 3"
    expect_json ferry-results/*/*.record.json kernels.0.launches=2 kernels.0.swaps=0 \
        kernels.0.port=null swapping=false finished=true
}

test_a_port_is_swapped_and_other_kernels_are_left_alone() {
    expect_swaps chevrons 2 201
    expect_printed "mean 201"
    expect_record kernels.0.port=bump kernels.0.track=safe kernels.0.checked=types \
        kernels.0.unchecked=null kernels.1.name=untouched kernels.1.launches=1 kernels.1.swaps=0 \
        "device=$DEVICE" "host=$(uname -n)" rank=-1 version=1
    json_lines records/* | grep -E '^gpus\.0\.uuid=GPU-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' >/dev/null
}

test_the_shared_runtime_is_swapped() {
    APP=$HERE/runtime_app-shared expect_swaps chevrons 2 201
}

test_per_thread_default_streams_are_swapped() {
    APP=$(cuda_program tests/swap/per_thread_app)
    expect_swaps chevrons 2 201
    expect_swaps extended 1 100
    expect_swaps captured_per_thread 2 200
}

test_streams_and_extended_and_cooperative_launches_are_swapped() {
    expect_swaps stream 1 100
    expect_swaps extended 1 100
    expect_swaps cooperative 1 100
}

test_a_raised_shared_memory_limit_carries_over() {
    expect_swaps much_shared_memory 1 100
}

test_a_captured_launch_counts_each_time_that_its_graph_runs() {
    expect_swaps captured 6 600
    expect_swaps captured_and_never_run 0 0
}

test_a_first_swap_does_not_break_a_capture_on_another_stream() {
    expect_swaps beside_a_capture 2 200
}

test_memory_that_a_graph_allocates_passes_the_checks() {
    expect_swaps graph_allocation 1 100
}

test_explicit_nodes_are_swapped_and_the_program_keeps_its_graph() {
    expect_swaps graph_nodes 2 300
    expect_output "the node has its own kernel"
}

test_updated_and_nested_graphs_are_swapped() {
    expect_swaps graph_update 1 300
    expect_swaps child_graph 2 200
}

test_eight_host_threads_lose_no_launch() {
    expect_swaps host_threads 400 0
    expect_equal "$(grep -c '^mean 5000$' "$OUTPUT")" 8
}

test_every_device_is_swapped_and_recorded() {
    local devices
    [[ $DEVICE == gpu ]] || export FERRY_CPU_DEVICES=3
    swap 0 bump "$APP" every_device
    devices=$(sed -n 's/^devices //p' "$OUTPUT")
    [[ $DEVICE == gpu ]] || expect_equal "$devices" 3
    expect_equal "$(grep -c '^mean 100$' "$OUTPUT")" $((devices + 1))
    expect_equal "$(json_lines records/* | grep -c '^gpus.*uuid=')" "$devices"
}

test_swapping_goes_on_after_a_device_reset() {
    expect_swaps reset 3 200
}

test_a_child_forked_before_cuda_has_its_own_record() {
    swap 0 bump "$APP" fork_first
    expect_printed $'mean 100\nchild 0\nmean 201'
    expect_equal "$(json_lines records/* | grep -E '^kernels.0.swaps|^finished' | sort | xargs)" \
        "finished=true finished=true kernels.0.swaps=1 kernels.0.swaps=2"
}

test_a_child_forked_afterwards_leaves_its_parents_record_alone() {
    expect_swaps fork_afterwards 2 200
}

test_a_program_linked_with_the_driver_is_swapped() {
    local way
    for way in linked extended packed; do
        driver_app 0 $way
        expect_mean 100
    done
}

test_every_way_to_look_the_driver_up_is_swapped() {
    driver_app 0 looked_up
    expect_mean 700
    expect_record kernels.0.launches=7 kernels.0.swaps=7
}

test_contexts_can_come_and_go() {
    driver_app 0 contexts
    expect_printed $'mean 100\nmean 100\nmean 200'
}

test_a_reused_handle_is_not_taken_for_the_old_kernel() {
    driver_app 0 reloaded
    expect_mean 1000
    expect_record kernels.0.swaps=10 kernels.1.name=idle kernels.1.launches=10 kernels.1.swaps=0
}

test_a_deprecated_launch_is_refused_rather_than_missed() {
    driver_app 125 deprecated
    expect_output "cannot swap bump" "deprecated cuLaunchGrid"
}

test_another_preload_sees_each_launch_once() {
    local by_handle
    for by_handle in SPY_BY_NEXT SPY_BY_HANDLE; do
        export "$by_handle=1"
        LD_PRELOAD=$(preloadable "$HERE/libspy.so") driver_app 0 linked
        expect_printed $'spy: a launch\nmean 100'
        expect_record kernels.0.launches=1 kernels.0.swaps=1
    done
}

test_each_rank_writes_a_record_with_ferry_inside_or_outside_mpirun() {
    local run=(ferry run --device "$DEVICE" --kernels "$KERNELS" --only bump --) rank
    expect_exit 0 "${run[@]}" mpirun -n 2 "$APP" stream
    expect_exit 0 mpirun -n 2 "${run[@]}" "$APP" stream
    local folders=(ferry-results/*) folder
    expect_equal "${#folders[@]}" 2
    for folder in "${folders[@]}"; do
        for rank in 0 1; do
            expect_json "$folder/rank-$rank".*.record.json "rank=$rank" world=2 kernels.0.swaps=1
        done
    done
}

test_the_exit_status_and_signals_are_the_programs_own() {
    swap 7 bump "$APP" exit_seven
    expect_record finished=true
    swap 137 bump "$APP" killed
    expect_record finished=false
}

run_tests "$@"
