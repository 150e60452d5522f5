#!/usr/bin/env bash
# heat3d itself, with no kernel swapped.
# shellcheck source=physics.sh
. "$(dirname "$0")/physics.sh"

test_converges_to_the_analytic_solution_at_second_order() {
    local coarse fine energy
    # Half the cell width takes four times the steps to the same time, 1/256.
    simulate heat3d 2 --size 16 --steps 10
    coarse=$(printed error)
    simulate heat3d 2 --size 32 --steps 40
    fine=$(printed error)
    ((fine < 2000000000)) || fail "the error at 32^3 is ${fine}e-12"
    # Orders 1.9 and 2.1 are ratios of 3.73 and 4.29.
    ((100 * coarse > 373 * fine && 100 * coarse < 429 * fine)) ||
        fail "the error fell from $coarse to $fine"
    # exp(-24 pi^2 t) / 8 + exp(-40 pi^2 t) / 16 = 0.062923
    energy=$(printed energy)
    ((energy > 62600000000 && energy < 63200000000)) || fail "the energy is ${energy}e-12"
}

test_uneven_blocks_and_a_restart_give_the_same_temperature() {
    simulate heat3d 1 --size 11 --steps 6 --snapshots 4 --output whole.h5
    expect_equal "$(LC_ALL=C && echo whole*)" "whole.h5 whole_000000.h5 whole_000004.h5"
    simulate heat3d 6 --restart whole_000004.h5 --steps 2 --output resumed.h5
    expect_output "11^3 cells on 1 x 2 x 3 ranks, step 6"
    expect_exit 0 ferry diff whole.h5 resumed.h5 /temperature
    expect_exit 1 ferry diff whole_000004.h5 resumed.h5 /temperature
}

test_output_holds_no_dates() {
    simulate heat3d 1 --size 4 --steps 1 --output first.h5
    sleep 1
    simulate heat3d 1 --size 4 --steps 1 --output second.h5
    expect_equal "$(cksum <first.h5)" "$(cksum <second.h5)"
}

test_a_bad_flag_is_refused() {
    expect_exit 2 ferry run --device "$DEVICE" -- "$(cuda_program legacy/heat3d/heat3d)" --size 1e3
    expect_output "--size takes a whole number"
}

run_tests "$@"
