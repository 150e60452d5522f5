#!/usr/bin/env bash
# Coverage over many launches and runs, and in reports.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

SIGN=$(line_of ports.rs "if value < 0.0 {")
ARM=$(line_of ports.rs "the negative arm")

test_inputs_add_up_and_pass_the_gate() {
    shadow 0 limit --results plus -- "$PROGRAM" limit 1
    expect_exit 0 ferry report plus --min-coverage 75
    expect_exit 1 ferry report plus --min-coverage 76
    expect_output "3 of 4 branches in Rust (75%)" "76% is asked for"
    shadow 0 limit --results minus -- "$PROGRAM" limit -2
    expect_json verdict.json coverage.taken=3
    expect_exit 0 ferry report plus minus --min-coverage 100
}

test_a_run_that_differed_adds_nothing() {
    shadow 1 limit_one_ulp -- "$PROGRAM" limit -0.3
    expect_no_output "in Rust"
    expect_not_in ferry.lock '"coverage"'
}

test_the_gate_fails_closed() {
    shadow 0 limit --coverage=false -- "$PROGRAM" limit 1
    expect_no_output "in Rust"
    expect_exit 2 ferry report ferry-results --min-coverage 50
    expect_output "verify with --shadow or --coverage"
    expect_exit 2 ferry report ferry-results --min-coverage 0.9
    expect_output "is a percentage"
}

test_a_kernel_file_without_probes_is_not_measured() {
    PORTS=$ROOT/tests/evidence/version-1/k.ptx
    shadow 0 scale -- "$(cuda_program tests/evidence/first)" 8
    expect_output "not measured in Rust" "build it again"
    expect_exit 2 ferry report ferry-results --min-coverage 1
}

test_the_page_and_the_tracefile_mark_the_lines() {
    shadow 0 limit -- "$PROGRAM" limit 1
    expect_exit 0 ferry report ferry-results --html page.html --lcov ports.info
    expect_in page.html "<tr class=untested><td class=n>$ARM</td>" "&#60;b&#62;the sign"
    expect_in ports.info "SF:$ROOT/tests/coverage/ports.rs" $'BRF:4\nBRH:3' \
        "DA:$SIGN,1" "DA:$ARM,0" end_of_record
    echo mine >mine.info
    expect_exit 2 ferry report ferry-results --lcov mine.info
    expect_equal "$(<mine.info)" mine
}

test_the_page_does_not_mark_source_that_has_changed() {
    sed -n '1,/^pub fn limit_forgotten/p' "$ROOT/tests/coverage/ports.rs" | head -n -2 >mine.rs
    expect_exit 0 ferry build mine.rs -o mine.ptx --float strict
    PORTS=mine.ptx shadow 0 limit -- "$PROGRAM" limit 1
    sed -i '1a // a new line' mine.rs
    expect_exit '[012]' ferry report ferry-results --html page.html
    expect_not_in page.html "the negative arm"
}

test_a_long_run_is_sampled_and_says_so() {
    shadow 0 finish -- "$PROGRAM" finish 1 600 1
    expect_output "3 of 4 branches" "--coverage=all may find more"
    shadow 0 finish --coverage=all -- "$PROGRAM" finish 1 600 1
    expect_output "4 of 4 branches"
}

test_a_verify_of_outputs_measures_if_asked() {
    local heat=("$(cuda_program legacy/heat3d/heat3d)" --size 8 --steps 1 --output out.h5)
    PORTS=$BUILD/tests/toolchain/heat3d.ptx
    with_port 0 verify step --output out.h5 -- "${heat[@]}"
    expect_no_output "in Rust"
    with_port 0 verify step --output out.h5 --coverage -- "${heat[@]}"
    expect_output "2 of 2 branches in Rust"
}

test_coverage_without_compared_launches_is_refused() {
    with_port 125 run limit --coverage -- "$PROGRAM" limit 1
    expect_output --shadow
    with_port 2 verify limit --output out.h5 --outputs-only --coverage -- "$PROGRAM" limit 1
    expect_output "--outputs-only"
}

run_tests "$@"
