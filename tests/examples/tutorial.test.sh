#!/usr/bin/env bash
# Runs the commands of docs/start/tutorial.md.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

test_the_tutorial_catches_its_bug_and_ends_with_a_linked_port() {
    awk '$0 == "```rust" { print "cat >port/src/step.rs <<\"RUST\""; end = "RUST"; inside = 1; next }
         $0 == "```sh" { end = ""; inside = 1; next }
         $0 == "```" { print end; inside = 0 }
         inside' "$ROOT/docs/start/tutorial.md" >tutorial.sh
    need_clang
    ln -s "$ROOT/legacy" "$ROOT/examples" .
    expect_exit 0 bash -eu tutorial.sh
    expect_equal "$(grep -oE '^(FITS|DIFFERS|TROUBLE|MATCH|exit status .)' "$OUTPUT" | xargs)" \
        "MATCH FITS DIFFERS exit status 1 MATCH MATCH MATCH MATCH"
    expect_no_output "ferry: warning"
    expect_not_in heat-port/heat3d/kernels.cu 'void step'
    [[ -s heat-port/report.html ]]

    # At the next step of the migration, only the new port is compared.
    cd heat-port
    cp build/heat3d heat3d-old
    sed -i "s|CRATE port|CRATE \"$ROOT/kernels/heat3d\" ONLY step initialise|" CMakeLists.txt
    expect_exit 0 cmake --build build -j 2
    expect_no_output jobserver
    expect_exit 0 ferry verify --device cpu --output heat.h5 --json verdict.json \
        --against './heat3d-old --size 8' -- build/heat3d --size 8
    expect_output "step: not run as C++ by the old program"
    expect_equal "$(json_lines verdict.json | grep '^kernels.*\.name=')" kernels.0.name=initialise
}

run_tests "$@"
