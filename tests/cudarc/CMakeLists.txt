ferry_rust_kernels(kernels.ptx kernels.rs --cudarc launchers.rs)

# rust_program(OUTPUT SOURCE FLAGS FLAG... DEPENDS FILE...): one call of rustc, for the host.
function(rust_program output source)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "FLAGS;DEPENDS")
  add_custom_command(OUTPUT ${output} DEPENDS ${source} ${given_DEPENDS} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E env OUT_DIR=${CMAKE_CURRENT_BINARY_DIR}
                             ${FERRY_RUSTC} --edition=2021 -Cstrip=symbols -o ${output}
                             ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${given_FLAGS})
  ferry_always_build(${output})
endfunction()

file(GLOB stand_in stand-in/*.rs)
set(support ${PROJECT_SOURCE_DIR}/bridge/generate/cudarc)
add_custom_command(OUTPUT kernels.ptx APPEND DEPENDS ${support}/checks.rs ${support}/launch.rs)
rust_program(libcudarc.rlib stand-in/cudarc.rs FLAGS --crate-type=rlib DEPENDS ${stand_in})
rust_program(host host.rs FLAGS --extern=cudarc=libcudarc.rlib --extern=half=libcudarc.rlib
             DEPENDS libcudarc.rlib kernels.ptx)
add_dependencies(tests_cudarc_host tests_cudarc_libcudarc_rlib tests_cudarc_kernels_ptx)
rust_program(agree agree.rs DEPENDS ${support}/checks.rs)

add_executable(cudarc_cases cases.c)
target_include_directories(cudarc_cases PRIVATE ${PROJECT_SOURCE_DIR}/bridge/include)
target_link_libraries(cudarc_cases PRIVATE ferry::cuda_headers)
