# Nearly all of the time to compile a file is for Clang's headers, so the files are compiled as one.
# Nearly all of the time to run is in Clang's libraries, so they are not optimised.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
ferry_helper(ferry-clang SOURCES main.cpp declarations.cpp statements.cpp expressions.cpp macros.cpp
             USES ferry::clang)
set_target_properties(ferry-clang PROPERTIES UNITY_BUILD ON CXX_STANDARD 17 LINK_OPTIONS "")
target_compile_options(ferry-clang PRIVATE -O0 -g0 -Wall -Wextra -fno-exceptions
                       $<$<BOOL:${FERRY_WERROR}>:-Werror> "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.")
target_compile_definitions(
  ferry-clang PRIVATE NDEBUG FERRY_CLANG_PREFIX="${FERRY_CLANG_PREFIX}"
  FERRY_CLANG_RESOURCES="${FERRY_CLANG_PREFIX}/lib/clang/${ferry_clang_release}")
configure_file(ferry_nvcc.h ${PROJECT_BINARY_DIR}/share/ferry/clang/ferry_nvcc.h COPYONLY)
