file(GLOB sources CONFIGURE_DEPENDS *.c doctor/*.c)
list(FILTER sources EXCLUDE REGEX "/(main|sample)\\.c$")
add_library(ferry_commands STATIC ${sources})
target_link_libraries(ferry_commands PUBLIC ferry_core ferry_toolchain ferry_generate ferry_verify
                      ferry_replay ferry_report PRIVATE ferry::cuda_headers)

add_executable(ferry main.c)
set_target_properties(ferry PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(ferry PRIVATE ferry_commands)
add_dependencies(ferry ferry-inspect ferry-ledger)

# cargo ferry
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK ferry ${PROJECT_BINARY_DIR}/bin/cargo-ferry SYMBOLIC)

add_executable(ferry-sample doctor/sample.c)
target_link_libraries(ferry-sample PRIVATE ferry_diff_hdf5)
set_target_properties(ferry-sample PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/ferry)

add_subdirectory(inspect)
add_subdirectory(manual)
