# Finds Clang's libraries for ferry-clang, and sets ferry::clang. Their C++ interface changes with
# each release, so ferry takes one.
#
# Debian's ClangConfig.cmake wants every one of Clang's programs, so it is not used.

set(ferry_clang_release 22)
find_path(FERRY_CLANG_PREFIX lib/clang/${ferry_clang_release}/include/stddef.h
          HINTS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH
          PATHS /usr/lib/llvm-${ferry_clang_release} /usr/lib64/llvm${ferry_clang_release} /usr
          NO_DEFAULT_PATH)
set(where HINTS ${FERRY_CLANG_PREFIX} NO_DEFAULT_PATH PATH_SUFFIXES include lib lib64)
find_path(FERRY_CLANG_INCLUDE clang/Tooling/Tooling.h ${where})
find_path(FERRY_CLANG_LLVM_INCLUDE llvm/Support/JSON.h ${where})
find_library(FERRY_CLANG_LIBRARY NAMES clang-cpp libclang-cpp.so.${ferry_clang_release}.1 ${where})
find_library(FERRY_CLANG_LLVM_LIBRARY NAMES LLVM-${ferry_clang_release} LLVM ${where})

foreach(part PREFIX INCLUDE LLVM_INCLUDE LIBRARY LLVM_LIBRARY)
  ferry_require(FERRY_CLANG FERRY_CLANG_${part}
                "Clang ${ferry_clang_release}'s libraries were not found, and ferry reads C++ with \
them. Install them (on Debian: libclang-22-dev libclang-cpp22-dev llvm-22-dev; on conda-forge: \
clangdev=22), add their prefix to CMAKE_PREFIX_PATH")
endforeach()

set(ferry_has_clang FERRY_HAS_CLANG=$<BOOL:${FERRY_CLANG}>)
if(FERRY_CLANG)
  enable_language(CXX)
  add_library(ferry::clang INTERFACE IMPORTED)
  target_include_directories(ferry::clang INTERFACE ${FERRY_CLANG_INCLUDE}
                             ${FERRY_CLANG_LLVM_INCLUDE})
  target_link_libraries(ferry::clang INTERFACE ${FERRY_CLANG_LIBRARY} ${FERRY_CLANG_LLVM_LIBRARY})
endif()
