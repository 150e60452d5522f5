# find_package(ferry) gives:
#
#   ferry::ferry         libferry.so and its headers, for the C API
#   FERRY_COMMAND        the ferry command
#   FERRY_FORTRAN        the source of the Fortran module
#   ferry_add_kernels(TARGET CRATE dir [FLOAT policy] [FEATURES name...] [ARCH sm_NN...]
#                     [ONLY kernel...] [EXCEPT kernel...] [SOURCE path...]
#                     [LOCK file] [ALLOW_DIFFERING] [REQUIRE_VERIFIED])
#                        builds a crate, and links its ports into an executable
#   ferry_add_device_functions(TARGET CRATE dir|file.rs [HEADER name] [FLOAT policy]
#                              [FEATURES name...])
#                        lets a target's kernels call the #[device] functions of a crate

if(CMAKE_VERSION VERSION_LESS 3.22)
  set(ferry_FOUND FALSE)
  set(ferry_NOT_FOUND_MESSAGE "ferry needs CMake 3.22 or later.")
  return()
endif()
if(TARGET ferry::ferry)
  return()
endif()
cmake_policy(VERSION 3.22)

file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}/../../.." _ferry_prefix)
set(FERRY_COMMAND "${_ferry_prefix}/bin/ferry" CACHE INTERNAL "")
set(FERRY_FORTRAN "${_ferry_prefix}/include/ferry/ferry.f90" CACHE INTERNAL "")
add_library(ferry::ferry SHARED IMPORTED GLOBAL)
set_target_properties(ferry::ferry PROPERTIES IMPORTED_LOCATION "${_ferry_prefix}/lib/libferry.so"
                      INTERFACE_INCLUDE_DIRECTORIES "${_ferry_prefix}/include")
add_library(ferry::link STATIC IMPORTED GLOBAL)
set_target_properties(ferry::link PROPERTIES
                      IMPORTED_LOCATION "${_ferry_prefix}/lib/libferry_link.a"
                      INTERFACE_LINK_LIBRARIES "dl;pthread")
unset(_ferry_prefix)

# The targets of this project that go into TARGET, itself first.
function(_ferry_parts target result)
  set(queue ${target})
  set(parts "")
  while(queue)
    list(POP_FRONT queue part)
    string(REGEX REPLACE "^\\$<(LINK_ONLY|BUILD_INTERFACE):(.*)>$" "\\2" part "${part}")
    if(NOT TARGET "${part}")
      continue()
    endif()
    get_property(imported TARGET ${part} PROPERTY IMPORTED)
    get_property(real TARGET ${part} PROPERTY ALIASED_TARGET)
    if(real)
      list(APPEND queue ${real})
    elseif(NOT imported AND NOT part IN_LIST parts)
      list(APPEND parts ${part})
      get_property(own TARGET ${part} PROPERTY LINK_LIBRARIES)
      get_property(passed_on TARGET ${part} PROPERTY INTERFACE_LINK_LIBRARIES)
      list(APPEND queue ${own} ${passed_on})
    endif()
  endwhile()
  set(${result} ${parts} PARENT_SCOPE)
endfunction()

# Runs last, when the target has all of its libraries.
function(_ferry_list_objects target)
  _ferry_parts(${target} parts)
  foreach(part IN LISTS parts)
    get_property(type TARGET ${part} PROPERTY TYPE)
    if(type MATCHES "^(EXECUTABLE|(STATIC|SHARED|OBJECT)_LIBRARY)$")
      set_property(TARGET ${target} APPEND PROPERTY FERRY_OBJECTS "$<TARGET_OBJECTS:${part}>")
      # Layouts are read from the debug information. It does not change the code.
      target_compile_options(${part} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA,CXX>:-g>")
    endif()
  endforeach()
endfunction()

# The flags of ferry build for those of the caller's arguments.
function(_ferry_build_flags result)
  set(flags "")
  foreach(flag IN LISTS ARGN)
    if(arg_${flag})
      string(TOLOWER ${flag} name)
      list(JOIN arg_${flag} "," value)
      list(APPEND flags --${name} ${value})
    endif()
  endforeach()
  set(${result} ${flags} PARENT_SCOPE)
endfunction()

function(ferry_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ALLOW_DIFFERING;REQUIRE_VERIFIED" "CRATE;FLOAT;LOCK"
                        "FEATURES;ARCH;ONLY;EXCEPT;SOURCE")
  if(NOT arg_CRATE OR arg_UNPARSED_ARGUMENTS OR NOT TARGET "${target}")
    message(FATAL_ERROR "Usage: ferry_add_kernels(TARGET CRATE dir ...), after add_executable.")
  endif()
  get_property(type TARGET ${target} PROPERTY TYPE)
  if(NOT type STREQUAL "EXECUTABLE")
    message(FATAL_ERROR "${target} is not an executable. Give ferry_add_kernels the program that "
                        "uses it: the kernels of the program's libraries are covered too.")
  endif()
  if(TARGET ${target}_ferry_kernels)
    message(FATAL_ERROR "${target} has a crate already. Put all of its ports in one.")
  endif()
  cmake_path(ABSOLUTE_PATH arg_CRATE NORMALIZE)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${target}.ferry")

  _ferry_build_flags(build_flags FLOAT FEATURES ARCH)
  set(link_flags "")
  foreach(flag ONLY EXCEPT SOURCE)
    string(TOLOWER ${flag} name)
    foreach(value IN LISTS arg_${flag})
      if(flag STREQUAL "SOURCE")
        cmake_path(ABSOLUTE_PATH value)
      endif()
      list(APPEND link_flags --${name} "${value}")
    endforeach()
  endforeach()
  if(arg_ALLOW_DIFFERING)
    list(APPEND link_flags --allow-differing)
  endif()
  if(arg_REQUIRE_VERIFIED)
    list(APPEND link_flags --require-verified)
  endif()
  if(arg_LOCK)
    cmake_path(ABSOLUTE_PATH arg_LOCK)
    list(APPEND link_flags --lock "${arg_LOCK}")
  else()
    # A verify leaves its lock file where it ran. ferry link runs in the current binary folder.
    set(folders "${CMAKE_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_BINARY_DIR}")
    list(REMOVE_DUPLICATES folders)
    list(REMOVE_ITEM folders "${CMAKE_CURRENT_BINARY_DIR}")
    foreach(folder IN LISTS folders)
      list(APPEND link_flags --extra-lock "${folder}/ferry.lock")
    endforeach()
  endif()

  # Only cargo knows what a crate depends on, so it is always asked.
  add_custom_target(${target}_ferry_kernels BYPRODUCTS "${stem}.ptx" VERBATIM
    COMMAND "${FERRY_COMMAND}" build "${arg_CRATE}" -o "${stem}.new.ptx" ${build_flags}
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${stem}.new.ptx" "${stem}.ptx")
  add_dependencies(${target} ${target}_ferry_kernels)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${stem}.ptx")

  if(CMAKE_C_COMPILER)
    set(compile "${CMAKE_C_COMPILER}" -fPIC)
  elseif(CMAKE_CXX_COMPILER)
    set(compile "${CMAKE_CXX_COMPILER}" -fPIC -x c)
  else()
    set(compile "${CMAKE_CUDA_COMPILER}" -Xcompiler -fPIC)
  endif()
  add_custom_command(TARGET ${target} PRE_LINK VERBATIM COMMAND_EXPAND_LISTS
    COMMAND "${FERRY_COMMAND}" link --kernels "${stem}.ptx" -o "${stem}.c" ${link_flags}
            "$<GENEX_EVAL:$<TARGET_PROPERTY:${target},FERRY_OBJECTS>>"
    COMMAND ${compile} -O1 -c "${stem}.c" -o "${stem}.o")
  target_link_options(${target} PRIVATE "$<HOST_LINK:${stem}.o>")
  # Unlike target_link_libraries, this suits both ways of calling that.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ferry::link)
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
                                           CALL _ferry_list_objects [[${target}]])")
endfunction()

function(ferry_add_device_functions target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CRATE;HEADER;FLOAT" "FEATURES")
  if(NOT arg_CRATE OR arg_UNPARSED_ARGUMENTS OR NOT TARGET "${target}")
    message(FATAL_ERROR "Usage: ferry_add_device_functions(TARGET CRATE dir ...), after "
                        "add_executable or add_library.")
  endif()
  cmake_path(ABSOLUTE_PATH arg_CRATE NORMALIZE)
  if(NOT arg_HEADER)
    string(REGEX REPLACE "(/|\\.rs)$" "" stem "${arg_CRATE}")
    cmake_path(GET stem FILENAME stem)
    set(arg_HEADER "${stem}.rs.cuh")
  endif()
  _ferry_build_flags(build_flags FLOAT FEATURES)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.ferry-include")
  file(MAKE_DIRECTORY "${folder}")
  string(MAKE_C_IDENTIFIER "${target}_ferry_${arg_HEADER}" step)
  # As above, cargo is always asked. A header that has not changed is not written again.
  add_custom_target(${step} BYPRODUCTS "${folder}/${arg_HEADER}" VERBATIM
    COMMAND "${FERRY_COMMAND}" build "${arg_CRATE}" --device-header "${folder}/${arg_HEADER}"
            ${build_flags})
  add_dependencies(${target} ${step})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
endfunction()
