add_custom_target(planted)
foreach(code heat3d euler2d md)
  set(port ${PROJECT_SOURCE_DIR}/kernels/${code}/src)
  file(GLOB sources ${port}/*.rs)
  add_custom_command(OUTPUT ${code}.rs DEPENDS plant.awk ${code}.bugs ${sources} VERBATIM
                     COMMAND awk -f ${CMAKE_CURRENT_SOURCE_DIR}/plant.awk
                             ${CMAKE_CURRENT_SOURCE_DIR}/${code}.bugs ${port}/lib.rs > ${code}.rs)
  ferry_rust_kernels(${code}.ptx ${CMAKE_CURRENT_BINARY_DIR}/${code}.rs)
  add_dependencies(planted tests_planted_${code}_ptx)
endforeach()

ferry_rust_kernels(heat3d-strict.ptx ${CMAKE_CURRENT_BINARY_DIR}/heat3d.rs --float strict)
add_dependencies(tests_planted_heat3d_strict_ptx tests_planted_heat3d_ptx)
add_dependencies(planted tests_planted_heat3d_strict_ptx)
