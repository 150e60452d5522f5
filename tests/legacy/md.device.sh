#!/usr/bin/env bash
# md itself, with no kernel swapped.
# shellcheck source=physics.sh
. "$(dirname "$0")/physics.sh"

test_conserves_energy_to_second_order() {
    local coarse fine
    simulate md 1 --size 5 --steps 10 --dt 0.008
    coarse=$(printed drift)
    simulate md 1 --size 5 --steps 20 --dt 0.004
    fine=$(printed drift)
    # Meanwhile a third of the kinetic energy, 2.16 at the start, has become potential.
    expect_between "the kinetic energy" 500000000000 "$(printed kinetic)" 1500000000000
    expect_between "the drift" 1 "$fine" 3000000000
    expect_between "ten times the ratio of the drifts" 35 $((10 * coarse / fine)) 45
}

test_ranks_change_only_the_rounding() {
    simulate md 1 --size 5 --steps 3 --output whole.h5
    simulate md 3 --size 5 --steps 3 --output shared.h5
    expect_exit 0 ferry diff --abs 1e-10 whole.h5 shared.h5
    expect_exit 1 ferry diff whole.h5 shared.h5 /force
}

run_tests "$@"
