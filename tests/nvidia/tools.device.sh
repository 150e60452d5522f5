#!/usr/bin/env bash
# NVIDIA's tools and libraries, beside swapped kernels.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

HERE=$BUILD/tests/nvidia
RUN=(ferry run --kernels "$HERE/ports.ptx" --only scale --)

# line COMMENT: as in ports.rs:12
line() {
    echo "ports.rs:$(grep -n "// $1\$" "$ROOT/tests/nvidia/ports.rs" | cut -d : -f 1)"
}

# need TOOL TEXT FLAG...: skips unless it prints TEXT for the program alone. Many clusters and
# containers forbid these tools.
need() {
    [[ $DEVICE == gpu ]] || skip "Nvidia's tools and libraries need a GPU"
    [[ $(timeout 100 "$1" "${@:3}" "$HERE/app" 2>&1 </dev/null) == *"$2"* ]] ||
        skip "$1 is missing, or does not work here"
}

need_python() {
    [[ $DEVICE == gpu ]] || skip "Nvidia's tools and libraries need a GPU"
    python3 -c "import $1" 2>/dev/null || skip "Python lacks $1"
}

test_nsight_compute_shows_the_name_the_lines_and_the_range() {
    need ncu Duration --clock-control none
    expect_exit 0 timeout 100 ncu --clock-control none --nvtx -o report "${RUN[@]}" "$HERE/app"
    expect_output "result 106"
    expect_exit 0 ncu --import report.ncu-rep
    cat "$OUTPUT"
    expect_output scale "ferry: scale"
    expect_exit 0 ncu --import report.ncu-rep --page source --print-source cuda,sass
    cat "$OUTPUT"
    expect_output ports.rs
}

test_compute_sanitizer_names_the_rust_line() {
    need compute-sanitizer "0 errors"
    expect_exit 0 compute-sanitizer --error-exitcode 9 "${RUN[@]}" "$HERE/app"
    expect_output "result 106"
    compute-sanitizer ferry run --kernels "$HERE/ports.ptx" --only poke -- "$HERE/app" poke \
        >"$OUTPUT" 2>&1 || true
    cat "$OUTPUT"
    expect_output "Invalid __global__ write of size 8" "$(line overrun)"
}

test_cuda_gdb_stops_at_a_rust_line_and_shows_rust_frames() {
    need cuda-gdb "CUDA thread hit" -batch -ex "set cuda break_on_launch application" -ex run
    expect_exit 0 timeout 100 cuda-gdb -batch -ex "set breakpoint pending on" \
        -ex "set exec-wrapper ferry run --kernels '$HERE/debug.ptx' --only scale --" \
        -ex "break $(line inner)" -ex run -ex backtrace -ex "info args" -ex delete -ex continue \
        "$HERE/app"
    cat "$OUTPUT"
    expect_output product "$(line inner)" "$(line outer)" "result 106"
}

test_a_debug_build_gives_the_same_result() {
    expect_exit 0 ferry run --device "$DEVICE" --kernels "$HERE/debug.ptx" --only scale -- \
        "$(cuda_program tests/nvidia/app)"
    expect_output "result 106"
}

test_cupy_loads_a_kernel_file() {
    need_python cupy
    expect_exit 0 python3 -c '
import sys, cupy
values = cupy.full(32, 3.0)
scale = cupy.RawModule(path=sys.argv[1]).get_function("scale")
scale((1,), (32,), (values, cupy.float64(2), cupy.int32(32)))
print("result", values[31])' "$HERE/ports.ptx"
    expect_output "result 106"
}

test_cublas_cudnn_and_nccl_run_untouched() {
    need_python "cupy, torch"
    cat >job.py <<'END'
import os, cupy, torch, torch.distributed as ranks
torch.manual_seed(1)
ranks.init_process_group("nccl", "file://" + os.path.abspath(f"{os.getpid()}"), rank=0, world_size=1)
scale = cupy.RawKernel('extern "C" __global__ void scale(double *v, double by, int n) { *v *= by; }',
                       "scale")
values, x = cupy.full(32, 3.0), torch.randn(8, 8, 64, 64, device="cuda")
y = torch.cudnn_convolution(x, x[:, :, :3, :3].contiguous(), (1, 1), (1, 1), (1, 1), 1, False, True,
                            False) @ x
scale((1,), (32,), (values, cupy.float64(2), cupy.int32(32)))
ranks.all_reduce(y, ranks.ReduceOp.AVG)
print("libraries", y.double().sum().item().hex())
print("result", values[0])
ranks.destroy_process_group()
END
    export NCCL_SOCKET_IFNAME=lo
    expect_exit 0 python3 job.py
    local plain
    plain=$(grep ^libraries "$OUTPUT")
    expect_exit 0 "${RUN[@]}" python3 job.py
    expect_output "$plain" "result 106"
    expect_exit 0 ferry profile -- python3 job.py
    cat "$OUTPUT"
    expect_output "$plain"
}

run_tests "$@"
