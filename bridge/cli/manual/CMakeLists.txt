add_executable(ferry-manual completion.c main.c pages.c)
target_link_libraries(ferry-manual PRIVATE ferry_cli)

set(share ${PROJECT_BINARY_DIR}/share)
set(outputs ${share}/man/man1/ferry.1 ${share}/bash-completion/completions/ferry)
add_custom_command(OUTPUT ${outputs} DEPENDS ferry-manual complete.sh VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}/man
                   COMMAND ferry-manual ${share} ${CMAKE_CURRENT_SOURCE_DIR}/complete.sh)
add_custom_target(ferry_manual ALL DEPENDS ${outputs})
