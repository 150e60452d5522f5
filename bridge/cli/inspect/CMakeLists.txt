file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ferry-inspect ${sources})
target_link_libraries(ferry-inspect PRIVATE ferry_stubs ferry_toolchain ferry_report)
set_target_properties(ferry-inspect PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/ferry)
