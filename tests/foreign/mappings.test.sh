#!/usr/bin/env bash
# What commands do with the mappings of ferry.yaml. unit/foreign has each way to refuse one.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_the_suggested_mapping_passes_verify() {
    local abi
    for abi in oxide rust_cuda; do
        use $abi
        rm ferry.yaml
        on_device 125 run --only vecadd -- "$PROGRAM"
        sed -n '/^    foreign:/,+2s/^    //p' "$OUTPUT" >ferry.yaml
        expect_in ferry.yaml 'rust: vecadd(&p1[..n4], &p2[..n4], '
        verify 0
    done
}

test_scan_suggests_a_mapping_and_checks_one() {
    use oxide
    expect_exit 0 ferry scan "$PROGRAM" --kernels k.ptx
    rm ferry.yaml
    expect_exit 1 ferry scan "$PROGRAM" --kernels k.ptx --only vecadd
    expect_output 'rust: vecadd(&p1[..n4], &p2[..n4], &mut p3[..n4])'
}

test_a_wrong_mapping_is_refused_before_the_job_starts() {
    use oxide
    map 'vecadd(&a[..n], &b[..n], c)'
    on_device 2 verify --stdout -- touch ran
    expect_output "ferry.yaml:3: rust: the arguments fill 5 parameters, and the kernel has 6" \
        'vecadd(&a[..n], &b[..n], &mut c[..n])'
    [[ ! -e ran && ! -e k.ferry.ptx ]]
}

test_the_order_is_checked_where_pointers_are_not_marked() {
    use rust_cuda
    map 'vecadd(a, b, &b[..n], c)'
    on_device 2 verify --stdout -- "$PROGRAM"
    expect_output "b is a pointer, and the kernel takes an integer there, in its parameter 2"
    map 'vecadd(n as usize, n as usize, &b[..n], c)'
    on_device 2 verify --stdout -- "$PROGRAM"
    expect_output "n as usize is an integer, and the kernel takes a pointer there"
}

test_a_declaration_that_is_not_the_programs_never_launches() {
    use oxide
    map 'vecadd(&a[..n], &b[..n], &mut c[..n])' "${VECADD/int n/long n}"
    on_device 125 run -- "$PROGRAM"
    expect_output "parameter 4 differs: C++ has int, and the mapping has long n" "mapping's cpp"
    use oxide
    sed -i 's/int nx, ny;/int ny, nx;/' ferry.yaml
    on_device 125 run --only smooth -- "$PROGRAM"
    expect_output "C++ has nx at byte 0" "mapping's cpp"
    expect_no_output "smooth "[0-9]
}

test_a_changed_mapping_outdates_the_evidence() {
    use oxide
    map 'vecadd(&a[..n], &b[..n], &mut c[..n])'
    echo '    compiler: cuda-oxide' >>ferry.yaml
    verify 0
    expect_exit 0 ferry report ferry-results --json report.json
    expect_in report.json '"state": "verified"' '"track": "raw"'
    expect_output 'from cuda-oxide, called as vecadd(&a[..n], &b[..n], &mut c[..n])'

    sed -i 's/, &b/ ,\&b/; 1i # Only the spacing and the lines have changed.' ferry.yaml
    on_device 0 run --require-verified -- "$PROGRAM"
    expect_exit 0 ferry report ferry-results --json report.json
    expect_in report.json '"state": "verified"'

    sed -i 's/&a\[..n\]/\&a[..]/' ferry.yaml
    expect_exit 2 ferry report ferry-results
    expect_output STALE "has changed"
    on_device 125 run --require-verified -- "$PROGRAM"
    expect_output "not verified"

    verify 0
    sed -i 's/&a\[..\]/\&a[..m]/' ferry.yaml
    expect_exit 2 ferry report ferry-results
    expect_output STALE "no longer fit"
}

test_a_mapped_kernel_is_neither_tuned_nor_specialised() {
    use oxide
    expect_exit 0 ferry capture --device cpu -o c --kernel vecadd -- "$PROGRAM"
    expect_exit 2 env LD_LIBRARY_PATH="$BUILD/lib/ferry/cpu" ferry tune --kernels k.ptx c
    expect_output "another compiler made its kernels"
    on_device 0 run --only vecadd --specialize -- "$PROGRAM"
    expect_output "another compiler made it"
}

test_no_compiler_is_needed_and_a_built_file_needs_no_mapping() {
    use oxide
    mkdir tools
    expect_exit 0 env PATH="$PWD/tools" "$BUILD/bin/ferry" build k.ptx -o built.ptx --header k.h
    expect_in k.h vecadd
    rm ferry.yaml
    expect_exit 2 ferry build k.ptx -o other.ptx
    expect_output "no mapping"
    mv built.ptx k.ptx
    verify 0
}

test_a_program_is_linked_with_mapped_kernels() {
    use oxide
    local object=$BUILD/tests/foreign/program.o
    map 'vecadd_wrong(&a[..n], &b[..n], &mut c[..n])'
    expect_exit 0 ferry link --kernels k.ptx "$object" -o ports.c
    nvcc ports.c "$object" "$BUILD/lib/libferry_link.a" -o linked -cudart shared
    LD_LIBRARY_PATH=$BUILD/lib/ferry/cpu ./linked >linked.txt
    LD_LIBRARY_PATH=$BUILD/lib/ferry/cpu "$PROGRAM" >plain.txt
    expect_exit 1 diff linked.txt plain.txt
    expect_equal "$(matching -c '^<' "$OUTPUT")" 1
    expect_output "< vecadd "
}

test_debug_builds_are_mapped() {
    use rust_cuda
    nvcc -ptx -G "$ROOT/tests/foreign/rust_cuda.cu" -o k.ptx
    expect_in k.ptx .debug_info
    verify 0
    "${NVCC%/*}/ptxas" k.ferry.ptx -o k.cubin
}

test_a_file_of_the_users_is_not_overwritten() {
    use oxide
    echo mine >k.ferry.ptx
    on_device 2 verify --stdout -- "$PROGRAM"
    expect_output "k.ferry.ptx is not ferry's"
    expect_equal "$(<k.ferry.ptx)" mine
}

test_files_from_windows_give_the_same_kernels() {
    use oxide
    expect_exit 0 ferry build k.ptx -o plain.ptx
    sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' ferry.yaml k.ptx
    expect_exit 0 ferry build k.ptx -o windows.ptx
    expect_equal "$(grep -vE 'kernel-file|source' windows.ptx)" \
        "$(grep -vE 'kernel-file|source' plain.ptx)"
}

test_a_section_of_the_wrong_shape_is_refused_by_any_command() {
    printf 'foreign:\n  - cpp: void f()\n    rsut: f()\n' >ferry.yaml
    expect_exit 2 ferry report
    expect_output "ferry.yaml:3: unknown key 'rsut'" "Did you mean rust?"
    printf 'foreign:\n  - cpp: void f()\n' >ferry.yaml
    expect_exit 2 ferry report
    expect_output "this mapping has no rust"
    printf 'foreign:\n  cpp: void f()\n' >ferry.yaml
    expect_exit 2 ferry report
    expect_output "begins with a dash"
}

run_tests "$@"
