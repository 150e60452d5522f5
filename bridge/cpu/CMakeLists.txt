add_subdirectory(machine)

add_library(ferry_cpu_api OBJECT api.c)

# ferry_cpu_objects(NAME SOURCE...): the part of a stand-in that is the same in all versions. Files
# named ordered*.c are compiled a second time, into NAME_per_thread.
function(ferry_cpu_objects name)
  set(ordered ${ARGN})
  list(FILTER ordered INCLUDE REGEX "/ordered[^/]*$")
  add_library(${name} OBJECT ${ARGN} ../exports.c)
  add_library(${name}_per_thread OBJECT ${ordered})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(${name}_per_thread PRIVATE FERRY_PER_THREAD=1)
  target_link_libraries(${name} PUBLIC ferry::cuda_headers)
  target_link_libraries(${name}_per_thread PUBLIC ferry::cuda_headers)
endfunction()

# ferry_cpu_exports(HEADERS FILE... NAMES NAME...): writes exports.def, with every function that
# the toolkit's HEADERS declare, under all of its names, and NAMES, which only other toolkits have.
function(ferry_cpu_exports)
  cmake_parse_arguments(PARSE_ARGV 0 given "" "" "HEADERS;NAMES")
  set(names ${given_NAMES})
  set(name "cu[a-z]*[A-Z][A-Za-z0-9_]*")
  foreach(header ${given_HEADERS})
    if(EXISTS ${FERRY_CUDA_INCLUDE}/${header})
      file(READ ${FERRY_CUDA_INCLUDE}/${header} text)
      string(REGEX MATCHALL "CUDA(RT)?API[ \n]+${name}|#define +${name} +${name}|_PT(SZ|DS)\\(${name}"
             found "${text}")
      list(TRANSFORM found REPLACE "^_PTSZ\\((.*)" "\\1;\\1_ptsz")
      list(TRANSFORM found REPLACE "^_PTDS\\((.*)" "\\1;\\1_ptds")
      list(TRANSFORM found REPLACE "^.*[ \n]" "")
      list(APPEND names ${found})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES names)
  list(SORT names)
  list(JOIN names ")\nEXPORT(" lines)
  file(CONFIGURE OUTPUT exports.def CONTENT "EXPORT(${lines})\n")
endfunction()

# ferry_cpu_stand_in(TARGET FILE OBJECTS SOURCE...): links lib/ferry/cpu/FILE. Its calls to its own
# functions are bound at link time, so that they never reach a hook.
add_custom_target(ferry_cpu)
function(ferry_cpu_stand_in target file objects)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ferry/cpu)
  target_link_libraries(${target} PRIVATE ${objects} ${objects}_per_thread ferry_cpu_api ferry_protocol
                        ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE
                      LINKER:-Bsymbolic,--exclude-libs=ALL,--as-needed,-z,nodelete,-z,defs)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM COMMAND ${CMAKE_COMMAND} -E create_symlink
                     ${file} ${PROJECT_BINARY_DIR}/lib/ferry/cpu/ferry-${file})
  add_dependencies(ferry_cpu ${target})
endfunction()

add_subdirectory(driver)
add_subdirectory(runtime)

add_library(ferry_cpu_alias SHARED alias.c)
set_target_properties(ferry_cpu_alias PROPERTIES PREFIX "" OUTPUT_NAME ferry-libcuda.so SUFFIX ""
                      NO_SONAME ON BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ferry/cpu)
target_link_libraries(ferry_cpu_alias PRIVATE ferry_cpu_driver)
target_link_options(ferry_cpu_alias PRIVATE LINKER:-soname,libcuda.so,--no-as-needed)
add_dependencies(ferry_cpu ferry_cpu_alias)
