#!/usr/bin/env bash
# Launches that change nothing: which are compared again on poisoned memory, and what that shows.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

PROGRAM=$(cuda_program tests/shadow/idle)
PORTS=$BUILD/tests/shadow/idle.ptx

# verify STATUS PORTS 'CASE...' [FLAG...]
verify() {
    # shellcheck disable=SC2086
    expect_exit "$1" ferry verify --shadow --device "$DEVICE" --kernels "$PORTS" --only "$2" \
        --json verdict.json "${@:4}" -- "$PROGRAM" $3
}

# replay STATUS PORT CASE [FLAG...]
replay() {
    [[ -d $3 ]] || expect_exit 0 ferry capture --device "$DEVICE" --kernel "${3%-*}" -o "$3" -- \
        "$PROGRAM" "$3"
    expect_exit "$1" ferry replay "$3" --device "$DEVICE" --kernels "$PORTS" --only "$2" "${@:4}"
}

test_right_ports_match_and_the_program_sees_no_poison() {
    local pair
    for pair in clear:clear clear-much:clear clear-managed:clear twice:twice scatter:scatter; do
        shadow_unseen "${pair%:*}" "${pair#*:}"
        expect_shadow compared=1 differed=0 effective=true poisoned=1
        expect_output "agreed again on poisoned memory"
    done
    verify 0 clear clear
    expect_output "poisoned   clear"
    expect_json ferry.lock entries.0.poisoned=1
    replay 0 clear clear
    expect_output "poisoned memory"
}

test_a_fill_of_too_little_or_too_much_differs() {
    local row case port element side
    for row in 'clear:clear_nothing:_u[0]:C++' 'clear:clear_less:u[95]:C++' \
        'clear:clear_more:u[96]:port' 'clear-much:clear_less:u[4999]:C++' \
        'clear-much:clear_more:u[5000]:port'; do
        IFS=: read -r case port element side <<<"$row"
        shadow_unseen "$case" "$port"
        expect_shadow compared=1 differed=1 "first_element=$element"
        expect_output "poisoned those places" "Only the $side"
    done
    verify 1 clear_more clear
    replay 1 clear_less clear
}

test_a_wrong_formula_in_place_differs() {
    shadow_unseen twice thrice
    expect_shadow differed=1 failed=96
    expect_output "poisoned those places" "the formulas differ"
}

test_a_zero_fill_beside_other_results_is_tested_too() {
    shadow_unseen start start
    expect_shadow differed=0 effective=true
    shadow_unseen start start_ageless
    expect_shadow differed=1 'first_element=_age[0]'
}

test_a_zero_boundary_in_a_buffer_that_changes_is_tested_too() {
    shadow_unseen wall wall
    expect_shadow differed=0 effective=true
    shadow_unseen wall wall_left_out
    expect_shadow differed=1 failed=2 'first_element=u[0]'
    expect_output "Only the C++"
}

test_indices_flags_and_host_memory_are_not_poisoned() {
    shadow_unseen reset reset
    expect_shadow compared=1 differed=0 effective=false
    expect_output "to cannot be poisoned"
    shadow_unseen await wait
    expect_shadow compared=1 differed=0 effective=false
    shadow_unseen clear-pinned clear
    expect_output "it is host memory"
}

test_what_an_empty_port_would_pass_is_no_match() {
    verify 2 subtract add
    expect_output "even when that is poisoned"
    verify 2 thrice twice --abs 10
    verify 2 clamp clamp --allow-idle clamp
    expect_json verdict.json problems.0.code=no-effect problems.0.port=clamp
    expect_output "it stores nothing"
}

test_an_idle_kernel_does_not_hold_back_the_others() {
    verify 2 clamp,start "clamp start"
    expect_output "--allow-idle clamp" "verified   start"
    local run=(ferry run --device "$DEVICE" --kernels "$PORTS" --require-verified)
    expect_exit 0 "${run[@]}" --only start -- "$PROGRAM" start
    verify 0 clamp,start "clamp start" --allow-idle 'cla*'
    expect_output "MATCH    1 kernel" "clamp: changed nothing, excused"
    expect_exit 125 "${run[@]}" --only clamp -- "$PROGRAM" clamp
    verify 2 add,clamp,start "add clamp start" --allow-idle clamp
    verify 1 clear_nothing,start "clear start" --allow-idle clear_nothing
    verify 2 clamp,start "clamp start" --allow-idle clump
    expect_output "has no kernel 'clump'"
}

test_other_trouble_beside_an_idle_kernel_verifies_nothing() {
    verify 2 clamp,start,twice "clamp start"
    expect_json verdict.json only_idle=false
    expect_exit 125 ferry run --device "$DEVICE" --kernels "$PORTS" --require-verified \
        --only start -- "$PROGRAM" start
}

test_a_capture_that_changes_nothing_is_varied() {
    replay 2 add add
    replay 0 add add --vary 4
    expect_output "of its variations did"
    replay 1 subtract add --vary 4
    replay 2 reset reset --vary 4 --abs 1e300
}

test_rows_and_constants_that_the_port_does_not_declare_are_varied() {
    replay 0 copy_first copy_row
    replay 1 copy_first copy_row --vary 8
    replay 0 heat_air heat
    replay 1 heat_air heat --vary 16
    replay 0 weigh weigh --vary 16
}

test_a_lane_outside_its_own_mask_is_not_compared() {
    shadow_unseen outsider outsider
    expect_shadow compared=0
    expect_output "with a mask that leaves it out"
}

run_tests "$@"
