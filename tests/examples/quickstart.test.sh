#!/usr/bin/env bash
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

test_verifies_the_port_and_catches_the_planted_bug() {
    [[ $BUILD -ef $ROOT/build ]] || skip "the quickstart builds only into build/"
    need_clang
    FERRY_DEVICE=cpu expect_exit 0 "$ROOT/examples/quickstart"
    expect_output "Using the CPU device" "the planted bug was caught"
    expect_equal "$(grep -oE '^(MATCH|DIFFERS)' "$OUTPUT" | uniq | xargs)" "MATCH DIFFERS"
}

run_tests "$@"
