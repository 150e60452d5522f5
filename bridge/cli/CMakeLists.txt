file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ferry ${sources})
set_target_properties(ferry PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(ferry PRIVATE ferry_core ferry_toolchain ferry_generate ferry_verify
                      ferry_replay ferry_report)
add_dependencies(ferry ferry-inspect)

# cargo ferry
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK ferry ${PROJECT_BINARY_DIR}/bin/cargo-ferry SYMBOLIC)

add_subdirectory(inspect)
