#!/usr/bin/env bash
# Kernels in graphs are compared, captured and timed, and the program computes what it always does.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

PROGRAM=$(cuda_program tests/shadow/graphs)

# unseen STATUS COMMAND FLAGS CASE...: the program prints under that command what it prints alone.
unseen() {
    local plain flags
    read -ra flags <<<"$3"
    plain=$(ferry run --device "$DEVICE" --results plain -- "$PROGRAM" "${@:4}")
    [[ $plain == *"hash "* ]] || fail "the plain run printed: $plain"
    rm -rf records
    FERRY_KERNELS=$([[ $3 != *--only* ]] || echo "$PORTS") \
        expect_exit "$1" ferry "$2" --device "$DEVICE" --results records "${flags[@]}" -- \
        "$PROGRAM" "${@:4}"
    expect_output "$plain"
}

# expect_compared CASE LAUNCHES FIRST: all launches are compared, and the wrong port is found out
# in launch FIRST.
expect_compared() {
    unseen 0 run "--shadow --only accumulate" "$1"
    expect_shadow "compared=$2" skipped=0 differed=0
    expect_output "$2 of $2 launch"
    unseen 0 run "--shadow --only late" "$1"
    expect_shadow "compared=$2" "first_launch=$3" "first_element=out[500]"
}

test_a_captured_graph_with_branches_copies_and_host_nodes() {
    expect_compared captured 100 2
}

test_every_change_to_a_node_of_an_executable_graph_is_followed() {
    expect_compared nodes 6 3
    expect_output "6 nodes, 5 edges, step 7, own kernel 1, enabled 1"
}

test_an_update_keeps_the_names_of_nodes_and_which_are_disabled() {
    expect_compared updated 4 2
}

test_the_arguments_that_a_node_gave_outlast_a_swap() {
    MALLOC_PERTURB_=1 unseen 0 run "--only accumulate" queried
    expect_compared queried 3 2
}

test_cloned_and_nested_graphs() {
    expect_compared nested 4 4
}

test_memory_that_a_graph_allocates() {
    expect_compared allocating 4 2
    expect_compared handed_over 2 1
    expect_output "same address 1 1"
}

test_a_cooperative_node_stays_so() {
    expect_compared cooperative 1 1
}

test_nodes_in_any_order_keep_to_their_edges() {
    local seed
    for seed in 1 2 3 4 5; do
        unseen 0 run "--shadow --only accumulate" shuffled $seed
        expect_shadow compared=10 differed=0
    done
}

test_sampling_counts_the_launches_of_graphs() {
    unseen 0 run "--shadow --only late --skip 2 --every 3 --count 4" captured
    expect_shadow compared=4 skipped=96 differed=2 first_launch=6
}

test_a_verdict_names_the_launch_and_the_element() {
    local verify=(ferry verify --device "$DEVICE" --kernels "$PORTS" --shadow --coverage)
    expect_exit 0 "${verify[@]}" --only accumulate -- "$PROGRAM" updated
    expect_output "4 of 4 launches compared" "2 of 2 branches in Rust"
    expect_exit 1 "${verify[@]}" --only late -- "$PROGRAM" updated
    expect_output "launch 2" "out[500]"
}

test_a_captured_launch_replays() {
    unseen 0 capture "--kernel accumulate --launch 1-2 -o c" allocating
    local replay=(ferry replay --device "$DEVICE" --kernels "$PORTS" --only late)
    expect_exit 0 "${replay[@]}" c/accumulate.launch-1.capture
    expect_exit 1 "${replay[@]}" c/accumulate.launch-2.capture
    expect_output "out[500]"
}

test_a_profile_times_each_kernel() {
    local way
    for way in nodes allocating captured; do
        unseen 0 profile "--json p.json" $way
        expect_json p.json graph_ns=0
        expect_not_in <(json_lines p.json) $'.gpu_ns=0\n'
    done
    expect_in <(json_lines p.json) .in_graphs=100 .shapes.0.launches=100 .shapes.0.launches=50
}

test_a_graph_on_two_gpus_is_not_compared() {
    [[ $DEVICE == gpu ]] || export FERRY_CPU_DEVICES=2
    unseen 0 run "--shadow --only late" other_gpu
    ! grep -q "one GPU," "$OUTPUT" || skip "this machine has one GPU"
    expect_output "1 of 2 launches compared" "in a graph with kernels on another GPU"
    expect_exit 2 ferry verify --device "$DEVICE" --kernels "$PORTS" --shadow --only late -- \
        "$PROGRAM" other_gpu
}

test_what_cannot_be_followed_is_not_compared() {
    [[ $DEVICE == gpu ]] || skip "the CPU device has no such nodes"
    local verify=(ferry verify --kernels "$PORTS" --shadow --only late)
    expect_exit 2 "${verify[@]}" -- "$PROGRAM" conditional
    expect_output "conditional node"
    expect_exit 2 "${verify[@]}" -- "$PROGRAM" device_launch
    expect_output "the GPU can launch"
    unseen 0 run "--shadow --only late" reordered
    expect_output "2 of 4 launches compared" "whose updates ferry could not follow"
    unseen 0 profile "" conditional
    expect_output "timed as a whole"
}

run_tests "$@"
