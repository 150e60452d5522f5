#!/usr/bin/env bash
# ferry build --arch.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

TRIAD=$ROOT/tests/bench/launch/triad.rs

# number FILE OFFSET BYTES
number() {
    od -An -tu"$3" -j "$2" -N "$3" "$1" | tr -d ' '
}

# images FATBIN: each has a header with its kind, the sizes of header and body, and its architecture.
images() {
    local at=16
    while ((at < $(stat -c %s "$1"))); do
        if (($(number "$1" $at 2) == 1)); then echo ptx; else echo "cubin-$(number "$1" $((at + 28)) 4)"; fi
        ((at += $(number "$1" $((at + 4)) 4) + $(number "$1" $((at + 8)) 8)))
    done
}

test_the_file_is_ptx_and_holds_code_for_each_architecture() {
    mkdir temporary
    TMPDIR=$PWD/temporary expect_exit 0 ferry build "$TRIAD" --arch sm_80,sm_90 -o port.ptx
    expect_equal "$(ls -A temporary)" ""
    expect_exit 0 ptxas --gpu-name=sm_90 port.ptx -o port.cubin

    # The same list in other words, and in another temporary folder.
    expect_exit 0 ferry build "$TRIAD" --arch 80 --arch sm_90,sm_80 -o again.ptx
    cmp port.ptx again.ptx

    sed -n 's|^// ferry-code: ||p' port.ptx | base64 -d >port.fatbin
    expect_equal "$(images port.fatbin | sort | paste -sd ' ')" "cubin-80 cubin-90 ptx"
}

test_changed_machine_code_is_refused() {
    sed '0,/^\/\/ ferry-code: ./s//\/\/ ferry-code: A/' "$BUILD/tests/cluster/heat3d-arch.ptx" >port.ptx
    expect_exit 125 ferry run --device cpu --kernels port.ptx -- true
    expect_output port.ptx
}

test_a_wrong_architecture_is_named_and_leaves_no_file() {
    expect_exit 2 ferry build "$TRIAD" --arch sm_80,ampere -o port.ptx
    expect_output "'ampere' is no architecture"
    expect_exit 2 ferry build "$TRIAD" --arch sm_99 -o port.ptx
    expect_output sm_99 "nvcc --list-gpu-code"
    expect_equal "$(ls -A)" ""
}

run_tests "$@"
