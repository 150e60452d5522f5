#!/usr/bin/env bash
# --max-slowdown and --min-ported. The times are written into real results, since none is steady.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# A pass on a GPU, in which scale has 75% of the time and its port takes 1.2 times as long.
timed_pass() {
    passing one
    as_on_gpu all/one
    sed -Ei -e '/"name": "scale"/s/"cpp_ns": [0-9]+/"cpp_ns": 3000/' \
        -e '/"name": "shift"/s/"cpp_ns": [0-9]+/"cpp_ns": 1000/' \
        -e 's/"timed": [0-9]+, "original_ns": [0-9]+, "port_ns": [0-9]+/"timed": 2, "original_ns": 6000, "port_ns": 7200/' \
        all/one/shadow/records/*.json
}

test_the_slowdown_gate_passes_at_its_limit_and_fails_over_it() {
    timed_pass
    report 0 match --max-slowdown 1.2
    expect_kernel scale original_ns=3000.0 port_ns=3600.0
    expect_in r.html "1.20&times;" "3.60 us / 3.00 us" "Registers"
    expect_in r.xml "time, Rust / C++: 1.20" "registers, Rust / C++: "
    report 1 match --max-slowdown 1.19
    expect_output "FAILED   --max-slowdown" 1.19 "scale (1.200)"
    expect_json r.json gates.0.{name=max-slowdown,result=failed}
    expect_in r.html '<p class="gate failed">'
}

test_a_verify_of_outputs_gives_the_slowdown_too() {
    verify 0 one "$PORT" --only scale --output u.h5 -- job scale write u.h5
    as_on_gpu all/one
    sed -Ei 's/("original_ns": )[0-9.]+/\1100.0/; s/("port_ns": )[0-9.]+/\1150.0/' all/one/verdict.json
    report 1 match --max-slowdown 1.4
    expect_kernel scale slowdown=1.5
}

test_the_share_gate_passes_at_its_limit_and_fails_over_it() {
    timed_pass
    report 0 match --min-ported 75
    expect_output "75.0% of the GPU time"
    expect_json r.json percent_verified=75.0 gates.0.{name=min-ported,result=passed}
    report 1 match --min-ported 75.1
    expect_json r.json percent_verified=75.0 percent_ported=100.0 gates.0.result=failed
}

test_a_gate_with_no_measurement_is_trouble() {
    passing one
    report 2 match --max-slowdown 100
    expect_output "scale was not timed"
    expect_json r.json gates.0.{name=max-slowdown,result=unknown}
    rm -r all
    expect_exit 0 ferry run --results all/run --kernels "$PORT" --only scale -- job scale
    report 2 unverified --max-slowdown 100 --min-ported 1
    expect_json r.json gates.{0,1}.result=unknown percent_verified=null
}

test_gates_that_pass_do_not_excuse_a_difference() {
    failing one
    report 1 differs --min-ported 0
    expect_json r.json gates.0.result=passed
}

test_a_share_must_be_a_percentage() {
    passing one
    local share
    for share in 0.8 101; do
        expect_exit 2 ferry report all --min-ported $share
        expect_output "is a percentage"
    done
    expect_exit 2 ferry report all --max-slowdown -1
    expect_output "max-slowdown"
}

run_tests "$@"
