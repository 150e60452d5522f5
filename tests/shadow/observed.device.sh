#!/usr/bin/env bash
# A shadow goes by what the kernels are seen to write and print, and touches nothing else.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

PROGRAM=$(cuda_program tests/shadow/observed)
PORTS=$BUILD/tests/shadow/observed.ptx

# verdict STATUS 'CASE [ARGUMENT]' PORT [FLAG...]
verdict() {
    local words
    read -ra words <<<"$2"
    expect_exit "$1" ferry verify --device "$DEVICE" --shadow --kernels "$PORTS" --only "$3" \
        "${@:4}" -- "$PROGRAM" "${words[@]}"
}

# prints_as_alone CASE PORT [FLAG...]: the order of lines aside.
prints_as_alone() {
    ferry run --device "$DEVICE" --results plain -- "$PROGRAM" "$1" | sort >alone
    [[ -s alone ]] || fail "the plain run printed nothing"
    rm -rf records
    ferry run --device "$DEVICE" --results records --shadow --kernels "$PORTS" --only "$2" \
        "${@:3}" -- "$PROGRAM" "$1" 2>"$OUTPUT" | sort >shadowed
    diff alone shadowed
}

test_a_halo_that_is_filled_meanwhile_survives_and_is_no_difference() {
    local pair
    for pair in {,wide-}halo:grow{,_raw} {,wide-}halo-by-data:raise_low{,_raw}; do
        prints_as_alone "${pair%:*}" "${pair#*:}"
        expect_shadow compared=6 differed=0 effective=true
    done
    grep -qx 'lost 0' shadowed
}

test_a_halo_survives_the_experiments_on_a_wrong_port_and_copies_on_the_host() {
    prints_as_alone halo grow_twice
    expect_shadow differed=6 failed=$((6 << 14))
    prints_as_alone wide-halo grow_twice
    expect_shadow differed=6 failed=$((6 * 256)) 'first_element=buffer[0]' first_port=2
    prints_as_alone halo grow_twice --tolerance noise --shadow-memory 0
    expect_shadow differed=6 spilled=6
}

test_the_ports_printf_is_compared_and_not_printed() {
    prints_as_alone announce announce
    expect_shadow compared=1 differed=0
    grep -qx 'odd   1: 1.5% of 1099511627776' shadowed
    prints_as_alone announce misquoting
    expect_shadow differed=1 'first_element=printf, line 3' \
        'first_original="odd   1: 1.5% of 1099511627776"'
    prints_as_alone grow chatty
    expect_shadow differed=1 first_original=nothing
}

test_a_port_that_prints_less_or_in_another_order_differs() {
    verdict 1 announce silent
    expect_output "printf, line 1" "Rust nothing"
    verdict 1 announce reordered
}

test_printed_numbers_are_held_to_the_tolerance() {
    verdict 0 announce misquoting --abs 2e-9
    expect_no_output bit-identical
    verdict 1 announce misquoting --abs 5e-10
    verdict 1 number other_word --rel 1e-6
    verdict 1 number other_step --rel 1e-6
}

test_a_job_that_blows_up_is_no_pass() {
    verdict 0 'blow-up 2' scale
    local value
    for value in inf -inf nan; do
        verdict 2 "blow-up $value" scale
        expect_output "in 1 of its launches" --allow-nonfinite
    done
    verdict 0 'blow-up inf' scale --allow-nonfinite
    verdict 0 unbound unbound
    verdict 0 'untyped 2' scale_untyped
    verdict 2 'untyped nan' scale_untyped
}

test_a_fill_value_does_not_widen_a_tolerance() {
    verdict 1 masked blurring --rel-to-max 1e-6
    expect_output "32 of 32 values"
}

test_padding_is_no_difference_once_the_layout_is_checked() {
    verdict 0 clear clear
    verdict 1 clear renumbering
    expect_output "particles[0].id"
    verdict 1 clear-and-count uncounting
    expect_output "particles[32] (padding at byte 12)"
    verdict 1 clear-and-weigh misweighing
    PROGRAM=$BUILD/tests/shadow/observed-stripped
    verdict 2 clear clear
    expect_output "padding" "with -g"
}

test_a_tolerance_covers_nothing_that_only_looks_like_its_float() {
    verdict 1 mix mismixing --rel 1e-6
    verdict 1 flag misflagging --ulp 1
}

test_a_write_to_nowhere_is_not_run_and_is_no_pass() {
    local port
    for port in wild through_null misaligned; do
        prints_as_alone grow $port
        expect_shadow compared=0
    done
    verdict 2 grow wild
    expect_output "the port writes to 0x" "in no allocation"
}

test_a_port_that_writes_elsewhere_each_time_leaves_no_trace() {
    prints_as_alone scatter scatter
    expect_shadow compared=5 differed=5
}

test_an_unordered_buffer_is_compared_in_full_and_named_in_the_report() {
    verdict 0 grow grow_unordered
    expect_exit 0 ferry report ferry-results/*
    expect_output "unordered, so scheduling may matter: a"
    prints_as_alone grow-half grow_astray
    expect_shadow differed=1 failed=1 first_port=-7
    expect_equal "$(json_lines records/*.record.json | matching doubtful)" ""
}

test_a_port_with_a_data_race_is_only_run_where_it_is_watched() {
    prints_as_alone grow racing
    expect_shadow differed=1 timed=0
}

test_stores_in_loops_that_end_on_data_are_all_seen() {
    verdict 1 iterate first_step_only
    expect_output "log[64]"
}

test_what_a_safe_ports_helper_writes_through_a_raw_pointer_is_compared_and_undone() {
    verdict 0 grow-both grow_both
    verdict 1 grow-both grow_and_subtract
    prints_as_alone grow-both grow_and_subtract
    expect_shadow differed=1 first_original=7 first_port=3
}

test_a_ports_statics_see_each_launch_once() {
    verdict 0 grow grow_counting
}

test_a_grid_barrier_is_no_write() {
    prints_as_alone rotate rotate
    expect_shadow compared=1 differed=0
}

test_calls_through_pointers_fall_back_on_checksums() {
    verdict 0 dispatch dispatch
    verdict 1 dispatch idle
    verdict 2 dispatch-hidden dispatch
    expect_output "memory changed that ferry had no copy of" "through a pointer"
}

test_checksums_do_not_suffice_where_a_kernel_can_write_host_memory() {
    [[ $DEVICE == cpu ]] || skip "only the CPU device can be made coherent"
    verdict 2 dispatch dispatch --cpu-coherent
    expect_output "any host memory"
}

run_tests "$@"
