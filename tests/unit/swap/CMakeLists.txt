# The parts of libferry.so that need no driver.
set(swap ${PROJECT_SOURCE_DIR}/bridge/swap)
add_library(swap_parts STATIC ${swap}/checks.c ${swap}/expression.c ${swap}/map.c
            ${swap}/recurrence.c)
target_link_libraries(swap_parts PUBLIC ferry_image)

ferry_unit_test(checks swap_parts)
ferry_unit_test(map swap_parts)
ferry_unit_test(recurrence swap_parts)
