#include "compile/like/halves.h"

#include "compile/like/rewrite.h"
#include "ptx/analysis/fusion.h"
#include "ptx/rewrite/level.h"

#include <stdlib.h>
#include <string.h>

static bool is_open(const ferry_ptx_opcode *opcode)
{
    return (opcode->fusable_sum || opcode->fusable_product) &&
           ferry_like_format_of(opcode)->is_half;
}

/* The plan of a function whose checks all pass. */
static ferry_ptx_fusion *plan_without_checks(const ferry_like_function *function)
{
    const ferry_ptx_node *nodes = function->flow.nodes;
    size_t count, joined = 0;
    ferry_ptx_block *blocks = ferry_ptx_flow_blocks(function->ptx, &count);
    for (size_t i = 0; i < count; i++) {
        ferry_ptx_block *last = joined ? &blocks[joined - 1] : NULL;
        uint32_t first = blocks[i].first;
        if (first == blocks[i].end || nodes[first].distance == FERRY_PTX_NO_NODE) {
            continue;
        }
        if (last && last->end == first && nodes[first - 1].successor_count == 1 &&
            nodes[first - 1].successors[0] == first && nodes[first].predecessor_count == 1) {
            last->end = blocks[i].end;
        } else {
            blocks[joined++] = blocks[i];
        }
    }
    ferry_ptx_fusion *plan = ferry_ptx_fusion_plan(function->ptx, blocks, joined);
    free(blocks);
    return plan;
}

static void fuse(const char *text, const ferry_like_function *function, ferry_ptx_edits *edits)
{
    ferry_ptx_fusion *plan = plan_without_checks(function);
    ferry_arena arena = {0};
    ferry_like_site **sites = NULL;
    size_t count = 0;
    for (uint32_t i = 0; i < function->ptx->instruction_count; i++) {
        if (plan[i].fused && function->steps[i].role == FERRY_LIKE_SUM &&
            is_open(function->ptx->instructions[i].opcode)) {
            ferry_like_site *site = ferry_arena_alloc(&arena, 1, sizeof *site);
            *site = (ferry_like_site){function,
                                      i,
                                      {plan[i].sides[0], plan[i].sides[1]},
                                      .role = FERRY_LIKE_SUM,
                                      .choice = FERRY_LIKE_FUSE_LEFT + plan[i].side};
            *FERRY_APPEND(sites, count) = site;
        }
    }
    if (count) {
        ferry_like_rewrite(text, sites, count, edits);
    }
    free(sites);
    ferry_arena_free(&arena);
    free(plan);
}

static ferry_status fuse_all(const ferry_like *like, const ferry_manifest *manifest,
                             ferry_text *ptx)
{
    ferry_ptx_module module = {0};
    ferry_status status = ferry_ptx_module_parse(ptx->data, ptx->length, &module);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_like_code code = {.module = &module};
    ferry_ptx_edits edits = {0};
    bool *done = ferry_alloc(module.function_count, sizeof *done);
    for (size_t k = 0; k < manifest->kernel_count; k++) {
        const ferry_kernel *kernel = &manifest->kernels[k];
        if (ferry_like_choices_of(like, kernel) || strcmp(kernel->float_policy, "strict") == 0) {
            continue;
        }
        size_t count;
        const ferry_ptx_function **functions =
            ferry_like_reach(&module, ferry_ptx_kernel_find(&module, kernel->name), &count);
        for (size_t i = 0; i < count; i++) {
            if (!done[functions[i] - module.functions]) {
                done[functions[i] - module.functions] = true;
                fuse(ptx->data, ferry_like_function_of(&code, functions[i]), &edits);
            }
        }
        free(functions);
    }
    ferry_ptx_edits_make(&edits, ptx);
    free(done);
    ferry_like_code_free(&code);
    ferry_ptx_module_free(&module);
    return FERRY_OK;
}

ferry_status ferry_like_halves_settle(const ferry_like *like, const ferry_manifest *manifest,
                                      ferry_text *ptx)
{
    if (!strstr(ptx->data, "f16")) {
        return FERRY_OK;
    }
    ferry_status status = fuse_all(like, manifest, ptx);
    ferry_ptx_level_halves(ptx);
    return status;
}
