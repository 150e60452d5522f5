file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(ferry_preload_objects OBJECT ${sources} ../base/version.c)
target_compile_definitions(ferry_preload_objects PRIVATE FERRY_VERSION="${PROJECT_VERSION}")
target_compile_options(ferry_preload_objects PRIVATE -ftls-model=initial-exec)
target_link_libraries(ferry_preload_objects PRIVATE ferry_program ferry_record)
if(FERRY_NVTX)
  target_include_directories(ferry_preload_objects SYSTEM PRIVATE ${FERRY_NVTX_INCLUDE})
  set_source_files_properties(timing/range.c PROPERTIES COMPILE_DEFINITIONS FERRY_NVTX)
endif()

add_library(ferry_preload SHARED $<TARGET_OBJECTS:ferry_preload_objects>)
set_target_properties(ferry_preload PROPERTIES OUTPUT_NAME ferry
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# libc comes first, or ldexp, which both have, would be taken from libm.
target_link_libraries(ferry_preload PRIVATE c ferry_program ferry_record ${CMAKE_DL_LIBS})
# It lives inside other people's programs: it exports only what is marked, needs only libc, binds
# its own calls to itself, and stays loaded, since the program holds pointers into it.
target_link_options(ferry_preload PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed
                    LINKER:-Bsymbolic LINKER:-z,defs LINKER:-z,nodelete)

# The same for linking into a program, as one object. All but its ways in are made local, so that
# they cannot clash with the program's own zstd or demangler.
set(archive ${PROJECT_BINARY_DIR}/lib/libferry_link.a)
set(compressors ${FERRY_zstd_LIBRARY} ${FERRY_lz4_LIBRARY})
string(REGEX MATCH "\\.a;.*\\.a$" both_static "${compressors}")
ferry_require(FERRY_STATIC_COMPRESSORS both_static "A program that links its ports needs libzstd.a \
and liblz4.a, unless it links -lzstd and -llz4 itself. Install them")
if(NOT FERRY_STATIC_COMPRESSORS)
  set(compressors "")
endif()
set(layers record program kernel ptx protocol settings numeric base)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_FILE:ferry_\\0>")
add_custom_command(OUTPUT ${archive} DEPENDS ferry_preload VERBATIM COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o ferry_link.o $<TARGET_OBJECTS:ferry_preload_objects>
          ${layers} ${compressors} -l:libsupc++.a -Wl,--force-group-allocation
  COMMAND ${CMAKE_OBJCOPY} --strip-debug --wildcard -G dlsym -G "cu[A-Z]*" -G ferry_linked_start
          ferry_link.o
  COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
  COMMAND ${CMAKE_AR} rcs ${archive} ferry_link.o)
add_custom_target(ferry_link ALL DEPENDS ${archive})
