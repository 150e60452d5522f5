file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ferry_toolchain STATIC ${sources})
target_link_libraries(ferry_toolchain PUBLIC ferry_image ferry::jansson ${CMAKE_DL_LIBS} m)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/ferry)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/kernels ${PROJECT_BINARY_DIR}/share/ferry/kernels SYMBOLIC)
