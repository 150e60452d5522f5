#!/usr/bin/env bash
# ferry run before the program starts, and libferry.so as a guest in other processes.
source "$(dirname "$0")/common.sh"

refuses_file() {
    expect_exit 125 ferry run --device cpu --kernels "$1" -- touch started
    shift
    expect_output "$@"
    [[ ! -e started ]] || fail "the program was started"
}

test_a_kernel_file_that_is_missing_or_not_ptx_is_refused() {
    refuses_file absent.ptx "absent.ptx: No such file"
    refuses_file "$APP" "is not PTX: it is a program"
    refuses_file "$ROOT/tests/swap/ports.rs" "it is Rust source" "ferry build"
    refuses_file . "Is a directory"
    : >empty.ptx
    refuses_file empty.ptx "it is empty"
    truncate -s 1G huge.ptx
    refuses_file huge.ptx "over the limit"
}

test_a_cut_kernel_file_is_refused() {
    head -c $(($(stat -c %s "$KERNELS") * 3 / 4)) "$KERNELS" >cut.ptx
    refuses_file cut.ptx "cut"
    head -n 20 "$ROOT/tests/swap/bare.ptx" >cut.ptx
    refuses_file cut.ptx "is cut"
}

test_only_and_except_take_lists_and_globs() {
    swap 0 'bum?,flux_*' --except bump "$APP" chevrons
    expect_mean 3
    swap 0 'bum?,flux_*' "$APP" templates
    expect_mean 101
}

test_a_selection_that_names_no_kernel_is_an_error() {
    swap 125 bumb true
    expect_output "--only" "no kernel 'bumb'" "is bump"
    swap 125 bump --except 'b*' true
    expect_output "leave no kernel"
}

test_no_gpu_is_an_error_that_mentions_the_cpu_device() {
    [[ $("$BUILD/tests/tools/count_gpus") == 0 ]] || skip "this machine has a GPU"
    expect_exit 125 ferry run -- "$HERE/driver_app" "$HERE/module.ptx" linked
    expect_output "no GPU" "--device cpu"
}

test_a_driver_that_finds_no_gpu_stops_the_program() {
    LD_LIBRARY_PATH=$HERE/idle expect_exit 125 ferry run -- "$BUILD/tests/tools/count_gpus"
    expect_output "no GPU" CUDA_ERROR_NO_DEVICE "--device cpu"
}

test_an_old_driver_is_named() {
    LD_LIBRARY_PATH=$HERE/old expect_exit 125 ferry run -- true
    expect_output "supports CUDA 12.2" "12.5 or later"
}

test_a_command_that_cannot_start_has_the_shells_status() {
    swap 127 bump ./absent
    touch plain-file
    swap 126 bump ./plain-file
    expect_exit 2 ferry run --device cpu
    expect_exit 2 ferry run --kernel x -- true
    expect_output "Did you mean --kernels?"
}

test_a_process_that_never_uses_cuda_notices_nothing() {
    LD_LIBRARY_PATH=$HERE/idle DEVICE=gpu swap 0 bump "$HERE/no_cuda"
    expect_equal "$(<"$OUTPUT")" $'cuInit: missing\nputs: found\nparent: known'
    swap 0 bump "$APP" none
    expect_equal "$(<"$OUTPUT")" "no CUDA today"
    expect_equal "$(ls -A)" ""
}

test_rtld_next_still_means_after_the_caller() {
    LD_PRELOAD=$(preloadable "$HERE/libspy.so") swap 0 bump "$HERE/no_cuda"
    expect_output "parent: known"
    grep -q "the next getppid is in .*/libc\.so" "$OUTPUT" || fail "the spy did not find libc's"
}

test_the_library_needs_only_libc_and_exports_only_its_api_and_hooks() {
    local library=$BUILD/lib/libferry.so
    expect_equal "$(readelf -d "$library" | grep NEEDED | matching -vE 'lib(c|dl|pthread)\.so|ld-linux')" ""
    expect_equal "$(nm -D --defined-only "$library" | cut -d' ' -f3 | grep -v '^cu[A-Z]' | LC_ALL=C sort | xargs)" \
        "_Exit _exit dlsym execve ferry_kernels_launch ferry_kernels_load ferry_kernels_unload ferry_kernels_wait \
ferry_linked_announce ferry_linked_take_over ferry_version"
}

test_the_command_starts_without_mpi_hdf5_or_llvm() {
    expect_exit 0 ldd "$BUILD/bin/ferry"
    ! grep -iE 'mpi|hdf5|llvm|cuda' "$OUTPUT" || fail "ferry links a heavy library"
}

test_ferry_works_from_a_path_with_a_space() {
    mkdir "my tools"
    cp -a "$BUILD/bin" "$BUILD/lib" "$BUILD/libexec" "my tools"
    PATH="$PWD/my tools/bin:$PATH" expect_swaps stream 1 100
}

test_records_that_cannot_be_written_do_not_stop_a_run() {
    touch blocked
    swap 0 bump --results blocked/records "$APP" stream
    expect_output "mean 100" "a file has that name" "without a run record"
}

run_tests "$@"
