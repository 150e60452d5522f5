#!/usr/bin/env bash
# ferry.lock: a verdict belongs to one build of the program, and one of the kernel file.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

export FERRY_DEVICE=cpu FERRY_KERNELS=ports.ptx FERRY_ONLY=tune

pass() {
    cp "$KERNELS" ports.ptx
    expect_exit 0 ferry verify --shadow -- "$APP" tune
}

# expect_doubt ARGUMENT...: run warns and goes on, or stops if it is told to.
expect_doubt() {
    expect_exit 0 ferry run "$@"
    expect_output warning "not verified" "mean "
    expect_exit 125 ferry run --require-verified "$@"
    expect_output "not verified"
    expect_no_output "mean "
}

test_the_pairing_that_passed_runs_in_silence() {
    pass
    expect_json ferry.lock format=ferry-lock version=1 verified.0.kernels.0=tune
    expect_exit 0 ferry run --require-verified -- "$APP" tune
    expect_equal "$(<"$OUTPUT")" "mean 9.5"
    strip -o moved "$APP"
    expect_exit 0 ferry run --require-verified -- ./moved tune
}

test_another_build_of_the_program_is_doubted() {
    pass
    expect_doubt -- "$COMMUTED" tune
}

test_another_kernel_file_is_doubted() {
    pass
    sed 's/t.on.get()/true/' "$ROOT/tests/program/ports.rs" >ports.rs
    expect_exit 0 ferry build ports.rs -o ports.ptx
    expect_doubt -- "$APP" tune
}

test_a_kernel_that_was_left_out_is_doubted() {
    pass
    expect_doubt --only tune,blend -- "$APP" tune blend
    expect_exit 0 ferry verify --shadow --only blend -- "$APP" blend
    expect_exit 0 ferry run --require-verified --only tune,blend -- "$APP" tune blend
}

test_a_difference_locks_nothing() {
    pass
    expect_exit 1 ferry verify --shadow --only shift -- "$APP" shift
    expect_doubt --only shift -- "$APP" shift
}

test_a_later_difference_takes_a_pass_back() {
    pass
    expect_exit 0 ferry verify --shadow --only shift --abs 101 -- "$APP" shift
    expect_exit 0 ferry run --require-verified --only shift -- "$APP" shift
    expect_exit 1 ferry verify --shadow --only shift -- "$APP" shift
    expect_doubt --only shift -- "$APP" shift
}

test_without_a_lock_file_only_a_demand_fails() {
    cp "$KERNELS" ports.ptx
    expect_exit 0 ferry run -- "$APP" tune
    expect_no_output warning
    expect_exit 125 ferry run --require-verified -- "$APP" tune
    expect_output "there is no ferry.lock"
}

test_a_file_that_is_no_lock_file_is_kept_and_vouches_for_nothing() {
    echo "<<<<<<< HEAD" >ferry.lock
    pass
    expect_output "does not have this verdict"
    expect_equal "$(<ferry.lock)" "<<<<<<< HEAD"
    expect_doubt -- "$APP" tune
}

run_tests "$@"
