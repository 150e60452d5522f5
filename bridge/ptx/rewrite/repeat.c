#include "ptx/rewrite/repeat.h"

#include "ptx/analysis/effects.h"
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
        uint64_t place = ferry_ptx_parameter_place(kernel, writes, ferry_ptx_address(at));
        uint64_t size = at->opcode->type.bits / 8U * at->opcode->vector;
        if (place < kernel->parameter_bytes && place + size <= kernel->parameter_bytes) {
            memset(read + place, true, size);
        } else {
            memset(read, true, kernel->parameter_bytes);
        }
    }
    free(writes);
}

/* Clears `read`. */
static void list_inputs(const ferry_ptx_function *kernel, bool *read,
                        ferry_ptx_repeat_checks *checks)
{
    for (uint32_t parameter = 0; parameter < kernel->slot_count; parameter++) {
        const bool *own = read + kernel->slots[parameter].offset;
        for (uint32_t offset = 0; offset < kernel->slots[parameter].size; offset++) {
            if (own[offset] && (!offset || !own[offset - 1])) {
                *FERRY_APPEND(checks->inputs, checks->input_count) =
                    (ferry_ptx_bytes){parameter, offset, 0};
            }
            if (own[offset]) {
                checks->inputs[checks->input_count - 1].size++;
            }
        }
    }
    memset(read, false, kernel->parameter_bytes);
}

/* `outcomes` are those of the example, or NULL. */
static void drop_checks(const char *ptx, const ferry_ptx_module *module, const slice *decided,
                        const ferry_ptx_check_outcome *outcomes, ferry_ptx_edits *edits,
                        ferry_ptx_repeat *repeat)
{
    const ferry_ptx_function *kernel = decided->kernel;
    ferry_ptx_flow flow = ferry_ptx_flow_without_panics(module, kernel);
    bool *tainted = ferry_ptx_taint(kernel, &flow, FERRY_PTX_TAINT_BEYOND_LAUNCH);
    bool *reached = ferry_alloc(flow.end + 1, sizeof *reached);
    reached[0] = true;
    ferry_ptx_flow_reach(&flow, 0, FERRY_PTX_NO_NODE, reached);
    for (uint32_t i = 0; i < flow.end; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        const ferry_ptx_node *node = &flow.nodes[i];
        if (!reached[i] || !(at->opcode->jumps || at->opcode->ends)) {
            continue;
        }
        decided->instructions[i] = !tainted[i];
        bool is_check = at->guard && FERRY_PTX_IS(at->opcode, "bra") && node->successor_count == 1;
        if (is_check && (!tainted[i] || (outcomes && outcomes[i] == FERRY_PTX_CHECK_PASSES))) {
            ferry_text *out = ferry_ptx_replace(edits, at->span);
            if (node->successors[0] != i + 1) {
                ferry_text_printf(out, "bra.uni %.*s;", FERRY_PTX_SPAN(ptx, at->operands->span));
            }
            ferry_ptx_repeat_checks *kind = tainted[i] ? &repeat->proved : &repeat->decided;
            *FERRY_APPEND(kind->instructions, kind->count) = i;
            repeat->drops_checks = true;
        }
    }
    free(reached);
    free(tainted);
    ferry_ptx_flow_free(&flow);
}

/* No function that an oblivious kernel calls can end its thread, so its own branches tell which
 * checks are reached. A shadow need not foresee the stores of a safe kernel whose buffers it can
 * move. */
static bool is_predictable(const ferry_ptx_module *module, const char *entry, bool is_safe)
{
    ferry_ptx_survey survey = ferry_ptx_survey_of(module, entry);
    bool predictable = !survey.prints && ferry_ptx_survey_writes_alike(&survey, is_safe);
    if (!predictable && is_safe && !survey.prints && !survey.takes_turns) {
        ferry_ptx_effects effects = {0};
        predictable = ferry_ptx_effects_find(module, entry, &effects) && !effects.lost;
        for (size_t i = 0; i < effects.root_count; i++) {
            const ferry_ptx_root *root = &effects.roots[i];
            unsigned depths = root->reads | root->writes;
            predictable &= root->variable ||
                           !(depths & (root->escapes ? FERRY_DEPTH_ANY : FERRY_DEPTH_INDIRECT));
        }
        free(effects.roots);
    }
    ferry_ptx_survey_free(&survey);
    return predictable;
}

static void write_copy(const char *ptx, size_t length, ferry_ptx_module *module,
                       const ferry_ptx_function *kernel, const ferry_ptx_launch *example,
                       ferry_ptx_repeat *repeat)
{
    repeat->bounds = ferry_ptx_bounds_new(module, kernel);
    ferry_ptx_check_outcome *outcomes =
        repeat->bounds && example ? ferry_ptx_bounds_prove(repeat->bounds, example) : NULL;
    ferry_ptx_edits edits = {0};
    slice decided = {kernel, ferry_arena_alloc(&module->arena, kernel->instruction_count + 1, 1),
                     ferry_arena_alloc(&module->arena, kernel->register_count + 1, 1)};
    drop_checks(ptx, module, &decided, outcomes, &edits, repeat);
    free(outcomes);
    complete(&decided);
    bool *read = ferry_arena_alloc(&module->arena, kernel->parameter_bytes + 1, sizeof *read);
    mark_read(&decided, read);
    list_inputs(kernel, read, &repeat->decided);
    if (repeat->bounds) {
        ferry_ptx_bounds_mark_read(repeat->bounds, read);
        list_inputs(kernel, read, &repeat->proved);
    }
    ferry_ptx_drop_other_kernels(&edits, module, kernel);
    ferry_ptx_edits_apply(&edits, ptx, length, &repeat->text);
}

bool ferry_ptx_repeat_write(const char *ptx, size_t length, const char *entry, bool is_safe,
                            const ferry_ptx_launch *example, ferry_ptx_repeat *repeat)
{
    ferry_ptx_module module = {0};
    ferry_ptx_module_parse(ptx, length, &module);
    const ferry_ptx_function *kernel = ferry_ptx_kernel_find(&module, entry);
    bool found = kernel && !module.debug && !ferry_ptx_copy_obstacle(&module, kernel) &&
                 is_predictable(&module, entry, is_safe);
    if (found) {
        write_copy(ptx, length, &module, kernel, example, repeat);
    }
    ferry_ptx_module_free(&module);
    return found;
}

void ferry_ptx_repeat_free(ferry_ptx_repeat *repeat)
{
    free(repeat->text.data);
    free(repeat->decided.instructions);
    free(repeat->decided.inputs);
    free(repeat->proved.instructions);
    free(repeat->proved.inputs);
    ferry_ptx_bounds_free(repeat->bounds);
}

static bool all_pass(const ferry_ptx_repeat_checks *checks, const ferry_ptx_check_outcome *outcomes)
{
    for (size_t i = 0; i < checks->count; i++) {
        if (!outcomes || outcomes[checks->instructions[i]] == FERRY_PTX_CHECK_MAY_FAIL) {
            return false;
        }
    }
    return true;
}

ferry_ptx_repeat_use ferry_ptx_repeat_admits(const ferry_ptx_repeat *repeat,
                                             const ferry_ptx_launch *launch)
{
    ferry_ptx_check_outcome *outcomes = repeat->bounds && repeat->drops_checks
                                            ? ferry_ptx_bounds_prove(repeat->bounds, launch)
                                            : NULL;
    ferry_ptx_repeat_use use = !all_pass(&repeat->proved, outcomes) ? FERRY_PTX_REPEAT_NEVER
                               : !all_pass(&repeat->decided, outcomes)
                                   ? FERRY_PTX_REPEAT_ONCE_PASSED
                                   : FERRY_PTX_REPEAT_AT_ONCE;
    free(outcomes);
    return use;
}
