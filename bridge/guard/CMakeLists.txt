ferry_library(ferry_guard EXCEPT tracker/.* USES ferry_job)
add_dependencies(ferry_guard ferry_tracker)

# The library that a verify preloads to learn what its job writes.
file(GLOB sources CONFIGURE_DEPENDS tracker/*.c)
add_library(ferry_tracker SHARED ${sources})
set_target_properties(ferry_tracker PROPERTIES OUTPUT_NAME ferry-tracker
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ferry)
# It defines the functions that fortified headers would define inline.
target_compile_options(ferry_tracker PRIVATE -U_FORTIFY_SOURCE)
target_link_libraries(ferry_tracker PRIVATE c ferry_base ${CMAKE_DL_LIBS})
target_link_options(ferry_tracker PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed
                    LINKER:-z,defs LINKER:-z,now)
