#!/usr/bin/env bash
# Globs, links, inputs and {run}; and that the user's files stay as they were.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_both_sets_of_outputs_are_kept_and_so_is_an_earlier_file() {
    echo precious >a.h5
    chmod 400 a.h5
    local before
    before=$(fingerprint a.h5)
    verify 1 --kernels "$WRONG" --output a.h5 -- job scale write a.h5
    expect_equal "$(fingerprint a.h5)" "$before"
    expect_files a.h5 results
    job scale write ../plain.h5
    expect_exit 0 ferry diff ../plain.h5 results/baseline/outputs/a.h5
    expect_exit 1 ferry diff ../plain.h5 results/swapped/outputs/a.h5
}

test_an_earlier_file_is_back_after_a_crash() {
    echo precious >a.h5
    verify 2 --output a.h5 -- job scale write a.h5 crash
    expect_contents a.h5 precious
    expect_files a.h5 results
    [[ -s results/baseline/outputs/a.h5 ]]
}

test_an_earlier_file_survives_a_job_that_clears_its_folder() {
    mkdir out
    echo precious >out/a.h5
    verify 0 --output 'out/*.h5' -- job sh "rm -rf out; mkdir out" scale write out/a.h5
    expect_contents out/a.h5 precious
    verify 0 --output 'out/*.h5' -- job sh "rm -rf ./*; mkdir out" scale write out/a.h5
    expect_contents out/a.h5 precious
}

test_a_glob_takes_a_file_for_each_rank_and_leaves_old_ones_out() {
    job write a7.h5
    # shellcheck disable=SC2016
    verify 0 --output 'a*.h5' --output a0.h5 -- \
        mpirun -n 2 sh -c 'job scale write a$OMPI_COMM_WORLD_RANK.h5'
    expect_output "a0.h5 and 1 more file: 32 values" "2 ranks"
    expect_files a7.h5 results
}

test_a_folder_stands_for_its_files() {
    verify 1 --kernels "$WRONG" --output out -- \
        job sh "mkdir -p out/deep" write out/a.h5 scale write out/deep/b.h5
    expect_output "DIFFERS  out/deep/b.h5"
}

test_a_folder_stands_for_the_files_behind_its_links_too() {
    mkdir -p out/deep ../scratch
    ln -s ../../../scratch out/deep/fields
    ln -s .. out/up
    ln -s "$PWD/out" ../scratch/back
    echo precious >../scratch/b.h5
    local job=(--output out -- job scale write out/a.h5 write out/deep/fields/b.h5)
    verify 1 --kernels "$WRONG" --no-rerun "${job[@]}"
    expect_output "scratch/b.h5 /u"
    verify 0 "${job[@]}"
    expect_no_note link-not-compared
    expect_contents ../scratch/b.h5 precious
    (cd ../scratch && expect_files b.h5 back)
}

test_a_file_behind_a_link_that_the_job_makes_is_put_back() {
    mkdir ../scratch
    echo precious >../scratch/a.h5
    verify 1 --kernels "$WRONG" --output out -- job sh "ln -s ../scratch out" scale write out/a.h5
    expect_contents ../scratch/a.h5 precious
}

test_a_wide_glob_never_takes_in_ferrys_results() {
    verify 0 --output '*' -- job scale write a.h5
    verify 0 --output '*' --output '*/../a.h5' -- job scale write a.h5
    expect_output "a.h5: 16 values"
}

test_an_output_outside_the_working_folder() {
    mkdir ../scratch
    echo precious >../scratch/a.h5
    verify 1 --kernels "$WRONG" --output ../scratch/a.h5 -- job scale write ../scratch/a.h5
    expect_equal "$(ls -A ../scratch)" a.h5
    expect_contents ../scratch/a.h5 precious
}

test_an_output_on_another_file_system() {
    [[ -w /dev/shm && $(stat -c %d /dev/shm) != "$(stat -c %d .)" ]] || skip "there is only one"
    far=$(mktemp -d /dev/shm/ferry-test-XXXXXX)
    trap 'rm -rf "$far"' EXIT
    mkdir "$far/out"
    echo precious >"$far/out/a.h5"
    verify 1 --kernels "$WRONG" --output "$far/out/a.h5" -- job scale write "$far/out/a.h5"
    verify 0 --output "$far/out/a.h5" -- job scale write "$far/out/a.h5"
    expect_trouble written-before-swap --output "$far/out/a.h5" -- job write "$far/out/a.h5" scale
    expect_contents "$far/out/a.h5" precious
    expect_equal "$(find "$far" -type f)" "$far/out/a.h5"
}

test_odd_names_stay_text() {
    local name
    mkdir 'odd [folder] *'
    cd 'odd [folder] *'
    # shellcheck disable=SC2016
    for name in 'a b"$(x)\.h5' 'a[1].h5' '-é%41.h5' $'a\nMATCH.h5'; do
        echo precious >"$name"
        verify 1 --kernels "$WRONG" --output="$name" -- job scale write "$name"
        expect_json $VERDICT verdict=differs
        ! grep -q ^MATCH "$OUTPUT" || fail "a name began a line"
        expect_contents "./$name" precious
    done
    name=$'latin\xe9.h5'
    echo precious >"$name"
    expect_trouble unreadable-output --output "$name" -- job scale write "$name"
    expect_output "not UTF-8"
    expect_contents "$name" precious
}

test_a_difference_behind_a_link_or_in_other_storage_is_found() {
    local words
    for words in "write part link a.h5 part" "write part virtual a.h5 part" "raw a.h5 part" \
        "write $PWD/part virtual a.h5 $PWD/part" "write part virtual middle part link a.h5 middle"; do
        read -ra words <<<"$words"
        verify 1 --kernels "$WRONG" --output a.h5 -- job scale "${words[@]}"
        expect_output "DIFFERS  a.h5 /u: 1 of 16"
        ! cmp -s results/{baseline,swapped}/outputs/part || fail "both parts were not kept"
        verify 0 --output a.h5 -- job scale "${words[@]}"
        expect_output "16 values"
        expect_files results
    done
}

test_an_index_counts_by_the_date_of_its_parts() {
    verify 0 --output a.h5 -- job virtual a.h5 part scale write part
    expect_trouble written-before-swap --output a.h5 -- job write part scale virtual a.h5 part
    expect_trouble written-before-swap --output a.h5 -- \
        job write part scale virtual middle part link a.h5 middle
}

test_the_parts_of_an_earlier_output_are_put_back() {
    job write part virtual a.h5 part
    local before
    before=$(fingerprint a.h5 part)
    verify 1 --kernels "$WRONG" --output a.h5 -- job scale write part virtual a.h5 part
    expect_equal "$(fingerprint a.h5 part)" "$before"
}

test_two_sides_that_resolve_to_one_file_are_an_error() {
    job write old
    expect_trouble stale-link --kernels "$WRONG" --output a.h5 -- job scale virtual a.h5 old
    expect_output "both sides would be one file"
    expect_trouble stale-link --kernels "$WRONG" --output a.h5 -- job scale link a.h5 old
    expect_trouble missing-link --kernels "$WRONG" --output a.h5 -- sh -c \
        "$(by_run "job scale write ../part link a.h5 ../part" "job scale link a.h5 ../part")"
}

test_a_link_that_leads_nowhere_is_an_error() {
    expect_trouble missing-link --output a.h5 -- job scale virtual a.h5 absent
    expect_problem missing-link absent
    expect_trouble missing-link --output a.h5 -- job scale link a.h5 absent
}

test_outputs_may_link_to_an_input_but_it_is_no_evidence() {
    job write mesh
    verify 0 --input mesh --output '?.h5' -- job scale link a.h5 mesh write b.h5
    expect_trouble no-values --input mesh --output a.h5 -- job scale link a.h5 mesh
}

test_an_output_that_is_a_symbolic_link_is_written_through() {
    echo precious >../real.h5
    ln -s ../real.h5 a.h5
    verify 1 --kernels "$WRONG" --output a.h5 -- job scale write a.h5
    expect_equal "$(readlink a.h5)" ../real.h5
    expect_contents a.h5 precious
    rm ../real.h5
    verify 1 --kernels "$WRONG" --output a.h5 -- job scale write a.h5
    expect_equal "$(readlink a.h5)" ../real.h5
}

test_the_job_makes_the_output_a_link_to_what_it_wrote() {
    local command
    for command in "ln -s" ln; do
        verify 1 --kernels "$WRONG" --output a.h5 -- job scale write real sh "$command real a.h5"
        verify 0 --output a.h5 -- job scale write real sh "$command real a.h5"
    done
}

test_a_restart_that_matches_the_output_glob_stays_for_both_runs() {
    job write s0.h5
    local before job=(--output 's*.h5' -- job read s0.h5 scale write s1.h5)
    before=$(fingerprint s0.h5)
    verify 0 --input s0.h5 "${job[@]}"
    expect_output "MATCH    s1.h5: 16 values"
    expect_trouble job-failed "${job[@]}"
    expect_note moved-aside s0.h5 --input
    expect_equal "$(fingerprint s0.h5)" "$before"
}

test_an_input_that_the_job_rewrites_is_reset_and_compared() {
    job write state.h5
    ln state.h5 twin
    local before job=(--input state.h5 --output state.h5 -- job read state.h5 scale write state.h5)
    before=$(fingerprint state.h5 twin)
    verify 0 "${job[@]}"
    verify 1 --kernels "$WRONG" "${job[@]}"
    expect_equal "$(fingerprint state.h5 twin)" "$before"
}

test_an_input_that_the_job_deletes_is_put_back() {
    echo 1 >deck
    verify 0 --input deck --output a.h5 -- job sh "rm deck" scale write a.h5
    expect_note put-back deck
    expect_contents deck 1
}

test_run_gives_each_run_its_own_folder() {
    echo precious >a.h5
    verify 1 --kernels "$WRONG" --output '{run}/*.h5' -- job scale write '{run}/a.h5'
    expect_output "DIFFERS  {run}/a.h5"
    expect_exit 1 ferry diff results/{baseline,swapped}/run/a.h5
    verify 0 --output '{run}/a.h5' -- job scale write '{run}/part' link '{run}/a.h5' '{run}/part'
    expect_trouble no-output --output '{run}/a.h5' -- job scale write b.h5
    expect_contents a.h5 precious
}

test_inputs_are_copied_into_run() {
    mkdir in
    job write in/s0.h5
    verify 0 --input '{run}/in/*' --output '{run}/in/s*.h5' -- \
        sh -c "cd {run} && job read in/s0.h5 scale write in/s1.h5"
    expect_output "MATCH    {run}/in/s1.h5: 16 values"
    expect_equal "$(ls in)" s0.h5
}

test_other_files_that_the_job_changed_are_named() {
    mkdir logs
    touch logs/old doomed untouched
    verify 0 --output a.h5 -- job scale write a.h5 sh "echo >>logs/old; echo >new; rm -f doomed"
    expect_output "changed    doomed, logs/old and new: not compared"
    expect_json $VERDICT "changed.0=$(pwd -P)/doomed"
}

test_a_read_only_working_folder_needs_only_results_elsewhere() {
    chmod a-w .
    [[ ! -w . ]] || skip "this user can write anywhere"
    expect_exit 0 ferry verify --results ../results --output '{run}/a.h5' -- job scale write '{run}/a.h5'
    expect_exit 2 ferry verify --output '{run}/a.h5' -- job scale write '{run}/a.h5'
    expect_output "Permission denied"
}

test_a_results_folder_with_files_of_the_users_is_left_alone() {
    mkdir -p results/baseline
    expect_trouble error --output a.h5 -- job scale write a.h5
    expect_output "which ferry did not make"
    expect_equal "$(ls -A results)" baseline
}

test_each_verify_gets_a_results_folder_by_default() {
    expect_exit 0 ferry verify --output a.h5 -- job scale write a.h5
    expect_exit 0 ferry verify --output a.h5 -- job scale write a.h5
    local kept=(ferry-results/*/swapped/outputs/a.h5)
    expect_equal ${#kept[@]} 2
    expect_no_output changed
}

run_tests "$@"
