#!/usr/bin/env bash
# MPICH's mpiexec, which gives its launches no name.
# shellcheck disable=SC2016 # the ranks' shells expand these
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# Two names of this machine get a proxy each, as two nodes do.
LAYOUTS=(localhost "localhost,127.0.0.1")

# use_hosts HOSTS: `two COMMAND...` then starts two ranks there.
use_hosts() {
    type -P mpiexec.hydra >/dev/null || skip "MPICH is not installed"
    # Hydra dies of SIGPIPE if it passes on the end of its input after a short job has ended.
    [[ -p ../silent ]] || mkfifo ../silent
    cat >../two <<END
#!/bin/sh
exec mpiexec.hydra -launcher fork -localhost 127.0.0.1 -hosts $1 -n 2 "\$@" <>"${PWD%/*}/silent"
END
    chmod +x ../two
    PATH=${PWD%/*}:$PATH
}

test_ranks_of_one_launch_do_not_stand_in_for_those_of_another() {
    local hosts without='two sh -c "[ \$PMI_RANK != $1 ] || exec env -i true; job scale"'
    for hosts in "${LAYOUTS[@]}"; do
        use_hosts "$hosts"
        verify 0 --shadow -- sh -c 'two job scale && two sh -c "job scale; true"'
        expect_json $VERDICT ranks=2 runs.0.processes=4
        expect_trouble missing-rank --shadow -- sh -c "two job scale && $without" sh 1
        expect_output "rank 1 of 2 left no run record"
        expect_trouble missing-rank --shadow -- sh -c "$without && shift && $without" sh 0 1
    done
}

test_what_each_rank_prints_is_kept_apart() {
    use_hosts "${LAYOUTS[1]}"
    verify 0 --stdout --outputs-only -- two job scale print 12
    expect_json $VERDICT "outputs.1.name=stdout of rank 1" outputs.1.values=32
    verify 1 --stdout --no-rerun --kernels "$WRONG" -- two job scale print 12
}

test_each_launch_has_one_folder_and_one_kernel_file() {
    local hosts
    for hosts in "${LAYOUTS[@]}"; do
        use_hosts "$hosts"
        rm -rf ferry-results
        expect_exit 0 two ferry run -- job scale
        expect_exit 0 two ferry run -- job scale
        for folder in ferry-results/*; do values rank "$folder"; done >ranks
        expect_equal "$(paste -sd , ranks)" "0 1,0 1"
        expect_exit 0 ferry report ferry-results
        expect_exit 0 two sh -c '[ $PMI_RANK = 0 ] || export FERRY_KERNELS=$WRONG
                                 ferry run -- job scale; echo "status $?"'
        expect_output "status 0" "status 125" "another kernel file"
    done
}

test_a_launch_whose_size_is_not_told_is_trouble() {
    use_hosts localhost
    expect_trouble unknown-world --shadow -- two -pmi-port job scale
}

test_launches_that_cannot_be_told_apart_are_trouble() {
    local launch='for rank in 0 1; do PMI_RANK=$rank PMI_SIZE=2 job scale; done'
    verify 0 --shadow -- sh -c "$launch"
    expect_trouble unknown-world --shadow -- sh -c "$launch; PMI_RANK=0 PMI_SIZE=2 job scale"
}

test_diff_gives_its_verdict_though_it_was_built_with_another_mpi() {
    use_hosts localhost
    "$BUILD/tests/diff/write_file" a.h5 '/x i8 1 = 1'
    "$BUILD/tests/diff/write_file" b.h5 '/x i8 1 = 2'
    expect_exit 0 two ferry diff a.h5 a.h5
    expect_exit 1 two ferry diff a.h5 b.h5
    expect_output "/x: 1 against 2"
}

run_tests "$@"
