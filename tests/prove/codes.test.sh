#!/usr/bin/env bash
# The ports of heat3d, euler2d and md, and the edits to euler2d's flux in coverage/gas.edits.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

capture() {
    expect_exit 0 ferry capture --device cpu -o c "$@" --steps 1
}

test_all_of_euler2d_is_proved() {
    capture --kernel={initialise,primitives,signal_speed,reflect,flux,update} -- \
        "$(cuda_program legacy/euler2d/euler2d)" --nx 20 --ny 14
    expect_exit 0 ferry prove c --kernels "$BUILD/tests/legacy/euler2d.ptx"
    expect_output "PROVED   9 captures"
}

test_heat3d_is_proved_but_for_its_sines() {
    capture --kernel={initialise,pack_face,unpack_face,step,sum_squares} -- \
        "$(cuda_program legacy/heat3d/heat3d)" --size 12
    expect_exit 2 ferry prove c --kernels "$BUILD/tests/toolchain/heat3d.ptx"
    expect_output "UNKNOWN  c/initialise" "proved     c/"{pack_face,unpack_face,step,sum_squares}
}

test_md_is_proved_but_for_its_cell_lists() {
    capture --kernel={kick,drift,bin,forces} -- "$(cuda_program legacy/md/md)" --size 5
    expect_exit 2 ferry prove c --kernels "$BUILD/tests/legacy/md.ptx"
    expect_output "UNKNOWN  c/"{bin,forces} "proved     c/"{kick,drift}
}

test_each_bug_of_flux_is_refuted_and_each_harmless_edit_proved() {
    local edit count=0
    capture --kernel 'flux<0>' -- "$(cuda_program legacy/euler2d/euler2d)" --nx 8 --ny 4
    while read -r edit; do
        expect_exit "$([[ $edit == ok_* ]] && echo 0 || echo 1)" \
            ferry prove c --kernels "$BUILD/tests/coverage/gas.ptx" --only "$edit"
        expect_no_output "needs NaN"
        count=$((count + 1))
    done < <(grep -v '^#' "$ROOT/tests/coverage/gas.edits" | cut -f 1)
    expect_equal "$count" 27
}

run_tests "$@"
