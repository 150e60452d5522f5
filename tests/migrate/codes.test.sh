#!/usr/bin/env bash
# ferry migrate takes each legacy code to safe Rust, with no edit.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# migrate CODE KERNELS RANKS FLAG...
migrate() {
    local code=$1 count=$2 flags
    read -ra flags <<<"$(mpicc --showme:compile) $(pkg-config --cflags-only-I hdf5-openmpi 2>/dev/null || true)"
    expect_exit 0 ferry migrate --source "$ROOT/legacy/$code" "${flags[@]}" -o port \
        --output out.h5 --json report.json --vary 8 -- \
        mpirun -n "$3" "$BUILD/legacy/$code/$code-shared" "${@:4}" --output out.h5
    expect_output "MATCH    $count of $count kernels are verified in Rust" ", varied, proved"
    json_lines report.json >lines
    expect_equal "$(grep -cE '^kernels\.[0-9]+\.state=verified$' lines)" "$count"
    expect_equal "$(grep -cE '^kernels\.[0-9]+\.track=safe$' lines)" "$count"
    expect_equal "$(matching -rlw unsafe port/src)" ""
    expect_exit 0 rustfmt --edition 2021 --check port/src/lib.rs
}

expect_all_identical() {
    expect_equal "$(matching -E '^kernels\.[0-9]+\.identical=false$' lines)" ""
}

test_heat3d_is_bit_identical() {
    migrate heat3d 5 2 --size 8 --steps 2
    expect_all_identical
    expect_exit 0 ferry run --kernels port/target/port.ptx --require-verified -- \
        mpirun -n 2 "$BUILD/legacy/heat3d/heat3d-shared" --size 8 --steps 2 --output again.h5
    expect_exit 0 ferry diff out.h5 again.h5
}

test_euler2d_is_bit_identical() {
    migrate euler2d 9 2 --nx 16 --ny 12 --steps 2
    expect_all_identical
}

test_md_is_within_its_noise() {
    migrate md 4 1 --size 5 --steps 1
}

test_slab_is_bit_identical_and_keeps_curand_and_cub() {
    local flags
    read -ra flags <<<"$(mpicc --showme:compile)"
    expect_exit 0 ferry migrate --source "$ROOT/legacy/slab" "${flags[@]}" -o port --output out.h5 \
        --json report.json --vary 2 -- \
        "$BUILD/legacy/slab/slab-shared" --packets 40 --rounds 1 --output out.h5
    expect_output "MATCH    4 of 4 kernels are verified in Rust" "still C++: " \
        "instructions, in curand_init" "in block_scan_inclusive_sum, curand_uniform"
    json_lines report.json >lines
    expect_all_identical
    expect_kernel report.json fly track=mixed
    expect_kernel report.json count_escapes track=safe
}

run_tests "$@"
