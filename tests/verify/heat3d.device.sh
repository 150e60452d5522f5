#!/usr/bin/env bash
# The main job: heat3d as plain nvcc built it, on four ranks, with every kernel in Rust.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

if [[ $DEVICE == gpu ]]; then
    SIZE=256 STEPS=200 CELLS=16,777,216
else
    SIZE=12 STEPS=10 CELLS=1,728
fi

# verify_heat3d STATUS KERNEL_FILE FLAG...
verify_heat3d() {
    local status=$1 kernels=$2
    shift 2
    expect_exit "$status" ferry verify --device "$DEVICE" --json verdict.json --results results \
        --kernels "$BUILD/tests/toolchain/$kernels" --output heat.h5 "$@" -- \
        mpirun -n 4 "$(cuda_program legacy/heat3d/heat3d)" --size $SIZE --steps $STEPS
    cat "$OUTPUT"
}

test_the_port_is_bit_identical() {
    verify_heat3d 0 heat3d.ptx
    expect_output "MATCH    heat.h5" "bit-identical" "4 ranks on"
    expect_json verdict.json verdict=match "device=$DEVICE" ranks=4 outputs.0.within_tolerance=0 \
        kernels.0.name=initialise kernels.1.name=pack_face kernels.2.name=step \
        kernels.3.name=sum_squares kernels.4.name=unpack_face kernels.{0..4}.state=tested \
        "kernels.2.swaps=$((4 * STEPS))"
    # A second opinion, which owes nothing to ferry's comparison.
    expect_equal "$(cksum <results/swapped/outputs/heat.h5)" \
        "$(cksum <results/baseline/outputs/heat.h5)"
}

test_a_changed_coefficient_differs_and_says_where() {
    verify_heat3d 1 heat3d-wrong.ptx --bisect
    grep -qE "^DIFFERS  heat.h5 /temperature: [0-9,]+ of $CELLS values, worst .* at \[[0-9]+, [0-9]+, [0-9]+\]" \
        "$OUTPUT" || fail "the verdict does not say where"
    expect_json verdict.json verdict=differs outputs.0.verdict=differs baseline_repeats=true \
        culprits.0.0=step
    expect_output "step changes the output alone" "with the other 4 swapped, it matches"
}

test_the_output_tests_every_kernel() {
    SIZE=12 STEPS=10 # ranks that share a GPU take turns at each perturbed launch
    verify_heat3d 0 heat3d.ptx --canary
    expect_json verdict.json kernels.{0..4}.canary=noticed
}

test_the_drivers_log_is_shown_for_ptx_that_it_rejects() {
    cat >bad.ptx <<PTX
.version 8.0
.target sm_75
.address_size 64
.visible .entry sum_squares(.param .u64 a, .param .u64 b, .param .u32 c, .param .u32 d, .param .u32 e)
{
    bra nowhere;
}
PTX
    expect_exit 2 ferry verify --device "$DEVICE" --kernels bad.ptx --output heat.h5 -- \
        mpirun -n 1 "$(cuda_program legacy/heat3d/heat3d)" --size 4 --steps 1
    expect_output TROUBLE "the driver rejects"
    grep -qE "line 6|nowhere" "$OUTPUT" || fail "the driver's log is missing"
}

run_tests "$@"
