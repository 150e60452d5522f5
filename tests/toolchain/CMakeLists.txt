ferry_rust_kernels(heat3d.ptx ${PROJECT_SOURCE_DIR}/kernels/heat3d)
ferry_rust_kernels(heat3d-wrong.ptx ${PROJECT_SOURCE_DIR}/kernels/heat3d --features wrong-coefficient)
