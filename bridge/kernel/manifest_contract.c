/* The table of a kernel's launch checks. */
#include "kernel/manifest.h"

/* A length that the launch itself carries. */
static ferry_expression passed_length(uint32_t argument, uint32_t offset, ferry_arena *arena)
{
    ferry_term *term = ferry_arena_alloc(arena, 1, sizeof *term);
    *term = (ferry_term){FERRY_TERM_PARAMETER, 0, argument, offset, .size = 8, .is_signed = true};
    return (ferry_expression){"which the program passes", term, 1};
}

static uint32_t number_of(const ferry_kernel *kernel, const ferry_parameter *wanted)
{
    uint32_t number = 0;
    while (ferry_kernel_parameter(kernel, number) != wanted) {
        number++;
    }
    return number;
}

void ferry_kernel_make_contract(ferry_kernel *kernel, ferry_arena *arena)
{
    size_t most = kernel->parameter_count + kernel->inner_buffer_count + kernel->variable_count;
    ferry_contract_buffer *buffers = ferry_arena_alloc(arena, most + 1, sizeof *buffers);
    ferry_contract *contract = &kernel->contract;
    *contract = (ferry_contract){.max_block_threads = kernel->max_block_threads,
                                 .buffers = buffers,
                                 .conditions = kernel->conditions,
                                 .condition_count = kernel->condition_count};
    memcpy(contract->max_threads, kernel->max_threads, sizeof contract->max_threads);
    memcpy(contract->block, kernel->block, sizeof contract->block);
    uint32_t next_length = (uint32_t)kernel->parameter_count;
    uint32_t next_variable =
        (uint32_t)(ferry_kernel_entry_parameters(kernel) - kernel->variable_count);
    for (uint32_t i = 0; i < most; i++) {
        const ferry_parameter *declared = ferry_kernel_parameter(kernel, i);
        if (declared->passing == FERRY_PASS_VALUE) {
            continue;
        }
        buffers[contract->buffer_count++] = (ferry_contract_buffer){
            .name = declared->name,
            .parameter = i,
            .argument = declared->variable            ? next_variable++
                        : i < kernel->parameter_count ? i
                                                      : declared->owner,
            .offset = declared->offset,
            .length = declared->rest ? passed_length(next_length++, 0, arena)
                      : declared->passing == FERRY_PASS_SLICE ? passed_length(i, 8, arena)
                                                              : declared->length,
            .size = declared->type->size,
            .align = declared->type->align,
            .in_place = declared->in_place ? number_of(kernel, declared->in_place) : UINT32_MAX,
            .written = declared->written,
            .nullable = declared->nullable,
            .hidden = declared->rest || declared->variable,
            .unordered = declared->access == FERRY_ACCESS_UNORDERED};
    }
}
