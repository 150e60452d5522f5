file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ferry_record STATIC ${sources})
target_link_libraries(ferry_record PUBLIC ferry_core ferry::jansson ferry::zstd)
