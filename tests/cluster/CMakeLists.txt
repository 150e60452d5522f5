ferry_rust_kernels(heat3d-arch.ptx ${PROJECT_SOURCE_DIR}/kernels/heat3d --arch sm_80,sm_90)
