#!/usr/bin/env bash
# ferry doctor, on installations that are whole, bare and broken. Slurm is a mock.
# shellcheck source=common.sh disable=SC2016
. "$(dirname "$0")/common.sh"

# mock PATH SCRIPT
mock() {
    mkdir -p "$(dirname "$1")"
    rm -f "$1"
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# expect_finding STATE CHECK TEXT...: that check alone has this outcome.
expect_finding() {
    local status=1
    [[ $1 != ok ]] || status=0
    expect_exit $status ferry doctor "$2"
    grep -q "^$1 \+$2 " "$OUTPUT" || fail "$2 is not $1"
    (($# == 2)) || expect_output "${@:3}"
}

test_the_finding_of_a_rust_that_works_says_so() {
    ferry doctor rust >finding
    grep -q '^ok  *rust  *rustc .* built a kernel' finding
}

test_a_whole_build_passes_whatever_the_users_settings() {
    mkdir tmp
    echo 'abs: 5' >ferry.yaml
    FERRY_REL=1 TMPDIR=$PWD/tmp expect_exit 0 ferry doctor ferry shadow rust toolkit cpu hdf5 mpi
    expect_equal "$(grep -c '^ok ' "$OUTPUT")" 7
    expect_output "built a kernel, with libLLVM" "the CPU device ran a kernel" libdevice.10.bc
    expect_equal "$(ls -A . tmp)" $'.:\nferry.yaml\ntmp\n\ntmp:'
}

test_what_is_missing_fails_only_if_it_is_named() {
    local bare
    bare=$(only_programs)
    expect_exit 0 env PATH="$bare" "$BUILD/bin/ferry" doctor
    expect_output "missing  rust" "rustup component add rust-src" "missing  mpi" "missing  slurm"
    expect_no_output BROKEN
    expect_exit 1 env PATH="$bare" "$BUILD/bin/ferry" doctor cpu rust
    expect_exit 2 ferry doctor rsut
    expect_output "no check called 'rsut'" "rust, toolkit"
}

test_a_part_that_is_gone_or_damaged_is_broken() {
    install_and_move
    local part check
    while read -r part check; do
        cp -p "$PREFIX/$part" kept
        rm "$PREFIX/$part"
        [[ $check == shadow ]] || expect_finding BROKEN "$check" "${part##*/}" "again"
        head -c 200 kept >"$PREFIX/$part"
        chmod +x "$PREFIX/$part"
        expect_finding BROKEN "$check" "again"
        mv kept "$PREFIX/$part"
        expect_finding ok "$check"
    done <<'END'
lib/libferry.so ferry
libexec/ferry/ferry-inspect ferry
libexec/ferry/ferry-replay ferry
libexec/ferry/ferry-prove ferry
libexec/ferry/ferry-tune ferry
libexec/ferry/ferry-diff hdf5
lib/ferry/cpu/libcuda.so.1 cpu
lib/ferry/cpu/libcudart.so.12 cpu
share/ferry/shadow.ptx shadow
END
    rm -r "$PREFIX/share/ferry/kernels/ferry-macros"
    expect_exit 1 env PATH="$(only_programs)" "$PREFIX/bin/ferry" doctor
    expect_output "BROKEN   ferry" "lacks share/ferry/kernels/ferry-macros/Cargo.toml" "ok       cpu"
}

test_a_prefix_with_a_colon_is_broken() {
    install_and_move
    mv "$PREFIX" a:b
    expect_exit 1 a:b/bin/ferry doctor ferry
    expect_output "no colon in its path"
}

test_a_diff_that_finds_everything_equal_is_broken() {
    install_and_move
    mock "$PREFIX/libexec/ferry/ferry-diff" 'exit 0'
    expect_finding BROKEN hdf5 misjudges
}

test_a_node_without_hdf5_is_told_which_library_it_lacks() {
    install_and_move
    LC_ALL=C sed -i 's/libhdf5\([_a-z]*\.so\)/libgone\1/g' "$PREFIX/libexec/ferry/ferry-diff"
    expect_finding missing hdf5 "need libgone" "Load the HDF5"
}

test_each_fault_of_a_driver_is_told_apart() {
    export LD_LIBRARY_PATH=$BUILD/tests/install/faulty
    ulimit -c 0
    FAULT=no-device expect_finding missing gpu CUDA_ERROR_NO_DEVICE "--device cpu"
    FAULT=old expect_finding BROKEN gpu "supports CUDA 12.2" "555 or later"
    FAULT=stub expect_finding BROKEN gpu "stub" LD_LIBRARY_PATH
    FAULT=mismatch expect_finding BROKEN gpu CUDA_ERROR_SYSTEM_DRIVER_MISMATCH nvidia-smi
    FAULT=crash expect_finding BROKEN gpu "crashed: Bus error"
    FAULT='' expect_finding BROKEN gpu "wrong results"
    LD_LIBRARY_PATH=$BUILD/lib/ferry/cpu expect_finding ok gpu "ferry CPU device" "ran a kernel"
}

test_rust_that_cannot_build_is_broken() {
    install_and_move
    echo 'compile_error!("damaged");' >"$PREFIX/share/ferry/kernels/ferry-macros/src/lib.rs"
    expect_finding BROKEN rust "does not build a trial kernel" damaged
    touch file
    XDG_CACHE_HOME=$PWD/file expect_finding BROKEN rust "$PWD/file"
}

test_a_damaged_toolkit_is_broken() {
    export CUDA_HOME=$PWD/cuda
    mock cuda/bin/ptxas 'echo "illegal instruction"; exit 1'
    expect_finding BROKEN toolkit "ptxas fails: illegal instruction" CUDA_HOME
    mkdir -p cuda/nvvm/libdevice
    touch cuda/nvvm/libdevice/libdevice.10.bc
    expect_finding BROKEN toolkit "is not LLVM bitcode"
}

test_clangs_libraries_have_to_load() {
    need_clang
    expect_finding ok libclang "Clang 22"
    install_and_move
    mock "$PREFIX/libexec/ferry/ferry-clang" 'echo "libclang-cpp.so: cannot open" >&2; exit 127'
    expect_finding missing libclang "libclang-cpp.so: cannot open" libclang-cpp22
    expect_exit 2 ferry new "$BUILD/tests/install/triad" triad -o port \
        --source "$ROOT/tests/install/triad.cu"
    expect_output "do not load" "ferry doctor"
}

test_a_launcher_that_fails_is_broken() {
    mock bin/mpirun 'echo "libopen-pal.so: cannot open"; exit 127'
    PATH=$PWD/bin:$PATH expect_finding BROKEN mpi libopen-pal.so "Load the MPI"
}

test_slurm_has_to_answer_if_it_is_configured() {
    PATH=$PWD/bin:$PATH
    unset SLURM_CONF
    mock bin/srun 'case $1 in --version) echo "slurm 22.05.8" ;; *) echo "none pmi2 $MORE" ;; esac'
    mock bin/scontrol 'echo "Slurmctld(primary) at localhost is UP"'
    expect_finding ok slurm "slurm 22.05.8" "lacks --mpi=pmix"
    MORE=pmix expect_finding ok slurm "its controller answers"
    expect_no_output pmix
    mock bin/scontrol 'echo "Slurmctld(primary) at localhost is DOWN"'
    expect_finding BROKEN slurm "is DOWN" SLURM_CONF
    mock bin/scontrol 'echo "scontrol: fatal: Could not establish a configuration source"; exit 1'
    expect_finding missing slurm "belongs to no cluster"
}

test_a_check_that_hangs_ends_with_the_doctor() {
    mock bin/mpirun "echo \$\$ >'$PWD/pid'; exec sleep 100"
    PATH=$PWD/bin:$PATH TMPDIR=$PWD ferry doctor mpi &
    local doctor=$! tries
    for ((tries = 0; tries < 600; tries++)); do
        [[ ! -s pid ]] || break
        sleep 0.05
    done
    [[ -s pid ]]
    kill "$doctor"
    for ((tries = 0; tries < 600; tries++)); do
        grep -qs '^State:.[RS]' "/proc/$(<pid)/status" || return 0
        sleep 0.05
    done
    fail "the launcher is still running"
}

run_tests "$@"
