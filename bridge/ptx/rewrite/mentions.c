#include "ptx/rewrite/mentions.h"

static void add_mentions(const ferry_ptx_operand *operands, uint32_t count, uint32_t *mentions)
{
    for (uint32_t i = 0; i < count; i++) {
        if (operands[i].kind == FERRY_PTX_REGISTER) {
            mentions[operands[i].index]++;
        } else if (operands[i].kind == FERRY_PTX_LIST || operands[i].kind == FERRY_PTX_PAIR) {
            add_mentions(operands[i].items, operands[i].index, mentions);
        }
    }
}

uint32_t *ferry_ptx_count_mentions(const ferry_ptx_function *function)
{
    uint32_t *mentions = ferry_alloc(function->register_count + 1, sizeof *mentions);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_instruction *at = &function->instructions[i];
        add_mentions(at->operands, at->operand_count, mentions);
    }
    return mentions;
}
