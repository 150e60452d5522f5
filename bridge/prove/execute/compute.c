/* Ops that compute. On constants they are the CPU device's own. */
#include "prove/execute/run.h"
#include "ptx/instruction.h"

#include <string.h>

/* The CPU device gives these one value, and a GPU others. */
static bool reads_placement(const ferry_ptx_instruction *instruction)
{
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const ferry_ptx_operand *operand = &instruction->operands[i];
        if (operand->kind == FERRY_PTX_UNRESOLVED &&
            FERRY_PTX_NAMED(operand->name, "%smid", "%nsmid", "%nwarpid")) {
            return true;
        }
    }
    return false;
}

/* An instruction's last op writes its register, and nothing reads above that register's width. */
static unsigned target_bits(const ferry_prove_run *run, const ferry_op *op)
{
    const ferry_op *next = op + 1;
    const ferry_ptx_operand *target = op->source->operands;
    bool last = next == run->program->ops + run->program->op_count || next->source != op->source;
    return last && target->kind == FERRY_PTX_REGISTER && target->bits ? target->bits : 64;
}

static ferry_prove_action plan_compute(ferry_prove_run *run, const ferry_op *op,
                                       ferry_prove_plan *plan)
{
    static const char *const names[] = {"ferry_move", "choose", "ferry_pack", "ferry_unpack"};
    const ferry_ptx_opcode *opcode = op->source->opcode;
    plan->most_bits = target_bits(run, op);
    for (size_t i = 0; i < FERRY_COUNT_OF(names); i++) {
        if (strcmp(op->computes->name, names[i]) == 0) {
            return FERRY_PROVE_MOVE + i;
        }
    }
    if (!ferry_expr_operation_of(run->graph, op, &plan->operation)) {
        return opcode->approximate ? FERRY_PROVE_UNSUPPORTED : FERRY_PROVE_NO_RULE;
    }
    const ferry_expr_rule *rule = run->graph->operations[plan->operation].rule;
    plan->approximate = rule->flags & FERRY_RULE_APPROXIMATE;
    if (*rule->widths == 'n' && FERRY_PTX_HAS(opcode, ".wide")) {
        plan->bits *= 2; /* the sum of mad.wide */
    }
    return FERRY_PROVE_APPLY;
}

ferry_prove_plan ferry_prove_plan_op(ferry_prove_run *run, const ferry_op *op)
{
    ferry_prove_plan plan = {FERRY_PROVE_EXECUTE, op->width.bits, 64, false, 0};
    const ferry_module_function *function = run->program->routines[op->routine].function;
    if (op->source && ferry_ptx_begins_panic(&function->unit->ptx, op->source)) {
        plan.action = FERRY_PROVE_PANIC;
    } else if (op->source && reads_placement(op->source)) {
        plan.action = FERRY_PROVE_UNSUPPORTED;
    } else if (op->compute) {
        plan.action = plan_compute(run, op, &plan);
    }
    run->result->fusable |= op->flags & FERRY_OP_FUSABLE;
    run->result->approximate |= plan.approximate;
    return plan;
}

ferry_prove_value ferry_prove_row(const ferry_prove_run *run, const ferry_prove_path *path,
                                  ferry_row row)
{
    const ferry_cpu_program *program = run->program;
    if (row < 0) {
        return (ferry_prove_value){
            program->constants[(program->constant_count + row) * FERRY_LANES], 0};
    }
    return row ? path->rows[row] : (ferry_prove_value){0};
}

ferry_prove_value ferry_prove_as_integer(const ferry_prove_run *run, ferry_prove_value value)
{
    return value.expr && ferry_expr_at(run->graph, value.expr).settled
               ? (ferry_prove_value){ferry_expr_settle(run->graph, value.expr), 0}
               : value;
}

ferry_expr ferry_prove_condition(ferry_prove_run *run, const ferry_prove_path *path, ferry_row row)
{
    ferry_prove_value value = ferry_prove_as_integer(run, ferry_prove_row(run, path, row));
    return value.expr       ? ferry_expr_resize(run->graph, value.expr, 1)
           : value.bits & 1 ? FERRY_EXPR_TRUE
                            : FERRY_EXPR_FALSE;
}

static ferry_expr apply(ferry_expr_graph *graph, ferry_prove_plan plan, const ferry_prove_value *in)
{
    const char *widths = graph->operations[plan.operation].rule->widths;
    unsigned bits = plan.bits;
    /* setp joins conditions with ops that have the width of what it compares. */
    for (size_t i = 0; *widths == 'n' && widths[i + 1]; i++) {
        unsigned own = in[i].expr ? ferry_expr_bits(graph, in[i].expr) : bits;
        bits = own < bits ? own : bits;
    }
    ferry_expr_use use = {plan.operation, ferry_expr_width(*widths, bits), {0}};
    for (size_t i = 0; widths[i + 1]; i++) {
        use.in[i] = ferry_prove_expr_of(graph, in[i], ferry_expr_width(widths[i + 1], bits));
    }
    return ferry_expr_apply(graph, use);
}

static ferry_prove_value choose(ferry_prove_run *run, const ferry_prove_path *path,
                                const ferry_op *op, const ferry_prove_value *in)
{
    ferry_expr_graph *graph = run->graph;
    ferry_expr condition = ferry_prove_condition(run, path, op->in[2]);
    if (condition <= FERRY_EXPR_TRUE) {
        return in[condition == FERRY_EXPR_FALSE];
    }
    unsigned bits = op->source->opcode->first_type.bits;
    ferry_expr yes = ferry_prove_expr_of(graph, in[0], bits);
    return ferry_prove_value_of(
        graph, ferry_expr_select(graph, condition, yes, ferry_prove_expr_of(graph, in[1], bits)));
}

/* With four parts, the high operand is the three that have been packed already. */
static ferry_expr pack(ferry_expr_graph *graph, unsigned bits, const ferry_prove_value *in)
{
    unsigned high = in[1].expr ? ferry_expr_bits(graph, in[1].expr) : 64;
    high = high < 64 - bits ? high : 64 - bits;
    ferry_expr low = ferry_prove_expr_of(graph, in[0], bits);
    return ferry_expr_join(graph, low, ferry_prove_expr_of(graph, in[1], high));
}

static bool computes_integers(const ferry_prove_run *run, ferry_prove_plan plan)
{
    return plan.action == FERRY_PROVE_NO_RULE ||
           (plan.action == FERRY_PROVE_APPLY &&
            !(run->graph->operations[plan.operation].rule->flags & FERRY_RULE_FLOAT));
}

bool ferry_prove_compute(ferry_prove_run *run, ferry_prove_path *path, const ferry_op *op)
{
    ferry_expr_graph *graph = run->graph;
    ferry_prove_plan plan = run->plans[op - run->program->ops];
    ferry_prove_value in[FERRY_EXPR_OPERANDS];
    uint64_t constants[FERRY_EXPR_OPERANDS];
    bool symbolic = plan.approximate;
    for (size_t i = 0; i < FERRY_EXPR_OPERANDS; i++) {
        in[i] = ferry_prove_row(run, path, op->in[i]);
        if (in[i].expr && computes_integers(run, plan)) {
            in[i] = ferry_prove_as_integer(run, in[i]);
        }
        constants[i] = in[i].bits;
        symbolic |= in[i].expr != 0;
    }
    ferry_prove_value out = in[0];
    if (plan.action == FERRY_PROVE_CHOOSE) {
        out = choose(run, path, op, in);
    } else if (!symbolic && plan.action != FERRY_PROVE_MOVE) {
        out.bits = ferry_expr_compute_one(op, constants);
    } else if (plan.action == FERRY_PROVE_APPLY) {
        out = ferry_prove_value_of(graph, apply(graph, plan, in));
    } else if (plan.action == FERRY_PROVE_PACK) {
        out = ferry_prove_value_of(graph, pack(graph, plan.bits, in));
    } else if (plan.action == FERRY_PROVE_UNPACK) {
        ferry_expr whole = ferry_prove_expr_of(graph, in[0], op->source->opcode->type.bits);
        out = ferry_prove_value_of(graph, ferry_expr_slice(graph, whole, op->mode, plan.bits));
    } else if (plan.action == FERRY_PROVE_NO_RULE) {
        return ferry_prove_stop_unsupported(run, op);
    }
    if (out.expr && ferry_expr_bits(graph, out.expr) > plan.most_bits) {
        out = ferry_prove_value_of(graph, ferry_expr_slice(graph, out.expr, 0, plan.most_bits));
    }
    path->rows[op->out[0]] = out;
    return true;
}
