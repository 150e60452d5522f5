# The parts of libferry.so that need no driver.
set(swap ${PROJECT_SOURCE_DIR}/bridge/preload)
add_library(swap_parts STATIC ${swap}/launch/attributes.c ${swap}/launch/recurrence.c
            ${swap}/map.c)
target_link_libraries(swap_parts PUBLIC ferry_program ferry::cuda_headers)

ferry_unit_test(attributes swap_parts)
target_compile_definitions(unit_swap_attributes PRIVATE CUDA_H="${FERRY_CUDA_INCLUDE}/cuda.h")
ferry_unit_test(checks swap_parts)
ferry_unit_test(map swap_parts)
ferry_unit_test(recurrence swap_parts)
