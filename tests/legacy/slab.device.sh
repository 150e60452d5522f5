#!/usr/bin/env bash
# slab itself, with no kernel swapped.
# shellcheck source=physics.sh
. "$(dirname "$0")/physics.sh"

# The shares are of 1,024 packets, so one standard deviation is 0.015.
test_an_absorber_obeys_beers_law_and_a_scatterer_loses_no_light() {
    simulate slab 1 --packets 1024 --rounds 1 --thickness 1 --albedo 0
    expect_between "what is transmitted" 320000000000 "$(printed transmitted)" 415000000000
    expect_equal "$(printed reflected)" 0
    simulate slab 1 --packets 100 --rounds 3 --collisions 4 --albedo 100
    expect_between "all of the light" 998000000000 \
        $(($(printed reflected) + $(printed transmitted) + $(printed inside))) 1002000000000
}

run_tests "$@"
