#!/usr/bin/env bash
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

test_the_doctor_runs_a_kernel_on_the_device() {
    expect_exit 0 ferry doctor "$DEVICE"
    expect_output "ok       $DEVICE" "ran a kernel"
}

run_tests "$@"
