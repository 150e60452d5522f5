#include "ptx/rewrite/repeat.h"

#include "ptx/analysis/survey.h"
#include "ptx/analysis/taint.h"
#include "ptx/edit.h"
#include "ptx/instruction.h"
#include "ptx/rewrite/specialize.h"

#include <stdlib.h>
#include <string.h>

/* What the branches that data does not decide are computed from. */
typedef struct {
    const ferry_ptx_function *kernel;
    bool *instructions;
    bool *registers;
} slice;

static bool writes_needed(const slice *self, const ferry_ptx_operand *result)
{
    bool found = result->kind == FERRY_PTX_REGISTER && self->registers[result->index];
    bool many = result->kind == FERRY_PTX_LIST || result->kind == FERRY_PTX_PAIR;
    for (uint32_t i = 0; many && i < result->index; i++) {
        found |= writes_needed(self, &result->items[i]);
    }
    return found;
}

static void need(const slice *self, const ferry_ptx_operand *operands, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (operands[i].kind == FERRY_PTX_REGISTER) {
            self->registers[operands[i].index] = true;
        } else if (operands[i].kind == FERRY_PTX_LIST || operands[i].kind == FERRY_PTX_PAIR) {
            need(self, operands[i].items, operands[i].index);
        }
    }
}

/* Adds all that the instructions in the slice are computed from. */
static void complete(const slice *self)
{
    for (bool grown = true; grown;) {
        grown = false;
        for (size_t i = self->kernel->instruction_count; i-- > 0;) {
            const ferry_ptx_instruction *at = &self->kernel->instructions[i];
            const ferry_ptx_operand *result = ferry_ptx_result(at);
            if (!self->instructions[i] && result && writes_needed(self, result)) {
                grown = self->instructions[i] = true;
            }
            if (self->instructions[i]) {
                need(self, at->guard, at->guard != NULL);
                need(self, at->operands, at->operand_count);
            }
        }
    }
}

/* Where among the parameters an ld.param reads; or UINT64_MAX if that is not fixed. LLVM reaches a
 * struct through a register that has its address. */
static uint64_t place_of(const ferry_ptx_function *kernel, const uint8_t *writes,
                         const ferry_ptx_operand *address)
{
    if (address->kind == FERRY_PTX_PARAMETER) {
        return address->value;
    }
    bool is_fixed = address->kind == FERRY_PTX_REGISTER && writes[address->index] == 1;
    for (size_t i = 0; is_fixed && i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        if (FERRY_PTX_IS(at->opcode, "mov") && at->operand_count == 2 &&
            at->operands[0].kind == FERRY_PTX_REGISTER && at->operands[0].index == address->index &&
            at->operands[1].kind == FERRY_PTX_PARAMETER) {
            return at->operands[1].value + address->value;
        }
    }
    return UINT64_MAX;
}

/* Marks the bytes of the parameters that reach the slice. */
static void mark_read(const slice *self, bool *read)
{
    const ferry_ptx_function *kernel = self->kernel;
    uint8_t *writes = ferry_ptx_count_writes(kernel);
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        if (!self->instructions[i] || !FERRY_PTX_IS(at->opcode, "ld.param")) {
            continue;
        }
        uint64_t place = place_of(kernel, writes, ferry_ptx_address(at));
        uint64_t size = at->opcode->type.bits / 8U * at->opcode->vector;
        if (place < kernel->parameter_bytes && place + size <= kernel->parameter_bytes) {
            memset(read + place, true, size);
        } else {
            memset(read, true, kernel->parameter_bytes);
        }
    }
    free(writes);
}

static void list_inputs(const slice *self, ferry_ptx_repeat *repeat)
{
    const ferry_ptx_function *kernel = self->kernel;
    bool *read = ferry_alloc(kernel->parameter_bytes + 1, sizeof *read);
    mark_read(self, read);
    for (uint32_t parameter = 0; parameter < kernel->slot_count; parameter++) {
        const bool *own = read + kernel->slots[parameter].offset;
        for (uint32_t offset = 0; offset < kernel->slots[parameter].size; offset++) {
            if (own[offset] && (!offset || !own[offset - 1])) {
                *FERRY_APPEND(repeat->inputs, repeat->input_count) =
                    (ferry_ptx_bytes){parameter, offset, 0};
            }
            if (own[offset]) {
                repeat->inputs[repeat->input_count - 1].size++;
            }
        }
    }
    free(read);
}

/* Returns whether there were any. */
static bool drop_checks(const char *ptx, const ferry_ptx_module *module, const slice *decided,
                        ferry_ptx_edits *edits)
{
    const ferry_ptx_function *kernel = decided->kernel;
    ferry_ptx_flow flow = ferry_ptx_flow_without_panics(module, kernel);
    bool *tainted = ferry_ptx_taint(kernel, &flow, FERRY_PTX_TAINT_BEYOND_LAUNCH);
    bool *reached = ferry_alloc(flow.end + 1, sizeof *reached);
    reached[0] = true;
    ferry_ptx_flow_reach(&flow, 0, FERRY_PTX_NO_NODE, reached);
    bool found = false;
    for (uint32_t i = 0; i < flow.end; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        const ferry_ptx_node *node = &flow.nodes[i];
        if (tainted[i] || !reached[i] || !(at->opcode->jumps || at->opcode->ends)) {
            continue;
        }
        decided->instructions[i] = true;
        if (at->guard && FERRY_PTX_IS(at->opcode, "bra") && node->successor_count == 1) {
            ferry_text *out = ferry_ptx_replace(edits, at->span);
            if (node->successors[0] != i + 1) {
                ferry_text_printf(out, "bra.uni %.*s;", FERRY_PTX_SPAN(ptx, at->operands->span));
            }
            found = true;
        }
    }
    free(reached);
    free(tainted);
    ferry_ptx_flow_free(&flow);
    return found;
}

/* No function that an oblivious kernel calls can end its thread, so its own branches tell which
 * checks are reached. */
static bool is_predictable(const ferry_ptx_module *module, const char *entry, bool is_safe)
{
    ferry_ptx_survey survey = ferry_ptx_survey_of(module, entry);
    bool predictable = !survey.prints && ferry_ptx_survey_writes_alike(&survey, is_safe);
    ferry_ptx_survey_free(&survey);
    return predictable;
}

bool ferry_ptx_repeat_write(const char *ptx, size_t length, const char *entry, bool is_safe,
                            ferry_ptx_repeat *repeat)
{
    ferry_ptx_module module = {0};
    ferry_ptx_module_parse(ptx, length, &module);
    const ferry_ptx_function *kernel = ferry_ptx_kernel_find(&module, entry);
    bool found = kernel && !module.debug && !ferry_ptx_copy_obstacle(&module, kernel) &&
                 is_predictable(&module, entry, is_safe);
    if (found) {
        ferry_ptx_edits edits = {0};
        slice decided = {kernel, ferry_arena_alloc(&module.arena, kernel->instruction_count + 1, 1),
                         ferry_arena_alloc(&module.arena, kernel->register_count + 1, 1)};
        repeat->drops_checks = drop_checks(ptx, &module, &decided, &edits);
        complete(&decided);
        list_inputs(&decided, repeat);
        ferry_ptx_drop_other_kernels(&edits, &module, kernel);
        ferry_ptx_edits_apply(&edits, ptx, length, &repeat->text);
    }
    ferry_ptx_module_free(&module);
    return found;
}
