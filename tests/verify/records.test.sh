#!/usr/bin/env bash
# Records that are cut, corrupt, unwritten or unfinished.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# after_two_ranks COMMAND: shadows two ranks, and then runs COMMAND on the record of rank 1.
after_two_ranks() {
    verify 2 --shadow -- sh -c "PMI_RANK=0 PMI_SIZE=2 job scale scale scale
        PMI_RANK=1 PMI_SIZE=2 job scale; $1 results/shadow/records/rank-1.*"
    expect_output "TROUBLE  " "records/rank-1."
    expect_json $VERDICT kernels.0.state=unverified kernels.0.shadow.compared=3
}

test_a_cut_record_is_named_and_the_other_ranks_are_still_shown() {
    after_two_ranks "truncate -s -40"
    expect_output "is cut or damaged"
    after_two_ranks "truncate -s 0"
}

test_a_corrupt_record_is_named() {
    after_two_ranks "sed -i 's/\"differed\": 0/\"differed\": -1/'"
    expect_output '"differed" is missing or wrong'
    after_two_ranks "sed -i 's/\"version\": 1/\"version\": 99/'"
    expect_output "version 99"
    local count
    for count in compared differed failed first_launch; do
        after_two_ranks "sed -i 's/\"$count\": ./\"$count\": 7/'"
        expect_output "do not add up"
    done
}

test_a_launch_that_a_record_does_not_account_for_is_not_compared() {
    expect_trouble not-compared --shadow -- \
        sh -c "job scale scale; sed -i 's/\"compared\": 2/\"compared\": 1/' results/shadow/records/*"
    expect_problem not-compared "1 of its 2"
    expect_json $VERDICT kernels.0.shadow.missed=1
}

test_a_rank_that_is_killed_is_named_and_the_others_stay_readable() {
    # shellcheck disable=SC2016
    verify 2 --shadow -- mpirun -n 2 sh -c '
        [ $OMPI_COMM_WORLD_RANK = 1 ] || { job scale scale; exec touch ../done; }
        until [ -e ../done ]; do sleep 0.05; done
        exec job scale sh "kill -9 \$PPID" scale'
    expect_output "the shadow run failed with exit status 137" "rank 1 on" "did not finish"
    expect_json $VERDICT kernels.0.shadow.compared=2
    expect_json results/shadow/records/rank-0.* finished=true
}

test_a_full_disk_is_named() {
    mkdir results
    unshare -rm mount -t tmpfs none results 2>/dev/null || skip "no file system can be mounted here"
    local method
    for method in --shadow --output=a.h5; do
        expect_exit 2 unshare -rm sh -c "mount -t tmpfs -o size=64k none results &&
            ferry verify --json $VERDICT --results results $method -- \
                job scale write a.h5 sh 'cat /dev/zero >results/filler; true'"
        expect_output "no room for the run records"
        grep -q "^TROUBLE .*No space left on device" "$OUTPUT" || fail "the verdict lacks the cause"
        expect_json $VERDICT verdict=trouble
    done
}

test_a_record_does_not_grow_with_the_launches() {
    local many sizes=()
    for many in 10 1000; do
        # shellcheck disable=SC2046
        verify 1 --kernels "$WRONG" --shadow -- job $(printf 'scale %.0s' $(seq $many))
        # The command line, of which a record keeps the start, is longer too.
        sizes+=("$(grep -v '"command":' results/shadow/records/* | wc -c)")
    done
    ((sizes[1] < sizes[0] + 64)) || fail "it grew from ${sizes[0]} to ${sizes[1]} bytes"
}

run_tests "$@"
