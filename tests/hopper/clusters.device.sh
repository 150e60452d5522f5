#!/usr/bin/env bash
# Clusters and the grid's barrier, on each route that a launch can take.
NAME=clusters
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

set_up_script() {
    needs_hopper
}

test_a_cluster_reduction_has_the_bits_of_its_twin() {
    expect_same sum cluster_sum 12 --specialize
    ported 0 sum cluster_sum --shadow --coverage
    expect_output "branches in Rust (100%)"
}

test_the_benchmark_s_reduction_has_them_too() {
    TEST_BUILD=$BUILD TEST_DEVICE=$DEVICE expect_exit 0 "$ROOT/tests/bench/clusters/run.sh" --tiny
    expect_output "3 identical, 0 different"
}

test_a_reduction_in_another_order_differs() {
    expect_differs sum sum_backwards "sums["
}

test_a_store_that_only_a_block_of_a_cluster_makes_is_seen_and_undone() {
    expect_differs sum sum_and_spoil "sums[8]"
}

test_a_rank_that_the_cluster_lacks_is_a_panic() {
    expect_differs sum sum_past_the_end "the cluster has no block of that rank"
}

test_a_block_that_panics_does_not_end_the_program() {
    expect_differs pass pass_to_a_panic "not this block"
}

test_a_port_with_other_clusters_is_refused() {
    ported 125 sum sum_in_pairs
    expect_output "the launch has clusters of 4 x 1 x 1 blocks, and the port takes 2 x 1 x 1"
    ported 125 graph pass_in_pairs
    expect_output "the launch has clusters of 4 x 1 x 1 blocks"
}

test_atomics_reach_the_dynamic_shared_memory_of_other_blocks() {
    expect_same count histogram 1
}

test_each_thread_knows_its_place_in_clusters_of_two_axes() {
    expect_same places locate 1
}

test_a_port_gets_the_cluster_size_however_it_is_given() {
    expect_same pass pass_on 2
    expect_same graph pass_on 1
    expect_same setting pass_on 1
}

test_a_wrong_port_differs_however_the_size_is_given() {
    # In clusters of two, the next block is also the one before.
    expect_differs pass pass_back "at launch 2"
    expect_differs graph pass_back
    expect_differs setting pass_back
}

test_a_grid_barrier_makes_each_thread_s_stores_readable_by_all() {
    expect_same together mix 1
    expect_differs together mix_too_near "x["
}

test_a_panic_leaves_no_block_waiting_at_the_grid_barrier() {
    expect_differs together mix_past_the_end "index out of bounds"
}

test_a_grid_barrier_needs_a_cooperative_launch() {
    ported 125 apart mix
    expect_output "a barrier for the grid needs a cooperative launch"
}

test_a_capture_keeps_its_clusters_and_its_cooperation() {
    expect_exit 0 ferry capture --device "$DEVICE" --results records -o captures \
        --kernel cluster_sum --kernel pass_on --kernel mix -- "$PROGRAM" sum setting together
    local replay=(ferry replay captures/* --device "$DEVICE" --kernels "$PORTS")
    expect_exit 0 "${replay[@]}" --only cluster_sum,pass_on,mix --vary 2
    expect_exit 1 "${replay[@]}" --only sum_backwards,pass_back,mix_too_near
    expect_output "cluster_sum" "pass_on" "mix"
    expect_no_output MATCH
    expect_exit 2 ferry prove captures/pass_on* --kernels "$PORTS" --only pass_on
}

test_the_translator_s_ports_have_the_same_bits() {
    translated
    expect_same sum cluster_sum 12
    expect_same count histogram 1
    expect_same pass pass_on 2
    expect_same places locate 1
    expect_same ends smooth 1
    expect_same together mix 1
    # Only a barrier in two halves has no safe form.
    expect_equal "$(grep -c unsafe "$BUILD/tests/hopper/clusters-port/src/clusters.rs")" 2
}

run_tests "$@"
