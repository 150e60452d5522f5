file(GLOB sources CONFIGURE_DEPENDS *.c shadow/*.c)
add_library(ferry_swap_objects OBJECT ${sources} ../core/version.c)
target_compile_definitions(ferry_swap_objects PRIVATE FERRY_VERSION="${PROJECT_VERSION}")
target_compile_options(ferry_swap_objects PRIVATE -ftls-model=initial-exec)
target_link_libraries(ferry_swap_objects PRIVATE ferry_image ferry_record ferry::cuda_headers)
if(EXISTS ${FERRY_CUDA_INCLUDE}/nvtx3/nvToolsExt.h)
  set_source_files_properties(range.c PROPERTIES COMPILE_DEFINITIONS FERRY_NVTX)
endif()

add_library(ferry_swap SHARED $<TARGET_OBJECTS:ferry_swap_objects>)
set_target_properties(ferry_swap PROPERTIES OUTPUT_NAME ferry
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# libc comes first, or ldexp, which both have, would be taken from libm.
target_link_libraries(ferry_swap PRIVATE c ferry_image ferry_record ${CMAKE_DL_LIBS})
# It lives inside other people's programs: it exports only what is marked, needs only libc, binds
# its own calls to itself, and stays loaded, since the program holds pointers into it.
target_link_options(ferry_swap PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed
                    LINKER:-Bsymbolic LINKER:-z,defs LINKER:-z,nodelete)

# The same for linking into a program, as one object. All but its ways in are made local, so that
# they cannot clash with the program's own zstd or demangler.
set(archive ${PROJECT_BINARY_DIR}/lib/libferry_link.a)
set(compressors ${FERRY_zstd_LIBRARY} ${FERRY_lz4_LIBRARY})
if(NOT compressors MATCHES "\\.a;.*\\.a$")
  message(WARNING "Without libzstd.a and liblz4.a, a program that links its ports has to link "
                  "-lzstd and -llz4 too.")
  set(compressors "")
endif()
add_custom_command(OUTPUT ${archive} DEPENDS ferry_swap VERBATIM COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o ferry_link.o $<TARGET_OBJECTS:ferry_swap_objects>
          $<TARGET_FILE:ferry_image> $<TARGET_FILE:ferry_record> $<TARGET_FILE:ferry_core>
          ${compressors} -l:libsupc++.a
          -Wl,--force-group-allocation
  COMMAND ${CMAKE_OBJCOPY} --strip-debug --wildcard -G dlsym -G "cu[A-Z]*" -G ferry_linked_start
          ferry_link.o
  COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
  COMMAND ${CMAKE_AR} rcs ${archive} ferry_link.o)
add_custom_target(ferry_link ALL DEPENDS ${archive})
