#!/usr/bin/env bash
# The arithmetic depends on a program's tokens alone.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

FORMULAS=$BUILD/tests/toolchain/formulas

# arithmetic FILE: its float instructions, with their registers.
arithmetic() {
    grep -E '^\s(add|sub|mul|fma|neg|div)\..*f(32|64)\s' "$1"
}

# expect_same_arithmetic SOURCE FLAG...
expect_same_arithmetic() {
    expect_exit 0 ferry build "$@" -o other.ptx
    diff <(arithmetic plain.ptx) <(arithmetic other.ptx) >"$OUTPUT" || fail "$1 computes otherwise"
}

build_plain() {
    "$FORMULAS" rs 3 12 >plain.rs
    expect_exit 0 ferry build plain.rs -o plain.ptx
    (($(arithmetic plain.ptx | grep -c fma) > 20)) || fail "little is fused"
}

test_comments_and_layout_change_nothing() {
    build_plain
    sed -E 's,([-+*]) ,\1 /* ; { é */ // }\n\t,g; s/$/\r/' plain.rs >comments.rs
    expect_same_arithmetic comments.rs
    # LLVM forgets a column past 65,535.
    { printf '/*%070000d*/' 0; tr '\n' ' ' <plain.rs; } >one_line.rs
    expect_same_arithmetic one_line.rs
}

test_nor_does_a_source_that_can_be_read_only_once() {
    build_plain
    mkfifo once.rs
    timeout 60 cp plain.rs once.rs &
    expect_same_arithmetic once.rs
}

# In one statement a[i] is read once, before b[i], so its square is ready first.
test_but_a_new_statement_reads_its_values_anew() {
    local head='(o: *mut f64, a: *const f64, b: *const f64)'
    cat >k.rs <<END
use ferry::prelude::*;
#[kernel] pub unsafe fn one$head { *o = *a * *b + *a * *a; }
#[kernel] pub unsafe fn two$head { let cross = *a * *b; *o = cross + *a * *a; }
END
    expect_exit 0 ferry build k.rs -o k.ptx
    arithmetic k.ptx | awk '/fma/ { print $3 == $4 ? "square" : "cross" }' >fused
    expect_equal "$(xargs <fused)" "square cross"
}

run_tests "$@"
