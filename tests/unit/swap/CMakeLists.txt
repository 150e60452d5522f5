# The parts of libferry.so that need no driver.
set(swap ${PROJECT_SOURCE_DIR}/bridge/swap)
add_library(swap_parts STATIC ${swap}/attributes.c ${swap}/checks.c ${swap}/expression.c
            ${swap}/map.c ${swap}/recurrence.c)
target_link_libraries(swap_parts PUBLIC ferry_image ferry::cuda_headers)

ferry_unit_test(attributes swap_parts)
target_compile_definitions(unit_swap_attributes PRIVATE CUDA_H="${FERRY_CUDA_INCLUDE}/cuda.h")
ferry_unit_test(checks swap_parts)
ferry_unit_test(map swap_parts)
ferry_unit_test(recurrence swap_parts)
