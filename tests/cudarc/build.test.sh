#!/usr/bin/env bash
# What ferry build --cudarc writes, and the example that uses it. TEST_CUDARC names a checkout of the
# real cudarc to build the example with, in place of the stand-in.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

HERE=$BUILD/tests/cudarc
CRATES=(--extern={cudarc,half}"=$HERE/libcudarc.rlib")
KERNEL=$ROOT/examples/cudarc/vector_add.rs

# check COMPILER FILE FLAG...: checks a host's source, beside the launchers of kernels.rs.
check() {
    OUT_DIR=$HERE "$1" --edition=2021 --emit=metadata -Dwarnings --out-dir=. \
        "${CRATES[@]}" "${@:2}"
}

test_the_example_adds_two_vectors() {
    cp -r "$ROOT/examples/cudarc" example
    cp -r "${TEST_CUDARC:-$ROOT/tests/cudarc/stand-in}" cudarc
    cd example
    local flags=(--offline --target-dir=target --config='patch.crates-io.cudarc.path="../cudarc"')
    expect_exit 0 cargo clippy "${flags[@]}" -- -Dwarnings
    expect_exit 0 cargo build "${flags[@]}"
    expect_exit 0 ferry run --device cpu -- target/debug/vector-add
    expect_output "[11.0, 22.0, 33.0]"
}

test_the_checks_in_rust_agree_with_those_in_c() {
    "$HERE/cudarc_cases" 1 40000 >cases
    "$HERE/agree" <cases >answers
    expect_equal "$(wc -l <answers)" 40000
    (($(grep -c sound answers) > 4000))
    expect_in answers overflows negative "is null" "not aligned" "must have" overlaps "at least" \
        "at most" ignores "can tell only" "is written for" "launch bounds"
    # The last number of a sound case with buffers is an address.
    paste answers cases | awk '$1 == "sound" && $NF > 1 && !n++ { $1 = ""; $NF += 8; print }' >wrong
    if "$HERE/agree" <wrong 2>"$OUTPUT"; then fail "a wrong answer passed"; fi
    expect_output "C and Rust differ"
}

test_the_module_passes_rustfmt_and_clippy() {
    expect_exit 0 rustfmt --edition=2021 --check "$HERE/launchers.rs"
    expect_exit 0 rustfmt --edition=2024 --check --config=max_width=80 "$HERE/launchers.rs"
    expect_exit 0 check clippy-driver "$ROOT/tests/cudarc/host.rs"
    # A library that exports it, in the next edition.
    printf '//! Kernels.\n/// Launchers.\npub mod kernels;\n' >lib.rs
    cp "$HERE/launchers.rs" kernels.rs
    expect_exit 0 clippy-driver --edition=2024 --crate-type=lib --emit=metadata -Dwarnings \
        -Dmissing_docs "${CRATES[@]}" lib.rs
}

test_rustc_refuses_what_types_can_tell() {
    local code call
    while read -r code call; do
        cat >wrong.rs <<END
use cudarc::driver::*;
pub mod kernels { include!(concat!(env!("OUT_DIR"), "/launchers.rs")); }
pub fn call(k: &kernels::Kernels, s: &CudaStream, on: LaunchConfig, mut a: CudaSlice<f32>,
            b: CudaSlice<f32>, mut n: CudaSlice<i32>, mut flags: CudaSlice<bool>) {
    let _ = k.$call;
    drop((&mut a, b, &mut n, &mut flags, on));
}
END
        expect_exit 1 check rustc wrong.rs --crate-type=lib -Adropping_copy_types
        expect_output "error[$code]" "due to 1 previous error"
    done <<'END'
E0277 vector_add(s, &b, &n, &mut a)
E0308 vector_add(s, &b, &b, &a)
E0502 vector_add(s, &a, &b, &mut a)
E0277 look_up(s, &mut a, &b, None, Some(&mut flags), [0.0; 2], 1)
E0133 poke_on(s, on, 0, 0)
E0133 count_cells_on(s, on, Default::default(), &mut n)
END
}

test_only_its_own_module_is_replaced() {
    expect_exit 0 ferry build "$KERNEL" --cudarc launchers.rs
    expect_equal "$(echo *)" launchers.rs
    touch -d 2020-01-01 launchers.rs
    expect_exit 0 ferry build "$KERNEL" --cudarc launchers.rs -o kernels.ptx
    expect_equal "$(date -r launchers.rs +%Y)" 2020
    expect_exit 2 ferry build "$KERNEL" --cudarc both -o both
    expect_output "both exists, and ferry build did not make it"
    cp "$KERNEL" mine.rs
    expect_exit 2 ferry build mine.rs --cudarc mine.rs
    expect_output "mine.rs exists, and ferry build did not make it"
    cmp "$KERNEL" mine.rs
}

# The CPU device ends each launch before it returns, so only the calls can show this there.
test_a_launch_waits_for_its_buffers_and_then_records_their_events() {
    TEST_LIST_CALLS=1 expect_exit 0 ferry run --device cpu -- "$HERE/host" streams
    local calls wait=cuStreamWaitEvent record=cuEventRecord
    calls=$(grep -v cuCtxSetCurrent "$OUTPUT" | tr '\n' ' ')
    expect_equal "$(grep -o "$wait $wait $wait $wait cuLaunchKernel $record $record $record" \
        <<<"$calls" | wc -l)" 81
}

test_memory_of_another_gpu_is_refused() {
    expect_exit 0 ferry run --device cpu --cpu-devices 2 -- "${TEST_CUDARC_HOST:-$HERE/host}" contexts
    expect_output "finished contexts"
}

test_an_older_gpu_runs_the_kernels_that_it_can() {
    expect_exit 0 ferry run --device cpu -- env FERRY_INTERNAL_CPU_ARCHITECTURE=80 \
        "${TEST_CUDARC_HOST:-$HERE/host}" older
    expect_output "this GPU is sm_80" "finished older"
}

test_the_cpu_device_comes_before_an_installed_driver() {
    mkdir installed
    cc -shared -o installed/libcuda.so -x c - <<<'int cuInit(void) { return 100; }'
    LD_LIBRARY_PATH=$PWD/installed expect_exit 0 ferry run --device cpu -- \
        "${TEST_CUDARC_HOST:-$HERE/host}" raw
    expect_output "finished raw"
}

run_tests "$@"
