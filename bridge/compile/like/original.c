#include "compile/like/original.h"

#include "ptx/analysis/fusion.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t flushing;
    size_t keeping; /* subnormals */
    size_t rounded_quotients;
    size_t approximate_quotients;
    size_t fusable;
    size_t unfusable;
} counts;

static bool has_halves(const ferry_ptx_function *function)
{
    bool found = false;
    for (size_t i = 0; i < function->instruction_count && !found; i++) {
        found = strstr(function->instructions[i].opcode->text, "f16");
    }
    return found;
}

/* The headers of half precision have f32 instructions as inline PTX, which ignore nvcc's flags.
 * They are approximations, or have their first source as their result. */
static bool may_be_of_headers(const ferry_ptx_instruction *at)
{
    const ferry_ptx_operand *o = at->operands;
    return FERRY_PTX_IS(at->opcode, "div.approx.f32") ||
           (at->operand_count > 1 && o[0].kind == FERRY_PTX_REGISTER &&
            o[1].kind == FERRY_PTX_REGISTER && o[0].index == o[1].index);
}

static void count(const ferry_ptx_opcode *opcode, counts *of)
{
    /* libdevice asks for some flushing and approximation under any flags: not of these. */
    if (FERRY_PTX_HAS(opcode, ".f32") &&
        (FERRY_PTX_IS(opcode, "add", "sub", "mul", "fma", "div", "sqrt", "sin", "cos", "setp",
                      "min", "max") ||
         (FERRY_PTX_IS(opcode, "cvt") && FERRY_PTX_HAS(opcode, ".f64")))) {
        *(opcode->flushes ? &of->flushing : &of->keeping) += 1;
    }
    if (FERRY_PTX_IS(opcode, "div", "sqrt", "rcp") && FERRY_PTX_HAS(opcode, ".f32")) {
        bool rounds = !opcode->approximate || FERRY_PTX_HAS(opcode, ".full");
        of->rounded_quotients += rounds;
        of->approximate_quotients += !rounds && !FERRY_PTX_IS(opcode, "rcp");
    }
    if (FERRY_PTX_IS(opcode, "add", "sub", "mul") && opcode->is_float &&
        !ferry_like_format_of(opcode)->is_half) {
        *(opcode->rounds ? &of->unfusable : &of->fusable) += 1;
    }
}

const char *ferry_like_original_policy(const ferry_like_original *original, bool *flushes)
{
    size_t function_count;
    const ferry_ptx_function **functions =
        ferry_like_reach(original->code.module, original->kernel, &function_count);
    counts of = {0};
    for (size_t f = 0; f < function_count; f++) {
        bool uses_headers = has_halves(functions[f]);
        for (size_t i = 0; i < functions[f]->instruction_count; i++) {
            if (!uses_headers || !may_be_of_headers(&functions[f]->instructions[i])) {
                count(functions[f]->instructions[i].opcode, &of);
            }
        }
    }
    free(functions);
    *flushes = of.flushing > of.keeping;
    if (*flushes && (of.approximate_quotients || !of.rounded_quotients)) {
        return "fast";
    }
    return of.unfusable && !of.fusable ? "strict" : "contract";
}

ferry_like_original ferry_like_original_open(ferry_like_unit *unit,
                                             const ferry_ptx_function *kernel)
{
    size_t function_count;
    const ferry_ptx_function **functions = ferry_like_reach(&unit->module, kernel, &function_count);
    bool fusable = false;
    for (size_t f = 0; f < function_count && !unit->module.debug; f++) {
        ferry_ptx_fusion *plan = ferry_ptx_fusion_plan(functions[f], NULL, 0);
        for (size_t i = 0; i < functions[f]->instruction_count; i++) {
            fusable |= plan[i].fusable;
        }
        free(plan);
    }
    free(functions);
    if (fusable) {
        ferry_strings_add_once(&unit->entries, kernel->name);
    }
    return (ferry_like_original){unit, {.module = &unit->module}, .kernel = kernel};
}

static uint8_t *model_fusion(const ferry_ptx_module *module, const ferry_ptx_function *function)
{
    size_t block_count;
    ferry_ptx_block *blocks = ferry_ptx_flow_blocks(function, &block_count);
    ferry_ptx_fusion *plan =
        ferry_ptx_fusion_plan(function, blocks, module->debug ? 0 : block_count);
    uint8_t *options = ferry_alloc(function->instruction_count, sizeof *options);
    for (size_t i = 0; i < function->instruction_count; i++) {
        bool fused = plan[i].fused && plan[i].sides[plan[i].side];
        options[i] = fused ? FERRY_LIKE_FUSE_LEFT + plan[i].side : FERRY_LIKE_ROUND;
    }
    free(plan);
    free(blocks);
    return options;
}

static unsigned modelled_option(ferry_like_original *original, const ferry_like_event *sum)
{
    const ferry_ptx_module *module = original->code.module;
    const ferry_ptx_function *function = sum->function->ptx;
    if (!original->modelled) {
        original->modelled = ferry_alloc(module->function_count, sizeof *original->modelled);
    }
    uint8_t **options = &original->modelled[function - module->functions];
    *options = *options ? *options : model_fusion(module, function);
    return (*options)[sum->index];
}

/* The line of the product on one side of a sum, if ptxas may fuse it; else 0. */
static uint32_t fusable_line(const ferry_like_event *sum, unsigned side)
{
    const ferry_ptx_instruction *instructions = sum->function->ptx->instructions;
    uint32_t product = sum->terms[side].product;
    const ferry_ptx_opcode *opcode = product ? instructions[product - 1].opcode : NULL;
    return opcode && (opcode->fusable_product || opcode->fusable_sum)
               ? instructions[product - 1].line
               : 0;
}

/* Of two products, the one that is left must be computed on its own. */
static unsigned fused_option(ferry_like_original *original, const ferry_like_event *sum,
                             uint32_t addend)
{
    uint32_t lines[] = {fusable_line(sum, 0), fusable_line(sum, 1)};
    if (!lines[0] || !lines[1]) {
        return lines[0] ? FERRY_LIKE_FUSE_LEFT : FERRY_LIKE_FUSE_RIGHT;
    }
    if (addend == lines[0] || addend == lines[1]) {
        return addend == lines[0] ? FERRY_LIKE_FUSE_RIGHT : FERRY_LIKE_FUSE_LEFT;
    }
    bool computed[2];
    for (unsigned side = 0; side < 2; side++) {
        ferry_like_line line = ferry_like_unit_line(original->unit, lines[side]);
        computed[side] = line.multiplies || line.adds;
    }
    if (computed[0] != computed[1]) {
        return computed[0] ? FERRY_LIKE_FUSE_RIGHT : FERRY_LIKE_FUSE_LEFT;
    }
    unsigned modelled = modelled_option(original, sum);
    return modelled ? modelled : FERRY_LIKE_FUSE_LEFT;
}

unsigned ferry_like_original_fusion(ferry_like_original *original, const ferry_like_event *sum)
{
    const ferry_ptx_instruction *instruction = &sum->function->ptx->instructions[sum->index];
    if (!instruction->opcode->fusable_sum || (!fusable_line(sum, 0) && !fusable_line(sum, 1))) {
        return 1U << FERRY_LIKE_ROUND;
    }
    ferry_like_line line = ferry_like_unit_line(original->unit, instruction->line);
    unsigned options = (unsigned)line.adds << FERRY_LIKE_ROUND |
                       (line.fuses ? 1U << fused_option(original, sum, line.addend) : 0);
    return options ? options : 1U << modelled_option(original, sum);
}

void ferry_like_original_free(ferry_like_original *original)
{
    for (size_t i = 0; original->modelled && i < original->code.module->function_count; i++) {
        free(original->modelled[i]);
    }
    free(original->modelled);
    ferry_like_code_free(&original->code);
}
