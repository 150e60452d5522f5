#!/usr/bin/env bash
# The page, as headless Chromium lays it out. probe.html does the looking.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# look PAGE...: what the browser shows of each, and makes of r.xml, is then the last output.
look() {
    local pages
    pages=$(IFS='&' && echo "$*")
    cp "$ROOT/tests/report/probe.html" .
    HOME=$PWD expect_exit 0 timeout 120 chromium --headless --no-sandbox --disable-gpu \
        --disable-dev-shm-usage --disable-background-networking --disable-component-update \
        --no-first-run --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$PWD/chromium" \
        --allow-file-access-from-files --dump-dom "file://$PWD/probe.html?$pages"
    sed -i 's/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g' "$OUTPUT"
    local page
    for page; do
        expect_output "$page"{," narrow"}" "{"fits true","on the first screen true","outside parts 0"}
    done
    expect_output "r.xml errors 0"
}

need_chromium() {
    type -P chromium >/dev/null || skip "chromium is not installed"
}

test_a_pass_and_a_failure_of_euler2d() {
    need_chromium
    local planted=$BUILD/tests/planted/euler2d.ptx
    local job=(mpirun -n 2 "$(cuda_program legacy/euler2d/euler2d)" --nx 20 --ny 14 --time 0.02
        --output out.h5)
    expect_exit 0 ferry profile --results all/profile -- "${job[@]}"
    verify 0 good "$planted" --shadow --only flux_x --only flux_y -- "${job[@]}"
    report 0 match
    mv r.html pass.html
    verify 1 outputs "$planted" --only bug_off_by_one --output out.h5 --no-rerun -- "${job[@]}"
    verify 1 launches "$planted" --only bug_f32_temporary --shadow -- "${job[@]}"
    report 1 differs
    look pass.html r.html

    expect_output "pass.html "{"verdict MATCH in green","headings Kernels, Coverage, Ranks, What was run"} \
        "pass.html shows MATCH 2 of 9 kernels are verified in Rust" \
        "pass.html shows hydro::flux<0> verified safe" "pass.html pictures 0 of 0"
    expect_output "r.html verdict DIFFERS in red" "r.html pictures 3 of 3" \
        "r.html headings Kernels, Coverage, Ranks, Difference maps, What was run" \
        "r.html shows hydro::flux<1> verified safe" "r.html shows hydro::flux<0> ported, differs" \
        "r.html shows hydro::update<0> ported, differs First at launch 1, rank 0" \
        "Cause probably f32 against f64" "r.xml case hydro::flux<0> failure" \
        "r.xml case hydro::flux<1> system-out"
    expect_no_output "r.html bars 0"
}

test_hostile_names_are_shown_as_they_are() {
    need_chromium
    make_records all/profile profile 2 3
    hostile_results
    report 1 differs
    look r.html
    local shown=${HOSTILE%%$'\e'*}
    expect_output "r.html shows $shown" "r.xml case $shown" "r.html pictures 1 of 1" \
        "What to port next" "r.html shows hydro::sweep_0002<double, 2> has"
}

run_tests "$@"
