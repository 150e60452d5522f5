#!/usr/bin/env bash
# Eight host threads launch through a libferry.so that was built with ThreadSanitizer.
#
# Each case runs twice. First the driver's locks are hidden from the sanitizer, since they would
# order the threads and mask races that a GPU's driver does not. Then the driver is checked too.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

HERE=$BUILD/tests/threads
LIBRARY=$HERE/libthreads_ferry.so
LAUNCHES=320 # of each kernel
export FERRY_DEVICE=cpu

# sanitized STATUS hidden|checked COMMAND FLAG... -- WORD...: runs the launcher under that command.
sanitized() {
    local status=$1 driver=$HERE/libcuda.so.1 flags=(--cpu-threads 2)
    [[ -x $HERE/threads_launcher ]] || skip "the compiler is not GCC with ThreadSanitizer"
    # The sanitizer's memory layout does not fit every kernel's address randomisation.
    local fixed=(setarch "$(uname -m)" -R)
    "${fixed[@]}" true 2>/dev/null || fixed=()
    : >suppressions
    if [[ $2 == hidden ]]; then
        driver=$BUILD/lib/ferry/cpu/libcuda.so.1 flags=(--cpu-threads 1)
        echo "called_from_lib:libcuda.so.1" >suppressions
    fi
    local command=$3
    shift 3
    while [[ $1 != -- ]]; do flags+=("$1") && shift; done
    rm -rf results
    ln -sf "$LIBRARY" libferry.so # verify knows it by that name
    expect_exit "$status" ferry "$command" --results results "${flags[@]}" -- "${fixed[@]}" env \
        LD_PRELOAD="$(preloadable "$PWD/libferry.so"):$(preloadable "$driver")" \
        TSAN_OPTIONS="suppressions=suppressions" \
        "$HERE/threads_launcher" "${@:2}"
}

# expect_clean STATUS COMMAND FLAG... -- WORD...: the run's record is then in $RECORD.
expect_clean() {
    local driver
    for driver in hidden checked; do
        sanitized "$1" $driver "${@:2}"
        expect_no_output ThreadSanitizer
        expect_output "8 threads got the right results"
        RECORD=$(find results -name '*.record.json')
        expect_json "$RECORD" finished=true trouble=null
    done
}

test_launches_that_are_left_alone() {
    expect_clean 0 run --
    expect_json "$RECORD" kernels.0.launches=$LAUNCHES kernels.0.swaps=0
}

test_swapped_launches() {
    expect_clean 0 run --kernels "$HERE/ports.ptx" --
    expect_json "$RECORD" kernels.{0,1}.swaps=$LAUNCHES kernels.2.{launches=$LAUNCHES,swaps=0}
}

test_swapped_graphs_in_contexts_that_come_and_go() {
    expect_clean 0 run --kernels "$HERE/ports.ptx" -- graphs contexts
    expect_json "$RECORD" kernels.{0,1}.{swaps=360,in_graphs=40}
}

test_profiled_launches() {
    expect_clean 0 profile --kernels "$HERE/ports.ptx" -- graphs
    expect_json "$RECORD" kernels.{0,1,2}.shapes.0.launches=360
    expect_clean 0 profile -- contexts
}

test_shadowed_launches() {
    expect_clean 0 verify --shadow --kernels "$HERE/ports.ptx" --
    expect_json "$RECORD" kernels.{0,1}.shadow.{compared=$LAUNCHES,differed=0}
}

test_shadowed_launches_that_differ_in_several_contexts() {
    expect_clean 1 verify --shadow --every 4 --kernels "$HERE/ports.ptx" -- subtract contexts
    expect_json "$RECORD" kernels.0.shadow.differed=80 kernels.1.shadow.differed=0
}

test_specialised_launches() {
    expect_clean 0 run --specialize --kernels "$HERE/ports.ptx" -- linger
    json_lines "$RECORD" | grep -q '^kernels.1.specialized=[1-9]' || fail "no variant ran"
}

# On a busy machine the threads may take turns, and then the other locks order them.
test_a_missing_lock_is_found() {
    LIBRARY=$HERE/libthreads_ferry_racy.so
    for _ in {1..20}; do
        sanitized '[02]' hidden profile --
        ! grep -q ThreadSanitizer "$OUTPUT" || break
    done
    expect_output "ThreadSanitizer: data race" timing.c
}

run_tests "$@"
