add_executable(print_rust print_rust.c)
target_link_libraries(print_rust PRIVATE ferry_port PkgConfig::LIBDW)

# ferry_ported_program(NAME FLAG...): builds NAME.cu, and its translation as NAME-port.
function(ferry_ported_program name)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu)
  set(port ${name}-port)
  ferry_nvcc(${name} ${name}.cu -cudart shared ${ARGN})
  add_custom_command(OUTPUT ${port}/target/${port}.ptx VERBATIM
                     DEPENDS ${name} ferry ferry-inspect ferry-clang ${device_crates}
                     COMMAND ${CMAKE_COMMAND} -E rm -rf ${port}
                     COMMAND ${CMAKE_COMMAND} -E env XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache
                             $<TARGET_FILE:ferry> port ./${name} --source ${source} -o ${port})
  ferry_always_build(${port}/target/${port}.ptx)
endfunction()

if(TARGET ferry-clang)
  ferry_ported_program(threads -arch=sm_80)
  ferry_ported_program(copies -arch=sm_90)
  ferry_ported_program(owners)
  ferry_ported_program(generic --extended-lambda)
  ferry_ported_program(language --extended-lambda --expt-relaxed-constexpr)
  ferry_ported_program(half -arch=sm_75)
  ferry_ported_program(bfloat -arch=sm_90)
  ferry_ported_program(complex)
endif()
