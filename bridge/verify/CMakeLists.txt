file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ferry_verify STATIC ${sources} ../core/version.c)
target_compile_definitions(ferry_verify PRIVATE FERRY_VERSION="")
target_link_libraries(ferry_verify PUBLIC ferry_image ferry_record ferry::jansson ${CMAKE_DL_LIBS})
