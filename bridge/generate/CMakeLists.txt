file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ferry_generate STATIC ${sources})
target_link_libraries(ferry_generate PUBLIC ferry_image)

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/bridge/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
