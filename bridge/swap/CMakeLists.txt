file(GLOB sources CONFIGURE_DEPENDS *.c shadow/*.c)
add_library(ferry_swap SHARED ${sources} ../core/version.c)
set_target_properties(ferry_swap PROPERTIES OUTPUT_NAME ferry
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_compile_definitions(ferry_swap PRIVATE FERRY_VERSION="${PROJECT_VERSION}")
target_compile_options(ferry_swap PRIVATE -ftls-model=initial-exec)
# libc comes first, or ldexp, which both have, would be taken from libm.
target_link_libraries(ferry_swap PRIVATE c ferry_image ferry_record ferry::cuda_headers
                      ${CMAKE_DL_LIBS})
# It lives inside other people's programs: it exports only what is marked, needs only libc, binds
# its own calls to itself, and stays loaded, since the program holds pointers into it.
target_link_options(ferry_swap PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed
                    LINKER:-Bsymbolic LINKER:-z,defs LINKER:-z,nodelete)
