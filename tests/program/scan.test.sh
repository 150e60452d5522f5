#!/usr/bin/env bash
# ferry scan
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_a_stripped_program_lists_what_the_whole_one_does() {
    cp "$HERE/app" app
    expect_exit 0 ferry scan app
    expect_output "app: 8 kernels" "audio::tune(double *, Tuning, int)" "clear<float>(float *)" \
        "for_each<shift::{lambda(int)#1}>" " registers, PTX for sm_" \
        "__constant__ offset: 8 bytes" "__device__ visits: 16 bytes"
    cp "$OUTPUT" whole
    strip app
    expect_exit 0 ferry scan app
    cmp whole "$OUTPUT"
}

test_the_registers_are_those_that_ptxas_reports() {
    nvcc -O3 -arch=sm_90 -Xptxas -v -c "$ROOT/tests/program/plugin.cu" 2>ptxas
    [[ $(<ptxas) =~ Used\ ([0-9]+)\ registers ]]
    expect_exit 0 ferry scan plugin.o --json scan.json
    expect_output "sm_90 with ${BASH_REMATCH[1]} registers"
    expect_json scan.json version=1 kernels.0.name=tick kernels.0.parameters.1.type=Span \
        kernels.0.parameters.1.offset=8 kernels.0.parameters.1.size=8
}

test_the_libraries_that_a_program_needs_are_scanned() {
    cp "$HERE/plugin.so" libplugin.so
    echo 'void run(void); int main(void) { run(); }' >main.c
    # shellcheck disable=SC2016
    cc main.c -L. -lplugin -Wl,-rpath,'$ORIGIN' -o main
    expect_exit 0 ferry scan main
    expect_output "libplugin.so: 1 kernel" "tick(double *, Span)"
}

test_separate_compilation_shows_what_device_code_launches() {
    expect_exit 0 ferry scan "$HERE/separate"
    expect_output "sm_80 with" "sm_90 with"
    expect_equal "$(grep -B1 'device code can launch it' "$OUTPUT" | head -n 1)" "  child(double *)"
    expect_exit 1 ferry scan "$HERE/separate" --kernels "$KERNELS" --only child
}

test_ports_are_checked_without_a_run() {
    expect_exit 0 ferry scan "$APP" --kernels "$KERNELS" --only tune,blend
    expect_no_output "not checked"
    expect_exit 1 ferry scan "$APP" --kernels "$KERNELS" --only swapped
    expect_output REFUSED "C++ has gain at byte 0"
    expect_exit 1 ferry scan "$COMMUTED" --kernels "$KERNELS" --only blend
    expect_exit 1 ferry scan "$APP" --kernels "$KERNELS" --only tick
}

test_a_layout_that_nothing_shows_is_reported_as_unchecked() {
    strip -o app "$APP"
    expect_exit 0 ferry scan app --kernels "$KERNELS" --only swapped
    expect_output "not checked"
}

test_the_source_shows_layouts_that_the_program_does_not() {
    need_clang
    strip -o app "$APP"
    expect_exit 1 ferry scan app --kernels "$KERNELS" --only swapped --source "$SOURCE"
    expect_exit 0 ferry scan app --kernels "$KERNELS" --only tune,shift,blend --source "$SOURCE"
    expect_output "not checked: what the build's macros do"
    echo '[{"directory": "/", "file": "'"$SOURCE"'", "command": "nvcc"}]' >commands.json
    expect_exit 0 ferry scan app --kernels "$KERNELS" --only tune,shift,blend --source commands.json
    expect_no_output "not checked"
    sed 's/out\[i\] += by;/const double d = by; out[i] += d;/' "$SOURCE" >app.cu
    expect_exit 1 ferry scan app --kernels "$KERNELS" --only shift --source app.cu
}

test_what_is_no_cuda_program_is_trouble() {
    expect_exit 2 ferry scan missing
    expect_output missing
    expect_exit 2 ferry scan "$SOURCE"
    expect_exit 2 ferry scan "$BUILD/tests/swap/no_cuda"
    expect_output "no CUDA kernel"
}

test_a_damaged_program_never_crashes_the_reader() {
    local size round status
    size=$(stat -c %s "$APP")
    RANDOM=7
    for ((round = 0; round < 40; round++)); do
        cp "$APP" app
        for _ in 1 2 3 4 5 6; do
            printf '\xff\x7f' | dd of=app bs=1 seek=$(((RANDOM << 15 | RANDOM) % size)) \
                conv=notrunc status=none
        done
        ((round % 8)) || truncate -s $((size * round / 40)) app
        status=0
        ferry scan app --kernels "$KERNELS" --only tune,blend >"$OUTPUT" 2>&1 || status=$?
        ((status <= 2)) || fail "status $status in round $round"
    done
}

run_tests "$@"
