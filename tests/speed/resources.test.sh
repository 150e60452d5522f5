#!/usr/bin/env bash
# Registers and stack are shown beside the original's, with no GPU.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

APP=$BUILD/tests/speed/speed_app
KERNELS=$BUILD/tests/speed/speed.ptx

expect_only_the_warning_for_pick() {
    expect_output "pick has 1024 bytes of stack and its original 0" \
        "ports.rs:$(grep -n '// pick$' "$ROOT/tests/speed/ports.rs" | cut -d: -f1): this reaches"
    expect_equal "$(grep -c 'may be much slower' "$OUTPUT")" 1
}

test_scan_gives_the_figures_that_ptxas_prints() {
    local registers
    registers=$(ptxas -v -arch=sm_75 -e pick "$KERNELS" -o pick.cubin 2>&1 |
        sed -nE 's/.*Used ([0-9]+) registers.*/\1/p')
    expect_exit 0 ferry scan "$APP" --kernels "$KERNELS" --only pick --json scan.json
    expect_output "needs: $registers registers and 1024 bytes of stack; the C++ has"
    expect_json scan.json "ports.0.resources."{architecture=sm_75,stack=0,port_stack=1024} \
        "ports.0.resources.port_registers=$registers"
    expect_only_the_warning_for_pick
}

test_build_warns_of_a_stack_and_a_table_in_a_parameter_needs_none() {
    cp "$ROOT/tests/speed/ports.rs" .
    expect_exit 0 ferry build ports.rs --like "$APP" -o ports.ptx
    grep -q 'table: [0-9]* registers and 0 bytes of stack' "$OUTPUT" || fail "table has a stack"
    expect_only_the_warning_for_pick
}

run_tests "$@"
