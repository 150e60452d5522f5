#!/usr/bin/env bash
# Which way examples/setup.sh installs. It runs in a copy, where a library is missing until one of
# the mock package managers has been called.
# shellcheck source=../lib.sh disable=SC2016,SC2030,SC2031,SC2119
. "$(dirname "$0")/../lib.sh"

# mock NAME: a program that logs its arguments.
mock() {
    mkdir -p bin
    printf '#!/bin/sh\necho "%s $*" >>"%s/calls"\n' "$1" "$PWD" >"bin/$1"
    chmod +x "bin/$1"
}

# install LACKING: where only the probe LACKING fails, and no real package manager is in reach.
install() (
    mkdir -p bin examples
    cp "$ROOT/examples/setup.sh" examples/
    local program probe
    for program in cat cut dirname env grep rm; do
        ln -s "$(type -P $program)" bin/
    done
    unset MAMBA_EXE CONDA_EXE
    PATH=$PWD/bin
    # shellcheck source=../../examples/setup.sh
    . examples/setup.sh
    for probe in header libclang netcdf parallel_hdf5 toolkit rust; do
        eval "ferry_setup_has_$probe() { [[ \"$probe \$*\" != '$1'* ]] || grep -E 'install|create' calls; }"
    done
    ferry_setup_needs() { grep -v has_programs <<<"$NEEDS"; }
    ferry_setup_install
)
NEEDS=$(. "$ROOT/examples/setup.sh" && ferry_setup_needs)

with_apt() {
    mock apt-get
    mock apt-cache
    printf '#!/bin/sh\n[ "$1" = -n ] || exec "$@"\n' >bin/sudo
    chmod +x bin/sudo
}

test_nothing_is_said_or_done_when_nothing_is_missing() {
    with_apt
    mock micromamba
    expect_exit 0 install nothing
    [[ ! -s $OUTPUT && ! -e calls ]] || fail "it did something"
}

test_apt_installs_only_what_is_missing() {
    with_apt
    mock micromamba
    expect_exit 0 install "header lz4.h"
    expect_equal "$(tail -n 1 calls)" "apt-get -qq install -y --no-install-recommends liblz4-dev"
}

test_clangs_libraries_come_from_apt() {
    with_apt
    expect_exit 0 install libclang
    expect_in calls "recommends libclang-22-dev libclang-cpp22-dev llvm-22-dev"
}

test_a_missing_toolkit_brings_everything_from_conda_forge() {
    with_apt
    mock conda
    expect_exit 0 install toolkit
    expect_exit 0 cat calls
    expect_output "conda create" "-p $PWD/build/conda" "-c conda-forge" cuda-nvcc rust-src clangdev=22
    expect_no_output apt-get
}

test_with_no_way_to_install_one_message_says_what_to_get() {
    expect_exit 2 install "header lz4.h"
    expect_output "    LZ4" "apt-get install liblz4-dev" micromamba
    expect_no_output toolkit
}

run_tests "$@"
