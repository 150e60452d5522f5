#!/usr/bin/env bash
# euler2d itself, with no kernel swapped.
# shellcheck source=physics.sh
. "$(dirname "$0")/physics.sh"

test_converges_to_the_exact_solution_of_sods_shock_tube() {
    local coarse fine
    simulate euler2d 1 --problem sod-x --nx 50 --ny 2
    # The textbook's values for the gas between the waves.
    expect_output "exact pressure 0.30313" "velocity 0.92745"
    coarse=$(printed error)
    simulate euler2d 2 --problem sod-y --nx 2 --ny 200
    fine=$(printed error)
    expect_between "the error on 200 cells" 1 "$fine" 3000000000
    # Discontinuities hold any scheme to first order, which would be a ratio of 4.
    expect_between "ten times the ratio of the errors" 30 $((10 * coarse / fine)) 45
}

test_walls_keep_mass_and_energy_in_and_ranks_change_nothing() {
    local mass energy
    simulate euler2d 1 --nx 20 --ny 14 --steps 1 --output early.h5
    mass=$(printed mass) energy=$(printed energy)
    simulate euler2d 1 --nx 20 --ny 14 --time 0.6 --output whole.h5
    expect_between "the change in mass" -1 $(($(printed mass) - mass)) 1
    expect_between "the change in energy" -1 $(($(printed energy) - energy)) 1
    simulate euler2d 3 --nx 20 --ny 14 --time 0.6 --output bands.h5
    expect_exit 0 ferry diff whole.h5 bands.h5
    expect_exit 1 ferry diff whole.h5 early.h5 /density
}

run_tests "$@"
