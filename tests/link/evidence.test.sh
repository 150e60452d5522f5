#!/usr/bin/env bash
# What verifies a port that is linked into its program.
# shellcheck source=../report/common.sh
. "$(dirname "$0")/../report/common.sh"

HERE=$BUILD/tests/link
unset FERRY_KERNELS FERRY_ONLY

# The job, for a program and its arguments. It keeps the result in out.h5.
# shellcheck disable=SC2016 # for the shell of the job
KEEPING='x=$("$0" "$@") && job nudge 0 "${x#result }" write out.h5'
# shellcheck disable=SC2016
IGNORING='"$0" "$@" && job write out.h5'

# against STATUS SCRIPT PROGRAM WAY FLAG...
against() {
    rm -rf all ferry.lock
    expect_exit "$1" ferry verify --results all/1 --output out.h5 "${@:5}" \
        --against "sh -c '$2' '$HERE/old-shared' $4" -- sh -c "$2" "$3" "$4"
}

# linked_without_bump: ./app has no bodies, and only the ports that every run launches.
linked_without_bump() {
    expect_exit 0 ferry link --kernels "$HERE/ports.ptx" --only mix,twice "$HERE/app.o" -o ports.c
    nvcc -cudart shared ports.c "$HERE/app.o" "$BUILD/lib/libferry_link.a" -o app
}

test_canaries_verify_ports_that_have_no_body() {
    linked_without_bump
    strip app
    local way
    for way in stream graph; do
        against 0 "$KEEPING" ./app $way
        expect_output "the outputs notice a fault in mix and twice"
        expect_no_output "outputs only"
    done
    expect_exit 0 ferry report all --json r.json
    expect_kernel twice state=verified

    against 0 "$IGNORING" ./app stream
    expect_output "the outputs do not test twice" "outputs only"
    against 2 "$IGNORING" ./app stream --canary
    against 0 "$KEEPING" ./app stream --outputs-only
    expect_output "outputs only"
    [[ ! -e all/1/further ]]

    objcopy --rename-section .ferry.ports=.other app
    against 2 "$KEEPING" ./app stream --canary
    expect_output "Link it with this ferry"
}

test_a_refusal_in_a_canary_run_is_not_taken_for_its_effect() {
    echo 'namespace other { __global__ void twice(double *x, int) { *x = 7; } }
          void other_twice(double *x) { other::twice<<<1, 1>>>(x, 1); }' >other.cu
    sed 's/^int main/void other_twice(double *);\n&/; s/^    if (cudaGetLastError/other_twice(values);\n&/' \
        "$ROOT/tests/link/app.cu" >app.cu
    nvcc -c -g --extended-lambda app.cu other.cu
    expect_exit 0 ferry link --kernels "$HERE/ports.ptx" --only twice,mix app.o -o ports.c
    nvcc -cudart shared ports.c app.o other.o "$BUILD/lib/libferry_link.a" -o app
    against 0 "$IGNORING" ./app stream
    expect_output "twice has no canary"
    expect_no_output "the job fails on a fault"
}

test_a_canary_perturbs_the_port_and_not_its_kept_body() {
    against 0 "$KEEPING" "$HERE/drifted-shared" stream
    expect_output "the outputs notice a fault in mix and twice"
}

test_the_baseline_of_a_linked_program_runs_its_kept_bodies() {
    expect_exit 0 ferry verify --results all/1 --output out.h5 -- sh -c "$KEEPING" "$HERE/kept-shared"
    expect_output "launches agreed"
    expect_exit 0 ferry report all --json r.json
    expect_kernel mix state=verified
    expect_exit 1 ferry verify --output out.h5 -- sh -c "$KEEPING" "$HERE/drifted-shared"
    expect_output "values[77]"
    expect_exit 1 ferry link --kernels "$HERE/ports.ptx" --only twice "$HERE/drifted.o" -o ports.c
    expect_output "known to differ"
}

test_another_kernel_file_does_not_answer_for_the_linked_one() {
    echo 'use ferry::prelude::*;
          #[kernel(replaces = "twice")] pub fn double(#[len(count)] values: &mut [f64], count: i32) {
              let i = thread::index_1d();
              values[i] = 2.0 * values[i] + f64::from(i.get() == 77);
          }' >k.rs
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_exit 2 ferry verify --shadow --kernels k.ptx -- "$HERE/drifted-shared"
    expect_output "is linked with a port of that name, from another kernel file"
}

test_an_empty_body_is_not_taken_for_the_original() {
    sed 's/values\[threadIdx.x\] \*= 2;//' "$ROOT/tests/link/app.cu" >app.cu
    nvcc -c -g --extended-lambda -DBODIES app.cu
    expect_exit 0 ferry link --kernels "$HERE/ports.ptx" --only mix,twice app.o -o ports.c
    nvcc -cudart shared ports.c app.o "$BUILD/lib/libferry_link.a" -o app
    expect_exit 0 ferry verify --shadow -- ./app
    expect_output "result 2643" "twice: linked with no C++ body"
    expect_exit 0 ferry scan app
    expect_output "the C++ body is empty"
}

test_the_first_version_of_the_table_is_read_and_a_later_one_is_not() {
    objcopy --add-section .ferry.kernels="$HERE/ports.ptx" \
        --add-section .ferry.ports="$ROOT/tests/link/version-1.ports" "$HERE/old-shared" app
    expect_exit 0 ferry scan app
    expect_output "linked Rust port twice; the C++ body is kept"
    sed 's/ports 1/ports 2/' "$ROOT/tests/link/version-1.ports" >later
    objcopy --update-section .ferry.ports=later app
    expect_exit 2 ferry verify --shadow -- ./app
    expect_output "no ports to compare"
}

run_tests "$@"
