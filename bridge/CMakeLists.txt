include(packaging/package.cmake)
# No installed file names the folders that it was built in, even in its debug information.
add_compile_options("-ffile-prefix-map=${PROJECT_SOURCE_DIR}=."
                    "-ffile-prefix-map=${PROJECT_BINARY_DIR}=build")

# ferry_library(TARGET [EXCEPT REGEX] USES LIBRARY...): an archive of this folder's sources and its
# subfolders'. A program takes only the objects that it calls, so libferry.so gets no libyaml.
function(ferry_library target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" EXCEPT USES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
  list(FILTER sources EXCLUDE REGEX "^(${given_EXCEPT})$")
  add_library(${target} STATIC ${sources})
  target_link_libraries(${target} PUBLIC ${given_USES})
endfunction()

# ferry_helper(TARGET SOURCES FILE... USES LIBRARY...): an executable in libexec/ferry.
function(ferry_helper target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;USES")
  add_executable(${target} ${given_SOURCES})
  target_link_libraries(${target} PRIVATE ${given_USES})
  set_target_properties(${target} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/ferry)
endfunction()

# Each folder uses only those before it.
set(layers base numeric settings protocol ptx kernel program record evidence compile preload cpu diff
           generate port job guard report verify profile replay prove tune migrate cli)
foreach(layer ${layers})
  add_subdirectory(${layer})
endforeach()
