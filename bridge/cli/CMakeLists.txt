ferry_library(ferry_cli EXCEPT "main.c|doctor/sample.c|inspect/.*|manual/.*"
              USES ferry_compile ferry_generate ferry_migrate ferry_profile ferry_prove ferry_tune)
set_property(SOURCE doctor/compilers.c PROPERTY COMPILE_DEFINITIONS ${ferry_has_clang})

add_executable(ferry main.c)
set_target_properties(ferry PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(ferry PRIVATE ferry_cli)
add_dependencies(ferry ferry-inspect ferry-ledger ferry-prove ferry-replay ferry-replay-vary
                 ferry-tune)

# cargo ferry
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK ferry ${PROJECT_BINARY_DIR}/bin/cargo-ferry SYMBOLIC)

ferry_helper(ferry-sample SOURCES doctor/sample.c USES ferry_diff_hdf5)
file(GLOB sources CONFIGURE_DEPENDS inspect/*.c)
ferry_helper(ferry-inspect SOURCES ${sources} build.c command.c
             USES ferry_port ferry_compile ferry_report PkgConfig::LIBDW)
if(FERRY_CLANG)
  add_dependencies(ferry ferry-clang)
endif()

add_subdirectory(manual)
