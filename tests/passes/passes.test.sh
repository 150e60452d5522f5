#!/usr/bin/env bash
# Each pass of the compiler, alone on a small input. A file of golden/ has one of these comments:
#
#   RUN: PASS...       the passes succeed, and FileCheck holds what they print to the CHECK lines
#   REFUSE: PASS...    the same, but the last of them fails
#
# The CHECK lines must also fail without the last pass. run_passes.c describes the input.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

GOLDEN=$ROOT/tests/passes/golden
RUN_PASSES=$BUILD/tests/passes/run_passes
FILECHECK=$(cmake_path FERRY_FILECHECK)

# These act only on long functions, which the tests below write.
LONG_ONLY=(limit-{proofs,back-end} unroll-axes {hide,show}-checks {separate,rejoin}-loops)
# These need C++ that nvcc has compiled, and every port of tests/calls that calls some runs them.
WITH_CXX=({inline,link}-cxx)

passes_of() {
    sed -nE 's,^(;|//) (RUN|REFUSE): ,,p' "$@"
}

expect_golden() {
    local passes status=0
    [[ $FILECHECK ]] || skip "FileCheck is not installed"
    read -ra passes < <(passes_of "$1")
    ! grep -q ' REFUSE: ' "$1" || status=2
    expect_exit $status "$RUN_PASSES" "$1" "${passes[@]}"
    "$FILECHECK" --dump-input=never "$1" <"$OUTPUT"
    local last=$((${#passes[@]} - 1))
    [[ ${passes[last]} != emit ]] || ((last == 0)) || ((last--)) || true
    unset "passes[last]"
    "$RUN_PASSES" "$1" "${passes[@]}" >"$OUTPUT" 2>&1 || true
    ! "$FILECHECK" "$1" <"$OUTPUT" 2>/dev/null || fail "the checks hold without the pass"
}

for file in "$GOLDEN"/*; do
    name=${file##*/} name=${name%.*}
    eval "test_${name//-/_}() { expect_golden ${file@Q}; }"
done

test_every_pass_has_a_test() {
    passes_of "$GOLDEN"/* | xargs printf '%s\n' "${LONG_ONLY[@]}" "${WITH_CXX[@]}" >tested
    "$RUN_PASSES" --list >all
    grep -qx merge-checks all
    expect_equal "$(matching -vxFf tested all | xargs)" ""
}

# padding LENGTH: a function of that many instructions.
padding() {
    echo 'define void @padding(ptr %p) {'
    for ((i = 1; i < $1; i++)); do echo '  store volatile i32 0, ptr %p'; done
    printf '  ret void\n}\n'
}

# The last comparison follows from the hundredth before it and the one after that.
chain_of_facts() {
    printf 'define i1 @chain(i64 %%a, i64 %%b, i64 %%c, ptr %%p) {\n  br label %%b0\n'
    for ((i = 0; i < 100; i++)); do
        printf 'b%d:\n  %%x%d = load volatile i64, ptr %%p\n' $i $i
        printf '  %%c%d = icmp ult i64 %%x%d, %%c\n' $i $i
        printf '  br i1 %%c%d, label %%b%d, label %%out\n' $i $((i + 1))
    done
    cat <<'END'
b100:
  %first = icmp ult i64 %a, %b
  br i1 %first, label %next, label %out
next:
  store volatile i32 0, ptr %p
  %second = icmp ult i64 %b, %c
  br i1 %second, label %last, label %out
last:
  %implied = icmp ult i64 %a, %c
  store volatile i1 %implied, ptr %p
  br label %out
out:
  ret i1 false
}
END
}

test_only_a_long_function_limits_the_facts_that_proofs_use() {
    { chain_of_facts; padding 4000; } >short.ll
    { chain_of_facts; padding 4001; } >long.ll
    expect_exit 0 "$RUN_PASSES" short.ll limit-proofs prove
    expect_output "store volatile i1 true"
    expect_exit 0 "$RUN_PASSES" long.ll limit-proofs prove
    expect_output "store volatile i1 %implied"
}

# Strength reduction finds the second product from the first, by an addition.
two_products() {
    cat <<'END'
define void @products(i32 %base, i32 %stride, ptr %p) {
  %first = mul i32 %base, %stride
  store volatile i32 %first, ptr %p
  %next = add i32 %base, 4
  %second = mul i32 %next, %stride
  store volatile i32 %second, ptr %p
  ret void
}
END
}

test_only_a_long_function_limits_the_back_end() {
    [[ $(rustc -vV) != *"LLVM version: 21."* ]] || skip "LLVM 21 cannot leave a pass out"
    { two_products; padding 4000; } >short.ll
    { two_products; padding 4001; } >long.ll
    expect_exit 0 "$RUN_PASSES" short.ll limit-back-end emit
    expect_equal "$(grep -cE '(mul|mad)\.lo' "$OUTPUT")" 1
    expect_exit 0 "$RUN_PASSES" long.ll limit-back-end emit
    expect_equal "$(grep -cE '(mul|mad)\.lo' "$OUTPUT")" 2
}

# two_rounds SYMBOL
two_rounds() {
    cat <<END
define void @$1(ptr %p) {
start:
  br label %loop
loop:
  %axis = phi i64 [ 0, %start ], [ %next, %loop ]
  store volatile i64 %axis, ptr %p
  %next = add i64 %axis, 1
  %more = icmp ult i64 %next, 2
  br i1 %more, label %loop, label %done
done:
  ret void
}
END
}

test_only_beside_a_long_function_are_the_loops_over_axes_unrolled_early() {
    { two_rounds _RNvNtNtCs0_5ferry6layout4axes6locate; two_rounds _RNvCs0_4user6locate; } >loops.ll
    { cat loops.ll; padding 4000; } >short.ll
    { cat loops.ll; padding 4001; } >long.ll
    expect_exit 0 "$RUN_PASSES" short.ll unroll-axes
    expect_equal "$(grep -c 'phi i64' "$OUTPUT")" 2
    expect_exit 0 "$RUN_PASSES" long.ll unroll-axes
    expect_equal "$(grep -c 'phi i64' "$OUTPUT")" 1
    expect_output "store volatile i64 0" "store volatile i64 1"
}

# many_checks COUNT: the last one follows from the one before it.
many_checks() {
    printf 'define void @checks(i64 %%n, ptr %%p) {\n  br label %%b1\n'
    for ((i = 1; i < $1; i++)); do
        printf 'b%d:\n  %%x%d = load volatile i64, ptr %%p\n' $i $i
        printf '  %%c%d = icmp ult i64 %%x%d, %%n\n' $i $i
        printf '  br i1 %%c%d, label %%b%d, label %%fail\n' $i $((i + 1))
    done
    cat <<END
b$1:
  %implied = icmp ule i64 %x$(($1 - 1)), %n
  br i1 %implied, label %done, label %fail
done:
  ret void
fail:
  store volatile i64 0, ptr %p
  unreachable
}
END
}

test_only_very_many_checks_are_hidden_and_those_that_can_fail_come_back() {
    many_checks 512 >few.ll
    many_checks 513 >many.ll
    expect_exit 0 "$RUN_PASSES" few.ll hide-checks
    expect_no_output ferry.hidden
    expect_exit 0 "$RUN_PASSES" many.ll hide-checks
    expect_equal "$(grep -c 'call i1 @ferry.hidden' "$OUTPUT")" $((513 - 32))
    expect_exit 0 "$RUN_PASSES" many.ll hide-checks show-checks
    expect_no_output "call i1 @ferry.hidden" %implied
    expect_equal "$(grep -c 'br i1 %c' "$OUTPUT")" 512
}

# many_loops COUNT
many_loops() {
    printf 'define void @loops(ptr %%p) {\n  br label %%b0\n'
    for ((i = 0; i < $1; i++)); do
        printf 'b%d:\n  %%c%d = load volatile i1, ptr %%p\n' $i $i
        printf '  br i1 %%c%d, label %%b%d, label %%b%d\n' $i $i $((i + 1))
    done
    printf 'b%d:\n  ret void\n}\n' "$1"
}

test_only_very_many_loops_are_separated_and_nothing_of_that_stays() {
    many_loops 128 >few.ll
    many_loops 129 >many.ll
    expect_exit 0 "$RUN_PASSES" few.ll separate-loops
    expect_no_output ferry.unknown
    expect_exit 0 "$RUN_PASSES" many.ll separate-loops
    expect_equal "$(grep -c 'br i1 %way' "$OUTPUT")" 16
    expect_exit 0 "$RUN_PASSES" many.ll separate-loops rejoin-loops
    expect_no_output "call " ferry.separate
    expect_equal "$(grep -c 'br i1 %c' "$OUTPUT")" 129
}

run_tests "$@"
