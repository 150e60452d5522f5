# Tests come in three kinds:
#   unit/AREA/NAME.c       CUnit suites, declared in unit/AREA/CMakeLists.txt
#   AREA/*.test.sh         end-to-end scripts
#   AREA/*.device.sh       end-to-end scripts that run once on each device; they use only what the
#                          build made, so that they also work on a node with no compilers
# What an area needs built is declared in its own CMakeLists.txt, and lands in build/tests/AREA.

pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)
find_library(FERRY_CUDA_STUB cuda REQUIRED NO_DEFAULT_PATH HINTS ${FERRY_CUDA_INCLUDE}/..
             PATH_SUFFIXES lib64/stubs lib/stubs)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

add_library(ferry_unit STATIC unit/unit.c)
target_link_libraries(ferry_unit PUBLIC ferry_protocol PkgConfig::CUNIT)
add_custom_target(unit_tests)

# ferry_unit_test(NAME LIBRARY...): builds NAME.c as the test unit.AREA.NAME.
function(ferry_unit_test name)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME area)
  add_executable(unit_${area}_${name} ${name}.c)
  target_link_libraries(unit_${area}_${name} PRIVATE ferry_unit ${ARGN})
  target_compile_definitions(unit_${area}_${name} PRIVATE UNIT_TESTS="${PROJECT_SOURCE_DIR}/tests")
  add_dependencies(unit_tests unit_${area}_${name})
  add_test(NAME unit.${area}.${name} COMMAND unit_${area}_${name})
  set_tests_properties(unit.${area}.${name} PROPERTIES LABELS unit TIMEOUT 300)
endfunction()

# ferry_nvcc(OUTPUT SOURCE FLAG...): one call of nvcc -O3.
function(ferry_nvcc output source)
  add_custom_command(OUTPUT ${output} DEPENDS ${source} DEPFILE ${output}.d VERBATIM
                     COMMAND ${FERRY_NVCC} -O3 -MD -MF ${output}.d -MT ${output} -o ${output}
                             ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${ARGN})
  ferry_always_build(${output})
endfunction()

# ferry_cuda_program(NAME SOURCE FLAG...): compiles once, and links NAME with nvcc's default static
# runtime and NAME-shared with the shared one, which the CPU device needs.
function(ferry_cuda_program name source)
  cmake_path(ABSOLUTE_PATH source)
  add_custom_command(OUTPUT ${name} ${name}-shared DEPENDS ${source} DEPFILE ${name}.d VERBATIM
                     COMMAND ${FERRY_NVCC} -O3 -MD -MF ${name}.d -MT ${name} -c -o ${name}.o
                             ${source} ${ARGN}
                     COMMAND ${FERRY_NVCC} -o ${name} ${name}.o ${ARGN}
                     COMMAND ${FERRY_NVCC} -o ${name}-shared ${name}.o -cudart shared ${ARGN})
  ferry_always_build(${name})
endfunction()

file(GLOB areas CONFIGURE_DEPENDS unit/*/CMakeLists.txt)
if(NOT FERRY_SANITIZE)
  file(GLOB end_to_end CONFIGURE_DEPENDS */CMakeLists.txt)
  list(APPEND areas ${end_to_end})

  configure_file(scripts.cmake.in scripts.cmake @ONLY)
  set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/scripts.cmake)
endif()
foreach(area ${areas})
  cmake_path(GET area PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
