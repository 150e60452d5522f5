#!/usr/bin/env bash
# A program that is linked with its ports runs their copies for repeated launches.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

# alone STATUS [VARIABLE=VALUE] PROGRAM ARGUMENT...
alone() {
    expect_exit "$1" env "LD_LIBRARY_PATH=$BUILD/lib/ferry/cpu" "${@:2}"
}

# Its copies are made wrong, so that its sum shows whether they ran.
test_copies_run_unless_recheck_is_set_and_a_bad_index_still_panics() {
    local sum rewrite=ferry_ptx_group_stores
    nvcc -c -g -arch=sm_75 "$ROOT/tests/speed/app.cu" -o app.o
    cc -c "-I$ROOT/bridge" "-I$ROOT/bridge/include" "$ROOT/tests/speed/spoilt.c"
    expect_exit 0 ferry link --kernels "$BUILD/tests/speed/speed.ptx" --only repeat app.o -o ports.c
    objcopy --redefine-sym "__wrap_$rewrite=$rewrite" spoilt.o
    objcopy --globalize-symbol "$rewrite" "$BUILD/lib/libferry_link.a" library.a
    objcopy --weaken-symbol "$rewrite" library.a
    nvcc -arch=sm_75 ports.c app.o spoilt.o library.a -cudart shared -o linked
    alone 0 "$BUILD/tests/speed/speed_app-shared" repeat none
    sum=$(<"$OUTPUT")
    alone 0 FERRY_RECHECK=1 ./linked repeat none
    expect_output "$sum"
    alone 0 ./linked repeat none
    expect_no_output "$sum"
    alone 125 ./linked repeat shift
    expect_output "the index is 2049"
}

run_tests "$@"
