/* Why a kernel should not be specialised. */
#include "ptx/analysis/fusion.h"
#include "ptx/instruction.h"
#include "ptx/rewrite/specialize.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    bool fusable;
    bool approximates;
    bool converts;
    bool has_static;
} hazards;

static void look_for_hazards(const ferry_ptx_module *module, const ferry_ptx_function *function,
                             hazards *found)
{
    ferry_ptx_fusion *plan = ferry_ptx_fusion_plan(function, NULL, 0);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_instruction *at = &function->instructions[i];
        for (size_t k = 0; k < at->operand_count; k++) {
            found->has_static |= at->operands[k].kind == FERRY_PTX_VARIABLE &&
                                 ferry_starts_with(module->variables[at->operands[k].index].name,
                                                   FERRY_STATIC_PREFIX);
        }
        found->fusable |= plan[i].fusable;
        found->approximates |= at->opcode->approximate;
        found->converts |= FERRY_PTX_IS(at->opcode, "cvt") &&
                           FERRY_PTX_HAS(at->opcode, ".f32", ".f64") &&
                           strchr("su", at->opcode->type.kind);
    }
    free(plan);
}

/* Why a variant might compute other bits, or NULL. */
static const char *find_hazard(const ferry_ptx_module *module, const ferry_ptx_function *kernel,
                               bool with_constants)
{
    hazards found = {0};
    for (size_t i = 0; i < module->function_count; i++) {
        if (!module->functions[i].kernel || &module->functions[i] == kernel) {
            look_for_hazards(module, &module->functions[i], &found);
        }
    }
    if (found.has_static) {
        return "a variant would have its own copy of a static";
    }
    if (found.fusable) {
        return "the driver is free to fuse a multiply and an add in it, and might choose otherwise";
    }
    if (with_constants && found.approximates && found.converts) {
        return "constants could reach its approximate instructions, and be folded to other bits";
    }
    return NULL;
}

const char *ferry_ptx_copy_obstacle(const ferry_ptx_module *module,
                                    const ferry_ptx_function *kernel)
{
    return find_hazard(module, kernel, false);
}

/* `known` has the registers that are computed from parameters. */
static bool is_known(const bool *known, const ferry_ptx_operand *operand)
{
    return operand->kind == FERRY_PTX_PARAMETER ||
           (operand->kind == FERRY_PTX_REGISTER && known[operand->index]);
}

/* Returns whether `known` grew. */
static bool pass_on(const ferry_ptx_instruction *at, bool *known)
{
    bool reads = false;
    for (size_t k = 1; k < at->operand_count; k++) {
        reads |= is_known(known, &at->operands[k]);
    }
    if (!reads || (FERRY_PTX_IS(at->opcode, "ld") && at->opcode->space != FERRY_PTX_PARAM)) {
        return false;
    }
    bool grown = false;
    uint32_t count;
    for (const ferry_ptx_operand *to = ferry_ptx_items(at->operands, &count); count > 0;
         count--, to++) {
        if (to->kind == FERRY_PTX_REGISTER && !known[to->index]) {
            grown = known[to->index] = true;
        }
    }
    return grown;
}

/* With constants that change nothing in a loop, the driver only schedules it anew, and that can
 * make a gather half as slow again. */
static bool has_only_fixed_loops(const ferry_ptx_function *kernel)
{
    bool *known = ferry_alloc(kernel->register_count + 1, sizeof *known);
    bool loops = false;
    bool gains = false; /* a known value is a divisor, or decides whether a loop goes on */
    for (bool grown = true; grown && !gains;) {
        grown = false;
        for (size_t i = 0; i < kernel->instruction_count; i++) {
            const ferry_ptx_instruction *at = &kernel->instructions[i];
            if (FERRY_PTX_IS(at->opcode, "bra") && at->operand_count && at->operands->index <= i) {
                loops = true;
                gains |= at->guard && is_known(known, at->guard);
            }
            gains |= FERRY_PTX_IS(at->opcode, "div", "rem") && !at->opcode->is_float &&
                     at->operand_count == 3 && is_known(known, &at->operands[2]);
            grown |= pass_on(at, known);
        }
    }
    free(known);
    return loops && !gains;
}

const char *ferry_ptx_specialize_obstacle(const char *ptx, size_t length, const char *entry)
{
    ferry_ptx_module module = {0};
    ferry_ptx_module_parse(ptx, length, &module);
    const ferry_ptx_function *kernel = ferry_ptx_kernel_find(&module, entry);
    const char *obstacle =
        kernel ? find_hazard(&module, kernel, true) : "ferry cannot read its PTX";
    if (!obstacle && has_only_fixed_loops(kernel)) {
        obstacle = "no argument is a divisor or the length of one of its loops";
    }
    ferry_ptx_module_free(&module);
    return obstacle;
}
