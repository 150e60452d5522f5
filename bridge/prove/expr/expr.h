/* Expressions over a launch's float data, in a hash-consed graph: equal numbers mean equal values.
 *
 * An expression is a string of 1 to 64 bits. Operations are the CPU device's own compute functions,
 * and are left uninterpreted but for the identities in bits.c, integers.c and floats.c. Those hold
 * for every value, given that a float operation whose result is NaN may give any NaN. */
#ifndef FERRY_PROVE_EXPR_EXPR_H
#define FERRY_PROVE_EXPR_EXPR_H

#include "cpu/machine/decode/program.h"

/* A node's number; 0 for none. Operands have lower numbers than what uses them. */
typedef uint32_t ferry_expr;

enum {
    FERRY_EXPR_FALSE = 1,
    FERRY_EXPR_TRUE = 2,
    FERRY_EXPR_OPERANDS = 4,
    FERRY_EXPR_MOST_CHOICES = 16
};

typedef enum {
    FERRY_EXPR_CONSTANT,
    FERRY_EXPR_INPUT,     /* a float of the launch */
    FERRY_EXPR_UNTYPED,   /* a word of the launch that may be a float, or a part of one */
    FERRY_EXPR_UNDEFINED, /* it equals nothing else */
    FERRY_EXPR_SELECT,    /* a condition, then the values if it holds and if not */
    FERRY_EXPR_SLICE,     /* `detail` is the first bit */
    FERRY_EXPR_JOIN,      /* the low bits, then the high ones */
    FERRY_EXPR_NEGATE,    /* flips the top bit */
    FERRY_EXPR_ABSOLUTE,  /* clears it */
    FERRY_EXPR_COMPARE,   /* `detail` is a ferry_expr_order and the outcomes that it accepts */
    FERRY_EXPR_APPLY      /* `detail` is one of the graph's operations */
} ferry_expr_kind;

/* The outcomes of a comparison, as in the mode of the CPU device's. */
enum {
    FERRY_EXPR_LESS = 1,
    FERRY_EXPR_EQUAL = 2,
    FERRY_EXPR_GREATER = 4,
    FERRY_EXPR_UNORDERED = 8,
    FERRY_EXPR_OUTCOMES = 15
};

typedef enum {
    FERRY_EXPR_AS_FLOAT = 16,
    FERRY_EXPR_AS_UNSIGNED = 32,
    FERRY_EXPR_AS_SIGNED = 64
} ferry_expr_order;

typedef struct {
    uint8_t kind;
    uint8_t bits;
    uint8_t choices; /* how many constants it selects among, if it is no more than that; else 0 */
    bool settled;    /* it is made of nothing but pieces of constants and untyped words */
    uint32_t detail;
    union {
        ferry_expr in[FERRY_EXPR_OPERANDS];
        struct {
            uint32_t value[2]; /* of a constant, or as captured: the low half, then the high one */
            uint32_t region;   /* where an input lies */
            uint32_t offset;
        };
    };
} ferry_expr_node;

typedef struct ferry_expr_rule ferry_expr_rule;

typedef struct {
    const ferry_expr_rule *rule;
    ferry_op op; /* its compute function, width, mode and rounding */
} ferry_expr_operation;

typedef struct {
    ferry_expr_node *nodes;
    uint32_t count, capacity;
    uint64_t *slots; /* a hash table: the high half of a node's hash, then its number */
    size_t slot_count;
    ferry_expr_operation *operations;
    size_t operation_count;
    struct ferry_expr_memo *memos;   /* of logic.c */
    unsigned depth;                  /* of its recursion */
    uint64_t descents, last_descent; /* the second is 0 outside an attempt */
    uint32_t *places;                /* of walk.c */
    uint32_t place_count;

    /* Past a limit, results are wrong but harmless to use. Nothing may be concluded from them. */
    uint64_t bytes_left;
    double deadline; /* in seconds of this process's processor time */
    enum {
        FERRY_EXPR_WITHIN_LIMITS,
        FERRY_EXPR_OUT_OF_MEMORY,
        FERRY_EXPR_OUT_OF_TIME,
        FERRY_EXPR_TOO_DEEP
    } exhausted;
} ferry_expr_graph;

/* The graph (graph.c). */

void ferry_expr_graph_open(ferry_expr_graph *graph, double seconds, uint64_t bytes);
void ferry_expr_graph_close(ferry_expr_graph *graph);

/* Each says whether the graph is still within its limits. The first counts memory against them. */
bool ferry_expr_spend(ferry_expr_graph *graph, uint64_t bytes);
bool ferry_expr_in_time(ferry_expr_graph *graph);

/* The node as it is, with no identity applied. */
ferry_expr ferry_expr_intern(ferry_expr_graph *graph, ferry_expr_node node);

ferry_expr ferry_expr_constant(ferry_expr_graph *graph, uint64_t value, unsigned bits);
ferry_expr ferry_expr_undefined(ferry_expr_graph *graph, unsigned bits);

/* A copy, since nodes move as the graph grows. */
static inline ferry_expr_node ferry_expr_at(const ferry_expr_graph *graph, ferry_expr expr)
{
    return graph->nodes[expr];
}

static inline unsigned ferry_expr_bits(const ferry_expr_graph *graph, ferry_expr expr)
{
    return graph->nodes[expr].bits;
}

static inline bool ferry_expr_is(const ferry_expr_graph *graph, ferry_expr expr,
                                 ferry_expr_kind kind)
{
    return graph->nodes[expr].kind == kind;
}

static inline bool ferry_expr_is_leaf(ferry_expr_node node)
{
    return node.kind <= FERRY_EXPR_UNDEFINED;
}

/* Of a constant; or of an input, as it was captured. */
static inline uint64_t ferry_expr_value(const ferry_expr_graph *graph, ferry_expr expr)
{
    return (uint64_t)graph->nodes[expr].value[1] << 32 | graph->nodes[expr].value[0];
}

static inline bool ferry_expr_equals(const ferry_expr_graph *graph, ferry_expr expr, uint64_t value)
{
    return ferry_expr_is(graph, expr, FERRY_EXPR_CONSTANT) &&
           ferry_expr_value(graph, expr) == value;
}

static inline uint64_t ferry_expr_mask(unsigned bits)
{
    return bits >= 64 ? UINT64_MAX : ((uint64_t)1 << bits) - 1;
}

/* Conditions and selection (logic.c). A condition is one bit. */

ferry_expr ferry_expr_select(ferry_expr_graph *graph, ferry_expr condition, ferry_expr yes,
                             ferry_expr no);
ferry_expr ferry_expr_not(ferry_expr_graph *graph, ferry_expr a);
ferry_expr ferry_expr_and(ferry_expr_graph *graph, ferry_expr a, ferry_expr b);
ferry_expr ferry_expr_or(ferry_expr_graph *graph, ferry_expr a, ferry_expr b);

/* An expression, mostly a simpler one, that equals `expr` wherever `care` holds. */
ferry_expr ferry_expr_restrict(ferry_expr_graph *graph, ferry_expr expr, ferry_expr care);

/* Bounds the work on conditions between the two calls, which do not nest. If the second gives
 * false, the work was cut short, and nothing that was made since the first may be used. */
void ferry_expr_attempt_begin(ferry_expr_graph *graph, uint64_t steps);
bool ferry_expr_attempt_end(ferry_expr_graph *graph);

/* Pieces of values (bits.c). */

ferry_expr ferry_expr_slice(ferry_expr_graph *graph, ferry_expr a, unsigned first, unsigned bits);
ferry_expr ferry_expr_join(ferry_expr_graph *graph, ferry_expr low, ferry_expr high);
ferry_expr ferry_expr_extend(ferry_expr_graph *graph, ferry_expr a, unsigned bits, bool is_signed);
ferry_expr ferry_expr_negate(ferry_expr_graph *graph, ferry_expr a);
ferry_expr ferry_expr_absolute(ferry_expr_graph *graph, ferry_expr a);

/* Its low bits. Any that it lacks are undefined. */
ferry_expr ferry_expr_resize(ferry_expr_graph *graph, ferry_expr a, unsigned bits);

/* The captured value of an expression that is `settled`. */
uint64_t ferry_expr_settle(const ferry_expr_graph *graph, ferry_expr expr);

/* Comparisons (compare.c). */

ferry_expr ferry_expr_compare(ferry_expr_graph *graph, ferry_expr_order order, unsigned outcomes,
                              ferry_expr a, ferry_expr b);
unsigned ferry_expr_outcome(ferry_expr_order order, unsigned bits, uint64_t a, uint64_t b);

/* The outcomes of comparing b with a, given those of a with b. */
unsigned ferry_expr_mirror(unsigned outcomes);

/* Between a float of 32 or 64 bits and a double. */
double ferry_expr_float(uint64_t value, unsigned bits);
uint64_t ferry_expr_float_bits(double value, unsigned bits);

#endif
