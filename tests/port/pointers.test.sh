#!/usr/bin/env bash
# ferry port on kernels that use pointers in many ways.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

HERE=$ROOT/tests/port

set_up_script() {
    need_clang
}

shadow() {
    ferry run --device "$DEVICE" --shadow --kernels port/target/port.ptx "$@"
}

port() {
    ferry port app "$@" --source "$HERE/pointers.cu" -o port
}

test_pointers_become_safe_rust_that_matches_and_wrong_guesses_are_refused() {
    nvcc -arch=sm_90 -cudart shared "$HERE/pointers.cu" -o app
    expect_exit 0 port

    expect_exit 0 shadow --only passed_twice,misleads -- ./app 37
    expect_output "to is written, and overlaps from" "the port was refused"
    expect_output "the view gives this element to another thread"
    expect_exit 0 port passed_twice misleads --assume-less
    expect_exit 0 port passed_twice --assume-less

    local rows kernels
    kernels=$(grep -c '^__global__' "$HERE/pointers.cu")
    for rows in 37 64; do
        expect_exit 0 shadow -- ./app $rows
        expect_equal "$(grep -cE '([12]) of \1 launches compared here, and 0 differed' "$OUTPUT")" "$kernels"
    done
}

test_only_kernels_that_need_it_are_unordered_or_unsafe() {
    expect_exit 0 "$BUILD/tests/port/print_rust" "$HERE/pointers.cu"
    expect_equal "$(grep -E '^\w+: (unordered|unsafe|raw|stub)$' "$OUTPUT" | xargs)" \
        "scatter: unordered components: unordered pointers_in_memory: unsafe references_in_structs: unsafe"
    expect_output "// SAFETY: as in the C++, unchecked: a pointer is kept in memory."
}

test_races_that_indices_show_are_reported_and_no_others() {
    expect_exit 0 "$BUILD/tests/port/print_rust" "$HERE/races.cu"
    # shellcheck disable=SC2016 # the quotes are the messages' own
    expect_equal "$(grep '^  line' "$OUTPUT")" '  line 6: many threads update one element of `total` with no atomic
  line 14: a thread writes an element of `u` that the next thread reads, with no barrier between
  line 21: the shared `tile` is read, and never written'
}

run_tests "$@"
