#!/usr/bin/env bash
# Ports that were built with --like have the bits of their originals.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

# differing PROGRAM PORTS: prints the random kernels whose results change with those ports.
differing() {
    local program
    program=$(cuda_program "tests/like/random-$1")
    ferry run --device "$DEVICE" -- "$program" >original
    rm -rf results
    ferry run --device "$DEVICE" --results results \
        --kernels "$BUILD/tests/like/random-$2.ptx" -- "$program" >ported
    expect_equal "$(json_lines results/*.json | grep -c '\.swaps=1$')" "$(wc -l <original)"
    matching -vxFf original ported | cut -d ' ' -f 1 | xargs
}

test_random_kernels_with_branches_and_loops() {
    differing contract contract >found
    expect_equal "$(<found)" ""
}

test_random_kernels_under_fast_maths() {
    differing fast fast >found
    expect_equal "$(<found)" ""
    differing fast contract >found
    [[ $(<found) ]] || fail "the kernels do not tell fast maths from the default"
}

test_what_the_model_of_nvcc_misses() {
    local verify=(ferry verify --device "$DEVICE" --shadow) program
    program=$(cuda_program tests/like/cases)
    expect_exit 1 "${verify[@]}" --kernels "$BUILD/tests/like/modelled.ptx" -- "$program"
    expect_equal "$(grep -cE '^  (fluxes|damp|bessel|sweep) +1/1 +1 ' "$OUTPUT")" 4
    expect_exit 0 "${verify[@]}" --kernels "$BUILD/tests/like/cases.ptx" -- "$program"
    expect_output "MATCH    5 kernels"
}

run_tests "$@"
