#!/usr/bin/env bash
# Unsound kernels do not build. Each module of refused/*.rs is built alone, and must fail with the
# text of its //~ comment.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

expect_refused() {
    local case reason count=0 missed=()
    awk '/^mod / { file = $2 ".rs"; print "#![allow(unused)]" >file; next }
         /^}/ { print "use ferry::prelude::*;" >file; close(file); file = "" }
         file { print >file }' "$ROOT/tests/kernels/refused/$1.rs"
    for case in *.rs; do
        reason=$(sed -n 's|.*//~ ||p' "$case")
        [[ $reason ]] || fail "$case gives no reason"
        # The compiler quotes the source, which must not hold the answer.
        sed -i 's|//~ .*||' "$case"
        if ferry build "$case" -o out.ptx >"$OUTPUT" 2>&1 || ! grep -qF -- "$reason" "$OUTPUT"; then
            missed+=("$case")
            echo "$case should fail with: $reason"
            grep -A 3 '^error\|^ferry' "$OUTPUT" | head -n 12 || true
        fi
        ((++count))
    done
    : >"$OUTPUT"
    expect_equal "${missed[*]}" ""
    expect_equal $count "$(grep -c '//~' "$ROOT/tests/kernels/refused/$1.rs")"
}

test_a_thread_reaches_only_its_own_elements() {
    expect_refused ownership
}

test_a_parameter_hides_nothing_from_the_launch_checks() {
    expect_refused parameters
}

test_shared_memory_cannot_race_and_no_barrier_diverges() {
    expect_refused barriers
}

test_a_whole_warp_reaches_each_tensor_operation() {
    expect_refused tensors
}

test_blocks_cannot_race_or_reach_one_that_is_not_running() {
    expect_refused clusters
}

test_no_memory_is_used_while_a_copy_is_in_flight() {
    expect_refused copies
}

run_tests "$@"
