#!/usr/bin/env bash
# The CPU device gives what a GPU gave.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# check NAME [RECORDING]
check() {
    conform check "$1" <"${2:-$SUITE/recordings/$1.txt}"
}

check_all() {
    local name
    gather_cases
    for name in "${NAMES[@]}"; do
        [[ $(sed -n 2p "$SUITE/recordings/$name.txt") == NVIDIA* ]] || fail "no GPU recorded $name"
        [[ $name == libdevice ]] || expect_exit 0 check "$name"
    done
}

test_libdevice_agrees() {
    grep -q 'release 13\.0,' "$BUILD/tests/conformance/libdevice.ptx" ||
        skip "the recording is of CUDA 13.0's libdevice, and other releases compute otherwise"
    gather_cases
    expect_exit 0 check libdevice
    FERRY_INTERNAL_CPU_PLAIN=1 expect_exit 0 check libdevice
}

test_every_case_agrees() {
    check_all
}

test_every_case_agrees_on_a_processor_without_avx2() {
    FERRY_INTERNAL_CPU_PLAIN=1 check_all
}

test_every_form_suffix_and_special_register_has_a_case() {
    local coverage=$BUILD/tests/conformance/conformance_coverage
    gather_cases
    rm cases/libdevice.cases
    expect_exit 0 "$coverage" cases/*.cases
    sed -i 's/|.subnormal//; /^brev/d' cases/*.cases
    expect_exit 1 "$coverage" cases/*.cases
    expect_output "no case for .subnormal in testp" "no case for .b64 in brev"
}

test_the_manual_lists_every_instruction_and_special_register() {
    local name
    for name in $("$BUILD/tests/conformance/conformance_coverage" | sed 's/[ .].*//' | sort -u); do
        grep -q "\`${name}[\`.]" "$ROOT/docs/reference/cpu-instructions.md" ||
            fail "the manual lacks $name"
    done
}

test_a_wrong_or_missing_result_fails() {
    gather_cases
    cat >>cases/float.cases <<'END'
$ternary = mul.rn$type $d, $a, $b; add.rn$type $d, $d, $c; $keep
$unary.approx = $op $d, $a; add.u$last $d, $d, 8; $keep
END
    sed '/^sub.rz.f64 /d' "$SUITE/recordings/float.txt" >recording
    expect_exit 1 check float recording
    expect_output "fma.rn.f64: differs" "ex2.approx.f32: thread" "sub.rz.f64: has not been recorded"
    expect_no_output "add.rn.f64"
}

test_heat3d_writes_the_bits_that_it_writes_on_a_gpu() {
    local heat3d=(mpirun -n 2 "$BUILD/legacy/heat3d/heat3d-shared" "${HEAT3D_JOB[@]}" --output)
    local run=(ferry run --device cpu) recorded=$SUITE/recordings/heat3d.h5
    expect_exit 0 "${run[@]}" -- "${heat3d[@]}" original.h5
    expect_exit 0 ferry diff "$recorded" original.h5
    expect_exit 0 "${run[@]}" --kernels "$BUILD/tests/toolchain/heat3d.ptx" -- "${heat3d[@]}" port.h5
    expect_exit 0 ferry diff "$recorded" port.h5
    expect_exit 0 "${run[@]}" --kernels "$BUILD/tests/toolchain/heat3d-wrong.ptx" -- \
        "${heat3d[@]}" wrong.h5
    expect_exit 1 ferry diff "$recorded" wrong.h5
}

run_tests "$@"
