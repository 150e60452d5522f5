/* Which buffer each register points into, as far as the code shows. A buffer is known by the place
 * of its pointer among the parameters. All that is computed from a pointer counts as pointing into
 * its buffer, so an address that two have gone into may point anywhere. */
#include "ptx/forms/draft.h"

#define ANY UINT32_MAX

static uint32_t join(uint32_t a, uint32_t b)
{
    return !a || a == b ? b : !b ? a : ANY;
}

/* 0 if it is computed from no pointer. What is loaded or compared is no pointer of the kernel's. */
static uint32_t buffer_of_result(const ferry_ptx_instruction *at, ferry_ptx_draft_uses uses,
                                 const uint32_t *buffers)
{
    uint32_t buffer = 0;
    for (size_t i = uses.written; i < uses.count; i++) {
        buffer = join(buffer, buffers[uses.items[i]]);
    }
    return ferry_ptx_address(at) || FERRY_PTX_IS(at->opcode, "setp") ? 0 : buffer;
}

/* With `strictly`, a register that sometimes holds a pointer and sometimes not may point anywhere.
 */
static void spread(ferry_ptx_draft *draft, const ferry_ptx_draft_uses *uses, bool strictly,
                   uint32_t *buffers)
{
    for (bool grown = true; grown;) {
        grown = false;
        for (size_t i = 0; i < draft->kernel->instruction_count; i++) {
            uint32_t buffer = buffer_of_result(&draft->kernel->instructions[i], uses[i], buffers);
            for (size_t k = 0; k < uses[i].written; k++) {
                uint32_t index = uses[i].items[k];
                bool mixed =
                    strictly && !buffer && buffers[index] && !draft->registers[index].definition;
                uint32_t joined = mixed ? ANY : join(buffers[index], buffer);
                grown |= joined != buffers[index];
                buffers[index] = joined;
            }
        }
    }
}

/* Any other pointer among the parameters is a raw one, which no launch check covers. */
static uint32_t buffer_at(const ferry_ptx_draft *draft, uint64_t offset)
{
    for (size_t i = 0; i < draft->apart.count; i++) {
        struct ferry_ptx_pointer pointer = draft->apart.pointers[i];
        if (pointer.parameter < draft->kernel->slot_count &&
            draft->kernel->slots[pointer.parameter].offset + pointer.offset == offset) {
            return 1 + (uint32_t)offset;
        }
    }
    return ANY;
}

const uint32_t *ferry_ptx_draft_buffers(ferry_ptx_draft *draft)
{
    const ferry_ptx_function *kernel = draft->kernel;
    uint32_t *buffers = FERRY_PTX_DRAFT_ARRAY(draft, kernel->register_count, uint32_t);
    ferry_ptx_draft_uses *uses =
        FERRY_PTX_DRAFT_ARRAY(draft, kernel->instruction_count, ferry_ptx_draft_uses);
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        uses[i] = ferry_ptx_draft_uses_of(draft, at);
        uint64_t offset;
        if (FERRY_PTX_IS(at->opcode, "cvta.to.global") && uses[i].count == 2 &&
            ferry_ptx_draft_parameter_in(draft, uses[i].items[1], &offset)) {
            buffers[uses[i].items[1]] = buffer_at(draft, offset);
        }
    }
    spread(draft, uses, false, buffers);
    spread(draft, uses, true, buffers);
    for (uint32_t i = 0; i < kernel->register_count; i++) {
        buffers[i] = buffers[i] == ANY ? 0 : buffers[i];
    }
    return buffers;
}
