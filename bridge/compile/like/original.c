#include "compile/like/original.h"

#include "ptx/analysis/fusion.h"

#include <stdlib.h>

typedef struct {
    size_t flushing;
    size_t keeping; /* subnormals */
    size_t rounded_quotients;
    size_t approximate_quotients;
    size_t fusable;
    size_t unfusable;
} counts;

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
    if (FERRY_PTX_IS(opcode, "add", "sub", "mul") && opcode->is_float) {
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
        for (size_t i = 0; i < functions[f]->instruction_count; i++) {
            count(functions[f]->instructions[i].opcode, &of);
        }
    }
    free(functions);
    *flushes = of.flushing > of.keeping;
    if (*flushes && (of.approximate_quotients || !of.rounded_quotients)) {
        return "fast";
    }
    return of.unfusable && !of.fusable ? "strict" : "contract";
}

static uint8_t *model_fusion(const ferry_ptx_module *module, const ferry_ptx_function *function)
{
    size_t block_count;
    ferry_ptx_block *blocks = ferry_ptx_flow_blocks(function, &block_count);
    ferry_ptx_fusion *plan =
        ferry_ptx_fusion_plan(function, blocks, module->debug ? 0 : block_count);
    uint8_t *fused = ferry_alloc(function->instruction_count, sizeof *fused);
    for (size_t i = 0; i < function->instruction_count; i++) {
        fused[i] = plan[i].fused && plan[i].sides[plan[i].side] ? 1 + plan[i].side : 0;
    }
    free(plan);
    free(blocks);
    return fused;
}

unsigned ferry_like_original_fused(ferry_like_original *original,
                                   const ferry_ptx_function *function, uint32_t index)
{
    const ferry_ptx_module *module = original->code.module;
    if (!original->fused) {
        original->fused = ferry_alloc(module->function_count, sizeof *original->fused);
    }
    uint8_t **fused = &original->fused[function - module->functions];
    *fused = *fused ? *fused : model_fusion(module, function);
    return (*fused)[index];
}

void ferry_like_original_free(ferry_like_original *original)
{
    for (size_t i = 0; original->fused && i < original->code.module->function_count; i++) {
        free(original->fused[i]);
    }
    free(original->fused);
    ferry_like_code_free(&original->code);
}
