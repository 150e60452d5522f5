#!/usr/bin/env bash
# The jobs of examples/slurm, as they are, through sbatch on a real Slurm.
# shellcheck disable=SC2016 # the jobs' shells expand these
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=slurm.sh
. "$(dirname "$0")/slurm.sh"

unset FERRY_KERNELS FERRY_ONLY
SMALL=(--size 12 --steps 10)
IN_RUN=('{run}/heat.h5' "$HEAT3D" "${SMALL[@]}" --output '{run}/heat.h5')

# submit [FLAG...] EXAMPLE ARGUMENT...: prints the job's number.
submit() {
    local flags=()
    while [[ $1 == -* ]]; do
        flags+=("$1")
        shift
    done
    sbatch --parsable "${flags[@]}" "$ROOT/examples/slurm/$1.sbatch" "${@:2}"
}

has_ended() {
    [[ -z $(squeue --noheader --jobs="$1") ]]
}

# expect_job JOB STATE STATUS: waits for it. Its log is then in $OUTPUT.
expect_job() {
    await has_ended "$1" || fail "job $1 does not end"
    cp "slurm-$1.out" "$OUTPUT"
    local end
    end=$(scontrol show job "$1" | grep -oP '(JobState| ExitCode)=\K\S+' | paste -sd ' ')
    [[ $end =~ ^($2)\ $3$ ]] || fail "job $1 ended as $end, not $2 $3"
}

has_records() {
    local records=("$2"/*.record.json)
    ((${#records[@]} == $1))
}

# submit_stalling COMMAND: a verify over a heat.h5 of the user's. Each rank of its swapped run runs
# the shell command, with heat3d and its arguments as "$@".
submit_stalling() {
    echo mine >heat.h5
    BEFORE=$(fingerprint heat.h5)
    JOB=$(submit verify "$RIGHT_HEAT3D" heat.h5 \
        sh -c "[ -d ferry-results/job-*/swapped ] || exec \"\$@\"; $1" sh "$HEAT3D" "${SMALL[@]}")
    RESULTS=ferry-results/job-$JOB
    await has_records 4 "$RESULTS/swapped/records" || fail "the swapped run does not start"
}

expect_no_pass() {
    expect_no_output MATCH
    expect_json "$RESULTS/verdict.json" verdict=trouble problems.0.code=interrupted
    expect_equal "$(values rank "$RESULTS/swapped/records")" "0 1 2 3"
    [[ ! -e ferry.lock ]] || fail "the lock file has a pass"
    expect_exit 2 ferry report ferry-results
}

expect_files_restored() {
    expect_equal "$(fingerprint heat.h5)" "$BEFORE"
    expect_files ferry-results heat.h5 "slurm-$JOB.out"
}

test_a_migration_runs_its_jobs_through_srun() {
    need_clang
    expect_exit 0 ferry migrate --device cpu --source "$ROOT/tests/migrate/app.cu" -o port \
        --vary 2 --results results -- srun -N 2 -n 2 "$BUILD/tests/migrate/app"
    expect_output "MATCH    2 of 2 kernels"
    expect_equal "$(values host results/3-verify/shadow/records)" "node1 node2"
}

test_a_right_port_passes_and_a_planted_bug_fails_in_one_folder() {
    right=$(submit verify "$RIGHT_HEAT3D" "${IN_RUN[@]}")
    wrong=$(submit verify "$WRONG_HEAT3D" "${IN_RUN[@]}")
    expect_job "$right" COMPLETED 0:0
    expect_output "MATCH    {run}/heat.h5" "4 ranks on the CPU device"
    expect_job "$wrong" FAILED 1:0
    expect_output "DIFFERS  {run}/heat.h5 /temperature" "matches itself"

    for job in "$right" "$wrong"; do
        expect_equal "$(values job "ferry-results/job-$job/baseline/records")" "$job.0 $job.0 $job.0 $job.0"
        expect_equal "$(values job "ferry-results/job-$job/swapped/records")" "$job.1 $job.1 $job.1 $job.1"
        expect_equal "$(values host "ferry-results/job-$job/swapped/records")" "node1 node1 node2 node2"
    done
    expect_exit 0 h5diff "ferry-results/job-$wrong/baseline/run/heat.h5" "ferry-results/job-$right/swapped/run/heat.h5"

    job=$(submit diff "ferry-results/job-$right/"{baseline,swapped}/run)
    other=$(submit diff "ferry-results/job-$wrong/"{baseline,swapped}/run)
    expect_job "$job" COMPLETED 0:0
    expect_equal "$(grep -c '^MATCH .* and ' "$OUTPUT")" 1
    expect_job "$other" FAILED 1:0
    expect_equal "$(grep -c '^DIFFERS .*/temperature' "$OUTPUT")" 1
    expect_json "diff-$other.json" verdict=differs
}

test_an_array_finds_the_kernel_with_the_bug() {
    job=$(submit --array=1-3 each-kernel "$WRONG_HEAT3D" pack_face,step "${IN_RUN[@]}")
    expect_job "${job}_1" COMPLETED 0:0
    expect_job "${job}_2" FAILED 1:0
    expect_job "${job}_3" FAILED 2:0
    expect_output "--array=1-2"
    expect_json "ferry-results/array-$job/pack_face/verdict.json" verdict=match kernels.0.name=pack_face
    expect_json "ferry-results/array-$job/step/verdict.json" verdict=differs kernels.0.name=step
    expect_exit 1 ferry report "ferry-results/array-$job"
}

test_a_shadowed_run_has_the_originals_results_and_tells_of_a_bug() {
    right=$(FERRY_EVERY=3 submit shadow "$RIGHT_HEAT3D" "$HEAT3D" "${SMALL[@]}" --output right.h5)
    wrong=$(FERRY_EVERY=3 submit shadow "$WRONG_HEAT3D" "$HEAT3D" "${SMALL[@]}" --output wrong.h5)
    expect_job "$right" COMPLETED 0:0
    expect_output "shadow of step: 4 of 10 launches compared here, and 0 differed"
    expect_job "$wrong" FAILED 1:0
    expect_output "step DIFFERS at launch 1"
    expect_exit 0 h5diff right.h5 wrong.h5
    expect_equal "$(values job "ferry-results/job-$wrong")" "$wrong.0 $wrong.0 $wrong.0 $wrong.0"
    [[ -s ferry-results/job-$wrong/report.html ]]
}

test_what_each_rank_of_srun_prints_is_kept_apart() {
    verify 0 --stdout --outputs-only --kernels "$PORT" --only scale -- srun -N 2 -n 2 job scale print 12
    expect_json $VERDICT "outputs.1.name=stdout of rank 1" outputs.1.values=32
}

test_each_step_has_a_results_folder_on_which_its_ranks_agree() {
    job=$(sbatch --parsable --nodes=2 --ntasks=2 --wrap='set -e; for step in 0 1; do
        srun ferry run --kernels "$PORT" --only scale -- job scale; done')
    expect_job "$job" COMPLETED 0:0
    expect_equal "$(echo ferry-results/*)" "ferry-results/job-$job.0 ferry-results/job-$job.1"
    expect_equal "$(values host "ferry-results/job-$job.1")" "node1 node2"
    expect_equal "$(values kernels.0.swaps "ferry-results/job-$job.1")" "1 1"
}

test_scancel_restores_the_files_and_leaves_no_pass() {
    submit_stalling 'exec "$@" --steps 100000000'

    # All of Slurm is up now, with srun, slurmstepd and MPI.
    expect_equal "$(ip -brief link | cut -d ' ' -f 1)" lo
    expect_exit 0 ss -Hltunp
    expect_output '"slurmctld"' '"slurmd"' '"slurmstepd"' '"srun"'
    expect_equal "$(grep -E '"(slurm|srun|munge)' "$OUTPUT" | awk '$5 !~ /^127\./')" ""

    scancel "$JOB"
    expect_job "$JOB" CANCELLED 2:0
    expect_no_pass
    expect_equal "$(distinct finished "$RESULTS/swapped/records")" false
    expect_files_restored
}

test_a_rank_that_writes_as_it_is_cancelled_spoils_no_file() {
    submit_stalling '"$@"; trap "" TERM PIPE; touch ../done-$SLURM_PROCID
        until grep -q CANCELLED slurm-*.out; do sleep 0.2; done; sleep 8; echo late >heat.h5'
    await test -e ../done-0 -a -e ../done-1 -a -e ../done-2 -a -e ../done-3
    scancel "$JOB"
    expect_job "$JOB" CANCELLED 2:0
    expect_output "waiting for the job's processes on other nodes"
    expect_no_pass
    expect_files_restored
}

test_after_a_kill_a_verify_on_another_node_restores_the_files() {
    submit_stalling 'exec "$@" --steps 100000000'
    kill -KILL "$(sed -n 's/^pid //p' .ferry-verify-*/journal)"
    expect_job "$JOB" FAILED 0:9
    expect_no_pass
    expect_equal "$(cat .ferry-verify-*/moved-0-heat.h5)" mine
    expect_exit 2 ferry verify
    expect_output "restored heat.h5"
    expect_files_restored
}

test_a_second_job_on_the_same_output_is_refused_and_the_time_limit_leaves_no_pass() {
    submit_stalling '"$@" && touch ../done && exec sleep 600'
    await test -e ../done
    second=$(submit --output=../slurm-%j.out verify "$RIGHT_HEAT3D" heat.h5 "$HEAT3D" "${SMALL[@]}")
    (cd .. && expect_job "$second" FAILED 2:0)
    expect_output "another ferry verify" "is using heat.h5"

    scontrol update JobId="$JOB" EndTime=now+1
    expect_job "$JOB" 'TIMEOUT|FAILED' 2:0 # the latter if the script's early signal comes first
    expect_no_pass
    expect_files_restored
}

# MPICH starts its proxies with srun, whose variables its ranks then inherit.
test_mpichs_ranks_are_not_taken_for_those_of_its_srun() {
    type -P mpiexec.hydra >/dev/null || skip "MPICH is not installed"
    local job=(salloc --nodes=2 --ntasks=4 ferry verify --kernels "$PORT" --only scale --shadow
        -- mpiexec.hydra -n 4 -ppn 2 sh -c)
    expect_exit 0 "${job[@]}" 'job scale'
    expect_output "4 ranks"
    expect_exit 2 "${job[@]}" '[ $PMI_RANK != 3 ] || exec env -i true; job scale'
    expect_output "rank 3 of 4 left no run record"
}

test_verify_works_in_the_shell_of_srun_pty() {
    cat >typed <<'END'
[ "$SLURM_PROCID" = 0 ] || exit 0
v() { ferry verify --only scale --shadow --kernels "$@" >out 2>&1; echo "$? $(grep -o '[0-9]* ranks* on the' out)"; }
{
    v "$PORT" -- job scale
    v "$WRONG" -- job scale
    v "$PORT" -- srun --overlap -n 4 sh -c 'job scale; true'
    v "$PORT" -- srun --overlap -n 4 sh -c '[ $SLURM_PROCID != 0 ] || exec env -i true; job scale'
} >said
END
    expect_exit 0 script -qec 'srun --nodes=2 --ntasks=4 --pty bash typed' /dev/null
    expect_contents said "0 1 rank on the
1 1 rank on the
0 4 ranks on the
2 4 ranks on the"
}

set_up_script() {
    enter_namespaces "$@"
    start_cluster || fail "Slurm did not start:"$'\n'"$(tail -n 20 "$CLUSTER"/*.log)"
}

run_tests "$@"
