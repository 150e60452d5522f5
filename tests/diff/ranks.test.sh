#!/usr/bin/env bash
# Threads and ranks: the result is that of a plain loop, and does not depend on their number.
# TEST_SEEDS sets how many random pairs are tried for each tolerance.
source "$(dirname "$0")/lib.sh"

RANDOM_FILES=$BUILD/tests/diff/random_files

# on RANKS STATUS ARGUMENT...
on() {
    expect_exit "$2" timeout 300 mpirun -n "$1" ferry diff "${@:3}"
}

# holds_to_the_reference FIRST_SEED [TOLERANCE]
holds_to_the_reference() {
    local seed ranks
    for ((seed = $1; seed < $1 + ${TEST_SEEDS:-1}; seed++)); do
        echo "seed $seed"
        rm -rf ./*
        "$RANDOM_FILES" $seed 200 "${@:2}"
        differs --json whole.json "${@:2}"
        "$RANDOM_FILES" whole.json
        for ranks in 1 2 5; do
            # Tiles this small make even these datasets worth dividing.
            FERRY_INTERNAL_DIFF_TILE=256 on $ranks 1 --threads $((ranks == 2 ? 3 : 1)) -n 5 \
                --json $ranks.json "${@:2}" a.h5 b.h5
            "$RANDOM_FILES" $ranks.json
            cmp 1.json $ranks.json
        done
    done
}

test_random_files_without_a_tolerance() {
    holds_to_the_reference 1000
}

test_random_files_under_an_absolute_tolerance() {
    holds_to_the_reference 2000 --abs=1
}

test_random_files_under_a_tolerance_of_the_largest_value() {
    holds_to_the_reference 3000 --rel-to-max=0.03125
}

test_norms_and_plots_of_one_large_dataset_do_not_depend_on_the_ranks() {
    pair 'f64 700x500 = 0.1 0.7 1e-9 3e5 0.3 0.9 11' 'f64 700x500 = 0.3 1e-7 2e5'
    differs --threads 1 --json 1.json --plot maps
    mv maps one
    on 5 1 --json 5.json --plot maps a.h5 b.h5
    expect_equal "$(grep -c DIFFERS "$OUTPUT")" 1
    cmp 1.json 5.json
    cmp one/*.png maps/*.png
}

test_damage_that_only_the_last_rank_meets_is_trouble() {
    pair 'f64 40x4096 chunk=1x4096 fletcher = 1' 'f64 40x4096 chunk=1x4096 fletcher = 1'
    on 2 0 a.h5 b.h5
    overwrite b.h5 $(($(stat -c %s b.h5) - 100)) damage
    on 2 2 a.h5 b.h5
    expect_output "the chunk at [39, 0] in b.h5 fails its checksum"
}

test_ranks_divide_the_files_of_folders() {
    local step
    for step in {1..9}; do
        h5 "old/$step.h5" '/x f64 1 = 1'
        h5 "new/$step.h5" "/x f64 1 = $((step == 4 || step == 7))"
    done
    differs --json 1.json old/ new/
    on 2 1 --json 2.json old/ new/
    cmp 1.json 2.json
}

test_ranks_with_different_files_each_compare_their_own() {
    pair 'f64 1 = 1' 'f64 1 = 2'
    cp a.h5 c.h5
    expect_exit 1 mpirun -n 1 ferry diff a.h5 c.h5 : -n 1 ferry diff a.h5 b.h5
    expect_output "MATCH    a.h5 and c.h5" "DIFFERS  a.h5 and b.h5"
}

test_tasks_in_which_mpi_cannot_start_compare_alone() {
    pair 'f64 1 = 1' 'f64 1 = 2'
    cp a.h5 c.h5
    # A rank can start MPI only once.
    # shellcheck disable=SC2016
    expect_exit 0 timeout 300 mpirun -n 2 sh -c \
        'ferry diff a.h5 c.h5 && for other in c b; do ferry diff a.h5 $other.h5; echo "$other gives $?"; done'
    expect_output "so each compares everything"
    expect_equal "$(grep -c '^c gives 0$' "$OUTPUT") $(grep -c '^b gives 1$' "$OUTPUT")" "2 2"
}

run_tests "$@"
