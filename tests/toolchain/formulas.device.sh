#!/usr/bin/env bash
# Seeded random formulas, in C++ and in Rust: each float policy gives the bits of its nvcc flag.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

# differing PROGRAM POLICY: prints the formulas whose results change when the ports are swapped in.
differing() {
    local program
    program=$(cuda_program "tests/toolchain/formulas-$1")
    ferry run --device "$DEVICE" -- "$program" >original
    ferry run --device "$DEVICE" --results results \
        --kernels "$BUILD/tests/toolchain/formulas-$2.ptx" -- "$program" >ported
    expect_equal "$(json_lines results/*.json | grep -c '\.swaps=1$')" "$(wc -l <original)"
    matching -vxFf original ported | cut -d ' ' -f 1 | xargs
}

# The model of nvcc's choices has gaps: see docs/reference/limitations.md. These formulas must
# differ, so that whoever closes a gap updates the list and the manual. Any other must agree.
test_contract_fuses_as_nvcc_does_but_for_the_known_gaps() {
    differing contract contract >found
    expect_equal "$(<found)" "formula1 formula26 formula39 formula48"
}

test_strict_is_fmad_false() {
    differing strict strict >found
    expect_equal "$(<found)" ""
}

test_the_formulas_tell_the_policies_apart() {
    differing contract strict >found
    (($(wc -w <found) > $(wc -l <original) / 2)) || fail "fusion changes only $(<found)"
}

run_tests "$@"
