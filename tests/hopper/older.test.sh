#!/usr/bin/env bash
# A kernel file whose kernels need sm_70, sm_80 and sm_90, on GPUs that have only some of those. The
# CPU device stands in for an older GPU, and takes no PTX that is newer. ptxas checks the rest.
NAME=dependent TEST_DEVICE=cpu
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

export FERRY_INTERNAL_CPU_ARCHITECTURE=75
NEEDS="consume needs sm_90 for griddepcontrol.wait, and this GPU is sm_75"

test_the_other_kernels_load() {
    expect_in "$PORTS" ".target sm_90"
    expect_same plain scale 3 --specialize
    expect_differs plain scale_wrongly "x[1]"
    ported 0 plain scale --shadow --coverage
    expect_output "branches in Rust"
}

test_a_kernel_that_needs_more_is_refused() {
    ported 125 chain consume
    expect_output "$NEEDS" "--except"
    ported 0 chain consume --on-refusal original
    expect_output "$NEEDS" "$(plain chain)"
}

test_and_in_a_graph() {
    ported 0 graph scale
    expect_output "$(plain graph)"
    ported 125 graph scale_on_ampere
    expect_output "scale_on_ampere needs sm_80"
}

test_a_kernel_can_ask_for_an_architecture() {
    ported 125 plain scale_on_ampere
    expect_output "scale_on_ampere needs sm_80, and this GPU is sm_75"
    FERRY_INTERNAL_CPU_ARCHITECTURE=80 expect_same plain scale_on_ampere 3
    echo 'use ferry::prelude::*; #[kernel(arch = "sm_100")] fn k() {}' >k.rs
    expect_exit 2 ferry build k.rs -o k.ptx
    expect_output 'the architecture is "sm_70"'
}

test_a_refused_kernel_is_no_match() {
    local verify=(ferry verify --device cpu --stdout --kernels "$PORTS")
    expect_exit 0 "${verify[@]}" --only scale -- "$PROGRAM" plain chain
    expect_exit 2 "${verify[@]}" --only scale,consume -- "$PROGRAM" plain chain
    expect_output "$NEEDS"
    expect_exit 2 "${verify[@]}" --only scale,consume --shadow -- "$PROGRAM" plain chain
    expect_output "$NEEDS"
}

test_nor_is_it_in_a_replay() {
    expect_exit 0 ferry capture --device cpu --results records -o captures --kernel scale \
        --kernel consume -- "$PROGRAM" plain chain
    local replay=(ferry replay --device cpu --kernels "$PORTS" --vary 2)
    expect_exit 0 "${replay[@]}" captures/scale* --only scale
    expect_exit 2 "${replay[@]}" captures/consume* --only consume
    expect_output "$NEEDS"
}

test_the_c_api_launches_what_the_gpu_can_run() {
    cat >host.c <<'END'
#include <cuda.h>
#include <ferry/ferry.h>
#include <stdio.h>
int main(int count, char **arguments)
{
    CUcontext context;
    CUdeviceptr x, y;
    ferry_kernels *kernels;
    unsigned one[] = {1, 1, 1};
    float factor = 2;
    int n = 1;
    if (count != 2 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuMemAlloc(&x, 4) || cuMemAlloc(&y, 4) || ferry_kernels_load(arguments[1], &kernels)) {
        return 1;
    }
    void *scale[] = {&x, &factor, &n}, *consume[] = {&x, &y, &n};
    printf("scale %d\n", !ferry_kernels_launch(kernels, "scale", one, one, 0, NULL, scale, 3));
    printf("consume %d\n", !ferry_kernels_launch(kernels, "consume", one, one, 0, NULL, consume, 3));
    return ferry_kernels_wait(kernels, NULL) != FERRY_OK;
}
END
    build_host
    expect_exit 0 ferry run --device cpu --results records -- ./host "$PORTS"
    expect_output "scale 1" "consume 0" "cannot launch consume: $NEEDS"
}

test_machine_code_is_made_for_each_architecture_that_is_named() {
    cp "$ROOT/tests/hopper/dependent.rs" k.rs
    echo '#[kernel(cluster = 2)] fn paired() { cluster::barrier() }' >>k.rs
    expect_exit 0 ferry build k.rs -o k.ptx --arch sm_75,sm_80,sm_90
    expect_no_output warning
    PORTS=k.ptx expect_same plain scale 3
    expect_exit 0 ferry build k.rs -o k.ptx --arch sm_75 --debug
    expect_output "paired needs sm_90, so no GPU that --arch names can run it"
}

# takes ARCHITECTURE INSTRUCTION: whether ptxas does, in PTX of that target.
takes() {
    printf '.version 8.1\n.target sm_%s\n.address_size 64\n.entry k() { %s %s; }\n' "$1" "$REGISTERS" \
        "$2" >one.ptx
    "$(dirname "$(command -v nvcc)")/ptxas" -arch=sm_90 -O0 one.ptx -o one.cubin 2>/dev/null
}

test_each_instruction_needs_just_what_ptxas_says() {
    local REGISTERS='.reg .pred p; .reg .b16 h; .reg .b32 r; .reg .b64 a;' needed instruction escaped
    local -A before=([75]=70 [80]=75 [86]=80 [89]=86 [90]=89)
    local n=0 expected=() ports=()
    echo 'use ferry::prelude::*;' >k.rs
    while read -r needed instruction; do
        takes "$needed" "$instruction" || fail "sm_$needed lacks $instruction"
        ((needed == 70)) || ! takes "${before[$needed]}" "$instruction" ||
            fail "sm_${before[$needed]} has $instruction"
        escaped=${instruction//\{/\{\{} n=$((n + 1))
        echo "#[kernel] unsafe fn k$n() { ptx!(\"{{ $REGISTERS ${escaped//\}/\}\}}; }}\") }" >>k.rs
        ports+=("k$n")
        ((needed == 70)) || expected+=("k$n needs sm_$needed")
    done <"$ROOT/tests/hopper/instructions.txt"
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_equal "$("$BUILD/tests/hopper/needs" k.ptx | sort -V | xargs)" "${expected[*]}"
}

test_an_instruction_that_ferry_takes_for_older_is_found_when_it_is_built() {
    echo 'use ferry::prelude::*;
          #[kernel(cluster = 2)] fn paired() {}
          #[kernel] unsafe fn counts() { ptx!("mbarrier.arrive.shared.b64 _, [{}], 2;", in(reg32) 0) }' >k.rs
    expect_exit 2 ferry build k.rs -o k.ptx
    expect_output "k.rs:3: kernel counts" "Ask for that architecture"
    sed -i 's/#\[kernel\] unsafe/#[kernel(arch = "sm_90")] unsafe/' k.rs
    expect_exit 0 ferry build k.rs -o k.ptx
}

test_a_linked_program_runs_the_ports_that_the_gpu_can() {
    echo '__global__ void fill(int *); __global__ void wait(int *);
          int main(int count, char **) {
              int *x, first = 0;
              cudaMalloc(&x, 256);
              (count > 1 ? wait : fill)<<<1, 64>>>(x);
              return cudaMemcpy(&first, x, 4, cudaMemcpyDeviceToHost) || first != 7;
          }' >app.cu
    echo 'use ferry::prelude::*;
          #[kernel] fn fill(#[len(64)] x: &mut [i32]) { x[thread::index_1d()] = 7; }
          #[kernel] fn wait(#[len(64)] x: &mut [i32]) {
              grid::wait_for_dependencies();
              x[thread::index_1d()] = 7;
          }' >k.rs
    nvcc -g -c app.cu
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_exit 0 ferry link --kernels k.ptx app.o -o ports.c
    nvcc -cudart shared app.o ports.c "$BUILD/lib/libferry_link.a" -o app
    expect_exit 0 ferry run --device cpu -- ./app
    expect_exit 125 ferry run --device cpu -- ./app wait
    expect_output "wait needs sm_90 for griddepcontrol.wait, and this GPU is sm_75"
    FERRY_INTERNAL_CPU_ARCHITECTURE=90 expect_exit 0 ferry run --device cpu -- ./app wait
}

run_tests "$@"
