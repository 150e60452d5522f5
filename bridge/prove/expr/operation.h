/* The CPU device's compute functions, as operations on expressions. */
#ifndef FERRY_PROVE_EXPR_OPERATION_H
#define FERRY_PROVE_EXPR_OPERATION_H

#include "prove/expr/expr.h"

enum {
    FERRY_RULE_FLOAT = 1,       /* its operands are floats */
    FERRY_RULE_APPROXIMATE = 2, /* only a GPU knows its result, even for constants */
    FERRY_RULE_COMMUTES = 4,    /* in its first two operands */
    FERRY_RULE_LEAST = 8,       /* it is a minimum */
    FERRY_RULE_GREATEST = 16,
    FERRY_RULE_FLUSHED = 32 /* its result is never subnormal */
};

/* A use of an operation. */
typedef struct {
    uint32_t operation;
    unsigned bits; /* of the result */
    ferry_expr in[FERRY_EXPR_OPERANDS];
} ferry_expr_use;

/* Gives an equal expression, or 0 if the use is to be a node. It may then have changed the use to
 * an equal one. */
typedef ferry_expr ferry_expr_identities(ferry_expr_graph *graph, ferry_expr_use *use);

struct ferry_expr_rule {
    const char *name; /* of a ferry_compute */
    /* The bits that count in the result, and then in each operand: p is 1, h 16, s 32 and l 64; w
     * is the op's width and d twice that. With n it is the op's width, and no bit of the result
     * depends on a higher one of an operand. */
    const char *widths;
    unsigned flags;
    ferry_expr_identities *identities; /* may be NULL */
};

/* The operation of an op that computes. False if the prover has no rule for it. */
bool ferry_expr_operation_of(ferry_expr_graph *graph, const ferry_op *op, uint32_t *operation);

/* Likewise by the name of a compute function that some instruction has as its own. */
uint32_t ferry_expr_operation_named(ferry_expr_graph *graph, const char *name, ferry_ptx_type type,
                                    ferry_ptx_rounding rounding);

/* What a letter of a rule's `widths` stands for. */
unsigned ferry_expr_width(char letter, unsigned op_bits);

/* Operands must have the widths of the rule. */
ferry_expr ferry_expr_apply(ferry_expr_graph *graph, ferry_expr_use use);

/* Runs the op's compute function, in its rounding mode, on rows of FERRY_LANES values. */
void ferry_expr_compute(const ferry_op *op, uint64_t *out, const uint64_t *const *in);

/* The same for one value of each operand. */
uint64_t ferry_expr_compute_one(const ferry_op *op, const uint64_t in[FERRY_EXPR_OPERANDS]);

/* A node like `node`, with other operands of the same widths. It is no leaf. */
ferry_expr ferry_expr_rebuild(ferry_expr_graph *graph, ferry_expr_node node, const ferry_expr *in);

/* NULL unless the expression is an APPLY. */
static inline const ferry_expr_rule *ferry_expr_rule_of(const ferry_expr_graph *graph,
                                                        ferry_expr expr)
{
    ferry_expr_node node = ferry_expr_at(graph, expr);
    return node.kind == FERRY_EXPR_APPLY ? graph->operations[node.detail].rule : NULL;
}

/* Each ends with a NULL name (floats.c and integers.c). */
extern const ferry_expr_rule ferry_expr_float_rules[], ferry_expr_integer_rules[];

#endif
