# Compiler settings and the helpers that every folder's CMakeLists.txt uses.
#
# The build tree has the shape of an installation (bin, lib, libexec/ferry, share/ferry), so the
# command finds its parts relative to itself in both.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -ffp-contract=off)
if(FERRY_WERROR)
  add_compile_options(-Werror)
endif()
if(FERRY_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
include_directories(${PROJECT_SOURCE_DIR}/bridge ${PROJECT_SOURCE_DIR}/bridge/include)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# ferry_require(OPTION FOUND ADVICE): a part that the build cannot make is an error, unless the user
# has turned it off.
function(ferry_require option found advice)
  if(${option} AND NOT ${found})
    message(FATAL_ERROR "${advice}, or do without: -D${option}=OFF.")
  endif()
endfunction()

# ferry_find_library(TARGET HEADER NAME PACKAGE): imports libNAME as TARGET. A static archive is
# preferred, so that the result also starts on compute nodes that lack the library.
function(ferry_find_library target header name package)
  find_path(FERRY_${name}_INCLUDE ${header})
  find_library(FERRY_${name}_LIBRARY NAMES lib${name}.a ${name})
  if(NOT FERRY_${name}_INCLUDE OR NOT FERRY_${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} was not found. Install it (on Debian: ${package}), "
                        "or add its prefix to CMAKE_PREFIX_PATH.")
  endif()
  add_library(${target} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION ${FERRY_${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${FERRY_${name}_INCLUDE})
endfunction()

# The toolkit gives ferry its headers and libdevice. Nothing of ferry's links against it.
find_program(FERRY_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
             PATH_SUFFIXES bin)
if(FERRY_NVCC)
  file(REAL_PATH ${FERRY_NVCC} nvcc_path)
  cmake_path(GET nvcc_path PARENT_PATH nvcc_folder)
  cmake_path(GET nvcc_folder PARENT_PATH FERRY_CUDA_ROOT)
endif()
find_path(FERRY_CUDA_INCLUDE cuda.h HINTS ${FERRY_CUDA_ROOT}
          PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
if(NOT FERRY_CUDA_INCLUDE)
  message(FATAL_ERROR "The CUDA toolkit was not found. Put nvcc on the PATH, or set CUDA_HOME.")
endif()
add_library(ferry::cuda_headers INTERFACE IMPORTED)
set_target_properties(ferry::cuda_headers PROPERTIES
                      INTERFACE_INCLUDE_DIRECTORIES ${FERRY_CUDA_INCLUDE})
