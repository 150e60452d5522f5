/* Lets ptxas unroll further a loop that LLVM has unrolled and left open to that. ptxas counts a
 * loop's rounds only if its branch is taken where the test holds.
 *
 *     add.s32 left, left, -4;            add.s32 left, left, -4;
 *     setp.eq.b32 p, left, 0;      =>    setp.ne.b32 p, left, 0;
 *     @!p bra LOOP;                      @p bra LOOP;
 */
#include "compile/unit.h"
#include "ptx/edit.h"
#include "ptx/instruction.h"

#include <stdlib.h>
#include <string.h>

static bool is_register(const ferry_ptx_operand *operand, uint32_t index)
{
    return operand && operand->kind == FERRY_PTX_REGISTER && operand->index == index;
}

static size_t count_mentions(const ferry_ptx_function *function, uint32_t predicate)
{
    size_t mentions = 0;
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_instruction *at = &function->instructions[i];
        mentions += is_register(at->guard, predicate);
        for (uint32_t k = 0; k < at->operand_count; k++) {
            mentions += is_register(&at->operands[k], predicate);
        }
    }
    return mentions;
}

/* Whether instructions `first` up to `branch` are such a loop. */
static bool is_open_loop(const char *text, const ferry_ptx_function *function, size_t first,
                         size_t branch)
{
    const ferry_ptx_instruction *all = function->instructions;
    const ferry_ptx_instruction *test = &all[branch - 1], *step = &all[branch - 2];
    uint32_t predicate = all[branch].guard->index;
    const char *head = text + all[first - 1].span.end;
    return FERRY_PTX_IS(test->opcode, "setp.eq.b32") && !test->guard && test->operand_count == 3 &&
           is_register(test->operands, predicate) && FERRY_PTX_IS(step->opcode, "add.s32") &&
           is_register(&test->operands[1], step->operands->index) &&
           step->operands[2].kind == FERRY_PTX_INTEGER && (int32_t)step->operands[2].value < -1 &&
           !memmem(head, (size_t)(text + all[first].span.start - head), "nounroll",
                   strlen("nounroll")) &&
           count_mentions(function, predicate) == 2;
}

static void straighten(const char *text, const ferry_ptx_function *function, ferry_ptx_edits *edits)
{
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_instruction *branch = &function->instructions[i];
        if (!FERRY_PTX_IS(branch->opcode, "bra") || !branch->guard || !branch->guard->negated) {
            continue;
        }
        size_t first = branch->operands->index;
        if (first && first + 2 <= i && is_open_loop(text, function, first, i)) {
            uint32_t comparison = branch[-1].span.start + strlen("setp.");
            uint32_t negation = branch->span.start + strlen("@");
            ferry_text_add(ferry_ptx_replace(edits, (ferry_ptx_span){comparison, comparison + 2}),
                           "ne");
            ferry_ptx_replace(edits, (ferry_ptx_span){negation, negation + 1});
        }
    }
}

void ferry_compile_back_edges_straighten(ferry_text *ptx)
{
    ferry_ptx_module module = {0};
    ferry_ptx_edits edits = {0};
    ferry_ptx_module_parse(ptx->data, ptx->length, &module);
    for (size_t i = 0; i < module.function_count; i++) {
        straighten(ptx->data, &module.functions[i], &edits);
    }
    ferry_ptx_edits_make(&edits, ptx);
    ferry_ptx_module_free(&module);
}
