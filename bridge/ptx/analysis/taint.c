#include "ptx/analysis/taint.h"

#include "ptx/instruction.h"

#include <stdlib.h>

typedef struct {
    const ferry_ptx_function *kernel;
    const ferry_ptx_flow *flow;
    bool *registers;
    bool *tainted;
    bool *controlled; /* whether it runs depends on a tainted branch */
} taint;

typedef bool operand_test(const taint *t, const ferry_ptx_operand *operand);

static bool any_of(const taint *t, const ferry_ptx_operand *operands, uint32_t count,
                   operand_test *test)
{
    for (uint32_t i = 0; i < count; i++) {
        bool many = operands[i].kind == FERRY_PTX_LIST || operands[i].kind == FERRY_PTX_PAIR;
        if (many ? any_of(t, operands[i].items, operands[i].index, test) : test(t, &operands[i])) {
            return true;
        }
    }
    return false;
}

static bool is_tainted(const taint *t, const ferry_ptx_operand *operand)
{
    return operand->kind == FERRY_PTX_REGISTER && t->registers[operand->index];
}

/* These are the same in every run. But a launch's grid and block do not settle them. */
static bool is_of_cluster(const taint *t, const ferry_ptx_operand *operand)
{
    (void)t;
    return operand->kind == FERRY_PTX_UNRESOLVED &&
           FERRY_PTX_NAMED(operand->name, "%clusterid", "%nclusterid", "%cluster_ctaid",
                           "%cluster_nctaid", "%cluster_ctarank", "%cluster_nctarank",
                           "%is_explicit_cluster");
}

/* Any special register but those that the launch's shape settles. */
static bool is_changeable(const taint *t, const ferry_ptx_operand *operand)
{
    return operand->kind == FERRY_PTX_UNRESOLVED && !is_of_cluster(t, operand) &&
           !FERRY_PTX_NAMED(operand->name, "%tid", "%ntid", "%ctaid", "%nctaid", "%laneid",
                            "WARP_SZ", "%lanemask_eq", "%lanemask_le", "%lanemask_lt",
                            "%lanemask_ge", "%lanemask_gt", "_");
}

static bool is_in_frame(const taint *t, const ferry_ptx_operand *operand)
{
    (void)t;
    return operand->kind == FERRY_PTX_FRAME;
}

bool ferry_ptx_sees_timing(const ferry_ptx_instruction *instruction)
{
    return ferry_ptx_result(instruction) &&
           (instruction->opcode->sees_timing ||
            any_of(NULL, instruction->operands, instruction->operand_count, is_changeable));
}

static bool is_data(const ferry_ptx_instruction *instruction)
{
    return ferry_ptx_result(instruction) &&
           (!instruction->opcode->exact || ferry_ptx_sees_timing(instruction) ||
            any_of(NULL, instruction->operands, instruction->operand_count, is_of_cluster) ||
            any_of(NULL, instruction->operands, instruction->operand_count, is_in_frame));
}

static bool is_variable(const taint *t, const ferry_ptx_operand *operand)
{
    (void)t;
    return operand->kind == FERRY_PTX_VARIABLE || operand->kind == FERRY_PTX_FUNCTION;
}

static bool is_beyond_launch(const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_operand *operands = instruction->operands;
    if (FERRY_PTX_IS(instruction->opcode, "mov") && instruction->operand_count == 2 &&
        operands[1].kind == FERRY_PTX_UNRESOLVED &&
        FERRY_PTX_NAMED(operands[1].name, "%dynamic_smem_size")) {
        return false;
    }
    return is_data(instruction) ||
           (ferry_ptx_result(instruction) &&
            any_of(NULL, operands, instruction->operand_count, is_variable));
}

/* Whatever was stored or passed to a function may have been tainted, so all later reads are. */
static void mark_chance(taint *t)
{
    bool *after_store = ferry_alloc(t->flow->end + 1, sizeof *after_store);
    bool multiplies = false;
    for (uint32_t i = 0; i < t->flow->end; i++) {
        const ferry_ptx_instruction *instruction = &t->kernel->instructions[i];
        const ferry_ptx_opcode *opcode = instruction->opcode;
        multiplies |= opcode->fusable_product;
        bool stores = FERRY_PTX_IS(opcode, "call", "atom") ||
                      (ferry_ptx_address(instruction) && !ferry_ptx_result(instruction));
        if (stores && !after_store[i]) {
            ferry_ptx_flow_reach(t->flow, i, FERRY_PTX_NO_NODE, after_store);
        }
    }
    for (uint32_t i = 0; i < t->flow->end; i++) {
        const ferry_ptx_instruction *instruction = &t->kernel->instructions[i];
        const ferry_ptx_opcode *opcode = instruction->opcode;
        const ferry_ptx_operand *address = ferry_ptx_address(instruction);
        bool reads_written = address && ferry_ptx_result(instruction) && after_store[i] &&
                             address->kind != FERRY_PTX_PARAMETER &&
                             !FERRY_PTX_HAS(opcode, ".nc", ".const");
        t->tainted[i] = reads_written || ferry_ptx_sees_timing(instruction) ||
                        FERRY_PTX_IS(opcode, "addc", "subc", "madc") ||
                        (multiplies && opcode->fusable_sum);
    }
    free(after_store);
}

/* An instruction whose result is tainted elsewhere counts too, so that what is left can run alone.
 */
static bool depends(const taint *t, uint32_t index)
{
    const ferry_ptx_instruction *instruction = &t->kernel->instructions[index];
    ferry_ptx_writing writing = ferry_ptx_writes(instruction);
    bool writes = writing == FERRY_PTX_WRITES_ADDRESS || writing == FERRY_PTX_WRITES_MATRIX;
    const ferry_ptx_operand *stride = writes ? ferry_ptx_stride(instruction) : NULL;
    return t->controlled[index] || (instruction->guard && is_tainted(t, instruction->guard)) ||
           (stride && is_tainted(t, stride)) ||
           any_of(t, writes ? ferry_ptx_address(instruction) : instruction->operands,
                  writes ? 1 : instruction->operand_count, is_tainted);
}

static void taint_results(taint *t, const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_operand *result = ferry_ptx_result(instruction);
    uint32_t count = 0;
    result = result ? ferry_ptx_items(result, &count) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t inner;
        const ferry_ptx_operand *item = ferry_ptx_items(&result[i], &inner);
        for (; inner > 0; inner--, item++) {
            if (item->kind == FERRY_PTX_REGISTER) {
                t->registers[item->index] = true;
            }
        }
    }
}

static taint start(const ferry_ptx_function *kernel, const ferry_ptx_flow *flow)
{
    return (taint){kernel, flow, ferry_alloc(kernel->register_count + 1, sizeof(bool)),
                   ferry_alloc(flow->end + 1, sizeof(bool)),
                   ferry_alloc(flow->end + 1, sizeof(bool))};
}

static void spread(taint *t)
{
    for (bool grown = true; grown;) {
        grown = false;
        for (uint32_t i = 0; i < t->flow->end; i++) {
            if (t->tainted[i] || !depends(t, i)) {
                continue;
            }
            grown = t->tainted[i] = true;
            taint_results(t, &t->kernel->instructions[i]);
            /* A branch among controlled instructions controls none but those. */
            if (t->flow->nodes[i].successor_count > 1 && !t->controlled[i]) {
                ferry_ptx_flow_reach(t->flow, i, t->flow->nodes[i].postdominator, t->controlled);
            }
        }
    }
}

bool *ferry_ptx_taint(const ferry_ptx_function *kernel, const ferry_ptx_flow *flow,
                      ferry_ptx_source source)
{
    taint t = start(kernel, flow);
    if (source == FERRY_PTX_TAINT_CHANCE) {
        mark_chance(&t);
    }
    for (uint32_t i = 0; i < flow->end; i++) {
        const ferry_ptx_instruction *instruction = &kernel->instructions[i];
        if (t.tainted[i] || (source == FERRY_PTX_TAINT_DATA && is_data(instruction)) ||
            (source == FERRY_PTX_TAINT_BEYOND_LAUNCH && is_beyond_launch(instruction))) {
            taint_results(&t, instruction);
            /* What an atomic gives back says nothing about where it writes. */
            t.tainted[i] = ferry_ptx_writes(instruction) != FERRY_PTX_WRITES_ADDRESS;
        }
    }
    spread(&t);
    free(t.controlled);
    free(t.registers);
    return t.tainted;
}

uint8_t *ferry_ptx_taint_from(const ferry_ptx_function *kernel, const ferry_ptx_flow *flow,
                              const bool *sources)
{
    taint t = start(kernel, flow);
    for (uint32_t i = 0; i < flow->end; i++) {
        if (sources[i]) {
            taint_results(&t, &kernel->instructions[i]);
        }
    }
    spread(&t);
    uint8_t *parts = ferry_alloc(flow->end + 1, 1);
    for (uint32_t i = 0; i < flow->end; i++) {
        const ferry_ptx_instruction *instruction = &kernel->instructions[i];
        const ferry_ptx_operand *operands = instruction->operands;
        bool guarded =
            t.controlled[i] || (instruction->guard && is_tainted(&t, instruction->guard));
        parts[i] = guarded ? FERRY_PTX_TAINTED_GUARD : 0;
        for (uint32_t k = 0; k < instruction->operand_count; k++) {
            if (any_of(&t, &operands[k], 1, is_tainted)) {
                bool places = operands[k].address || &operands[k] == ferry_ptx_stride(instruction);
                parts[i] |= (places ? FERRY_PTX_TAINTED_ADDRESS : 0) |
                            (&operands[k] == ferry_ptx_member_mask(instruction)
                                 ? FERRY_PTX_TAINTED_GUARD
                                 : FERRY_PTX_TAINTED_OPERAND);
            }
        }
    }
    free(t.controlled);
    free(t.registers);
    free(t.tainted);
    return parts;
}
