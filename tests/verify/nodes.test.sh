#!/usr/bin/env bash
# Verifies on two nodes, where flock holds only within each.
# shellcheck source=paused.sh
. "$(dirname "$0")/paused.sh"

elsewhere() {
    LD_LIBRARY_PATH=$BUILD/tests/verify LD_PRELOAD=libother_node.so "$@"
}

start_over_a_file() {
    echo precious >a.h5
    start --results first --output a.h5 -- job sh "$PAUSE" scale write a.h5
}

test_a_living_verify_keeps_its_files() {
    start_over_a_file
    elsewhere verify 0 --output '{run}/b.h5' -- job scale write '{run}/b.h5'
    expect_no_output killed
    elsewhere verify 0 --shadow -- job scale
    elsewhere expect_trouble error --output '*.h5' -- job scale write a.h5
    expect_output "another ferry verify (process $FERRY"
    elsewhere expect_exit 2 ferry verify
    expect_output "is still running"
    expect_files first results "$(echo .ferry-verify-*)"
    touch ../go
    expect_end 0
    expect_contents a.h5 precious
}

test_a_verify_that_is_stopped_keeps_its_results_folder() {
    start_over_a_file
    kill -STOP -- "-$FERRY"
    mkdir ../other
    (
        cd ../other
        elsewhere expect_exit 2 ferry verify --results ../work/first --shadow -- job scale
        expect_output "is using the results folder"
    )
    kill -CONT -- "-$FERRY"
    touch ../go
    expect_end 0
}

test_a_killed_verify_is_cleared_up_once_its_heartbeat_is_stale() {
    start_over_a_file
    kill -KILL -- "-$FERRY"
    expect_end 137
    wait_until flock -n .ferry-verify-*/job true
    touch -d "1 minute ago" .ferry-verify-*/journal
    elsewhere verify 0 --shadow -- job scale
    expect_output "seems to have been killed"
    [[ ! -e a.h5 ]]
    elsewhere verify 0 --output a.h5 -- job scale write a.h5
    expect_output "restored a.h5"
    expect_contents a.h5 precious
}

test_a_rank_that_outlives_the_verify_unseen_cannot_write() {
    echo precious >a.h5
    verify 0 --output a.h5 -- sh -c 'job scale write a.h5; export -p >../environment'
    expect_exit 2 sh -c '. ../environment; exec sh -c "echo late >checkpoint; echo late >a.h5"'
    expect_output "may not change a.h5: the run that it belongs to is over"
    expect_contents a.h5 precious
    expect_files a.h5 results
}

test_a_rank_that_still_has_files_open_spoils_none() {
    echo precious >state
    start --results results --input state --output a.h5 -- \
        sh -c "job scale write a.h5; $(by_run : "export -p >../.ferry-environment; $PAUSE")"
    # As from slurmd on that node: with the job's variables, and out of ferry's sight.
    # shellcheck disable=SC2016
    sh -c '. ../.ferry-environment; unset FERRY_INTERNAL_VERIFY
        LD_LIBRARY_PATH=$BUILD/tests/verify:$LD_LIBRARY_PATH LD_PRELOAD=libother_node.so:$LD_PRELOAD \
            exec sh -c "$0"' 'exec 3>>state; echo port >&3; : >../.ferry-open
        until [ -e ../go ]; do sleep 0.05; done; echo late >&3' &
    wait_until test -e ../.ferry-open
    kill -TERM "$FERRY"
    expect_end 2
    touch ../go
    wait
    expect_contents state precious
}

run_tests "$@"
