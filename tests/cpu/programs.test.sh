#!/usr/bin/env bash
# Which programs the CPU device runs, which it refuses, and its settings.
#
#   TEST_OTHER_NVCC   an nvcc of the other major version, with any flags that it needs
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

SOURCES=$ROOT/tests/cpu
PROGRAMS=$BUILD/tests/cpu
SMALL=$PROGRAMS/small-shared

on_cpu() {
    ferry run --device cpu "$@"
}

expect_sum() {
    expect_exit 0 on_cpu "$@"
    expect_output "sum 1090"
}

test_ptx_runs_plain_and_packed() {
    local packing packings=(-no-compress -Xfatbin=-compress-all)
    if [[ $("$NVCC" --help) == *--compress-mode* ]]; then
        packings=(--compress-mode={none,speed})
    fi
    for packing in "${packings[@]}"; do
        "$NVCC" -cudart shared -arch=compute_75 "$packing" -o app "$SOURCES/small.cu"
        expect_sum ./app
    done
    expect_sum "$SMALL"
}

test_separately_compiled_files_are_linked() {
    "$NVCC" -cudart shared -rdc=true -DLINKED -o app "$SOURCES/small.cu" "$SOURCES/twice.cu"
    expect_sum ./app
}

test_the_stand_in_wins_over_rpath() {
    mkdir decoy
    cc -shared -o decoy/libcudart.so.13 -x c /dev/null
    cp decoy/libcudart.so.13 decoy/libcudart.so.12
    "$NVCC" -cudart shared -o app "$PROGRAMS/small.o" \
        -Xlinker "--disable-new-dtags,-rpath,$PWD/decoy"
    if ./app 2>/dev/null; then
        fail "the program does not use its RPATH"
    fi
    expect_sum ./app
}

test_shells_and_mpirun_on_the_way_are_left_alone() {
    # shellcheck disable=SC2016
    expect_exit 0 on_cpu -- mpirun -n 2 bash -c 'ls / >/dev/null && "$0"' "$SMALL"
    expect_equal "$(cat "$OUTPUT")" $'sum 1090\nsum 1090'
}

test_a_static_runtime_is_refused_with_its_flag() {
    expect_exit 125 on_cpu "$PROGRAMS/small"
    expect_output "$PROGRAMS/small has the CUDA runtime linked in" "nvcc -cudart shared"
    expect_no_output sum
    expect_exit 125 on_cpu -- mpirun -n 2 "$PROGRAMS/small"
    expect_output "ferry[rank " "nvcc -cudart shared"
}

test_a_program_without_ptx_is_refused_with_its_flag() {
    "$NVCC" -cudart shared -gencode arch=compute_80,code=sm_80 -o app "$SOURCES/small.cu"
    expect_exit 125 on_cpu ./app
    expect_output "app has kernels without PTX" "-gencode arch=compute_80,code=compute_80"
    expect_no_output sum
    expect_exit 125 on_cpu -- mpirun -n 2 ./app
    expect_output "ferry[rank " "code=compute_80"
}

test_a_lacking_call_stops_the_program_by_name() {
    expect_exit 125 on_cpu "$PROGRAMS/runtime_api-shared" lacking_call
    expect_output "needs cudaIpcGetMemHandle, which the CPU device lacks"
    expect_no_output finished
    expect_exit 125 on_cpu "$PROGRAMS/runtime_api-shared" lacking_filter
    expect_output "needs a texture object with linear filtering, which the CPU device lacks"
    expect_exit 125 on_cpu "$PROGRAMS/driver_api" lacking_call
    expect_output "needs cuIpcGetMemHandle, which the CPU device lacks"
}

exports() {
    nm -D --defined-only "$1" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort -u
}

test_every_export_of_the_toolkits_libraries_is_there() {
    local toolkit real name found=0
    toolkit=$(cmake_path FERRY_CUDA_INCLUDE)/..
    for real in "$toolkit"/lib{,64}/{libcudart.so.1[23],stubs/libcuda.so}; do
        [[ -e $real ]] || continue
        name=${real##*/}
        exports "$real" >theirs
        exports "$BUILD/lib/ferry/cpu/${name/%.so/.so.1}" >own
        # No header declares those of the debugger, and exactly they are lacking.
        matching -E '^cudbg|^cuDriverGetGpuCodeIsaVersion$' theirs >undeclared
        expect_equal "$(comm -23 theirs own)" "$(<undeclared)"
        ((++found))
    done
    ((found)) || skip "the toolkit's libraries are not beside its headers"
}

test_the_runtime_of_cuda_12_keeps_its_own_layouts() {
    expect_exit 0 on_cpu "$PROGRAMS/runtime12"
    expect_output finished
}

test_a_program_of_the_other_major_version_runs() {
    local nvcc name status
    read -ra nvcc <<<"${TEST_OTHER_NVCC:-}"
    ((${#nvcc[@]})) || skip "TEST_OTHER_NVCC is not set"
    "${nvcc[@]}" -cudart shared -arch=sm_75 -o app "$SOURCES/runtime_api.cu"
    while read -r name; do
        if [[ $name == lacking_* ]]; then status=125; else status=0; fi
        expect_exit $status on_cpu --cpu-devices 2 ./app "$name"
    done < <(sed -n 's/^CASE(\(.*\))$/\1/p' "$SOURCES"/runtime_*.cu*)
    "${nvcc[@]}" -cudart shared -rdc=true -DLINKED -o app "$SOURCES"/{small,twice}.cu
    expect_sum ./app
}

test_findings_fail_the_command_after_the_program_ends() {
    expect_sum --check "$SMALL"
    expect_sum "$SMALL" race
    expect_exit 1 on_cpu --check "$SMALL" race
    expect_output overwrite small.cu:20 "sum 1090" "--check found 1 fault"
    expect_exit 1 on_cpu --check -- mpirun -n 2 "$SMALL" race
}

test_the_check_can_be_limited_and_a_finding_suppressed() {
    expect_sum --check --check-only 'add_*' "$SMALL" race
    expect_exit 1 on_cpu --check --check-only add_up --check-only overwrite "$SMALL" race
    expect_sum --check --suppress race:overwrite "$SMALL" race
    expect_exit 1 on_cpu --check --suppress unwritten:overwrite "$SMALL" race
    printf 'suppress:\n  - barrier:add_up\n  - race:small.cu:20\n' >ferry.yaml
    expect_sum --check "$SMALL" race
}

test_a_check_that_names_no_launched_kernel_does_not_pass() {
    expect_exit 2 on_cpu --check --check-only overwirte "$SMALL" race
    expect_output "--check-only overwirte names no kernel" "--check checked nothing"
    expect_sum --check --check-only overwirte --check-only add_up "$SMALL" race
    expect_output "--check-only overwirte names no kernel"
    expect_sum --check --check-only overwrite -- mpirun -n 1 "$SMALL" : -n 1 "$SMALL"
    expect_output "ferry[rank 1"
}

test_settings_that_cannot_work_are_refused_before_the_program_starts() {
    expect_exit 125 ferry run --check touch started
    expect_output "Add --device cpu"
    expect_exit 125 ferry run --cpu-devices 2 touch started
    expect_output "--cpu-devices has no effect without --device cpu"
    expect_exit 125 on_cpu --cpu-devices 17 touch started
    expect_output "from 1 to 16"
    expect_exit 125 on_cpu --check-only step touch started
    expect_output "--check-only has no effect without --check"
    expect_exit 125 on_cpu --check --suppress rase:step touch started
    expect_output rase
    [[ ! -e started ]] || fail "the program ran"
}

run_tests "$@"
