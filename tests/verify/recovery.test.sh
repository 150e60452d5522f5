#!/usr/bin/env bash
# Signals, kills, and verifies that run at the same time.
# shellcheck source=paused.sh
. "$(dirname "$0")/paused.sh"

# The user has an old output and a restart, and the job has overwritten both.
start_with_files_at_stake() {
    echo precious >a.h5
    echo restart >state
    BEFORE=$(fingerprint a.h5 state)
    start --input state --output a.h5 -- "$@" job scale write a.h5 write state sh "$PAUSE"
}

expect_files_back() {
    expect_equal "$(fingerprint a.h5 state)" "$BEFORE"
    expect_files a.h5 state ferry-results "$@"
}

test_ctrl_c_stops_the_job_and_restores_the_files() {
    start_with_files_at_stake mpirun -n 1
    kill -INT -- "-$FERRY"
    expect_end 2
    is_gone "$JOB"
    expect_output "stopped by a signal"
    expect_json ../first.json verdict=trouble problems.0.code=interrupted
    expect_files_back
}

test_a_signal_to_ferry_alone_does_the_same() {
    local signal
    for signal in INT TERM; do
        start_with_files_at_stake
        kill -$signal "$FERRY"
        expect_end 2
        is_gone "$JOB"
        expect_files_back
    done
}

test_a_warning_signal_reaches_the_job_once_and_lets_it_finish() {
    local signal target
    for signal in USR1 USR2 XCPU; do
        for target in "" -; do
            echo precious >a.h5
            start --output a.h5 -- sh -c "trap 'echo caught' $signal; job scale write a.h5; $PAUSE; echo finished"
            kill -$signal -- "$target$FERRY"
            wait_until grep -q caught ../first.log
            sleep 0.3
            touch ../go
            expect_end 2
            expect_equal "$(grep -x 'caught\|finished' "$OUTPUT" | xargs)" "caught finished"
            expect_json ../first.json problems.0.code=interrupted
            expect_contents a.h5 precious
        done
    done
}

test_a_job_that_dies_of_a_warning_or_is_stopped_after_one_loses_nothing() {
    start_with_files_at_stake sh -c 'trap "" USR1; exec "$@"' sh
    kill -USR1 "$FERRY"
    wait_until grep -q "passing a signal" ../first.log
    kill -TERM "$FERRY"
    expect_end 2
    expect_files_back
    start_with_files_at_stake
    kill -USR2 -- "-$FERRY"
    expect_end 2
    expect_files_back
}

test_a_job_that_ignores_signals_is_killed() {
    start_with_files_at_stake sh -c 'trap "" INT TERM; exec "$@"' sh
    kill -INT -- "-$FERRY"
    expect_end 2
    is_gone "$JOB"
    expect_files_back
}

test_an_interrupted_swapped_run_is_no_pass_even_if_the_job_exits_0() {
    start --results results --output a.h5 -- \
        sh -c "trap 'exit 0' INT TERM; job scale write a.h5; $(by_run true "$PAUSE")"
    kill -INT -- "-$FERRY"
    expect_end 2
}

test_after_kill_9_the_job_ends_and_the_next_start_restores_the_files() {
    start_with_files_at_stake
    kill -KILL "$FERRY"
    expect_end 137
    wait_until is_gone "$JOB"
    expect_json ../first.json verdict=trouble
    verify 0 --output a.h5 -- job scale write a.h5
    expect_output "restored a.h5 and state"
    expect_files_back results
}

test_a_job_that_outlived_its_keeper_is_stopped_before_the_files_go_back() {
    start_with_files_at_stake setsid -w
    local keeper
    keeper=$(<"/proc/$FERRY/task/$FERRY/children")
    kill -STOP "$FERRY"
    kill -KILL "${keeper% }" "$FERRY"
    expect_end 137
    ! is_gone "$JOB" || fail "the job was meant to survive"
    expect_exit 2 ferry verify
    is_gone "$JOB"
    expect_files_back
}

test_recovery_keeps_a_file_that_the_user_has_written_since() {
    start_with_files_at_stake
    kill -KILL -- "-$FERRY"
    expect_end 137
    echo newer >a.h5
    expect_exit 2 ferry verify
    expect_output "had taken the place of a.h5"
    expect_files_back
    expect_contents ferry-results/*/displaced/outputs/a.h5 newer
}

test_recovery_works_after_the_project_has_moved() {
    mkdir old
    cd old
    start_with_files_at_stake
    kill -KILL -- "-$FERRY"
    expect_end 137
    mv ../old ../new
    cd ../new
    expect_exit 2 ferry verify
    expect_files_back
    [[ ! -e ../old ]]
}

test_recovery_takes_back_what_the_port_wrote_but_not_a_much_later_file() {
    start --results results --kernels "$WRONG" --output a.h5 -- \
        job scale write a.h5 write restart write later sh "$(by_run : "touch new; $PAUSE")"
    kill -KILL -- "-$FERRY"
    expect_end 137
    echo newer >later
    touch -d "1 hour" later
    expect_exit 2 ferry verify
    expect_output restored "new and restart"
    expect_exit 0 ferry diff restart results/baseline/outputs/a.h5
    expect_contents later newer
    expect_files later restart results
}

test_a_journal_of_version_1_gives_the_files_back() {
    cp -r "$ROOT/tests/verify/journal-version-1" .ferry-verify-1
    echo "the job's" | tee a.h5 >state
    expect_exit 2 ferry verify
    expect_output "restored a.h5 and state"
    expect_equal "$(cat a.h5 state | xargs)" "precious restart"
    expect_files a.h5 state results
}

test_a_verify_in_a_copy_of_the_folder_leaves_the_original_alone() {
    mkdir one scratch
    echo precious | tee one/a.h5 >scratch/b.h5
    cd one
    start --results results --output a.h5 --output ../scratch/b.h5 -- \
        job scale write a.h5 write ../scratch/b.h5 write ../scratch/restart sh "$(by_run : "$PAUSE")"
    local during
    during=$(fingerprint ../scratch/*)
    cp -a . ../two
    (cd ../two && verify 0 --output a.h5 -- job scale write a.h5)
    expect_equal "$(fingerprint ../scratch/*)" "$during"
    cp -r . ../three
    touch ../go
    expect_end 0
    echo newer >../scratch/b.h5
    (cd ../three && expect_exit 2 ferry verify)
    expect_equal "$(cat a.h5 ../{two,three}/a.h5 ../scratch/b.h5 | xargs)" \
        "precious precious precious newer"
}

test_a_kill_at_any_moment_loses_nothing() {
    local delay
    echo precious | tee a{1..20}.h5 >state
    for delay in 0.0{0,1,2,3,4,5,6,7,8,9}5 0.{11,13,15,18,21,25}; do
        ferry verify --input state --output 'a*.h5' -- job scale write a1.h5 write state &
        sleep "$delay"
        kill -KILL $! || true
        wait $! || true
    done
    expect_exit 2 ferry verify
    expect_equal "$(cat a{1..20}.h5 state | uniq -c | xargs)" "21 precious"
    expect_files a{1..20}.h5 state ferry-results
}

test_a_second_verify_on_the_same_outputs_is_refused_and_the_first_goes_on() {
    local here=$PWD
    start --results first --output 'a*.h5' -- job scale write a1.h5 sh "$PAUSE"
    expect_trouble error --output a1.h5 -- job scale write a1.h5
    expect_output "another ferry verify (process $FERRY"
    expect_trouble error --output '*2.h5' -- job scale write a2.h5
    expect_trouble error --input a1.h5 --output b.h5 -- job scale write b.h5
    expect_exit 2 ferry verify --results first --output b.h5 -- job scale write b.h5
    expect_output "is using the results folder"
    mkdir ../elsewhere
    ln -s "$here" ../elsewhere/link
    (cd ../elsewhere && expect_trouble error --output link/a1.h5 -- job scale write link/a1.h5)
    touch ../go
    expect_end 0
}

test_verifies_of_other_outputs_run_side_by_side() {
    echo 1 >deck
    start --input deck --output a.h5 -- job scale write a.h5 sh "$PAUSE"
    verify 0 --input deck --output b.h5 -- job scale write b.h5
    verify 0 --output '{run}/a.h5' -- job scale write '{run}/a.h5'
    touch ../go
    expect_end 0
}

were_refused() {
    [[ $(cat ../log.* | grep -c "another ferry verify") == "$1" ]]
}

test_of_verifies_that_start_together_one_gets_the_files() {
    local pids=() pid
    echo precious >a.h5
    for pid in 1 2 3 4; do
        ferry verify --output a.h5 -- job scale write a.h5 sh "echo >../in.$pid; $PAUSE" \
            >"../log.$pid" 2>&1 &
        pids+=($!)
    done
    wait_until were_refused 3
    touch ../go
    wait "${pids[@]}" || true
    expect_equal "$(cat ../in.* | wc -l) $(cat ../log.* | grep -c ^MATCH)" "1 1"
    expect_contents a.h5 precious
}

run_tests "$@"
