#!/usr/bin/env bash
# Runs the commands of docs/tutorial.md.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

test_the_tutorial_catches_its_bug_and_ends_with_a_linked_port() {
    awk '$0 == "```rust" { print "cat >port/src/step.rs <<\"RUST\""; end = "RUST"; inside = 1; next }
         $0 == "```sh" { end = ""; inside = 1; next }
         $0 == "```" { print end; inside = 0 }
         inside' "$ROOT/docs/tutorial.md" >tutorial.sh
    "$BUILD/libexec/ferry/ferry-inspect" libclang >/dev/null 2>&1 ||
        sed -i 's/ --source [^ ]*//' tutorial.sh
    ln -s "$ROOT/legacy" "$ROOT/examples" .
    expect_exit 0 bash -eu tutorial.sh
    expect_equal "$(grep -oE '^(FITS|DIFFERS|TROUBLE|MATCH|exit status .)' "$OUTPUT" | xargs)" \
        "FITS DIFFERS exit status 1 MATCH MATCH MATCH MATCH"
    expect_no_output "ferry: warning"
    expect_equal "$(grep -c 'void step' heat-port/heat3d/kernels.cu || true)" 0
    [[ -s heat-port/report.html ]]
}

run_tests "$@"
