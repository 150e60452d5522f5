#!/usr/bin/env bash
# Results and a lock file as release 0.1.0 stored them. In version-1/, `passed` is a verify of
# outputs with k.ptx, and `differed` a shadow with another file. edited.ptx is k.ptx after an edit to
# its other port.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

STORED=$ROOT/tests/evidence/version-1

restore() {
    mkdir -p all
    cp -r "$STORED/$1" all
    sed -i "s|/tmp/ferry-0.1.0-job|$PWD|" "all/$1/verdict.json"
}

test_a_stored_pass_holds_until_its_port_changes() {
    restore passed
    report 0 match
    cp "$STORED/edited.ptx" k.ptx
    report 0 match
    expect_kernel scale state=verified method=outputs
    use_port wrong
    report 2 stale
}

test_a_stored_difference_still_stands() {
    restore differed
    report 1 differs
    expect_kernel scale first_divergence.launch=3
}

test_a_stored_lock_file_vouches_also_after_it_has_been_added_to() {
    use_program first
    cp "$STORED/k.ptx" .
    expect_exit 0 ferry run --results first -- ./app 8
    local pairing
    pairing=$(json_lines first/*.json | sed -n 's/^kernels.0.pairing=//p')
    sed -E "s/(\"pairing\": \")[^\"]*/\\1$pairing/" "$STORED/ferry.lock" >ferry.lock
    expect_exit 0 ferry run --require-verified -- ./app 8
    check 1 --kernels "$HERE/wrong.ptx" --shadow -- ./app 200
    expect_json ferry.lock version=2 entries.0.kind=version-1
    expect_exit 0 ferry run --require-verified -- ./app 8
    expect_exit 125 ferry run --require-verified --kernels "$HERE/close.ptx" -- ./app 8
    use_program changed
    expect_exit 125 ferry run --require-verified -- ./app 8
}

run_tests "$@"
