#!/usr/bin/env bash
# One small capture of euler2d's flux<0> is enough to catch each bug in gas.edits.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

# vary STATUS EDIT
vary() {
    expect_exit "$1" ferry replay c --device "$DEVICE" --kernels "$BUILD/tests/coverage/gas.ptx" \
        --only "$2" --vary 64 --seed "${TEST_SEED:-1}"
}

capture_flux() {
    expect_exit 0 ferry capture --device "$DEVICE" -o c --kernel 'flux<0>' -- \
        "$(cuda_program legacy/euler2d/euler2d)" --nx 20 --ny 14 --steps 1
}

edits() {
    cut -f 1 "$ROOT/tests/coverage/gas.edits" | grep "$@"
}

test_each_bug_differs() {
    capture_flux
    expect_equal "$(edits -cv '^#\|^ok_')" 24
    for bug in $(edits -v '^#\|^ok_'); do
        vary 1 "$bug"
        expect_no_output "needs NaN"
    done
}

test_harmless_edits_match_and_take_every_branch() {
    capture_flux
    for edit in $(edits '^ok_'); do
        vary 0 "$edit"
        expect_output "64 variations" "(100%)"
    done
}

run_tests "$@"
