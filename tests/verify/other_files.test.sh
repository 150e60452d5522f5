#!/usr/bin/env bash
# What a job writes besides its outputs, what others write meanwhile, and steps that lose ferry.
# shellcheck source=paused.sh
. "$(dirname "$0")/paused.sh"

# All that is in a folder: kinds, modes, targets, dates and contents.
listing() {
    (
        cd "$1"
        find . \( -type f -printf '%p %m %T@\n' \) -o -printf '%p %y %m %l\n'
        find . -type f -exec cksum {} +
    ) | sort
}

# expect_undone COMMAND: the swapped run alone runs it in the folder `tree`, and leaves no trace.
expect_undone() {
    local before
    before=$(listing tree)
    verify 1 --kernels "$WRONG" --no-rerun --output a.h5 -- \
        job scale write a.h5 sh "$(by_run : "cd tree; $1")"
    expect_output "  changed    tree/"
    expect_equal "$(listing tree)" "$before"
}

test_a_restart_is_left_as_the_baseline_wrote_it() {
    job scale write ../plain.h5
    mkdir ../scratch
    echo older >restart
    ln restart twin
    verify 1 --kernels "$WRONG" --bisect --output a.h5 -- job scale write a.h5 write restart \
        write .hidden write part sh "mv part ../scratch/restart; echo step >>history"
    local file
    for file in restart twin .hidden ../scratch/restart; do
        expect_exit 0 ferry diff ../plain.h5 $file
    done
    expect_contents history step
    expect_exit 1 ferry diff ../plain.h5 results/swapped/outputs/restart
    expect_contents results/baseline/replaced/outputs/restart older
}

test_with_a_saved_baseline_no_file_changes() {
    local job=(--output a.h5 -- job scale write a.h5 sh "cp a.h5 restart")
    expect_exit 0 ferry verify --results saved "${job[@]}"
    echo mine >restart
    verify 1 --kernels "$WRONG" --baseline saved "${job[@]}"
    expect_contents restart mine
}

test_a_shadowed_job_leaves_a_plain_runs_files_and_captures_are_not_among_them() {
    verify 1 --kernels "$WRONG" --shadow --capture kept -- job scale write restart
    expect_output "changed    restart: not compared"
    expect_no_note changed-by-others
    job scale write ../plain.h5
    expect_exit 0 ferry diff ../plain.h5 restart
    compgen -G 'kept/*.capture'
}

test_an_interrupted_port_leaves_nothing() {
    start --results results --kernels "$WRONG" --output a.h5 -- \
        job scale write a.h5 write restart sh "$(by_run : "$PAUSE")"
    kill -TERM "$FERRY"
    expect_end 2
    expect_exit 0 ferry diff restart results/baseline/outputs/a.h5
}

test_every_way_to_change_a_file_is_undone() {
    mkdir tree
    local number
    for number in {1..11}; do
        echo "file $number" >"tree/old-$number"
    done
    expect_undone "writer calls"
    expect_undone "writer bare"
    head -c 20M /dev/urandom >tree/old-1
    expect_undone "writer together"
}

test_random_changes_to_a_tree_are_undone() {
    local names=(a b c d d/a d/b d/e d/e/a e e/a) round step script
    # shellcheck disable=SC2016
    local verbs=('echo $$ >FROM' 'echo $$ >>FROM' 'rm -r FROM' 'mv -T FROM TO' 'mv -T FROM TO'
        'mkdir FROM' 'ln -sT "$PWD/FROM" TO' 'ln -T FROM TO' 'cp -rT FROM TO' 'sed -i s/^/x/ FROM'
        'truncate -s 1 FROM')
    RANDOM=12
    for round in {1..25}; do
        rm -rf tree
        mkdir -p tree/d/e
        echo "$round" | tee tree/{a,d/a,d/b} >tree/d/e/a
        chmod 750 tree/d/e tree/d/b
        ln -s d/a tree/b
        script="touch new"
        for _ in {1..12}; do
            step=${verbs[RANDOM % ${#verbs[@]}]}
            step=${step/FROM/${names[RANDOM % 10]}}
            script+="; ${step/TO/${names[RANDOM % 10]}}"
        done
        expect_undone "$script; true"
    done
}

test_a_file_that_cannot_be_saved_is_not_written() {
    head -c 2M /dev/zero >large
    expect_trouble job-failed --output a.h5 -- job scale write a.h5 sh "ulimit -f 100; trap '' XFSZ; echo >large"
    expect_output "the job may not change large, since that could not be undone"
    expect_equal "$(stat -c %s large)" 2097152
}

test_another_jobs_files_stay() {
    echo older | tee theirs.h5 >log
    start --results results --output a.h5 -- job scale write a.h5 sh "$(by_run : "$PAUSE")"
    echo theirs | tee theirs.h5 log >new
    touch ../go
    expect_end 0
    VERDICT=../first.json expect_note changed-by-others "log, new and theirs.h5:"
    expect_equal "$(cat theirs.h5 log new | uniq)" theirs
}

test_another_jobs_files_stay_even_if_they_match_the_output() {
    echo older >old.h5
    start --results results --output '*.h5' -- job scale write a.h5 sh "$PAUSE"
    job write old.h5 write new.h5
    local theirs
    theirs=$(fingerprint old.h5 new.h5)
    touch ../go
    expect_end 2
    expect_json ../first.json problems.0.code=unaccounted-output
    VERDICT=../first.json expect_problem unaccounted-output "new.h5 and old.h5:" baseline
    expect_equal "$(fingerprint old.h5 new.h5)" "$theirs"
    expect_contents results/displaced/outputs/old.h5 older
}

test_a_file_that_another_job_has_open_is_neither_moved_nor_taken_back() {
    exec 7>>theirs.h5 8>>log
    verify 0 --output '*.h5' -- job scale write a.h5 sh "test -e theirs.h5 && echo ours >>log"
    expect_note not-undone log:
    echo theirs >&8
    expect_equal "$(uniq log | xargs)" "ours theirs"
}

test_two_verifies_that_share_a_restart_leave_neither_ports_values() {
    # shellcheck disable=SC2016
    local first job=(--kernels "$WRONG" --no-rerun --output '{run}/a.h5' -- sh -c 'case {run} in
        */baseline/*) job scale write {run}/a.h5 write restart; touch $0.ready
            until [ -e $0.start ]; do sleep 0.05; done ;;
        *) job scale write {run}/a.h5 write restart write extra; touch $0.written
            until [ -e $0.end ]; do sleep 0.05; done ;;
        esac')
    ferry verify --results one "${job[@]}" ../.ferry-1 >/dev/null 2>&1 &
    first=$!
    wait_until test -e ../.ferry-1.ready
    ferry verify --results two "${job[@]}" ../.ferry-2 >/dev/null 2>&1 &
    wait_until test -e ../.ferry-2.ready
    touch ../.ferry-1.start
    wait_until test -e ../.ferry-1.written
    touch ../.ferry-2.start
    wait_until test -e ../.ferry-2.written
    touch ../.ferry-1.end
    wait $first || true
    touch ../.ferry-2.end
    wait
    expect_exit 0 ferry diff restart one/baseline/run/a.h5
    expect_files one restart two
}

test_an_input_that_the_user_edits_meanwhile_stays_edited() {
    echo first >deck
    start --results results --input deck --output a.h5 -- job scale write a.h5 sh "$PAUSE"
    echo second >deck
    touch ../go
    expect_end 2
    expect_json ../first.json problems.0.code=input-changed
    expect_contents deck second
    expect_contents results/displaced/outputs/deck first
}

test_a_step_that_lost_the_preload_is_no_match() {
    echo precious >b.h5
    local lose
    # shellcheck disable=SC2016
    for lose in "env -u LD_PRELOAD" 'env -i PATH="$PATH"' 'LD_PRELOAD=${LD_PRELOAD#*:}' \
        "env -u FERRY_INTERNAL_RECORDS"; do
        expect_trouble lost-preload --output '?.h5' -- \
            sh -c "$lose job scale write stage; job read stage scale write a.h5"
        expect_output "job loaded the CUDA driver without ferry's environment"
    done
    expect_trouble lost-preload --shadow -- sh -c "job scale; env -u LD_PRELOAD job scale"
    expect_trouble lost-preload --output '?.h5' -- job scale write a.h5 sh "env -i cp a.h5 b.h5"
    expect_output "cp wrote b.h5 without"
    verify 0 --output '?.h5' -- job scale write a.h5 sh "env -i cp a.h5 backup"
    expect_contents b.h5 precious
}

test_a_step_that_srun_starts_without_the_environment_is_no_match() {
    ln -s "$(type -P true)" srun
    local step
    for step in "./srun --export=NONE app" "./srun --export PATH app" "SLURM_EXPORT_ENV=NONE ./srun app"; do
        expect_trouble lost-preload --shadow -- job scale sh "$step"
    done
    verify 0 --shadow -- job scale sh "SLURM_EXPORT_ENV=NONE ./srun --export=ALL,A=1 app"
}

test_an_output_from_a_step_that_cannot_be_followed_is_no_match() {
    echo precious >b.h5
    expect_trouble unaccounted-output --output b.h5 -- job scale write a sh "writer copy a b.h5"
    expect_contents b.h5 precious
    expect_trouble unaccounted-output --output '{run}' -- job scale write a sh "writer copy a {run}/b"
}

test_a_run_that_goes_on_from_the_baselines_file_is_told_so() {
    echo 1 >count
    # shellcheck disable=SC2016 # for the shell of the job
    local job=(sh -c 'n=$(cat count) && job scale nudge 0 $n write u.h5 && echo $((n + 1)) >count')
    verify 1 --output u.h5 -- "${job[@]}"
    expect_note read-from-baseline count: --input
    verify 0 --input count --output u.h5 -- "${job[@]}"
    expect_no_note read-from-baseline
}

run_tests "$@"
