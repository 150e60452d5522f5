# A build with --like stores its choices beside the source, so each has a copy in the build folder.
add_executable(random_kernels random_kernels.c)
add_custom_command(OUTPUT formulas.cuh random-contract.rs random-fast.rs DEPENDS random_kernels
                   VERBATIM COMMAND random_kernels cu 1 20 > formulas.cuh
                   COMMAND random_kernels rs 1 20 > random-contract.rs
                   COMMAND random_kernels rs 1 20 > random-fast.rs)
add_custom_target(random_sources DEPENDS formulas.cuh random-contract.rs random-fast.rs)
ferry_cuda_program(random-contract ../toolchain/formulas.cu -I. -w)
ferry_cuda_program(random-fast ../toolchain/formulas.cu -I. -w --use_fast_math)
add_dependencies(tests_like_random_contract random_sources)
add_dependencies(tests_like_random_fast random_sources)

configure_file(cases.rs cases.rs COPYONLY)
ferry_cuda_program(cases cases.cu)
ferry_rust_kernels(modelled.ptx cases.rs)
ferry_rust_kernels(wrong.ptx wrong.rs)

foreach(name random-contract random-fast cases)
  ferry_rust_kernels(${name}.ptx ${CMAKE_CURRENT_BINARY_DIR}/${name}.rs --like ./${name})
  add_custom_command(OUTPUT ${name}.ptx APPEND DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${name})
  string(REPLACE - _ target tests_like_${name})
  add_dependencies(${target}_ptx ${target})
endforeach()
