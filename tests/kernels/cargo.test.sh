#!/usr/bin/env bash
# A kernel crate is an ordinary crate to stable Cargo.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

export CARGO_TARGET_DIR=$BUILD/tests/kernels/target RUSTDOCFLAGS=-Dwarnings
export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0
unset RUSTC_BOOTSTRAP

cargo_in() {
    cd "$ROOT/$1"
    expect_exit 0 cargo --offline --locked "${@:2}"
}

test_the_crates_pass_their_own_tests() {
    cargo_in kernels test --workspace
    expect_output "reshaped_parts_stay_apart_and_inside_the_buffer ... ok"
}

test_a_helper_function_is_tested_on_the_host() {
    cargo_in tests/kernels/port test --lib
    expect_output "a_helper_runs_on_the_host ... ok"
}

# .ci/lint runs cargo check and Clippy.
test_rustdoc_finds_nothing() {
    cargo_in kernels doc --workspace --no-deps
    cargo_in tests/kernels/port doc --no-deps
    [[ -f $CARGO_TARGET_DIR/doc/port/views/fn.pitched.html ]] || fail "a kernel has no page"
}

run_tests "$@"
