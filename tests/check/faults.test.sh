#!/usr/bin/env bash
# --check finds each planted fault, and nothing in correct kernels.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

FAULTS=$BUILD/tests/check/faults-shared

checked() {
    ferry run --device cpu --check "$@"
}

# finds KIND KERNEL TEXT...: the finding is the only one, names the marked lines and has each TEXT,
# and goes away with the fault. That holds in C++, and in Rust if faults.rs has the kernel.
finds() {
    local kind=$1 kernel=$2 source line lines flags=()
    shift 2
    for source in faults.cu faults.rs; do
        mapfile -t lines < <(matching -n "// $kernel\$" "$ROOT/tests/check/$source" | cut -d : -f 1)
        if [[ $source == *.rs ]]; then
            ((${#lines[@]})) || break
            flags=(--kernels "$BUILD/tests/check/faults.ptx" --only "$kernel")
        fi
        expect_exit 0 checked "${flags[@]}" -- "$FAULTS" "$kernel" 0
        expect_output "ended with cudaSuccess"
        expect_exit 1 checked "${flags[@]}" -- "$FAULTS" "$kernel" 1
        expect_output "check: $kind in $kernel:" "$@"
        expect_equal "$(grep -c 'check: ' "$OUTPUT")" 1
        for line in "${lines[@]:-unmarked}"; do
            grep -q "/$source:$line\$" "$OUTPUT" || fail "the finding does not name $source:$line"
        done
    done
}

test_accesses_outside_global_memory() {
    finds out-of-bounds write_past_the_end "thread (63, 0, 0) of block (1, 0, 0)" \
        "write of 4 bytes" "at offset 512 in a device allocation of 512 bytes" cudaSuccess
    finds out-of-bounds read_before_the_start "thread (0, 0, 0) of block (0, 0, 0)" "at offset -4"
    finds out-of-bounds constant_overrun "at offset 256 in the variable table of 256 bytes"
    finds out-of-bounds wild_pointer "in no allocation" cudaErrorIllegalAddress
}

test_accesses_outside_shared_and_local_memory() {
    finds out-of-bounds shared_overrun "thread (63, 0, 0)" "at offset 256 in the shared variable"
    finds out-of-bounds too_little_dynamic_shared "thread (32, 0, 0)" "the dynamic shared memory"
    finds out-of-bounds local_overrun "thread (15, 0, 0)" "the thread's local memory"
}

test_misaligned_and_freed_accesses() {
    finds misaligned misaligned_vector "read of 8 bytes" "at offset 4 "
    finds freed use_after_free "a freed allocation of 512 bytes"
    finds freed texture_after_free "a freed allocation of 512 bytes"
}

test_reads_of_what_was_never_written() {
    finds unwritten short_copy "thread (32, 0, 0)" "at offset 128 "
    finds unwritten sum_never_zeroed "atomic update of 4 bytes"
    finds unwritten halo_never_filled "thread (63, 0, 0)" "at offset 256 in the shared variable"
}

test_races_in_shared_memory() {
    finds race missing_barrier "to shared memory" "thread (0, 0, 0)" "thread (32, 0, 0)"
    finds race tile_reused_too_soon "shared variable tile of" "read by" "write by"
    finds race assumed_lockstep "write by thread (1, 0, 0)" "read by thread (0, 0, 0)"
}

test_races_in_global_memory() {
    local blocks=("to global memory" "of block (0, 0, 0)" "of block (1, 0, 0)")
    finds race stencil_in_place "${blocks[@]}"
    finds race texture_of_the_output "${blocks[@]}"
    finds race block_index_forgotten "${blocks[@]}"
    finds race sum_without_atomics "${blocks[@]}"
    finds race atomic_of_too_small_a_scope "${blocks[@]}"
    finds race missing_fence "${blocks[@]}"
}

test_divergent_barriers() {
    finds barrier barrier_in_a_branch "skipped a barrier" "thread (0, 0, 0)" "thread (48, 0, 0)"
    finds barrier barrier_in_an_uneven_loop "skipped a barrier" "thread (44, 0, 0)"
    finds barrier a_barrier_in_each_arm "different barriers" "thread (32, 0, 0)"
    finds barrier mask_names_a_lane_at_a_barrier "can never arrive" "thread (16, 0, 0)"
    finds barrier mask_leaves_a_lane_out "not in the mask" "thread (31, 0, 0)"
}

test_without_the_check_a_bad_address_is_a_cuda_error() {
    local kernel
    for kernel in wild_pointer use_after_free write_past_the_end local_overrun; do
        expect_exit 0 ferry run --device cpu -- "$FAULTS" "$kernel" 1
        expect_output "the kernel $kernel stopped" "ended with cudaErrorIllegalAddress"
    done
    expect_exit 0 ferry run --device cpu -- "$FAULTS" misaligned_vector 1
    expect_output "ended with cudaErrorMisalignedAddress"
}

test_a_suppression_takes_only_its_own_kind_and_place() {
    local line run=(-- "$FAULTS" missing_fence 1)
    line=$(grep -n -m 1 '// missing_fence$' "$ROOT/tests/check/faults.cu" | cut -d : -f 1)
    expect_exit 0 checked --suppress "race:check/faults.cu:$line" "${run[@]}"
    expect_exit 0 checked --suppress '*:missing_*' "${run[@]}"
    expect_exit 1 checked --suppress "race:faults.cu:$((line + 1))" "${run[@]}"
    expect_exit 1 checked --suppress "race:aults.cu:$line" "${run[@]}"
    expect_exit 1 checked --suppress "freed:faults.cu:$line" "${run[@]}"
}

test_correct_idioms_have_no_findings() {
    expect_exit 0 checked -- "$BUILD/tests/check/idioms-shared"
    expect_output "10 kernels are right"
}

# is_clean PORT COMMAND...: for three steps, as it is and swapped.
is_clean() {
    expect_exit 0 checked -- "${@:2}" --steps 3
    expect_output "step 3"
    expect_exit 0 checked --kernels "$BUILD/tests/$1" -- "${@:2}" --steps 3
    expect_output "step 3"
}

test_the_legacy_codes_and_their_ports_have_no_findings() {
    is_clean toolchain/heat3d.ptx mpirun -n 2 "$BUILD/legacy/heat3d/heat3d-shared" --size 12
    is_clean legacy/euler2d.ptx "$BUILD/legacy/euler2d/euler2d-shared" --nx 40 --ny 24
    is_clean legacy/md.ptx "$BUILD/legacy/md/md-shared" --size 5
}

test_a_shadows_own_reads_are_no_findings() {
    expect_exit 0 ferry verify --device cpu --check --shadow \
        --kernels "$BUILD/tests/toolchain/heat3d.ptx" -- \
        "$BUILD/legacy/heat3d/heat3d-shared" --size 20 --steps 1
    expect_output MATCH
}

run_tests "$@"
