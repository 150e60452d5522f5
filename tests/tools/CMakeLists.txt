add_executable(json_lines json_lines.c)
target_link_libraries(json_lines PRIVATE ferry_protocol ferry::jansson)

add_executable(count_gpus count_gpus.c)
target_link_libraries(count_gpus PRIVATE ${CMAKE_DL_LIBS})

add_executable(reference reference.c)
target_link_libraries(reference PRIVATE ferry_protocol)
