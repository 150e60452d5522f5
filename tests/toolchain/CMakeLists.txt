ferry_rust_kernels(heat3d.ptx ${PROJECT_SOURCE_DIR}/kernels/heat3d)
ferry_rust_kernels(heat3d-wrong.ptx ${PROJECT_SOURCE_DIR}/kernels/heat3d --features wrong-coefficient)

file(GLOB llvm_headers /usr/lib/llvm-[2-9]?/include)
find_path(FERRY_LLVM_HEADERS llvm-c/Core.h HINTS ${llvm_headers})

ferry_rust_kernels(launchers.ptx launchers.rs --header launchers.h)
add_executable(launchers launchers.c)
add_dependencies(launchers tests_toolchain_launchers_ptx)
target_include_directories(launchers PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(launchers PRIVATE ferry_cpu_driver ferry::cuda_headers)
set_target_properties(launchers PROPERTIES SKIP_BUILD_RPATH ON)
set_source_files_properties(launchers.c PROPERTIES OBJECT_DEPENDS
                            ${CMAKE_CURRENT_BINARY_DIR}/launchers.ptx)

add_executable(formulas formulas.c)
add_custom_command(OUTPUT formulas.cuh formulas.rs DEPENDS formulas VERBATIM
                   COMMAND formulas cu 1 60 > formulas.cuh COMMAND formulas rs 1 60 > formulas.rs)
add_custom_target(formula_sources DEPENDS formulas.cuh formulas.rs)
ferry_cuda_program(formulas-contract formulas.cu -I. -w)
ferry_cuda_program(formulas-strict formulas.cu -I. -w -fmad=false)
foreach(policy contract strict)
  ferry_rust_kernels(formulas-${policy}.ptx ${CMAKE_CURRENT_BINARY_DIR}/formulas.rs --float ${policy})
  add_dependencies(tests_toolchain_formulas_${policy} formula_sources)
  add_dependencies(tests_toolchain_formulas_${policy}_ptx formula_sources)
endforeach()

ferry_cuda_program(pairs pairs.cu -std=c++17 -w -g --use_fast_math -arch=sm_75)
ferry_rust_kernels(pairs.ptx pairs.rs --float fast)
