#!/usr/bin/env bash
# Many ranks, and ranks on other nodes, under mpirun.
# shellcheck disable=SC2016 # the ranks' shells expand these
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# Makes mpirun take this machine for a second node, whose login gives a bare environment.
mock_ssh() {
    [[ $(mpirun --version) == *") 4."* ]] || skip "this MPI's daemons do not work on loopback alone"
    cat >../ssh <<END
#!/bin/sh
while [ "\$1" != 127.0.0.2 ]; do shift || exit; done
shift
exec env -i PATH="$PATH" HOME="$HOME" ON_REMOTE=yes sh -c "\$*"
END
    chmod +x ../ssh
    export OMPI_MCA_plm_rsh_agent=$PWD/../ssh PRTE_MCA_plm_ssh_agent=$PWD/../ssh
    export OMPI_MCA_orte_leave_session_attached=1
    MPIRUN=(mpirun --host "localhost:1,127.0.0.2:1" --map-by node -n 2)
    # Each rank shows where it is, and the remote one writes.
    RANKS=(sh -c 'echo "rank $OMPI_COMM_WORLD_RANK: ${ON_REMOTE:-no} ${MINE:-}"
                  exec job scale ${ON_REMOTE:+write out.h5}')
}

test_32_ranks_pass_and_a_wrong_port_fails() {
    unset FERRY_ONLY
    local job=(--output heat.h5 --no-rerun -- mpirun -n 32 "$HEAT3D" --size 16 --steps 2)
    verify 0 --kernels "$RIGHT_HEAT3D" "${job[@]}"
    expect_output "32 ranks on the CPU device"
    expect_json $VERDICT ranks=32 kernels.2.name=step kernels.2.swaps=64
    expect_equal "$(values rank results/swapped/records)" "$(echo {0..31})"
    mv results right
    verify 1 --kernels "$WRONG_HEAT3D" --baseline right "${job[@]}"
    expect_output "DIFFERS  heat.h5 /temperature"
}

# As under prterun. mpirun serves PMIx too, so only its own variables have to go.
test_the_number_of_ranks_comes_from_pmix_where_no_variable_has_it() {
    local bare=(sh -c 'export LD_PRELOAD=$PRELOAD; unset OMPI_COMM_WORLD_RANK; exec "$@"' sh)
    local launch=(sh -c 'PRELOAD=$LD_PRELOAD LD_PRELOAD= exec mpirun -n 3 "$@"' sh "${bare[@]}")
    verify 0 --shadow -- "${launch[@]}" job scale
    expect_json $VERDICT ranks=3
    verify 1 --shadow --kernels "$WRONG" -- "${launch[@]}" job scale
    expect_trouble missing-rank --shadow -- "${launch[@]}" \
        sh -c '[ $PMIX_RANK != 2 ] || exec env -i true; job scale'
}

test_the_swap_reaches_a_rank_behind_ssh() {
    mock_ssh
    MINE=mine verify 0 --output out.h5 -- "${MPIRUN[@]}" "${RANKS[@]}"
    expect_output "rank 0: no mine"
    grep -qx "rank 1: yes " "$OUTPUT" || fail "the mock did not clear the environment"
    expect_json $VERDICT ranks=2 kernels.0.swaps=2
    verify 1 --kernels "$WRONG" --no-rerun --output out.h5 -- "${MPIRUN[@]}" "${RANKS[@]}"
}

test_a_list_in_open_mpis_own_file_has_the_documented_cure() {
    mock_ssh
    echo "mca_base_env_list = MINE" >params.conf
    export MINE=mine OMPI_MCA_mca_base_param_files=$PWD/params.conf
    OMPI_MCA_mca_base_env_list=MINE verify 0 --output out.h5 -- "${MPIRUN[@]}" "${RANKS[@]}"
    expect_output "rank 1: yes mine"
}

test_a_list_in_a_file_or_a_script_does_not_keep_mpirun_from_starting() {
    echo "mca_base_env_list = MINE=file" >params.conf
    OMPI_MCA_mca_base_param_files=$PWD/params.conf expect_exit 0 ferry run -- mpirun -n 1 printenv MINE
    expect_output file "params.conf lists variables"
    echo "mpirun --mca mca_base_env_list MINE=script -n 1 printenv MINE" >job.sh
    expect_exit 0 ferry run -- sh job.sh
    expect_output script "job.sh lists variables"
}

test_forwarding_leaves_the_users_own_alone() {
    mock_ssh
    export MINE=mine
    expect_exit 0 ferry run --results flag -- "${MPIRUN[@]}" -x MINE "${RANKS[@]}"
    expect_output "rank 1: yes mine"
    OMPI_MCA_mca_base_env_list=MINE expect_exit 0 ferry run --results list -- "${MPIRUN[@]}" "${RANKS[@]}"
    expect_output "rank 1: yes mine"
    expect_equal "$(values kernels.0.swaps flag) $(values kernels.0.swaps list)" "1 1 1 1"

    expect_exit 0 ferry run --results own -- "${MPIRUN[@]}" --mca mca_base_env_list MINE "${RANKS[@]}"
    expect_output "rank 1: yes mine" "may not reach ranks on other nodes"
}

test_the_swap_reaches_it_from_a_shell_of_slurms() {
    mock_ssh
    SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 verify 0 --output out.h5 -- "${MPIRUN[@]}" "${RANKS[@]}"
}

test_files_wait_for_a_killed_verifys_rank_on_another_node() {
    echo mine >out.h5
    # Held open, since a reader that reopens a FIFO can meet the last writer's end of file.
    mkfifo ../started
    exec {started}<>../started
    ferry verify --results results --output out.h5 -- \
        sh -c 'export -p >../environment; echo >../started; exec sleep 600' &
    verify=$!
    read -r -t 300 -u "$started"
    # As from slurmd: with the job's variables, but with none of its descriptors, and out of sight.
    sh -c '. ../environment; unset FERRY_INTERNAL_VERIFY
           exec sh -c "echo >../started; until [ -e ../go ]; do sleep 0.1; done; echo late >out.h5"' &
    rank=$!
    read -r -t 300 -u "$started"
    kill -KILL $verify
    wait $verify || true
    (sleep 1 && touch ../go) &
    expect_exit 2 ferry verify
    wait $rank
    expect_output "restored out.h5"
    expect_contents out.h5 mine
}

test_a_rank_that_the_swap_did_not_reach_is_missed() {
    expect_trouble missing-rank --output out.h5 -- mpirun -n 1 job scale write out.h5 : \
        -n 1 env -u FERRY_INTERNAL_RECORDS job scale
}

test_ranks_that_are_given_different_kernel_files_stop() {
    local second=(sh -c 'until [ -e started ]; do sleep 0.05; done; exec "$@"' sh ferry run)
    local first=(ferry run -- job scale sh 'touch started')
    expect_exit 0 mpirun -n 1 "${first[@]}" : -n 1 "${second[@]}" -- job scale
    rm -r started ferry-results
    expect_exit 125 mpirun -n 1 "${first[@]}" : -n 1 "${second[@]}" --kernels "$WRONG" -- job scale
    expect_output "rank 1" "another kernel file than rank 0 on $HOSTNAME"
    expect_equal "$(values kernels.0.swaps ferry-results/job-*)" 1
    expect_exit 2 ferry report ferry-results
}

test_a_rank_that_finds_another_file_under_the_name_is_trouble() {
    cp "$PORT" port.ptx
    expect_trouble rank-trouble --kernels port.ptx --output out.h5 -- \
        mpirun -n 1 job scale write out.h5 sh "$(by_run : 'cp "$WRONG" port.ptx'); touch results/go-\$PMIX_NAMESPACE" : \
        -n 1 sh -c 'until [ -e results/go-$PMIX_NAMESPACE ]; do sleep 0.05; done; exec job scale'
    expect_output "rank 1" "is not the one that the job was started with"
}

test_two_ranks_of_many_print_a_message() {
    # Ranks that fail would make mpirun end the others before they speak.
    local ranks=(sh -c '"$@"; echo "status $?"' sh env -u FERRY_KERNELS ferry run)
    expect_exit 0 mpirun -n 8 "${ranks[@]}" --kernels absent.ptx -- job scale
    expect_equal "$(grep -c 'status 125' "$OUTPUT") $(grep -c '^ferry.*absent.ptx' "$OUTPUT")" "8 2"
    expect_equal "$(grep -c 'Further ranks will not repeat this' "$OUTPUT")" 1

    expect_exit 0 mpirun -n 3 "${ranks[@]}" --kernels absent.ptx -- job scale
    expect_equal "$(grep -c '^ferry.*absent.ptx' "$OUTPUT")" 3

    cp "$PORT" port.ptx
    expect_exit 0 ferry run --kernels port.ptx --results results -- \
        sh -c 'cp "$WRONG" port.ptx; mpirun -n 8 sh -c "job scale || true"'
    expect_equal "$(grep -c 'is not the one that the job was started with' "$OUTPUT")" 2
    expect_equal "$(grep -l 'is not the one' results/*.record.json | wc -l)" 8
}

test_messages_differ_by_their_names_and_not_by_their_numbers() {
    local rank name
    for name in 'flux<double, RANK>' step_RANK k1RANK 'at RANK.5e-3'; do
        for rank in 0 1 2 3; do
            SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1000 SLURM_PROCID=$rank \
                env -u FERRY_KERNELS ferry run --kernels "${name/RANK/$rank}" -- job 2>&1 || true
        done | grep -c ^ferry
    done >counts
    expect_equal "$(paste -sd ' ' counts)" "4 4 4 2"
}

test_launches_that_share_a_folder_keep_their_records_apart() {
    expect_exit 0 mpirun -n 2 ferry run -- job scale
    expect_exit 0 mpirun -n 2 ferry run -- job scale
    for folder in ferry-results/*; do values rank "$folder"; done >ranks
    expect_equal "$(paste -sd , ranks)" "0 1,0 1"
    rm -r ferry-results

    export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2
    expect_exit 0 ferry run -- job scale
    SLURM_RESTART_COUNT=1 expect_exit 0 ferry run -- job scale
    expect_equal "$(echo ferry-results/*)" "ferry-results/job-7.0 ferry-results/job-7.0.1"
    rm -r ferry-results

    export SLURM_STEP_NUM_TASKS=1 # as in a shell from srun --pty
    expect_exit 0 ferry run -- job scale
    expect_exit 0 ferry run -- job scale
    expect_equal "$(compgen -G 'ferry-results/*' | wc -l)" 2
}

run_tests "$@"
