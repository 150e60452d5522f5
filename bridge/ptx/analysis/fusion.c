/* Which mul and add or sub instructions ptxas fuses. Both must be without a rounding mode, agree on
 * .ftz, and lie in one basic block. The product may pass through mov and neg, and must have no use
 * but such sums. A neg.bf16x2 is such a use, since ptxas computes it.
 *
 * A product with a factor that is a constant or a parameter need not lie in the sum's block: ptxas
 * computes it again where it is used, since that takes no more registers. */
#include "ptx/analysis/fusion.h"

#include "ptx/instruction.h"

#include <stdlib.h>
#include <string.h>

/* What a register or an operand holds. */
typedef struct {
    uint32_t product; /* a mul, from 1; or 0 */
    bool negated;
    uint8_t part; /* of a pair that was taken apart, from 1; or 0 */
} holding;

typedef struct {
    holding held;
    uint32_t written_in; /* the stretch, from 1 */
    bool escapes;        /* some stretch reads it before writing it */
    bool constant;       /* it only ever holds a literal, or what lies in constant memory */
    bool movable;        /* it only ever holds a product that has such a factor */
} register_notes;

typedef struct {
    const ferry_ptx_instruction *instructions;
    ferry_ptx_fusion *plan;
    register_notes *registers;
    uint32_t stretch; /* a basic block, or a part of one between calls */
} planner;

static bool have_one_type(const ferry_ptx_opcode *a, const ferry_ptx_opcode *b)
{
    return strcmp(strrchr(a->text, '.'), strrchr(b->text, '.')) == 0;
}

static bool is_bare_sum(const ferry_ptx_instruction *instruction)
{
    return instruction->opcode->fusable_sum && instruction->operand_count == 3;
}

/* A quotient with a numerator of 1 or -1 is only a reciprocal. */
static bool is_product(const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    if (!opcode->fusable_product || instruction->operand_count != 3) {
        return false;
    }
    const ferry_ptx_operand *numerator = &instruction->operands[1];
    return !opcode->approximate || numerator->kind == FERRY_PTX_REGISTER ||
           (ferry_ptx_number_bits(numerator, 32) & INT32_MAX) != 0x3f800000;
}

/* ptxas expands these into code with branches before it fuses. */
static bool ends_stretch(const ferry_ptx_opcode *opcode)
{
    return FERRY_PTX_IS(opcode, "call") ||
           (FERRY_PTX_IS(opcode, "div", "sqrt", "rcp") && !opcode->approximate && opcode->is_float);
}

static register_notes *result_of(const planner *p, const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_operand *first = instruction->operands;
    return instruction->operand_count > 0 && first->kind == FERRY_PTX_REGISTER && !first->address
               ? &p->registers[first->index]
               : NULL;
}

static holding read_part(planner *p, const ferry_ptx_operand *operand)
{
    if (operand->kind != FERRY_PTX_REGISTER) {
        return (holding){0};
    }
    register_notes *read = &p->registers[operand->index];
    if (read->movable) {
        return read->held;
    }
    read->escapes |= read->written_in != p->stretch;
    return read->written_in == p->stretch ? read->held : (holding){0};
}

static void spoil(planner *p, holding held)
{
    if (held.product) {
        p->plan[held.product - 1].rounded = true;
    }
}

static holding read_operand(planner *p, const ferry_ptx_operand *operand)
{
    holding held = read_part(p, operand);
    if (held.part) {
        spoil(p, held);
    }
    return held.part ? (holding){0} : held;
}

static bool is_pair(const ferry_ptx_operand *operand)
{
    return operand->kind == FERRY_PTX_LIST && operand->index == 2 &&
           operand->items[0].kind == FERRY_PTX_REGISTER &&
           operand->items[1].kind == FERRY_PTX_REGISTER;
}

/* A product of pairs stays one if it is taken apart, and put together in the same order. Gives
 * false for any other instruction. */
static bool note_repacking(planner *p, const ferry_ptx_instruction *at, holding *result)
{
    if (at->guard || at->operand_count != 2 || !FERRY_PTX_IS(at->opcode, "mov.b32")) {
        return false;
    }
    const ferry_ptx_operand *from = &at->operands[1];
    if (is_pair(from)) {
        holding low = read_part(p, &from->items[0]), high = read_part(p, &from->items[1]);
        *result = (holding){low.product, low.negated, 0};
        return low.part == 1 && high.part == 2 && low.product == high.product &&
               low.negated == high.negated;
    }
    *result = is_pair(at->operands) ? read_operand(p, from) : (holding){0};
    return result->product && p->instructions[result->product - 1].opcode->type.kind == 'x';
}

static void note_sum(planner *p, uint32_t index)
{
    const ferry_ptx_instruction *sum = &p->instructions[index];
    holding sides[2] = {read_operand(p, &sum->operands[1]), read_operand(p, &sum->operands[2])};
    for (uint32_t side = 0; side < 2; side++) {
        if (!sides[side].product) {
            continue;
        }
        const ferry_ptx_opcode *mul = p->instructions[sides[side].product - 1].opcode;
        ferry_ptx_fusion *product = &p->plan[sides[side].product - 1];
        product->rounded |= sides[0].product == sides[1].product ||
                            mul->flushes != sum->opcode->flushes ||
                            !have_one_type(mul, sum->opcode) || FERRY_PTX_HAS(mul, ".sat");
        p->plan[index].sides[side] = sides[side].product;
        p->plan[index].negated[side] = sides[side].negated;
        product->uses++;
    }
}

/* Notes what an instruction reads, and gives what its result holds. */
static holding note_reads(planner *p, uint32_t index)
{
    const ferry_ptx_instruction *instruction = &p->instructions[index];
    const ferry_ptx_opcode *opcode = instruction->opcode;
    bool negates =
        FERRY_PTX_IS(opcode, "neg") && opcode->is_float && !FERRY_PTX_HAS(opcode, ".bf16x2");
    holding repacked;
    if (note_repacking(p, instruction, &repacked)) {
        return repacked;
    }
    if (is_bare_sum(instruction)) {
        note_sum(p, index);
        if (instruction->guard) {
            spoil(p, read_operand(p, instruction->operands));
        }
        return (holding){0};
    }
    if (!instruction->guard && (negates || FERRY_PTX_IS(opcode, "mov")) &&
        instruction->operand_count == 2 && result_of(p, instruction) &&
        instruction->operands[1].kind == FERRY_PTX_REGISTER) {
        holding held = read_operand(p, &instruction->operands[1]);
        if (negates && held.product &&
            !have_one_type(opcode, p->instructions[held.product - 1].opcode)) {
            spoil(p, held);
        }
        return (holding){held.product, held.negated != negates, 0};
    }
    size_t first = result_of(p, instruction) && !instruction->guard;
    for (size_t i = first; i < instruction->operand_count; i++) {
        const ferry_ptx_operand *operand = &instruction->operands[i];
        spoil(p, read_operand(p, operand));
        bool several = operand->kind == FERRY_PTX_LIST || operand->kind == FERRY_PTX_PAIR;
        for (size_t k = 0; several && k < operand->index; k++) {
            spoil(p, read_operand(p, &operand->items[k]));
        }
    }
    bool product = !instruction->guard && is_product(instruction);
    return (holding){product ? index + 1 : 0, false, 0};
}

/* Its one result, or the two parts that a mov makes. */
static size_t results_of(const planner *p, const ferry_ptx_instruction *at, register_notes *to[2])
{
    if (at->operand_count && FERRY_PTX_IS(at->opcode, "mov.b32") && is_pair(at->operands)) {
        to[0] = &p->registers[at->operands->items[0].index];
        to[1] = &p->registers[at->operands->items[1].index];
        return 2;
    }
    to[0] = result_of(p, at);
    return to[0] != NULL;
}

/* With `escapes_known`, also spoils the products that outlive their stretch. */
static void note_block(planner *p, ferry_ptx_block block, bool escapes_known)
{
    for (uint32_t first = block.first, i = first; i < block.end; i++) {
        p->stretch = first + 1 + (escapes_known ? UINT32_MAX / 2 : 0);
        holding held = note_reads(p, i);
        register_notes *results[2];
        size_t count = results_of(p, &p->instructions[i], results);
        for (size_t k = 0; k < count; k++) {
            results[k]->held = held;
            results[k]->held.part = count == 2 && held.product ? k + 1 : 0;
            results[k]->written_in = p->stretch;
        }
        if (i + 1 < block.end && !ends_stretch(p->instructions[i].opcode)) {
            continue;
        }
        for (; first <= i; first++) {
            for (size_t k = results_of(p, &p->instructions[first], results); k-- > 0;) {
                spoil(p, results[k]->escapes ? results[k]->held : (holding){0});
            }
        }
    }
}

static bool is_constant(const planner *p, const ferry_ptx_operand *operand)
{
    return operand->kind == FERRY_PTX_REGISTER
               ? !operand->address && p->registers[operand->index].constant
               : operand->kind >= FERRY_PTX_INTEGER && operand->kind <= FERRY_PTX_DOUBLE;
}

static void note_constants(planner *p, ferry_ptx_block block, const uint8_t *writes)
{
    for (uint32_t i = block.first; i < block.end; i++) {
        const ferry_ptx_instruction *at = &p->instructions[i];
        const ferry_ptx_operand *o = at->operands;
        if (at->guard || at->operand_count < 2) {
            continue;
        }
        bool loads = FERRY_PTX_IS(at->opcode, "ld") &&
                     (o[1].kind == FERRY_PTX_PARAMETER ||
                      (o[1].kind == FERRY_PTX_VARIABLE && at->opcode->space == FERRY_PTX_CONST));
        uint32_t count;
        const ferry_ptx_operand *results = ferry_ptx_items(o, &count);
        for (const ferry_ptx_operand *result = results; result < results + count; result++) {
            if (result->kind != FERRY_PTX_REGISTER || result->address ||
                writes[result->index] != 1) {
                continue;
            }
            register_notes *notes = &p->registers[result->index];
            bool copies = FERRY_PTX_IS(at->opcode, "mov", "neg") && count == 1;
            notes->constant = loads || (copies && is_constant(p, &o[1]));
            notes->movable = is_product(at) && !at->opcode->approximate &&
                             (is_constant(p, &o[1]) || is_constant(p, &o[2]));
        }
    }
}

/* How many uses a product has; UINT32_MAX if it cannot be fused. */
static uint32_t cost(const ferry_ptx_fusion *plan, uint32_t product)
{
    return product && !plan[product - 1].rounded ? plan[product - 1].uses : UINT32_MAX;
}

static void choose(ferry_ptx_fusion *plan, size_t count, uint32_t most_uses)
{
    for (ferry_ptx_fusion *sum = plan; sum < plan + count; sum++) {
        uint8_t side = cost(plan, sum->sides[1]) < cost(plan, sum->sides[0]);
        if (!sum->fused && cost(plan, sum->sides[side]) <= most_uses) {
            sum->side = side;
            sum->fused = plan[sum->sides[side] - 1].fused = true;
            if (sum->sides[!side]) {
                plan[sum->sides[!side] - 1].rounded = true;
            }
        }
    }
}

void ferry_ptx_fusion_choose(ferry_ptx_fusion *plan, size_t count)
{
    choose(plan, count, 1);
    choose(plan, count, UINT32_MAX - 1);
}

/* This must hold for any ptxas, so it ignores order and blocks, and looks through selp. */
static void mark_fusable(const ferry_ptx_function *function, ferry_ptx_fusion *plan)
{
    bool *products = ferry_alloc(function->register_count + 1, sizeof *products);
    for (bool grown = true; grown;) {
        grown = false;
        for (size_t i = 0; i < function->instruction_count; i++) {
            const ferry_ptx_instruction *at = &function->instructions[i];
            bool reads = false;
            for (size_t k = 1; k < at->operand_count; k++) {
                const ferry_ptx_operand *source = &at->operands[k];
                source = is_pair(source) && at->opcode->type.bits == 32 ? source->items : source;
                reads |= source->kind == FERRY_PTX_REGISTER && products[source->index];
            }
            const ferry_ptx_operand *result =
                at->operand_count && is_pair(at->operands) ? at->operands->items : at->operands;
            plan[i].fusable = reads && is_bare_sum(at);
            if ((is_product(at) || (reads && FERRY_PTX_IS(at->opcode, "mov", "selp", "neg"))) &&
                result->kind == FERRY_PTX_REGISTER && !products[result->index]) {
                grown = products[result->index] = true;
            }
        }
    }
    free(products);
}

ferry_ptx_fusion *ferry_ptx_fusion_plan(const ferry_ptx_function *function,
                                        const ferry_ptx_block *blocks, size_t block_count)
{
    size_t count = function->instruction_count;
    planner p = {.instructions = function->instructions,
                 .plan = ferry_alloc(count, sizeof *p.plan),
                 .registers = ferry_alloc(function->register_count, sizeof *p.registers)};
    uint8_t *writes = ferry_ptx_count_writes(function);
    for (size_t i = 0; i < block_count; i++) {
        note_constants(&p, blocks[i], writes);
    }
    free(writes);
    for (int pass = 0; pass < 2; pass++) {
        memset(p.plan, 0, count * sizeof *p.plan);
        for (size_t i = 0; i < block_count; i++) {
            note_block(&p, blocks[i], pass == 1);
        }
    }
    ferry_ptx_fusion_choose(p.plan, count);
    mark_fusable(function, p.plan);
    free(p.registers);
    return p.plan;
}
