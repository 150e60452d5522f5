ferry_cuda_program(cases cases.cu -arch=sm_80)
ferry_rust_kernels(cases.ptx cases.rs)

if(TARGET ferry-clang)
  ferry_ported_program(shapes -arch=sm_90)
endif()

# The benchmark's ports, with the two halves of each step in the other order.
set(products ${CMAKE_CURRENT_SOURCE_DIR}/../bench/tensor/products.rs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${products})
file(READ ${products} source)
string(REPLACE "in [0, 16]" "in [16, 0]" source "${source}")
file(CONFIGURE OUTPUT reordered.rs CONTENT "${source}" @ONLY)
ferry_rust_kernels(reordered.ptx ${CMAKE_CURRENT_BINARY_DIR}/reordered.rs)
