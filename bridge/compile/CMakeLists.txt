ferry_library(ferry_compile USES ferry_numeric ferry_program)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/ferry)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/kernels ${PROJECT_BINARY_DIR}/share/ferry/kernels SYMBOLIC)
