ferry_rust_kernels(euler2d.ptx ${PROJECT_SOURCE_DIR}/kernels/euler2d)
ferry_rust_kernels(cg.ptx ${PROJECT_SOURCE_DIR}/kernels/cg)
ferry_rust_kernels(md.ptx ${PROJECT_SOURCE_DIR}/kernels/md)
