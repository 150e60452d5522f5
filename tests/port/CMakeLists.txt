add_executable(print_rust print_rust.c)
target_link_libraries(print_rust PRIVATE ferry_port)
