ferry_rust_kernels(euler2d.ptx ${PROJECT_SOURCE_DIR}/kernels/euler2d)
ferry_rust_kernels(cg.ptx ${PROJECT_SOURCE_DIR}/kernels/cg)
ferry_rust_kernels(md.ptx ${PROJECT_SOURCE_DIR}/kernels/md)

# cg's ports, with a fault in the kernel that only its graph launches.
set(cg_source ${PROJECT_SOURCE_DIR}/kernels/cg/src/lib.rs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${cg_source})
file(READ ${cg_source} ports)
string(REPLACE "mul_add(x[i], y[i])" "mul_add(x[i], if i.get() == 777 { 0.0 } else { y[i] })" ports
               "${ports}")
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/cg_wrong.rs CONTENT "${ports}")
ferry_rust_kernels(cg_wrong.ptx ${CMAKE_CURRENT_BINARY_DIR}/cg_wrong.rs)
