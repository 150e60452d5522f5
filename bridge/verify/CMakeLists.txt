file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ferry_verify STATIC ${sources})
target_link_libraries(ferry_verify PUBLIC ferry_report ${CMAKE_DL_LIBS})
target_link_libraries(ferry_verify PRIVATE ferry_cpu_machine)
add_dependencies(ferry_verify ferry_swap ferry_tracker)

add_subdirectory(replay)
