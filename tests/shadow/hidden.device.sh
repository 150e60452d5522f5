#!/usr/bin/env bash
# However a written buffer is hidden, a port that omits or spoils the write differs, a right one
# agrees, and the program computes what it does alone. hide.sh makes the programs.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

# check PROGRAM: shadows each kind of port, of all its kernels at once.
check() {
    local stem=$BUILD/tests/shadow/$1 program plain kind ports total
    program=$(cuda_program "tests/shadow/$1")
    [[ $DEVICE == gpu ]] || export FERRY_CPU_COHERENT=1
    plain=$(ferry run --device "$DEVICE" --results plain -- "$program")
    [[ $plain == "hash "* ]] || fail "the plain run printed: $plain"
    for kind in right:0 omits:2 spoils:2; do
        ports=$(grep -o "fn ${kind%:*}_[0-9]*" "$stem.rs" | cut -c 4- | paste -sd ,)
        total=$(grep -c "fn ${kind%:*}_" "$stem.rs")
        ((total >= 12)) || fail "$stem.rs has only $total kernels"
        expect_exit 0 ferry run --device "$DEVICE" --results "${kind%:*}" --shadow \
            --kernels "$stem.ptx" --only "$ports" -- "$program"
        expect_output "$plain"
        expect_equal "$(matching -c "2 of 2 launches compared here, and ${kind#*:} differed" "$OUTPUT")" \
            "$total"
    done
}

test_in_an_optimised_build() {
    check hidden
}

test_in_a_debug_build() {
    check hidden-debug
}

run_tests "$@"
