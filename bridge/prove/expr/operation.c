#include "prove/expr/operation.h"

#include "cpu/machine/decode/decode.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

static const ferry_expr_rule *find_rule(const char *name)
{
    const ferry_expr_rule *tables[] = {ferry_expr_float_rules, ferry_expr_integer_rules};
    for (size_t i = 0; i < FERRY_COUNT_OF(tables); i++) {
        for (const ferry_expr_rule *rule = tables[i]; rule->name; rule++) {
            if (strcmp(rule->name, name) == 0) {
                return rule;
            }
        }
    }
    return NULL;
}

bool ferry_expr_operation_of(ferry_expr_graph *graph, const ferry_op *op, uint32_t *operation)
{
    const ferry_expr_rule *rule = find_rule(op->computes->name);
    if (!rule) {
        return false;
    }
    /* Such an operation is the same for every width, and for either sign. */
    ferry_width width =
        *rule->widths == 'n' ? ferry_cpu_type_width(FERRY_TYPE('b', 64)) : op->width;
    for (*operation = 0; *operation < graph->operation_count; ++*operation) {
        const ferry_op *known = &graph->operations[*operation].op;
        if (known->computes == op->computes && known->mode == op->mode &&
            known->rounding == op->rounding && known->width.bits == width.bits &&
            known->width.sign == width.sign) {
            return true;
        }
    }
    const ferry_compute *computes = op->computes;
    *FERRY_APPEND(graph->operations, graph->operation_count) = (ferry_expr_operation){
        rule,
        {.compute = computes->wide && ferry_machine_wide() ? computes->wide : computes->plain,
         .computes = computes,
         .width = width,
         .mode = op->mode,
         .rounding = op->rounding}};
    return true;
}

uint32_t ferry_expr_operation_named(ferry_expr_graph *graph, const char *name, ferry_ptx_type type,
                                    ferry_ptx_rounding rounding)
{
    ferry_op op = {.width = ferry_cpu_type_width(type), .rounding = rounding};
    for (uint32_t i = 0; i < graph->operation_count; i++) {
        const ferry_op *known = &graph->operations[i].op;
        if (known->width.bits == type.bits && known->width.sign == op.width.sign && !known->mode &&
            known->rounding == rounding && strcmp(known->computes->name, name) == 0) {
            return i;
        }
    }
    const ferry_form *form;
    for (size_t i = 0; !op.computes && (form = ferry_form_at(i)); i++) {
        op.computes =
            form->compute && strcmp(form->compute->name, name) == 0 ? form->compute : NULL;
    }
    uint32_t operation;
    if (!op.computes || !ferry_expr_operation_of(graph, &op, &operation)) {
        abort(); /* the names are the prover's own constants */
    }
    return operation;
}

unsigned ferry_expr_width(char letter, unsigned op_bits)
{
    switch (letter) {
    case 'p':
        return 1;
    case 'h':
        return 16;
    case 's':
        return 32;
    case 'l':
        return 64;
    case 'd':
        return 2 * op_bits;
    default:
        return op_bits;
    }
}

void ferry_expr_compute(const ferry_op *op, uint64_t *out, const uint64_t *const *in)
{
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    if (op->rounding == FERRY_PTX_ROUND_NEAREST) {
        op->compute(op, out, in);
        return;
    }
    fesetround(modes[op->rounding]);
    op->compute(op, out, in);
    fesetround(FE_TONEAREST);
}

uint64_t ferry_expr_compute_one(const ferry_op *op, const uint64_t in[FERRY_EXPR_OPERANDS])
{
    static _Thread_local uint64_t rows[FERRY_EXPR_OPERANDS][FERRY_LANES];
    uint64_t out[FERRY_LANES];
    for (size_t i = 0; i < FERRY_EXPR_OPERANDS; i++) {
        rows[i][0] = in[i];
    }
    ferry_expr_compute(op, out, (const uint64_t *const[]){rows[0], rows[1], rows[2], rows[3]});
    return out[0];
}

/* How many cases the operands' constants make together; 0 if an operand is anything else. */
static unsigned count_cases(const ferry_expr_graph *graph, const ferry_expr_use *use)
{
    unsigned cases = 1;
    for (size_t i = 0; i < FERRY_EXPR_OPERANDS && use->in[i]; i++) {
        cases *= graph->nodes[use->in[i]].choices;
    }
    return cases;
}

/* Computes each case, so that an address that data selects stays a choice among constants. */
static ferry_expr fold(ferry_expr_graph *graph, ferry_expr_use use)
{
    uint64_t values[FERRY_EXPR_OPERANDS] = {0};
    for (size_t i = 0; i < FERRY_EXPR_OPERANDS && use.in[i]; i++) {
        ferry_expr_node node = ferry_expr_at(graph, use.in[i]);
        if (node.kind == FERRY_EXPR_SELECT) {
            use.in[i] = node.in[1];
            ferry_expr yes = fold(graph, use);
            use.in[i] = node.in[2];
            return ferry_expr_select(graph, node.in[0], yes, fold(graph, use));
        }
        values[i] = ferry_expr_value(graph, use.in[i]);
    }
    return ferry_expr_constant(
        graph, ferry_expr_compute_one(&graph->operations[use.operation].op, values), use.bits);
}

/* A constant goes on the right, or else the newer operand. */
static void commute(const ferry_expr_graph *graph, ferry_expr_use *use)
{
    ferry_expr a = use->in[0], b = use->in[1];
    bool left = ferry_expr_is(graph, a, FERRY_EXPR_CONSTANT);
    if (left == ferry_expr_is(graph, b, FERRY_EXPR_CONSTANT) ? a > b : left) {
        use->in[0] = b;
        use->in[1] = a;
    }
}

ferry_expr ferry_expr_apply(ferry_expr_graph *graph, ferry_expr_use use)
{
    const ferry_expr_rule *rule = graph->operations[use.operation].rule;
    unsigned cases = rule->flags & FERRY_RULE_APPROXIMATE ? 0 : count_cases(graph, &use);
    if (cases && cases <= FERRY_EXPR_MOST_CHOICES) {
        return fold(graph, use);
    }
    if (graph->exhausted) {
        return ferry_expr_constant(graph, 0, use.bits);
    }
    if (rule->flags & FERRY_RULE_COMMUTES) {
        commute(graph, &use);
    }
    if (rule->flags & (FERRY_RULE_LEAST | FERRY_RULE_GREATEST) && use.in[0] == use.in[1]) {
        return use.in[0];
    }
    ferry_expr simpler = rule->identities ? rule->identities(graph, &use) : 0;
    ferry_expr_node node = {FERRY_EXPR_APPLY, use.bits, .detail = use.operation};
    memcpy(node.in, use.in, sizeof node.in);
    return simpler ? simpler : ferry_expr_intern(graph, node);
}

ferry_expr ferry_expr_rebuild(ferry_expr_graph *graph, ferry_expr_node node, const ferry_expr *in)
{
    switch (node.kind) {
    case FERRY_EXPR_SELECT:
        return ferry_expr_select(graph, in[0], in[1], in[2]);
    case FERRY_EXPR_SLICE:
        return ferry_expr_slice(graph, in[0], node.detail, node.bits);
    case FERRY_EXPR_JOIN:
        return ferry_expr_join(graph, in[0], in[1]);
    case FERRY_EXPR_NEGATE:
        return ferry_expr_negate(graph, in[0]);
    case FERRY_EXPR_ABSOLUTE:
        return ferry_expr_absolute(graph, in[0]);
    case FERRY_EXPR_COMPARE:
        return ferry_expr_compare(graph, node.detail & ~FERRY_EXPR_OUTCOMES,
                                  node.detail & FERRY_EXPR_OUTCOMES, in[0], in[1]);
    default:
        return ferry_expr_apply(
            graph, (ferry_expr_use){node.detail, node.bits, {in[0], in[1], in[2], in[3]}});
    }
}
